#include "runtime/reflected_arrays.h"

#include <vector>

#include "runtime/allocation.h"
#include "runtime/boxing.h"
#include "runtime/exceptions.h"

namespace hearth {
namespace {

Raised raise_mismatch(Mutator& m) { return raise(m, Known::kIllegalArgumentException, "argument type mismatch"); }

Result<int64_t> element_offset(Mutator& m, Ref array, int32_t index) {
  const int32_t length = TRY(reflected_array_length(m, array));
  if (index < 0 || index >= length) return raise(m, Known::kArrayIndexOutOfBoundsException);
  return kArrayElementsOffset + (int64_t{index} << array.cls().element_shift);
}

Result<int64_t> primitive_element_offset(Mutator& m, Ref array, int32_t index) {
  if (array && array.cls().kind == ClassKind::kReferenceArray) {
    return raise(m, Known::kIllegalArgumentException, "Argument is not an array of primitive type");
  }
  return element_offset(m, array, index);
}

}  // namespace

Result<int32_t> reflected_array_length(Mutator& m, Ref array) {
  if (array.is_null()) return raise(m, Known::kNullPointerException);
  if (!array.cls().is_array()) return raise(m, Known::kIllegalArgumentException, "Argument is not an array");
  return array.length();
}

Result<Ref> get_boxed_element(Mutator& m, Ref array, int32_t index) {
  const int64_t offset = TRY(element_offset(m, array, index));
  const BasicType type = array.cls().element_type;
  return box(m, type, load_value(array, offset, type));
}

Result<void> set_boxed_element(Mutator& m, Ref array, int32_t index, Ref value) {
  TRY(reflected_array_length(m, array));
  const Class& cls = array.cls();
  const bool is_primitive = cls.kind == ClassKind::kPrimitiveArray;
  if (is_primitive && value.is_null()) return raise(m, Known::kIllegalArgumentException);
  const int64_t offset = TRY(element_offset(m, array, index));
  if (!is_primitive && value && !value.cls().is_subtype_of(*cls.component)) {
    return raise(m, Known::kIllegalArgumentException, "array element type mismatch");
  }
  const std::optional<Slot> slot = is_primitive ? unbox(value, cls.element_type) : to_slot(value);
  if (!slot) return raise_mismatch(m);
  store_value(array, offset, cls.element_type, *slot);
  return {};
}

Result<Slot> get_primitive_element(Mutator& m, Ref array, int32_t index, BasicType type) {
  const int64_t offset = TRY(primitive_element_offset(m, array, index));
  const BasicType element = array.cls().element_type;
  const std::optional<Slot> value = widen(load_value(array, offset, element), element, type);
  if (!value) return raise_mismatch(m);
  return *value;
}

Result<void> set_primitive_element(Mutator& m, Ref array, int32_t index, BasicType type, Slot value) {
  const int64_t offset = TRY(primitive_element_offset(m, array, index));
  const std::optional<Slot> widened = widen(value, type, array.cls().element_type);
  if (!widened) return raise_mismatch(m);
  store_value(array, offset, array.cls().element_type, *widened);
  return {};
}

Result<Ref> new_reflected_array(Mutator& m, Ref component_mirror, int32_t length) {
  if (component_mirror.is_null()) return raise(m, Known::kNullPointerException);
  if (length < 0) return raise(m, Known::kNegativeArraySizeException, "{}", length);
  return allocate_array(m, *TRY(array_class_of(m, class_of_mirror(component_mirror))), length);
}

Result<Ref> new_reflected_multi_array(Mutator& m, Ref element_mirror, Ref lengths) {
  if (element_mirror.is_null() || lengths.is_null()) return raise(m, Known::kNullPointerException);
  if (lengths.length() == 0 || lengths.length() > static_cast<int32_t>(kMaxArrayDimensions)) {
    return raise(m, Known::kIllegalArgumentException, "Wrong number of dimensions");
  }
  const std::vector<int32_t> copy(lengths.elements<int32_t>().begin(), lengths.elements<int32_t>().end());
  Class* cls = &class_of_mirror(element_mirror);
  for (const int32_t length : copy) {
    if (length < 0) return raise(m, Known::kNegativeArraySizeException, "{}", length);
    cls = TRY(array_class_of(m, *cls));
  }
  return allocate_multi_array(m, *cls, copy);
}

}  // namespace hearth
