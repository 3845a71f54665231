#include "runtime/allocation.h"

#include "heap/access.h"
#include "heap/heap.h"
#include "runtime/exceptions.h"
#include "runtime/upcalls.h"

namespace hearth {
namespace {

Result<Ref> allocate_dimensions(Mutator& m, Class& array_class, std::span<const int32_t> lengths) {
  const Rooted array(m, TRY(allocate_array(m, array_class, lengths[0])));
  if (lengths.size() == 1) return *array;
  for (int32_t i = 0; i < lengths[0]; ++i) {
    const Ref element = TRY(allocate_dimensions(m, *array_class.component, lengths.subspan(1)));
    store_element(*array, i, element);
  }
  return *array;
}

}  // namespace

Result<Ref> allocate_instance(Mutator& m, Class& cls) {
  const Ref object = try_allocate(m, cls, cls.instance_size);
  if (object.is_null()) return raise_out_of_memory(m, kHeapSpace);
  return object;
}

Result<Ref> allocate_array(Mutator& m, Class& array_class, int32_t length) {
  if (length < 0) return raise(m, Known::kNegativeArraySizeException, "{}", length);
  if (length > kMaxArrayLength) return raise_out_of_memory(m, kArraySizeLimit);
  const Ref array = try_allocate(m, array_class, array_class.array_size(length));
  if (array.is_null()) return raise_out_of_memory(m, kHeapSpace);
  array.field<int32_t>(kArrayLengthOffset) = length;
  return array;
}

Result<Ref> allocate_multi_array(Mutator& m, Class& array_class, std::span<const int32_t> lengths) {
  for (const int32_t length : lengths) {
    if (length < 0) return raise(m, Known::kNegativeArraySizeException, "{}", length);
  }
  return allocate_dimensions(m, array_class, lengths);
}

Result<void> register_finalizer(Mutator& m, Handle object) {
  static constinit KnownMethod method{Known::kFinalizer, "register", "(Ljava/lang/Object;)V"};
  return upcall(m, method, object);
}

}  // namespace hearth
