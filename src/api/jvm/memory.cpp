// Objects, references and the heap.
#include <atomic>

#include "api/jni/handles.h"
#include "api/jvm/export.h"
#include "base/options.h"
#include "base/os.h"
#include "heap/access.h"
#include "heap/heap.h"
#include "runtime/copying.h"
#include "runtime/monitors.h"
#include "runtime/strings.h"

namespace hearth {
namespace {

constinit std::atomic<int64_t> uptime_at_last_explicit_collection = 0;

HeapUsage current_usage() {
  return in_vm(*Thread::current(), [](Mutator& /*m*/) { return heap_usage(); });
}

}  // namespace

HEARTH_EXPORT void JVM_ArrayCopy(JNIEnv* env, jclass /*unused*/, jobject source, jint source_index, jobject target,
                                 jint target_index, jint length) {
  in_vm(env,
        [&](Mutator& m) { return copy_array(m, decode(source), source_index, decode(target), target_index, length); });
}

HEARTH_EXPORT jint JVM_IHashCode(JNIEnv* env, jobject object) {
  return object == nullptr ? 0 : in_vm(env, [&](Mutator& m) { return identity_hash(m, decode(object)); });
}

HEARTH_EXPORT jstring JVM_InternString(JNIEnv* env, jstring string) {
  if (string == nullptr) return nullptr;
  return in_vm(env, [&](Mutator& /*m*/) { return intern(decode(string)); });
}

HEARTH_EXPORT void JVM_GC() {
  if (options().disable_explicit_gc) return;
  in_vm(*Thread::current(), [](Mutator& m) { collect_all(m, GcCause::kExplicit); });
  uptime_at_last_explicit_collection = uptime_nanos();
}

// An upper bound, which is what RMI's distributed collector needs.
HEARTH_EXPORT jlong JVM_MaxObjectInspectionAge() {
  return (uptime_nanos() - uptime_at_last_explicit_collection) / 1'000'000;
}

HEARTH_EXPORT jlong JVM_TotalMemory() { return static_cast<jlong>(current_usage().committed); }

HEARTH_EXPORT jlong JVM_MaxMemory() { return static_cast<jlong>(current_usage().max); }

HEARTH_EXPORT jlong JVM_FreeMemory() {
  const HeapUsage usage = current_usage();
  return static_cast<jlong>(usage.committed - usage.used);
}

HEARTH_EXPORT void JVM_WaitForReferencePendingList(JNIEnv* env) { in_vm(env, &wait_for_pending_references); }

HEARTH_EXPORT jboolean JVM_HasReferencePendingList(JNIEnv* env) {
  return in_vm(env, [](Mutator& /*m*/) { return has_pending_references(); });
}

HEARTH_EXPORT jobject JVM_GetAndClearReferencePendingList(JNIEnv* env) {
  return in_vm(env, [](Mutator& /*m*/) { return take_pending_references(); });
}

HEARTH_EXPORT jboolean JVM_ReferenceRefersTo(JNIEnv* env, jobject reference, jobject object) {
  return in_vm(env,
               [&](Mutator& /*m*/) { return get(decode(reference), field::Reference_referent) == decode(object); });
}

HEARTH_EXPORT jboolean JVM_PhantomReferenceRefersTo(JNIEnv* env, jobject reference, jobject object) {
  return JVM_ReferenceRefersTo(env, reference, object);
}

HEARTH_EXPORT void JVM_ReferenceClear(JNIEnv* env, jobject reference) {
  in_vm(env, [&](Mutator& /*m*/) { set(decode(reference), field::Reference_referent, Ref()); });
}

}  // namespace hearth
