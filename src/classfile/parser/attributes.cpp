// Reads the attributes that the index records, and checks all that ClassFile's accessors read later (JVMS 4.7).
#include <algorithm>
#include <bit>

#include "classfile/descriptor.h"
#include "classfile/parser/flag_rules.h"
#include "classfile/parser/parser.h"
#include "classfile/parser/vm_annotations.h"

namespace hearth {
namespace {

constexpr uint32_t kMaxCodeLength = 65535;
constexpr const char* kTruncatedAttribute = "Truncated class file {0}: an attribute ends early";

// The tag of the constant that can initialize a field, if any can.
std::optional<PoolTag> constant_tag_for(std::string_view descriptor) {
  switch (basic_type_of(descriptor[0])) {
    case BasicType::kLong: return PoolTag::kLong;
    case BasicType::kFloat: return PoolTag::kFloat;
    case BasicType::kDouble: return PoolTag::kDouble;
    case BasicType::kReference: break;
    default: return PoolTag::kInteger;
  }
  if (descriptor == "Ljava/lang/String;") return PoolTag::kString;
  return std::nullopt;
}

std::string_view site_phrase(AttributeSite site) {
  switch (site) {
    case kOnClass: return "";
    case kOnField: return " for field";
    case kOnRecordComponent: return " for Record component";
    default: return " for method";
  }
}

bool has_duplicate(std::vector<uint64_t>& keys) {
  std::ranges::sort(keys);
  return std::ranges::adjacent_find(keys) != keys.end();
}

// Takes a body as it is.
bool accept(ByteReader& body) {
  body = ByteReader({});
  return true;
}

}  // namespace

template <class ParseBody>
bool ClassFileParser::parse_attributes(ByteReader& in, AttributeSite site, uint16_t& flags, uint16_t& annotations,
                                       ParseBody parse_body) {
  using enum AttributeKind;
  static_assert(kAttributeRules.size() <= 32);
  uint32_t seen = 0;
  for (uint32_t count = in.u2(); count > 0; --count) {
    const uint16_t name_index = in.u2();
    const uint32_t length = in.u4();
    ByteReader body(in.take(length));
    if (in.overran()) break;
    if (!is_utf8(name_index)) return fail("Invalid attribute name at {1} in class file {0}", name_index);
    const std::string_view name = file().utf8(name_index);
    const AttributeKind kind = attribute_kind(name, site, major_);
    if (kind == kUnknown) continue;

    const uint32_t bit = 1U << static_cast<uint8_t>(kind);
    if ((seen & bit) != 0 && rule_of(kind).count == AttributeRule::kOne) {
      return fail("Multiple {1} attributes{2} in class file {0}", name, site_phrase(site));
    }
    seen |= bit;
    switch (kind) {
      case kSynthetic: flags |= kAccSynthetic; break;
      case kDeprecated: break;
      case kSignature:
      case kSourceFile:
        if (!is_utf8(body.u2())) return fail("Invalid constant pool index in {1} attribute in class file {0}", name);
        break;
      case kRuntimeVisibleAnnotations:
        if (options_.honour_vm_annotations || options_.honour_contended)
          annotations = scan_vm_annotations(file(), body);
        if (!options_.honour_vm_annotations) annotations &= kContendedAnnotations;
        continue;
      default:
        if (!parse_body(kind, body)) return false;
    }
    if (body.overran() || !body.at_end()) return fail("Wrong {1} attribute length {2} in class file {0}", name, length);
  }
  return !in.overran() || fail(kTruncatedAttribute);
}

bool ClassFileParser::parse_field_attributes(FieldInfo& field) {
  return parse_attributes(in_, kOnField, field.flags, field.vm_annotations, [&](AttributeKind kind, ByteReader& body) {
    return kind == AttributeKind::kConstantValue && field.is_static() ? parse_constant_value(body, field)
                                                                      : accept(body);
  });
}

bool ClassFileParser::parse_constant_value(ByteReader& body, FieldInfo& field) {
  if (field.constant_value_index != 0) return fail("Duplicate ConstantValue attribute in class file {0}");
  field.constant_value_index = body.u2();
  if (!is_checking()) return true;
  const std::optional<PoolTag> tag = constant_tag_for(file().descriptor(field));
  return (tag && file().has_tag(field.constant_value_index, *tag)) ||
         fail("Inconsistent constant value type in class file {0}");
}

bool ClassFileParser::parse_method_attributes(MethodInfo& method) {
  const auto parse_body = [&](AttributeKind kind, ByteReader& body) {
    if (kind == AttributeKind::kCode) return parse_code(body, method);
    if (kind == AttributeKind::kExceptions && is_checking()) return check_class_list(body, "Exception");
    if (kind != AttributeKind::kMethodParameters) return accept(body);
    body.take(sizeof(MethodParameter) * body.u1());
    return true;
  };
  return parse_attributes(in_, kOnMethod, method.flags, method.vm_annotations, parse_body);
}

bool ClassFileParser::parse_code(ByteReader& body, MethodInfo& method) {
  method.max_stack = body.u2();
  method.max_locals = body.u2();
  const uint32_t length = body.u4();
  if (length == 0 || length > kMaxCodeLength) return fail("Invalid method Code length {1} in class file {0}", length);
  method.code_length = static_cast<uint16_t>(length);
  method.code_offset = offset_of(body.take(length).data());
  const auto handlers = body.table<ExceptionHandler>();
  method.handler_count = static_cast<uint16_t>(handlers.size());
  if (body.overran()) return fail("Code segment has wrong length in class file {0}");
  if (!is_checking()) return accept(body);

  for (const ExceptionHandler handler : handlers) {
    if (handler.start_bci >= handler.end_bci || handler.end_bci > length) {
      return fail("Illegal exception table range in class file {0}");
    }
    if (handler.handler_bci >= length) return fail("Illegal exception table handler in class file {0}");
    if (handler.catch_type_index != 0 && !is_class(handler.catch_type_index)) {
      return fail("Catch type in exception table has bad constant type in class file {0}");
    }
  }
  return check_code_attributes(body, method);
}

bool ClassFileParser::check_code_attributes(ByteReader& body, const MethodInfo& method) {
  const auto check_body = [&](AttributeKind kind, ByteReader& table) {
    if (kind == AttributeKind::kStackMapTable) return accept(table);
    if (kind != AttributeKind::kLineNumberTable) return check_local_variables(table, method, kind);
    for (const LineNumber row : table.table<LineNumber>()) {
      if (row.start_bci >= method.code_length) return fail("Invalid pc in LineNumberTable in class file {0}");
    }
    return true;
  };
  variables_.clear();
  generic_variables_.clear();
  uint16_t unused = 0;
  return parse_attributes(body, kOnCode, unused, unused, check_body) && match_local_variables();
}

bool ClassFileParser::check_local_variables(ByteReader& body, const MethodInfo& method, AttributeKind kind) {
  const std::string_view table = rule_of(kind).name;
  const bool is_generic = kind == AttributeKind::kLocalVariableTypeTable;
  for (const LocalVariable row : body.table<LocalVariable>()) {
    if (row.start_bci >= method.code_length)
      return fail("Invalid pc {1} in {2} in class file {0}", row.start_bci, table);
    if (row.start_bci + row.length > method.code_length) {
      return fail("Invalid length {1} in {2} in class file {0}", row.length, table);
    }
    if (!is_utf8(row.name_index) || !is_utf8(row.descriptor_index)) {
      return fail("Name or signature in {1} has bad constant type in class file {0}", table);
    }
    if (!is_valid_as(Role::kFieldName, row.name_index)) {
      return fail("Illegal field name \"{1}\" in class {0}", file().utf8(row.name_index));
    }
    if (!is_generic && !check_field_signature(row.name_index, row.descriptor_index)) return false;
    const uint32_t slots = is_generic ? 1 : slot_count(basic_type_of(file().utf8(row.descriptor_index)[0]));
    if (row.slot + slots > method.max_locals)
      return fail("Invalid index {1} in {2} in class file {0}", row.slot, table);
    const std::array identity = {row.start_bci, row.length, row.name_index, row.slot};
    (is_generic ? generic_variables_ : variables_).push_back(std::bit_cast<uint64_t>(identity));
  }
  return true;
}

bool ClassFileParser::match_local_variables() {
  if (major_ < 49 || variables_.empty()) return true;
  if (has_duplicate(variables_)) return fail("Duplicated LocalVariableTable attribute entry in class file {0}");
  if (has_duplicate(generic_variables_)) {
    return fail("Duplicated LocalVariableTypeTable attribute entry in class file {0}");
  }
  return std::ranges::includes(variables_, generic_variables_) ||
         fail("LVTT entry does not match any LVT entry in class file {0}");
}

bool ClassFileParser::parse_class_attributes() {
  header_.attributes_offset = offset_of(in_.position());
  std::string_view nest_attribute;
  const auto parse_body = [&](AttributeKind kind, ByteReader& body) {
    if (kind == AttributeKind::kBootstrapMethods) return parse_bootstrap_methods(body);
    if (kind == AttributeKind::kNestHost || kind == AttributeKind::kNestMembers) {
      if (!nest_attribute.empty()) {
        return fail("Conflicting {1} and {2} attributes in class file {0}", nest_attribute, rule_of(kind).name);
      }
      nest_attribute = rule_of(kind).name;
    }
    return is_checking() ? check_class_attribute(kind, body) : accept(body);
  };
  return parse_attributes(in_, kOnClass, header_.flags, header_.vm_annotations, parse_body);
}

bool ClassFileParser::check_class_attribute(AttributeKind kind, ByteReader& body) {
  switch (kind) {
    case AttributeKind::kInnerClasses: return check_inner_classes(body);
    case AttributeKind::kRecord: return check_record(body);
    case AttributeKind::kNestMembers: return check_class_list(body, "Nest member");
    case AttributeKind::kPermittedSubclasses:
      if ((header_.flags & kAccFinal) != 0)
        return fail("PermittedSubclasses attribute in final class in class file {0}");
      return check_class_list(body, "Permitted subclass");
    case AttributeKind::kNestHost: {
      const uint16_t host = body.u2();
      const bool has_wrong_length = body.overran() || !body.at_end();  // The caller reports that.
      return has_wrong_length || check_class_index(host, "Nest-host");
    }
    case AttributeKind::kEnclosingMethod: {
      if (!is_class(body.u2())) return fail("Invalid class index in EnclosingMethod attribute in class file {0}");
      const uint16_t method = body.u2();
      return method == 0 || file().has_tag(method, PoolTag::kNameAndType) ||
             fail("Invalid or out-of-range method index in EnclosingMethod attribute in class file {0}");
    }
    default: return accept(body);
  }
}

bool ClassFileParser::parse_bootstrap_methods(ByteReader& body) {
  header_.bootstrap_count = body.u2();
  for (uint32_t i = 0; i < header_.bootstrap_count; ++i) {
    index_.push_back(offset_of(body.position()));
    const uint16_t handle = body.u2();
    const IndexTable arguments = body.table<uint16_t>();
    if (!file().has_tag(handle, PoolTag::kMethodHandle)) {
      return fail("bootstrap_method_index {1} has bad constant type in class file {0}", handle);
    }
    if (!is_checking()) continue;
    for (const uint16_t argument : arguments) {
      if (argument >= header_.pool_size || file().constant_descriptor(argument).empty()) {
        return fail("argument_index {1} has bad constant type in class file {0}", argument);
      }
    }
  }
  return true;
}

bool ClassFileParser::check_inner_classes(ByteReader& body) {
  std::vector<uint64_t> rows;
  for (const InnerClass row : body.table<InnerClass>()) {
    const uint16_t outer = row.outer_class_index;
    if (!is_class(row.inner_class_index)) {
      return fail("inner_class_info_index {1} has bad constant type in class file {0}", row.inner_class_index);
    }
    if (outer != 0 && (!is_class(outer) || file().class_name(outer).starts_with('['))) {
      return fail("outer_class_info_index {1} has bad constant type in class file {0}", outer);
    }
    if (row.inner_name_index != 0 && !is_utf8(row.inner_name_index)) {
      return fail("inner_name_index {1} has bad constant type in class file {0}", row.inner_name_index);
    }
    if (row.inner_class_index == outer) return fail("Class is both outer and inner class in class file {0}");
    if (!check_not_module(row.flags)) return false;
    if (!are_legal_class_flags(with_implied_class_flags(row.flags, major_), major_)) {
      return fail("Illegal class modifiers in class {0}: 0x{1:X}", row.flags);
    }
    rows.push_back(std::bit_cast<uint64_t>(row));
  }
  if (major_ < 49) return body.overran() || accept(body);
  return !has_duplicate(rows) || fail("Duplicate entry in InnerClasses attribute in class file {0}");
}

bool ClassFileParser::check_record(ByteReader& body) {
  for (uint32_t count = body.u2(); count > 0; --count) {
    const uint16_t name = body.u2();
    const uint16_t descriptor = body.u2();
    if (body.overran()) return fail(kTruncatedAttribute);
    constexpr const char* kBadIndex = "Invalid constant pool index {1} for {2} in Record attribute in class file {0}";
    if (!is_utf8(name)) return fail(kBadIndex, name, "name");
    if (!is_utf8(descriptor)) return fail(kBadIndex, descriptor, "descriptor");
    uint16_t unused = 0;
    const auto accept_body = [](AttributeKind /*kind*/, ByteReader& attribute) { return accept(attribute); };
    if (!check_field_signature(name, descriptor) ||
        !parse_attributes(body, kOnRecordComponent, unused, unused, accept_body)) {
      return false;
    }
  }
  return true;
}

bool ClassFileParser::check_class_index(uint16_t index, std::string_view what) {
  return is_class(index) || fail("{1} class_info_index {2} has bad constant type in class file {0}", what, index);
}

bool ClassFileParser::check_class_list(ByteReader& body, std::string_view what) {
  for (const uint16_t index : body.table<uint16_t>()) {
    if (!check_class_index(index, what)) return false;
  }
  return true;
}

}  // namespace hearth
