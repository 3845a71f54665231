// Local, global and weak global references.
#include "api/jni/table.h"
#include "heap/global_refs.h"

namespace hearth::jni {
namespace {

// Local references are limited by memory alone; HotSpot refuses a request for more than this.
constexpr jint kLargestCapacity = 65536;

template <HandleKind kKind, Ref* (*kNewRoot)(Ref)>
jobject new_reference(JNIEnv* env, jobject object) {
  return in_vm(env, [&](Mutator& /*m*/) {
    return decode(object).is_null() ? nullptr : encode(kNewRoot(decode(object)), kKind);
  });
}

// A reference of another kind is left alone: freeing it would corrupt the table that it is not in.
template <HandleKind kKind, void (*kDeleteRoot)(Ref*)>
void delete_reference(JNIEnv* env, jobject object) {
  if (object != nullptr && kind_of(object) == kKind) in_vm(env, [&](Mutator& /*m*/) { kDeleteRoot(root_of(object)); });
}

void delete_local(JNIEnv* env, jobject object) {
  if (object == nullptr || kind_of(object) != HandleKind::kLocal) return;
  in_vm(env, [&](Mutator& m) {
    // An argument's root belongs to the call, which may still need it to unlock the receiver.
    const bool is_argument = address_of(object) >= m.stack_start && address_of(object) < m.stack_end;
    if (!is_argument) m.local_refs.remove(root_of(object));
  });
}

jint ensure_capacity(JNIEnv* /*env*/, jint capacity) {
  return capacity >= 0 && capacity <= kLargestCapacity ? JNI_OK : JNI_ERR;
}

jint push_frame(JNIEnv* env, jint capacity) {
  if (ensure_capacity(env, capacity) != JNI_OK) return JNI_ERR;
  in_vm(env, [](Mutator& m) { m.local_refs.push_frame(); });
  return JNI_OK;
}

jobject pop_frame(JNIEnv* env, jobject kept) {
  return in_vm(env, [&](Mutator& m) {
    const Ref result = decode(kept);
    m.local_refs.pop_frame();
    return result;
  });
}

jobjectRefType type_of(JNIEnv* /*env*/, jobject object) {
  if (object == nullptr) return JNIInvalidRefType;
  if (kind_of(object) == HandleKind::kLocal) return JNILocalRefType;
  return kind_of(object) == HandleKind::kGlobal ? JNIGlobalRefType : JNIWeakGlobalRefType;
}

}  // namespace

void add_reference_functions(Table& table) {
  table.NewGlobalRef = new_reference<HandleKind::kGlobal, new_global_root>;
  table.NewWeakGlobalRef = new_reference<HandleKind::kWeak, new_weak_root>;
  table.DeleteGlobalRef = delete_reference<HandleKind::kGlobal, delete_global_root>;
  table.DeleteWeakGlobalRef = delete_reference<HandleKind::kWeak, delete_weak_root>;
  table.NewLocalRef = [](JNIEnv* env, jobject object) -> jobject {
    return in_vm(env, [&](Mutator& /*m*/) { return decode(object); });
  };
  table.DeleteLocalRef = delete_local;
  table.EnsureLocalCapacity = ensure_capacity;
  table.PushLocalFrame = push_frame;
  table.PopLocalFrame = pop_frame;
  table.GetObjectRefType = type_of;
  table.IsSameObject = [](JNIEnv* env, jobject a, jobject b) -> jboolean {
    return in_vm(env, [&](Mutator& /*m*/) { return decode(a) == decode(b); });
  };
}

}  // namespace hearth::jni
