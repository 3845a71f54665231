#include "runtime/boxing.h"

#include "heap/access.h"
#include "model/known.h"
#include "runtime/upcalls.h"

namespace hearth {
namespace {

using enum BasicType;

static_assert(raw(Known::kLong) - raw(Known::kBoolean) == raw(kLong) - raw(kBoolean), "boxes are in BasicType order");

Known box_class(BasicType type) { return static_cast<Known>(raw(Known::kBoolean) + raw(type) - raw(kBoolean)); }

int32_t value_offset(BasicType type) {
  switch (type) {
    case kBoolean: return field::Boolean_value.offset;
    case kChar: return field::Character_value.offset;
    case kFloat: return field::Float_value.offset;
    case kDouble: return field::Double_value.offset;
    case kByte: return field::Byte_value.offset;
    case kShort: return field::Short_value.offset;
    case kInt: return field::Integer_value.offset;
    default: return field::Long_value.offset;
  }
}

// A numeric type widens to those of a higher rank, except to char. Other types have rank 0.
int widening_rank(BasicType type) {
  switch (type) {
    case kByte: return 1;
    case kChar:
    case kShort: return 2;
    case kInt: return 3;
    case kLong: return 4;
    case kFloat: return 5;
    case kDouble: return 6;
    default: return 0;
  }
}

}  // namespace

Result<Ref> box(Mutator& m, BasicType type, Slot value) {
  if (type == kVoid) return Ref();
  if (type == kReference) return from_slot<Ref>(value);
  const Ref object = TRY(allocate_known(m, box_class(type)));
  store_value(object, value_offset(type), type, value);
  return object;
}

BasicType boxed_type(Ref object) {
  if (object.is_null()) return kReference;
  for (const BasicType type : {kInt, kLong, kBoolean, kDouble, kChar, kFloat, kByte, kShort}) {
    if (&object.cls() == known(box_class(type))) return type;
  }
  return kReference;
}

std::optional<Slot> unbox(Ref object, BasicType wanted) {
  const BasicType type = boxed_type(object);
  if (type == kReference) return std::nullopt;
  return widen(load_value(object, value_offset(type), type), type, wanted);
}

std::optional<Slot> widen(Slot value, BasicType from, BasicType to) {
  if (from == to) return value;
  if (to == kChar || widening_rank(from) == 0 || widening_rank(from) >= widening_rank(to)) return std::nullopt;
  if (from == kFloat) return to_slot(static_cast<double>(from_slot<float>(value)));
  const int64_t integer = from == kLong ? from_slot<int64_t>(value) : from_slot<int32_t>(value);
  switch (to) {
    case kLong: return to_slot(integer);
    case kFloat: return to_slot(static_cast<float>(integer));
    case kDouble: return to_slot(static_cast<double>(integer));
    default: return value;
  }
}

Slot load_value(Ref object, int64_t offset, BasicType type) {
  switch (type) {
    case kBoolean: return to_slot(object.field<uint8_t>(offset) != 0);
    case kByte: return to_slot(object.field<int8_t>(offset));
    case kChar: return to_slot(object.field<uint16_t>(offset));
    case kShort: return to_slot(object.field<int16_t>(offset));
    case kLong:
    case kDouble: return object.field<uint64_t>(offset);
    default: return object.field<uint32_t>(offset);
  }
}

void store_value(Ref object, int64_t offset, BasicType type, Slot value) {
  switch (type) {
    case kBoolean: object.field<bool>(offset) = from_slot<bool>(value); break;
    case kByte: object.field<uint8_t>(offset) = from_slot<uint8_t>(value); break;
    case kChar:
    case kShort: object.field<uint16_t>(offset) = from_slot<uint16_t>(value); break;
    case kLong:
    case kDouble: object.field<uint64_t>(offset) = value; break;
    case kReference: store_reference(object.field<Ref>(offset), from_slot<Ref>(value)); break;
    default: object.field<uint32_t>(offset) = from_slot<uint32_t>(value);
  }
}

}  // namespace hearth
