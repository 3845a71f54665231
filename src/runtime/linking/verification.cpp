// Linking a class (JVMS 5.4.1 and 5.4.2).
#include <algorithm>
#include <array>
#include <vector>

#include "base/options.h"
#include "classfile/slot_maps.h"
#include "classfile/verifier.h"
#include "runtime/agent_listener.h"
#include "runtime/class_loading.h"
#include "runtime/class_store.h"
#include "runtime/exceptions.h"
#include "runtime/linking/resolution.h"
#include "runtime/loading/definition.h"
#include "runtime/loading/jdk_files.h"
#include "runtime/members.h"
#include "runtime/native_scope.h"

namespace hearth {
namespace {

// The classes that the verification which this thread is running has loaded, in order.
constinit thread_local std::vector<Class*>* consulted_classes = nullptr;

class LoadingEnvironment final : public VerifierEnvironment {
 public:
  LoadingEnvironment(Mutator& m, Class& cls) : m_(m), cls_(cls) {}

  std::string_view own_name(const ClassFile& /*file*/) override { return cls_.name; }

  Answer is_interface(std::string_view name) override {
    const Result<Class*> loaded = load(name);
    return loaded.ok() ? answer(loaded.value()->is_interface()) : Answer::kException;
  }

  Answer is_subclass(std::string_view name, std::string_view ancestor) override {
    const Result<Class*> loaded = load(name);
    if (!loaded.ok()) return Answer::kException;
    const Result<Class*> wanted = load(ancestor);
    if (!wanted.ok()) return Answer::kException;
    return answer(!wanted.value()->is_interface() && loaded.value()->is_subtype_of(*wanted.value()));
  }

  Answer is_protected_access(std::string_view holder, std::string_view name, std::string_view descriptor) override {
    Class* super = cls_.super;
    while (super != nullptr && super->name != holder) super = super->super;
    if (super == nullptr) return Answer::kNo;
    const auto is_guarded = [&](const auto* member) {
      return answer(member != nullptr && (member->access_flags & kAccProtected) != 0 &&
                    member->holder->package != cls_.package);
    };
    return descriptor[0] == '(' ? is_guarded(lookup_method(*super, name, descriptor))
                                : is_guarded(lookup_field(*super, name, descriptor));
  }

 private:
  static Answer answer(bool yes) { return yes ? Answer::kYes : Answer::kNo; }

  Result<Class*> load(std::string_view name) { return name == cls_.name ? &cls_ : load_for_verifier(m_, cls_, name); }

  Mutator& m_;
  Class& cls_;
};

// The later version that this thread has given to libverify, if any.
constinit thread_local const ClassVersion* inferred_version = nullptr;

// By the JDK's libverify, which asks its questions through the JVM_* functions.
Result<void> verify_by_type_inference(Mutator& m, Class& cls, const ClassVersion& version) {
  enum Outcome : jboolean { kVerifyError, kOk, kOutOfMemory, kClassFormatError };
  using Verify = jboolean (*)(JNIEnv*, Ref* mirror, char* message, jint capacity, jint major_version);
  static const auto verify = reinterpret_cast<Verify>(jdk_function("verify", "VerifyClassForMajorVersion"));
  std::array<char, kKiB> message{};
  Rooted mirror(m, cls.mirror);
  const ClassVersion* outer = std::exchange(inferred_version, version.serial != 0 ? &version : nullptr);
  const jboolean outcome = NativeScope(m).run([&](JNIEnv* env) {
    return verify(env, mirror.root(), message.data(), message.size() - 1, version.file.major_version());
  });
  inferred_version = outer;
  if (m.pending_exception) return Raised{};
  if (outcome == kOk) return {};
  if (outcome == kOutOfMemory) return raise_out_of_memory(m, message.data());
  return raise(m, outcome == kClassFormatError ? Known::kClassFormatError : Known::kVerifyError, "{}", message.data());
}

bool needs_verification(Class& cls, bool is_from_image) {
  // Generated accessors break the rules on purpose.
  if (cls.has(Class::kSkipsAccessChecks)) return false;
  return cls.loader->is_boot() || is_from_image ? options().verify_local : options().verify_remote;
}

Result<void> verify(Mutator& m, Class& cls, const ClassVersion& version) {
  const uint16_t major = version.file.major_version();
  if (major < kTypeCheckingMajorVersion) return verify_by_type_inference(m, cls, version);
  LoadingEnvironment environment(m, cls);
  const VerifyResult result = verify_class(version.file, environment);
  if (result.ok()) return {};
  if (result.status == VerifyResult::Status::kEnvironmentException) return Raised{};
  if (major == kTypeCheckingMajorVersion) return verify_by_type_inference(m, cls, version);
  return raise(m, result.status == VerifyResult::Status::kVerifyError ? Known::kVerifyError : Known::kClassFormatError,
               "{}", result.message);
}

Result<void> verify_unless_stored(Mutator& m, Class& cls) {
  if (class_store == nullptr) return verify(m, cls, *cls.version);
  if (TRY(class_store->replay_verification(m, cls))) return {};
  std::vector<Class*> consulted;
  std::vector<Class*>* outer = std::exchange(consulted_classes, &consulted);
  const Result<void> verified = verify(m, cls, *cls.version);
  consulted_classes = outer;
  if (verified.ok()) class_store->note_verified(cls, consulted);
  return verified;
}

Result<void> check_subroutines(Mutator& m, const ClassVersion& version) {
  for (const Method& method : version.methods) {
    if (version.file.major_version() > kTypeCheckingMajorVersion) break;
    if (method.code == nullptr || SlotMaps::is_within_limit(version.file, *method.info)) continue;
    return raise(m, Known::kLinkageError, "'{}' has a subroutine that is reached by more than {} chains of jsr",
                 method.external_name(), SlotMaps::kMaxStatesPerBlock);
  }
  return {};
}

}  // namespace

Result<void> verify_version(Mutator& m, Class& cls, const ClassVersion& version) {
  if (needs_verification(cls, false)) TRY(verify(m, cls, version));
  return check_subroutines(m, version);
}

const ClassVersion& version_to_verify(const Class& cls) {
  return inferred_version != nullptr && inferred_version->file.name() == cls.name ? *inferred_version : *cls.version;
}

Result<Class*> load_for_verifier(Mutator& m, Class& verified, std::string_view name) {
  Class* loaded = TRY(load_class_from(m, verified, name));
  if (consulted_classes != nullptr && std::ranges::count(*consulted_classes, loaded) == 0)
    consulted_classes->push_back(loaded);
  return loaded;
}

// Threads may race to link a class, and a failure is not remembered: the work has no effect that a repeat would change.
Result<void> link_class(Mutator& m, Class& cls) {
  if (load_acquire(cls.state) != ClassState::kLoaded) return {};
  TRY(check_native_stack(m));
  const Rooted keep_alive(m, cls.mirror);
  if (cls.super != nullptr) TRY(link_class(m, *cls.super));
  for (Class* interface : cls.interfaces) TRY(link_class(m, *interface));
  if (needs_verification(cls, cls.has(Class::kTrusted))) TRY(verify_unless_stored(m, cls));
  TRY(check_subroutines(m, *cls.version));
  TRY(constrain_overriding_methods(m, cls));
  ClassState expected = ClassState::kLoaded;
  if (std::atomic_ref(cls.state).compare_exchange_strong(expected, ClassState::kLinked) && agent_listener != nullptr)
    agent_listener->class_linked(m, cls);
  return {};
}

}  // namespace hearth
