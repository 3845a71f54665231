#include "api/jni/table.h"
#include "heap/access.h"
#include "heap/collection_gate.h"

namespace hearth::jni {
namespace {

// The holder of a static field may be a supertype of the class that the caller names.
template <class T>
T& place_of(jobject object, jfieldID id) {
  const Field& member = field_of(id);
  return (member.is_static() ? member.holder->mirror : decode(object)).field<T>(member.offset);
}

template <class T>
[[gnu::noinline]] T get_field_in_vm(JNIEnv* env, jobject object, jfieldID id) {
  using Stored = std::conditional_t<std::is_same_v<T, jobject>, Ref, T>;
  return in_vm(env, [&](Mutator& /*m*/) { return load_acquire(place_of<Stored>(object, id)); });
}

template <class T, class Target>
T get_field(JNIEnv* env, Target object, jfieldID id) {
  if constexpr (!std::is_same_v<T, jobject>) {
    if (const uint32_t epoch = collection_epoch; epoch % 2 == 0) {
      const T value = load_acquire(place_of<T>(object, id));
      if (collection_epoch == epoch) return value;
    }
  }
  return get_field_in_vm<T>(env, object, id);
}

template <class T, class Target>
void set_field(JNIEnv* env, Target object, jfieldID id, T value) {
  in_vm(env, [&](Mutator& /*m*/) {
    if constexpr (std::is_same_v<T, jobject>) {
      store_reference(place_of<Ref>(object, id), decode(value));
    } else if constexpr (std::is_same_v<T, jboolean>) {
      store_release(place_of<T>(object, id), value & 1);  // As putfield does.
    } else {
      store_release(place_of<T>(object, id), value);
    }
    if (field_of(id).is_volatile()) std::atomic_thread_fence(std::memory_order_seq_cst);
  });
}

}  // namespace

void add_field_functions(Table& table) {
#define ADD(Name, T, ...)                              \
  table.Get##Name##Field = get_field<T, jobject>;      \
  table.Set##Name##Field = set_field<T, jobject>;      \
  table.GetStatic##Name##Field = get_field<T, jclass>; \
  table.SetStatic##Name##Field = set_field<T, jclass>;
  HEARTH_JNI_PRIMITIVES(ADD)
  ADD(Object, jobject)
#undef ADD
}

}  // namespace hearth::jni
