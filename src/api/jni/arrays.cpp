#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "api/jni/table.h"
#include "heap/access.h"
#include "heap/heap.h"
#include "runtime/allocation.h"
#include "runtime/exceptions.h"
#include "runtime/linking.h"

namespace hearth::jni {
namespace {

Result<void> check_index(Mutator& m, Ref array, jsize index) {
  if (index >= 0 && index < array.length()) return {};
  return raise(m, Known::kArrayIndexOutOfBoundsException, "Index {} out of bounds for length {}", index,
               array.length());
}

Result<void> check_element_type(Mutator& m, const Class& array_class, Ref value) {
  if (value.is_null() || value.cls().is_subtype_of(*array_class.component)) return {};
  return raise(m, Known::kArrayStoreException, "type mismatch: can not store {} to {}[]", value.cls().external_name(),
               array_class.component->external_name());
}

jobjectArray new_object_array(JNIEnv* env, jsize length, jclass element_class, jobject initial) {
  return may_raise(env, [&](Mutator& m) -> Result<Ref> {
    TRY(ensure_initialized(m, class_of(element_class)));
    Class& array_class = *TRY(array_class_of(m, class_of(element_class)));
    TRY(check_element_type(m, array_class, decode(initial)));
    const Ref array = TRY(allocate_array(m, array_class, length));
    if (initial != nullptr) {
      std::ranges::fill(array.elements<Ref>(), decode(initial));
      mark_cards(array.elements<Ref>().data(), length);
    }
    return array;
  });
}

jobject get_element(JNIEnv* env, jobjectArray array, jsize index) {
  return may_raise(env, [&](Mutator& m) -> Result<Ref> {
    TRY(check_index(m, decode(array), index));
    return decode(array).elements<Ref>()[index];
  });
}

void set_element(JNIEnv* env, jobjectArray array, jsize index, jobject value) {
  may_raise(env, [&](Mutator& m) -> Result<void> {
    TRY(check_index(m, decode(array), index));
    TRY(check_element_type(m, decode(array).cls(), decode(value)));
    store_element(decode(array), index, decode(value));
    return {};
  });
}

jarray new_primitive_array(JNIEnv* env, BasicType type, jsize length) {
  return may_raise(env, [&](Mutator& m) { return allocate_array(m, primitive_array_class(type), length); });
}

std::span<char> bytes_of(Ref array, size_t start, size_t count) {
  const int shift = array.cls().element_shift;
  return {&array.field<char>(kArrayElementsOffset) + (start << shift), count << shift};
}

std::span<char> bytes_of(Ref array) { return bytes_of(array, 0, array.length()); }

Result<std::span<char>> region_of(Mutator& m, Ref array, jsize start, jsize count) {
  if (count < 0) return raise(m, Known::kArrayIndexOutOfBoundsException, "Length {} is negative", count);
  if (start < 0 || start > array.length() - count) {
    return raise(m, Known::kArrayIndexOutOfBoundsException, "Array region {}..{} out of bounds for length {}", start,
                 int64_t{start} + count, array.length());
  }
  return bytes_of(array, start, count);
}

void get_region(JNIEnv* env, jarray array, jsize start, jsize count, void* target) {
  may_raise(env, [&](Mutator& m) -> Result<void> {
    std::ranges::copy(TRY(region_of(m, decode(array), start, count)), static_cast<char*>(target));
    return {};
  });
}

void set_region(JNIEnv* env, jarray array, jsize start, jsize count, const void* source) {
  may_raise(env, [&](Mutator& m) -> Result<void> {
    const std::span<char> region = TRY(region_of(m, decode(array), start, count));
    std::copy_n(static_cast<const char*>(source), region.size(), region.data());
    return {};
  });
}

void* copy_elements(JNIEnv* env, jarray array, jboolean* is_copy) {
  return may_raise(env, [&](Mutator& m) -> Result<void*> {
    const std::span<char> bytes = bytes_of(decode(array));
    void* copy = std::malloc(std::max<size_t>(bytes.size(), 1));
    if (copy == nullptr) return raise_out_of_memory(m, "native memory for a copy of an array");
    report_copy(is_copy, true);
    return std::memcpy(copy, bytes.data(), bytes.size());
  });
}

void release_elements(JNIEnv* env, jarray array, void* copy, jint mode) {
  if (mode != JNI_ABORT) {
    in_vm(env, [&](Mutator& /*m*/) {
      const std::span<char> bytes = bytes_of(decode(array));
      std::memcpy(bytes.data(), copy, bytes.size());
    });
  }
  if (mode != JNI_COMMIT) std::free(copy);
}

void* pin_elements(JNIEnv* env, jarray array, jboolean* is_copy) {
  report_copy(is_copy, false);
  return in_vm(env, [&](Mutator& m) {
    enter_critical(m);
    return bytes_of(decode(array)).data();
  });
}

}  // namespace

void add_array_functions(Table& table) {
  table.GetArrayLength = [](JNIEnv* env, jarray array) {
    return in_vm(env, [&](Mutator& /*m*/) { return decode(array).length(); });
  };
  table.NewObjectArray = new_object_array;
  table.GetObjectArrayElement = get_element;
  table.SetObjectArrayElement = set_element;
  table.GetPrimitiveArrayCritical = pin_elements;
  table.ReleasePrimitiveArrayCritical = [](JNIEnv* env, jarray /*array*/, void* /*elements*/, jint /*mode*/) {
    in_vm(env, [](Mutator& m) { leave_critical(m); });
  };
  // NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define ADD(Name, T, type)                                                                        \
  table.New##Name##Array = [](JNIEnv* env, jsize length) {                                        \
    return static_cast<T##Array>(new_primitive_array(env, BasicType::type, length));              \
  };                                                                                              \
  table.Get##Name##ArrayElements = [](JNIEnv* env, T##Array array, jboolean* is_copy) {           \
    return static_cast<T*>(copy_elements(env, array, is_copy));                                   \
  };                                                                                              \
  table.Release##Name##ArrayElements = [](auto... arguments) { release_elements(arguments...); }; \
  table.Get##Name##ArrayRegion = [](auto... arguments) { get_region(arguments...); };             \
  table.Set##Name##ArrayRegion = [](auto... arguments) { set_region(arguments...); };
  HEARTH_JNI_PRIMITIVES(ADD)
#undef ADD
  // NOLINTEND(bugprone-macro-parentheses)
}

}  // namespace hearth::jni
