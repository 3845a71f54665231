#include "classfile/class_file.h"

#include "classfile/attribute_kinds.h"

namespace hearth {
namespace {

// Visits the rows of an attribute that a Code attribute may hold several of.
template <class Row, class Visit>
void for_each_row(const ClassFile& file, const MethodInfo& method, AttributeKind kind, Visit visit) {
  if (!method.has_code()) return;
  for (const Attribute attribute : file.code_attributes(method)) {
    if (file.utf8(attribute.name_index) != rule_of(kind).name) continue;
    for (const Row row : PackedTable<Row>::counted(attribute.body.data())) visit(row);
  }
}

template <class Row>
std::vector<Row> all_rows(const ClassFile& file, const MethodInfo& method, AttributeKind kind) {
  std::vector<Row> rows;
  for_each_row<Row>(file, method, kind, [&](Row row) { rows.push_back(row); });
  return rows;
}

}  // namespace

std::string_view ClassFile::constant_descriptor(uint32_t i) const {
  switch (tag(i)) {
    case PoolTag::kInteger: return "I";
    case PoolTag::kFloat: return "F";
    case PoolTag::kLong: return "J";
    case PoolTag::kDouble: return "D";
    case PoolTag::kClass: return "Ljava/lang/Class;";
    case PoolTag::kString: return "Ljava/lang/String;";
    case PoolTag::kMethodHandle: return "Ljava/lang/invoke/MethodHandle;";
    case PoolTag::kMethodType: return "Ljava/lang/invoke/MethodType;";
    case PoolTag::kDynamic: return referenced_descriptor(i);
    default: return {};
  }
}

// Rows need not be sorted. Of several with the same start, the first wins at that very bci and the last after it, which
// gives the lines that HotSpot reports.
int32_t ClassFile::line_number_at(const MethodInfo& method, uint32_t bci) const {
  int32_t line = -1;
  int64_t best_start = -1;
  for_each_row<LineNumber>(*this, method, AttributeKind::kLineNumberTable, [&](LineNumber row) {
    if (best_start == bci || row.start_bci > bci || row.start_bci < best_start) return;
    best_start = row.start_bci;
    line = row.line;
  });
  return line;
}

std::vector<LineNumber> ClassFile::line_numbers(const MethodInfo& method) const {
  return all_rows<LineNumber>(*this, method, AttributeKind::kLineNumberTable);
}

std::vector<LocalVariable> ClassFile::local_variables(const MethodInfo& method) const {
  return all_rows<LocalVariable>(*this, method, AttributeKind::kLocalVariableTable);
}

std::string_view ClassFile::local_variable_name(const MethodInfo& method, uint32_t slot, uint32_t bci) const {
  std::string_view name;
  for_each_row<LocalVariable>(*this, method, AttributeKind::kLocalVariableTable, [&](LocalVariable row) {
    if (name.empty() && row.slot == slot && bci - row.start_bci < row.length) name = utf8(row.name_index);
  });
  return name;
}

IndexTable ClassFile::checked_exceptions(const MethodInfo& method) const {
  return IndexTable::counted(attribute_body(attributes(method), AttributeKind::kExceptions));
}

std::optional<PackedTable<MethodParameter>> ClassFile::method_parameters(const MethodInfo& method) const {
  const uint8_t* body = attribute_body(attributes(method), AttributeKind::kMethodParameters);
  if (body == nullptr) return std::nullopt;
  return PackedTable<MethodParameter>(body + 1, body[0]);
}

std::span<const uint8_t> ClassFile::find_attribute(AttributeTable table, std::string_view name) const {
  for (const Attribute attribute : table) {
    if (utf8(attribute.name_index) == name) return attribute.body;
  }
  return {};
}

const uint8_t* ClassFile::attribute_body(AttributeTable table, AttributeKind kind) const {
  const AttributeRule& rule = rule_of(kind);
  return major_version() < rule.since_major ? nullptr : find_attribute(table, rule.name).data();
}

std::string_view ClassFile::source_file() const {
  const uint8_t* body = attribute_body(attributes(), AttributeKind::kSourceFile);
  return body == nullptr ? std::string_view() : utf8(load_u2(body));
}

std::string_view ClassFile::generic_signature(AttributeTable table) const {
  const uint8_t* body = attribute_body(table, AttributeKind::kSignature);
  return body == nullptr ? std::string_view() : utf8(load_u2(body));
}

PackedTable<InnerClass> ClassFile::inner_classes() const {
  return PackedTable<InnerClass>::counted(attribute_body(attributes(), AttributeKind::kInnerClasses));
}

std::optional<EnclosingMethod> ClassFile::enclosing_method() const {
  const uint8_t* body = attribute_body(attributes(), AttributeKind::kEnclosingMethod);
  if (body == nullptr) return std::nullopt;
  return EnclosingMethod{load_u2(body), load_u2(body + 2)};
}

uint16_t ClassFile::nest_host_index() const {
  const uint8_t* body = attribute_body(attributes(), AttributeKind::kNestHost);
  return body == nullptr ? 0 : load_u2(body);
}

IndexTable ClassFile::nest_members() const {
  return IndexTable::counted(attribute_body(attributes(), AttributeKind::kNestMembers));
}

bool ClassFile::is_sealed() const {
  return attribute_body(attributes(), AttributeKind::kPermittedSubclasses) != nullptr;
}

IndexTable ClassFile::permitted_subclasses() const {
  return IndexTable::counted(attribute_body(attributes(), AttributeKind::kPermittedSubclasses));
}

std::optional<std::vector<RecordComponent>> ClassFile::record_components() const {
  const uint8_t* at = attribute_body(attributes(), AttributeKind::kRecord);
  if (at == nullptr) return std::nullopt;
  const uint16_t count = load_u2(at);
  at += 2;
  std::vector<RecordComponent> components;
  while (components.size() < count) {
    components.push_back({load_u2(at), load_u2(at + 2), AttributeTable(at + 4)});
    at = components.back().attributes.limit();
  }
  return components;
}

}  // namespace hearth
