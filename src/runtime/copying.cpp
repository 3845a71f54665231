#include "runtime/copying.h"

#include "heap/access.h"
#include "runtime/allocation.h"
#include "runtime/exceptions.h"
#include "runtime/kernels/copy.h"

namespace hearth {
namespace {

std::string_view element_name(const Class& array) {
  return array.kind == ClassKind::kReferenceArray ? "object array" : type_name(array.element_type);
}

[[gnu::cold]] Raised raise_bad_types(Mutator& m, const Class& from, const Class& to) {
  constexpr Known kType = Known::kArrayStoreException;
  if (!from.is_array()) return raise(m, kType, "arraycopy: source type {} is not an array", from.external_name());
  if (!to.is_array()) return raise(m, kType, "arraycopy: destination type {} is not an array", to.external_name());
  return raise(m, kType, "arraycopy: type mismatch: can not copy {}[] into {}[]", element_name(from), element_name(to));
}

[[gnu::cold]] Raised raise_bad_range(Mutator& m, Ref source, int64_t source_index, Ref target, int64_t target_index,
                                     int64_t length) {
  const auto out_of_bounds = [&](std::string_view which, int64_t index, Ref array) {
    return raise(m, Known::kArrayIndexOutOfBoundsException, "arraycopy: {} index {} out of bounds for {}[{}]", which,
                 index, element_name(array.cls()), array.length());
  };
  if (source_index < 0) return out_of_bounds("source", source_index, source);
  if (target_index < 0) return out_of_bounds("destination", target_index, target);
  if (length < 0) return raise(m, Known::kArrayIndexOutOfBoundsException, "arraycopy: length {} is negative", length);
  if (source_index + length > source.length()) return out_of_bounds("last source", source_index + length, source);
  return out_of_bounds("last destination", target_index + length, target);
}

[[gnu::cold]] Raised raise_bad_element(Mutator& m, const Class& from, const Class& to) {
  if (!to.is_subtype_of(from)) {
    return raise(m, Known::kArrayStoreException, "arraycopy: type mismatch: can not copy {}[] into {}[]",
                 from.external_name(), to.external_name());
  }
  return raise(
      m, Known::kArrayStoreException,
      "arraycopy: element type mismatch: can not cast one of the elements of {}[] to the type of the destination "
      "array, {}",
      from.external_name(), to.external_name());
}

// Copies up to the first element that is no `bound`, and returns their number. The arrays differ.
size_t copy_checked(Ref* to, const Ref* from, size_t count, const Class& bound) {
  size_t copied = 0;
  for (; copied < count; ++copied) {
    const Ref element = load_acquire(from[copied]);
    if (element && !element.cls().is_subtype_of(bound)) break;
    to[copied] = element;
  }
  return copied;
}

bool is_in_range(Ref source, int32_t source_index, Ref target, int32_t target_index, int32_t length) {
  return (source_index | target_index | length) >= 0 && length <= source.length() - source_index &&
         length <= target.length() - target_index;
}

bool is_reference_object(const Class& cls) {
  return cls.kind >= ClassKind::kSoftReference && cls.kind <= ClassKind::kPhantomReference;
}

}  // namespace

bool try_copy_array(Ref source, int32_t source_index, Ref target, int32_t target_index, int32_t length) {
  if (source.is_null() || target.is_null()) return false;
  const Class& from = source.cls();
  const Class& to = target.cls();
  const bool holds_references = from.kind == ClassKind::kReferenceArray;
  if (holds_references ? to.kind != from.kind : &to != &from || !from.is_array()) return false;
  if (!is_in_range(source, source_index, target, target_index, length)) return false;
  const int shift = from.element_shift;
  const Ref* first = &source.field<Ref>(kArrayElementsOffset + (int64_t{source_index} << shift));
  Ref* destination = &target.field<Ref>(kArrayElementsOffset + (int64_t{target_index} << shift));
  if (&from == &to || from.component->is_subtype_of(*to.component)) {
    kernels::move_elements(destination, first, static_cast<size_t>(length) << shift);
  } else if (copy_checked(destination, first, length, *to.component) != static_cast<size_t>(length)) {
    mark_cards(destination, length);
    return false;
  }
  if (holds_references && length != 0) mark_cards(destination, length);
  return true;
}

Result<void> copy_array(Mutator& m, Ref source, int32_t source_index, Ref target, int32_t target_index,
                        int32_t length) {
  if (try_copy_array(source, source_index, target, target_index, length)) return {};
  if (source.is_null() || target.is_null()) return raise(m, Known::kNullPointerException);
  const Class& from = source.cls();
  const Class& to = target.cls();
  if (from.kind == ClassKind::kReferenceArray ? to.kind != from.kind : &to != &from || !from.is_array())
    return raise_bad_types(m, from, to);
  if (!is_in_range(source, source_index, target, target_index, length))
    return raise_bad_range(m, source, source_index, target, target_index, length);
  return raise_bad_element(m, *from.component, *to.component);
}

Result<Ref> clone_object(Mutator& m, Handle original) {
  Class& cls = original->cls();
  if (!cls.is_array() && (!cls.has(Class::kCloneable) || is_reference_object(cls))) {
    return raise(m, Known::kCloneNotSupportedException, "{}", cls.external_name());
  }
  const Ref copy = TRY(cls.is_array() ? allocate_array(m, cls, original->length()) : allocate_instance(m, cls));
  const size_t bytes = size_of(copy) - kHeaderSize;
  Ref* body = &copy.field<Ref>(kHeaderSize);
  kernels::move_elements(body, &original->field<Ref>(kHeaderSize), bytes);
  // Only an object from the thread's buffer is sure to be young.
  const bool is_young = copy.bits() + ((bytes + kHeaderSize) >> kReferenceShift) == m.tlab.top;
  if (!is_young && bytes != 0 && cls.kind != ClassKind::kPrimitiveArray) mark_cards(body, bytes / sizeof(Ref));
  if (!cls.has(Class::kFinalizable)) return copy;
  const Rooted finalizable(m, copy);
  TRY(register_finalizer(m, finalizable));
  return *finalizable;
}

}  // namespace hearth
