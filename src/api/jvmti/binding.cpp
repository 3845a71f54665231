#include "api/jvmti/binding.h"

#include "model/metadata_space.h"

namespace hearth::jvmti {
namespace {

constexpr uintptr_t kObsoleteTag = 1;

template <class T>
bool can_read(const T* record) {
  return address_of(record) % alignof(T) == 0 && in_metadata_space(record) && in_metadata_space(record + 1);
}

bool is_among(std::span<const Method> methods, const Method* method) {
  const uintptr_t offset = address_of(method) - address_of(methods.data());
  return offset < methods.size_bytes() && offset % sizeof(Method) == 0;
}

}  // namespace

jmethodID id_of(const Method& method) {
  return reinterpret_cast<jmethodID>(method.is_superseded() ? address_of(&method) | kObsoleteTag
                                                            : address_of(&method.identity()));
}

bool is_obsolete(jmethodID id) { return (address_of(id) & kObsoleteTag) != 0; }

// Profilers keep ids for longer than classes live. Freed metadata can still be read, and no longer points at itself.
Method* find_method(jmethodID id) {
  auto* method = reinterpret_cast<Method*>(address_of(id) & ~kObsoleteTag);
  if (!can_read(method) || !can_read(method->holder.get())) return nullptr;
  const Class& cls = *method->holder;
  if (cls.self != &cls || cls.version == nullptr || !can_read(cls.version.get())) return nullptr;
  for (const ClassVersion* version = &cls.latest_version(); version != nullptr; version = version->older) {
    if (is_among(version->methods, method)) return is_obsolete(id) || !method->is_deleted() ? method : nullptr;
  }
  const bool was_added =
      cls.history != nullptr && std::ranges::count(cls.history->added, method, &LowPtr<Method>::get) != 0;
  return was_added && !method->is_deleted() ? method : nullptr;
}

bool is_instance(jobject object, Known type) {
  return decode(object) && decode(object).cls().is_subtype_of(*known(type));
}

jvmtiError check_caller() {
  if (phase != JVMTI_PHASE_START && phase != JVMTI_PHASE_LIVE) return JVMTI_ERROR_WRONG_PHASE;
  if (Thread::current() == nullptr) return JVMTI_ERROR_UNATTACHED_THREAD;
  // In the callback of a collection or of a heap walk.
  return Thread::current()->state == Thread::kRunning ? JVMTI_ERROR_WRONG_PHASE : kOk;
}

jvmtiError in_vm_if_started(FunctionRef<void(Mutator&)> action) {
  if (phase != JVMTI_PHASE_START && phase != JVMTI_PHASE_LIVE) return kOk;
  JVMTI_TRY(check_caller());
  const InVm vm(*Thread::current());
  const jni::ExceptionSetAside set_aside(vm.mutator());
  action(vm.mutator());
  return kOk;
}

jvmtiError with_stopped(Mutator& m, JavaThread thread, FunctionRef<jvmtiError(Thread&)> use) {
  if (*thread == m.java_thread) return use(m);
  const StoppedWorld world(m);
  auto* record = reinterpret_cast<Thread*>(get(*thread, field::Thread_eetop));
  return record != nullptr ? use(*record) : JVMTI_ERROR_THREAD_NOT_ALIVE;
}

char* copy_text(std::string_view text) {
  if (text.data() == nullptr) return nullptr;
  char* copy = allocate<char>(text.size() + 1);
  text.copy(copy, text.size());
  return copy;
}

}  // namespace hearth::jvmti
