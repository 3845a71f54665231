// What applies to any object, and direct buffers.
#include "api/jni/table.h"
#include "runtime/exceptions.h"
#include "runtime/monitors.h"
#include "runtime/reflection.h"
#include "runtime/upcalls.h"

namespace hearth::jni {
namespace {

jint monitor_enter(JNIEnv* env, jobject object) {
  return status_of(env, [&](Mutator& m) -> Result<void> {
    const Rooted strong(m, decode(object));
    if (strong.is_null()) return raise(m, Known::kNullPointerException);
    enter_monitor(m, strong);
    return {};
  });
}

jint monitor_exit(JNIEnv* env, jobject object) {
  return status_of(env, [&](Mutator& m) -> Result<void> {
    if (decode(object).is_null()) return raise(m, Known::kNullPointerException);
    if (try_exit_monitor(m, decode(object))) return {};
    return raise(m, Known::kIllegalMonitorStateException, "current thread is not owner");
  });
}

jobject new_direct_buffer(JNIEnv* env, void* address, jlong capacity) {
  static constinit KnownMethod constructor{Known::kDirectByteBuffer, "<init>", "(JI)V"};
  return may_raise(env, [&](Mutator& m) -> Result<Ref> {
    if (capacity < 0 || capacity > INT32_MAX) {
      return raise(m, Known::kIllegalArgumentException, "JNI NewDirectByteBuffer: a buffer cannot hold {} bytes",
                   capacity);
    }
    return construct(m, constructor, address_of(address), static_cast<int32_t>(capacity));
  });
}

template <class T>
T direct_buffer_field(JNIEnv* env, jobject buffer, const KnownField<T>& member, T otherwise) {
  return in_vm(env, [&](Mutator& /*m*/) {
    const Class* direct = known(Known::kDirectBuffer);  // While it is not loaded, it has no instances.
    const Ref object = decode(buffer);
    return direct != nullptr && !object.is_null() && object.cls().is_subtype_of(*direct) ? get(object, member)
                                                                                         : otherwise;
  });
}

}  // namespace

void add_object_functions(Table& table) {
  table.AllocObject = [](JNIEnv* env, jclass cls) -> jobject {
    return may_raise(env, [&](Mutator& m) { return instantiate_checked(m, class_of(cls)); });
  };
  table.GetObjectClass = [](JNIEnv* env, jobject object) -> jclass {
    return in_vm(env, [&](Mutator& /*m*/) { return &decode(object).cls(); });
  };
  table.IsInstanceOf = [](JNIEnv* env, jobject object, jclass cls) -> jboolean {
    return in_vm(env, [&](Mutator& /*m*/) {
      return decode(object).is_null() || decode(object).cls().is_subtype_of(class_of(cls));
    });
  };
  table.MonitorEnter = monitor_enter;
  table.MonitorExit = monitor_exit;
  table.NewDirectByteBuffer = new_direct_buffer;
  table.GetDirectBufferAddress = [](JNIEnv* env, jobject buffer) {
    return reinterpret_cast<void*>(direct_buffer_field<int64_t>(env, buffer, field::Buffer_address, 0));
  };
  table.GetDirectBufferCapacity = [](JNIEnv* env, jobject buffer) -> jlong {
    return direct_buffer_field<int32_t>(env, buffer, field::Buffer_capacity, -1);
  };
}

}  // namespace hearth::jni
