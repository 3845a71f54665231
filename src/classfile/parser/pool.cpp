// Indexes and checks the constant pool (JVMS 4.4).
#include <xxhash.h>

#include <array>

#include "classfile/descriptor.h"
#include "classfile/modified_utf8.h"
#include "classfile/parser/parser.h"

namespace hearth {
namespace {

// The high byte of a supported major version is zero, so an unusable entry that points at it has the tag kInvalid.
constexpr uint32_t kUnusableEntryOffset = 6;

struct TagRule {
  uint8_t size;  // After the tag; 0 for an unknown tag.
  uint8_t since_major;
};

constexpr auto kTagRules = [] {
  using enum PoolTag;
  std::array<TagRule, 256> rules{};
  const auto define = [&](std::initializer_list<PoolTag> tags, TagRule rule) {
    for (const PoolTag tag : tags) rules[static_cast<uint8_t>(tag)] = rule;
  };
  define({kUtf8, kClass, kString}, {2, 45});
  define({kInteger, kFloat, kFieldref, kMethodref, kInterfaceMethodref, kNameAndType}, {4, 45});
  define({kLong, kDouble}, {8, 45});
  define({kMethodHandle}, {3, 51});
  define({kMethodType}, {2, 51});
  define({kInvokeDynamic}, {4, 51});
  define({kModule, kPackage}, {2, 53});
  define({kDynamic}, {4, 55});
  return rules;
}();

// What to add to the message about an illegal descriptor.
std::string_view descriptor_problem(std::string_view descriptor) {
  for (size_t start = descriptor.find('L'); start != std::string_view::npos;) {
    const size_t end = descriptor.find(';', start);
    if (end == std::string_view::npos) break;
    const std::string_view name = descriptor.substr(start + 1, end - start - 1);
    if (name.starts_with('[') || !is_valid_class_name(name))
      return ": Class name is empty or contains illegal character";
    start = descriptor.find('L', end);
  }
  return {};
}

}  // namespace

bool ClassFileParser::parse_pool() {
  constexpr size_t kHeaderWords = sizeof(ClassIndexHeader) / sizeof(uint32_t);
  const uint32_t size = header_.pool_size = in_.u2();
  if (size == 0) return fail("Illegal constant pool size 0 in class file {0}");
  index_.reserve(kHeaderWords + size_t{2} * size);
  index_.resize(kHeaderWords + size, kUnusableEntryOffset);
  if (is_checking()) facts_.resize(size);

  uint32_t* offsets = index_.data() + kHeaderWords;
  for (uint32_t i = 1; i < size; ++i) {
    offsets[i] = offset_of(in_.position());
    const uint8_t tag = in_.u1();
    if (static_cast<PoolTag>(tag) == PoolTag::kUtf8) {
      in_.take(in_.u2());
      continue;
    }
    const TagRule rule = kTagRules[tag];
    const bool is_module_tag = tag >= static_cast<uint8_t>(PoolTag::kModule);
    if (rule.size == 0 || (is_module_tag && major_ < rule.since_major))
      return fail("Unknown constant tag {1} in class file {0}", tag);
    if (major_ < rule.since_major) {
      return fail("Class file version does not support constant tag {1} in class file {0}", tag);
    }
    in_.take(rule.size);
    if (rule.size == 8 && ++i == size) return fail("Invalid constant pool entry {1} in class file {0}", i - 1);
  }
  return check_not_truncated();
}

// Once this holds for all entries, ClassFile's pool accessors are safe.
bool ClassFileParser::check_entry_references(uint32_t i) {
  const ClassFile view = file();
  const uint8_t* operands = bytes_.data() + index_[sizeof(ClassIndexHeader) / sizeof(uint32_t) + i] + 1;
  const auto refers_to = [&](uint32_t operand_offset, PoolTag tag) {
    const uint16_t index = load_u2(operands + operand_offset);
    return view.has_tag(index, tag) || fail("Invalid constant pool index {1} in class file {0}", index);
  };
  switch (view.tag(i)) {
    case PoolTag::kUtf8:
      return is_valid_modified_utf8(view.utf8(i), major_ <= 47) ||
             fail("Illegal UTF8 string in constant pool in class file {0}");
    case PoolTag::kClass:
    case PoolTag::kString:
    case PoolTag::kMethodType: return refers_to(0, PoolTag::kUtf8);
    case PoolTag::kFieldref:
    case PoolTag::kMethodref:
    case PoolTag::kInterfaceMethodref: return refers_to(0, PoolTag::kClass) && refers_to(2, PoolTag::kNameAndType);
    case PoolTag::kNameAndType: return refers_to(0, PoolTag::kUtf8) && refers_to(2, PoolTag::kUtf8);
    case PoolTag::kDynamic:
    case PoolTag::kInvokeDynamic: return refers_to(2, PoolTag::kNameAndType);
    case PoolTag::kModule:
    case PoolTag::kPackage: return fail("Unknown constant tag {1} in class file {0}", static_cast<int>(view.tag(i)));
    default: return true;
  }
}

bool ClassFileParser::check_entry_meaning(uint32_t i) {
  const ClassFile view = file();
  switch (view.tag(i)) {
    case PoolTag::kClass:
      return is_valid_as(Role::kClassName, view.utf8_index_of(i)) ||
             fail("Illegal class name \"{1}\" in class file {0}", view.class_name(i));
    case PoolTag::kMethodType:
      return is_valid_as(Role::kMethodDescriptor, view.utf8_index_of(i)) ||
             fail("Method type in class {0} has illegal signature \"{1}\"", view.method_type(i));
    case PoolTag::kNameAndType: {
      const NameAndType entry = view.name_and_type(i);
      return entry.descriptor.starts_with('(') ? check_method_signature(entry.name_index, entry.descriptor_index)
                                               : check_field_signature(entry.name_index, entry.descriptor_index);
    }
    case PoolTag::kFieldref:
    case PoolTag::kDynamic: {
      const MemberRef entry = view.member_ref(i);
      return check_field_signature(entry.name_index, entry.descriptor_index);
    }
    case PoolTag::kMethodref:
    case PoolTag::kInterfaceMethodref:
    case PoolTag::kInvokeDynamic: {
      const MemberRef entry = view.member_ref(i);
      if (view.tag(i) == PoolTag::kMethodref && entry.name.starts_with('<') && entry.name != "<init>") {
        return fail("Bad method name at constant pool index {1} in class file {0}", entry.name_index);
      }
      return check_method_signature(entry.name_index, entry.descriptor_index);
    }
    case PoolTag::kMethodHandle: return check_method_handle(i);
    default: return true;
  }
}

bool ClassFileParser::check_method_handle(uint32_t i) {
  using enum ReferenceKind;
  const ClassFile view = file();
  const auto [kind, member] = view.method_handle(i);
  if (kind < kGetField || kind > kInvokeInterface) {
    return fail("Bad method handle kind at constant pool index {1} in class file {0}", i);
  }
  PoolTag expected = kind <= kPutStatic ? PoolTag::kFieldref : PoolTag::kMethodref;
  const bool may_be_interface_method = major_ >= 52 && (kind == kInvokeStatic || kind == kInvokeSpecial);
  if (kind == kInvokeInterface || (may_be_interface_method && !view.has_tag(member, expected))) {
    expected = PoolTag::kInterfaceMethodref;
  }
  if (!view.has_tag(member, expected)) return fail("Invalid constant pool index {1} in class file {0}", member);
  if (kind <= kPutStatic) return true;
  const MemberRef method = view.member_ref(member);
  if (kind == kNewInvokeSpecial ? method.name == "<init>" : !method.name.starts_with('<')) return true;
  return fail("Bad {1} name at constant pool index {2} in class file {0}",
              kind == kNewInvokeSpecial ? "constructor" : "method", method.name_index);
}

bool ClassFileParser::check_method_signature(uint16_t name_index, uint16_t descriptor_index) {
  const std::string_view name = file().utf8(name_index);
  const std::string_view descriptor = file().utf8(descriptor_index);
  if (!is_valid_as(Role::kMethodName, name_index)) return fail("Illegal method name \"{1}\" in class {0}", name);
  bool is_valid = is_valid_as(Role::kMethodDescriptor, descriptor_index);
  if (name[0] == '<') is_valid &= major_ >= 51 && name == "<clinit>" ? descriptor == "()V" : descriptor.ends_with('V');
  return is_valid || fail("Method \"{1}\" in class {0} has illegal signature \"{2}\"{3}", name, descriptor,
                          descriptor_problem(descriptor));
}

bool ClassFileParser::check_field_signature(uint16_t name_index, uint16_t descriptor_index) {
  if (!is_valid_as(Role::kFieldName, name_index)) {
    return fail("Illegal field name \"{1}\" in class {0}", file().utf8(name_index));
  }
  return is_valid_as(Role::kFieldDescriptor, descriptor_index) ||
         fail("Field \"{1}\" in class {0} has illegal signature \"{2}\"{3}", file().utf8(name_index),
              file().utf8(descriptor_index), descriptor_problem(file().utf8(descriptor_index)));
}

bool ClassFileParser::check_bootstrap_indices() {
  if (!is_checking()) return true;
  const ClassFile view = file();
  for (uint32_t i = 1; i < view.pool_size(); ++i) {
    if (view.tag(i) != PoolTag::kDynamic && view.tag(i) != PoolTag::kInvokeDynamic) continue;
    if (view.dynamic(i).bootstrap_index < header_.bootstrap_count) continue;
    const bool is_missing = view.find_attribute(view.attributes(), "BootstrapMethods").data() == nullptr;
    return fail(is_missing ? "Missing BootstrapMethods attribute in class file {0}"
                           : "Short length on BootstrapMethods in class file {0}");
  }
  return true;
}

bool ClassFileParser::is_valid_as(Role role, uint16_t utf8_index) {
  TextFacts& facts = facts_[utf8_index];
  const uint32_t bit = 1U << static_cast<uint8_t>(role);
  if ((facts.valid_roles & bit) != 0) return true;

  const std::string_view text = file().utf8(utf8_index);
  const NameRules rules = major_ < 49 && !options_.relax_names ? NameRules::kJavaIdentifiers : NameRules::kUnqualified;
  const bool is_excused_name = options_.relax_names && !text.empty();
  bool is_valid = false;
  switch (role) {
    case Role::kClassName: is_valid = is_valid_class_name(text, rules); break;
    case Role::kFieldName: is_valid = is_excused_name || is_valid_field_name(text, rules); break;
    case Role::kMethodName: is_valid = is_excused_name || is_valid_method_name(text, rules); break;
    case Role::kFieldDescriptor: is_valid = is_valid_field_descriptor(text, rules); break;
    case Role::kMethodDescriptor:
      is_valid = is_valid_method_descriptor(text, rules);
      if (is_valid) facts.parameter_slots = parameter_slot_count(text);
      break;
  }
  if (is_valid) facts.valid_roles |= bit;
  return is_valid;
}

uint64_t ClassFileParser::text_hash(uint16_t utf8_index) {
  uint64_t& hash = facts_[utf8_index].hash;
  const std::string_view text = file().utf8(utf8_index);
  if (hash == 0) hash = XXH3_64bits(text.data(), text.size());
  return hash;
}

}  // namespace hearth
