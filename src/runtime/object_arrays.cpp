#include "runtime/object_arrays.h"

#include <algorithm>

#include "heap/access.h"
#include "runtime/allocation.h"
#include "runtime/class_loading.h"
#include "runtime/strings.h"

namespace hearth {

Result<Ref> new_object_array(Mutator& m, Known element, size_t length) {
  Class* component = TRY(load_known(m, element));
  Class* array_class = TRY(array_class_of(m, *component));
  return allocate_array(m, *array_class, static_cast<int32_t>(length));
}

Result<Ref> new_object_array(Mutator& m, Known element, size_t length, FunctionRef<Result<Ref>(size_t)> make) {
  const Rooted array(m, TRY(new_object_array(m, element, length)));
  for (size_t i = 0; i < length; ++i) {
    const Ref value = TRY(make(i));
    store_element(*array, i, value);
  }
  return *array;
}

Result<Ref> new_object_array(Mutator& m, Known element, const RootedVector& elements) {
  return new_object_array(m, element, elements.size(), [&](size_t i) { return elements[i]; });
}

Result<Ref> new_byte_array(Mutator& m, std::span<const uint8_t> bytes) {
  const Ref array = TRY(allocate_array(m, primitive_array_class(BasicType::kByte), static_cast<int32_t>(bytes.size())));
  std::ranges::copy(bytes, array.elements<uint8_t>().begin());
  return array;
}

Result<Ref> intern_or_null(Mutator& m, std::string_view text) {
  return text.data() == nullptr ? Ref() : intern(m, text);
}

Result<void> assign(Handle object, KnownField<Ref> member, Result<Ref> value) {
  if (!value.ok()) return Raised{};
  set(*object, member, value.value());
  return {};
}

}  // namespace hearth
