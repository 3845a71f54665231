#include "optimizer/il/node.h"

namespace hearth::opt {
namespace {

constexpr int kToUnsigned = raw(Condition::kBelow) - raw(Condition::kLess);

bool is_signed_order(Condition condition) {
  return condition >= Condition::kLess && condition <= Condition::kLessOrEqual;
}
bool is_unsigned_order(Condition condition) {
  return condition >= Condition::kBelow && condition <= Condition::kBelowOrEqual;
}

}  // namespace

Test Test::negated() const {
  int opposite = raw(condition) ^ 1;
  if (is_float(left->type)) {
    if (is_signed_order(condition)) opposite += kToUnsigned;
    if (is_unsigned_order(condition)) opposite -= kToUnsigned;
  }
  return {static_cast<Condition>(opposite), left, right};
}

Test Test::swapped() const {
  if (!is_signed_order(condition) && !is_unsigned_order(condition)) return {condition, right, left};
  const int first = raw(is_signed_order(condition) ? Condition::kLess : Condition::kBelow);
  return {static_cast<Condition>(first + ((raw(condition) - first) ^ 2)), right, left};
}

std::string_view name_of(Op op) {
  static constexpr char kNames[][12] = {
#define IL_OP(name, text, ...) text,
#include "optimizer/il/ops.def"
#undef IL_OP
  };
  return kNames[raw(op)];
}

std::string_view name_of(Type type) {
  static constexpr char kNames[][5] = {"void", "i32", "i64", "f32", "f64", "ref"};
  return kNames[raw(type)];
}

std::string_view name_of(Condition condition) {
  static constexpr char kNames[][12] = {"eq",          "ne",       "lt",          "ge",       "gt",
                                        "le",          "ult",      "uge",         "ugt",      "ule",
                                        "nobits",      "anybits",  "exact",       "notexact", "instance",
                                        "notinstance", "castable", "notcastable", "subtype",  "notsubtype"};
  return kNames[raw(condition)];
}

}  // namespace hearth::opt
