#include "classfile/parser/parser.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "classfile/descriptor.h"
#include "classfile/parser/flag_rules.h"

namespace hearth {
namespace {

constexpr uint32_t kMagic = 0xcafebabe;
constexpr uint16_t kPreviewMinorVersion = 0xffff;
constexpr uint32_t kMaxArgumentSlots = 255;

// Pairs of a hash and an ordinal.
using HashedOrdinals = std::vector<std::pair<uint64_t, uint32_t>>;

// The ordinal of an item that equals an earlier one.
template <class Equal>
std::optional<uint32_t> find_duplicate(HashedOrdinals& items, Equal equal) {
  std::ranges::sort(items);
  for (size_t i = 1; i < items.size(); ++i) {
    for (size_t j = i; j-- > 0 && items[j].first == items[i].first;) {
      if (equal(items[j].second, items[i].second)) return items[i].second;
    }
  }
  return std::nullopt;
}

}  // namespace

ParseResult parse_class_file(std::span<const uint8_t> bytes, const ParseOptions& options) {
  return ClassFileParser(bytes, options).parse();
}

ClassFileParser::ClassFileParser(std::span<const uint8_t> bytes, const ParseOptions& options)
    : bytes_(bytes), options_(options), in_(bytes), name_(options.name.empty() ? "<Unknown>" : options.name) {}

ParseResult ClassFileParser::parse() && {
  const auto parse_each = [this](uint16_t& count, bool (ClassFileParser::*parse_one)()) {
    count = in_.u2();
    for (uint32_t i = 0; i < count; ++i) {
      if (!(this->*parse_one)()) return false;
    }
    publish_header();
    return check_not_truncated();
  };
  if (parse_version() && parse_pool() && parse_class_declaration() &&
      parse_each(header_.field_count, &ClassFileParser::parse_field) && check_unique(file().fields(), "field") &&
      parse_each(header_.method_count, &ClassFileParser::parse_method) && check_unique(file().methods(), "method") &&
      parse_class_attributes()) {
    publish_header();
    if (check_bootstrap_indices() && !in_.at_end()) fail("Extra bytes at the end of class file {0}");
  }
  return {std::move(index_), std::move(error_)};
}

// Whatever went wrong after the input ran out is a consequence of that.
bool ClassFileParser::record_error(ParseErrorKind kind, const char* format, fmt::format_args args) {
  if (error_) return false;
  error_ = in_.overran() ? ParseError{ParseErrorKind::kClassFormatError, "Truncated class file"}
                         : ParseError{kind, fmt::vformat(format, args)};
  return false;
}

bool ClassFileParser::parse_version() {
  if (bytes_.size() > std::numeric_limits<int32_t>::max()) return fail("Class file {0} is larger than 2 GB");
  header_.byte_count = static_cast<uint32_t>(bytes_.size());
  const uint32_t magic = in_.u4();
  const uint16_t minor = in_.u2();
  major_ = in_.u2();
  if (magic != kMagic) return fail("Incompatible magic value {1} in class file {0}", magic);

  const auto unsupported = [&](const char* format) {
    return record_error(ParseErrorKind::kUnsupportedClassVersionError, format,
                        fmt::make_format_args(name_, major_, minor, kMaxMajorVersion));
  };
  if (major_ < kMinMajorVersion) {
    return unsupported("{0} (class file version {1}.{2}) was compiled with an invalid major version");
  }
  if (major_ > kMaxMajorVersion) {
    return unsupported(
        "{0} has been compiled by a more recent version of the Java Runtime (class file version {1}.{2}), this version "
        "of the Java Runtime only recognizes class file versions up to {3}.0");
  }
  if (major_ < 56 || minor == 0) return true;
  if (minor != kPreviewMinorVersion) {
    return unsupported("{0} (class file version {1}.{2}) was compiled with an invalid non-zero minor version");
  }
  if (major_ != kMaxMajorVersion) {
    return unsupported(
        "{0} (class file version {1}.{2}) was compiled with preview features that are unsupported. This version of the "
        "Java Runtime only recognizes preview features for class file version {3}.{2}");
  }
  return options_.enable_preview ||
         unsupported(
             "Preview features are not enabled for {0} (class file version {1}.{2}). Try running with "
             "'--enable-preview'");
}

bool ClassFileParser::check_not_module(uint16_t flags) {
  if (major_ < 53 || (flags & kAccModule) == 0) return true;
  return record_error(ParseErrorKind::kNoClassDefFoundError, "{0} is not a class because access_flag ACC_MODULE is set",
                      fmt::make_format_args(name_));
}

bool ClassFileParser::parse_class_declaration() {
  const uint16_t declared_flags = in_.u2();
  if (!check_not_module(declared_flags)) return false;
  header_.flags = with_implied_class_flags(declared_flags & kKnownClassFlags, major_);
  header_.this_index = in_.u2();
  header_.super_index = in_.u2();
  header_.interfaces_offset = offset_of(in_.position());
  const IndexTable interfaces = in_.table<uint16_t>();
  publish_header();
  if (!check_not_truncated()) return false;

  if (is_checking()) {
    for (uint32_t i = 1; i < header_.pool_size; ++i) {
      if (!check_entry_references(i)) return false;
    }
    for (uint32_t i = 1; i < header_.pool_size; ++i) {
      if (!check_entry_meaning(i)) return false;
    }
    if (!are_legal_class_flags(header_.flags, major_)) {
      return fail("Illegal class modifiers in class {0}: 0x{1:X}", header_.flags);
    }
  }
  if (!is_class(header_.this_index) || !is_utf8(file().utf8_index_of(header_.this_index))) {
    return fail("Invalid this class index {1} in constant pool in class file {0}", header_.this_index);
  }
  if (file().name().starts_with('[')) return fail("Bad class name in class file {0}");
  name_ = file().name();
  return !is_checking() || check_supertypes(interfaces);
}

bool ClassFileParser::check_supertypes(IndexTable interfaces) {
  constexpr std::string_view kObject = "java/lang/Object";
  if (header_.super_index == 0 ? name_ != kObject : !is_class(header_.super_index)) {
    return fail("Invalid superclass index {1} in class file {0}", header_.super_index);
  }
  if (file().super_name().starts_with('[')) return fail("Bad superclass name in class file {0}");
  if (file().is_interface() && file().super_name() != kObject) {
    return fail("Interfaces must have java.lang.Object as superclass in class file {0}");
  }
  HashedOrdinals names;
  for (const uint16_t index : interfaces) {
    if (!is_class(index)) return fail("Interface name has bad constant pool index {1} in class file {0}", index);
    if (file().class_name(index).starts_with('[')) return fail("Bad interface name in class file {0}");
    names.emplace_back(text_hash(file().utf8_index_of(index)), index);
  }
  const auto duplicate =
      find_duplicate(names, [this](uint32_t a, uint32_t b) { return file().class_name(a) == file().class_name(b); });
  return !duplicate || fail("Duplicate interface name \"{1}\" in class file {0}", file().class_name(*duplicate));
}

bool ClassFileParser::parse_member_head(MemberInfo& member, std::string_view kind) {
  member.flags = in_.u2();
  member.name_index = in_.u2();
  member.descriptor_index = in_.u2();
  member.attributes_offset = offset_of(in_.position());
  if (!is_utf8(member.name_index)) {
    return fail("Invalid constant pool index {1} for {2} name in class file {0}", member.name_index, kind);
  }
  return is_utf8(member.descriptor_index) ||
         fail("Invalid constant pool index {1} for {2} signature in class file {0}", member.descriptor_index, kind);
}

bool ClassFileParser::parse_field() {
  FieldInfo field{};
  if (!parse_member_head(field, "field")) return false;
  field.flags &= kKnownFieldFlags;
  if (is_checking()) {
    if (!are_legal_field_flags(field.flags, major_, file().is_interface())) {
      return fail("Illegal field modifiers in class {0}: 0x{1:X}", field.flags);
    }
    if (!check_field_signature(field.name_index, field.descriptor_index)) return false;
  }
  if (!parse_field_attributes(field)) return false;
  append(field);
  return true;
}

bool ClassFileParser::parse_method() {
  MethodInfo method{};
  if (!parse_member_head(method, "method") || !check_method_declaration(method) || !parse_method_attributes(method)) {
    return false;
  }
  const bool needs_code = (method.flags & (kAccNative | kAccAbstract)) == 0;
  if (needs_code != method.has_code()) {
    return fail(needs_code ? "Absent Code attribute in method that is not native or abstract in class file {0}"
                           : "Code attribute in native or abstract methods in class file {0}");
  }
  if (is_checking()) {
    const uint32_t argument_slots = facts_[method.descriptor_index].parameter_slots + (method.is_static() ? 0 : 1);
    if (argument_slots > kMaxArgumentSlots) return fail("Too many arguments in method signature in class file {0}");
    if (needs_code && argument_slots > method.max_locals)
      return fail("Arguments can't fit into locals in class file {0}");
  }
  append(method);
  return true;
}

// Also drops the flags that have no meaning.
bool ClassFileParser::check_method_declaration(MethodInfo& method) {
  method.flags &= kKnownMethodFlags;
  const std::string_view name = file().name(method);
  if (is_checking() && !check_method_signature(method.name_index, method.descriptor_index)) return false;
  if (name == "<clinit>") {
    if (major_ >= 51 && !method.is_static()) return fail("Method <clinit> is not static in class file {0}");
    method.flags = kAccStatic;
    return true;
  }
  if (!is_checking()) return true;
  const bool in_interface = file().is_interface();
  const bool is_constructor = name == "<init>";
  if (in_interface && is_constructor) return fail("Interface cannot have a method named <init> in class file {0}");
  const bool is_legal = in_interface ? are_legal_interface_method_flags(method.flags, major_)
                                     : are_legal_class_method_flags(method.flags, major_, is_constructor);
  return is_legal || fail("Method {1} in class {0} has illegal modifiers: 0x{2:X}", name, method.flags);
}

template <class Member>
bool ClassFileParser::check_unique(std::span<const Member> members, std::string_view kind) {
  if (!is_checking() || members.size() < 2) return true;
  HashedOrdinals signatures;
  signatures.reserve(members.size());
  for (const Member& member : members) {
    signatures.emplace_back(text_hash(member.name_index) * 31 + text_hash(member.descriptor_index), signatures.size());
  }
  const ClassFile view = file();
  const auto duplicate = find_duplicate(signatures, [&](uint32_t a, uint32_t b) {
    return view.name(members[a]) == view.name(members[b]) && view.descriptor(members[a]) == view.descriptor(members[b]);
  });
  return !duplicate || fail("Duplicate {1} name \"{2}\" with signature \"{3}\" in class file {0}", kind,
                            view.name(members[*duplicate]), view.descriptor(members[*duplicate]));
}

}  // namespace hearth
