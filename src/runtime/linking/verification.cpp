// Linking a class (JVMS 5.4.1 and 5.4.2).
#include <array>

#include "base/options.h"
#include "classfile/slot_maps.h"
#include "classfile/verifier.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/linking/resolution.h"
#include "runtime/loading/definition.h"
#include "runtime/loading/jdk_files.h"
#include "runtime/members.h"
#include "runtime/native_scope.h"

namespace hearth {
namespace {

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

  Result<Class*> load(std::string_view name) { return name == cls_.name ? &cls_ : load_class_from(m_, cls_, name); }

  Mutator& m_;
  Class& cls_;
};

// By the JDK's libverify, which asks its questions through the JVM_* functions.
Result<void> verify_by_type_inference(Mutator& m, Class& cls) {
  enum Outcome : jboolean { kVerifyError, kOk, kOutOfMemory, kClassFormatError };
  using Verify = jboolean (*)(JNIEnv*, Ref * mirror, char* message, jint capacity, jint major_version);
  static const auto verify = reinterpret_cast<Verify>(jdk_function("verify", "VerifyClassForMajorVersion"));
  std::array<char, kKiB> message{};
  Rooted mirror(m, cls.mirror);
  const jboolean outcome = NativeScope(m).run([&](JNIEnv* env) {
    return verify(env, mirror.root(), message.data(), message.size() - 1, cls.file().major_version());
  });
  if (m.pending_exception) return Raised{};
  if (outcome == kOk) return {};
  if (outcome == kOutOfMemory) return raise_out_of_memory(m, message.data());
  return raise(m, outcome == kClassFormatError ? Known::kClassFormatError : Known::kVerifyError, "{}", message.data());
}

bool needs_verification(Class& cls) {
  // Generated accessors break the rules on purpose.
  if (cls.has(Class::kSkipsAccessChecks)) return false;
  return cls.loader->is_boot() || cls.has(Class::kTrusted) ? options().verify_local : options().verify_remote;
}

Result<void> verify(Mutator& m, Class& cls) {
  const uint16_t version = cls.file().major_version();
  if (version < kTypeCheckingMajorVersion) return verify_by_type_inference(m, cls);
  LoadingEnvironment environment(m, cls);
  const VerifyResult result = verify_class(cls.file(), environment);
  if (result.ok()) return {};
  if (result.status == VerifyResult::Status::kEnvironmentException) return Raised{};
  if (version == kTypeCheckingMajorVersion) return verify_by_type_inference(m, cls);
  return raise(m, result.status == VerifyResult::Status::kVerifyError ? Known::kVerifyError : Known::kClassFormatError,
               "{}", result.message);
}

Result<void> check_subroutines(Mutator& m, Class& cls) {
  for (const Method& method : cls.methods()) {
    if (cls.file().major_version() > kTypeCheckingMajorVersion) break;
    if (method.code == nullptr || SlotMaps::is_within_limit(cls.file(), *method.info)) continue;
    return raise(m, Known::kLinkageError, "'{}' has a subroutine that is reached by more than {} chains of jsr",
                 method.external_name(), SlotMaps::kMaxStatesPerBlock);
  }
  return {};
}

}  // namespace

// Threads may race to link a class, and a failure is not remembered: the work has no effect that a repeat would change.
Result<void> link_class(Mutator& m, Class& cls) {
  if (load_acquire(cls.state) != ClassState::kLoaded) return {};
  TRY(check_native_stack(m));
  const Rooted keep_alive(m, cls.mirror);
  if (cls.super != nullptr) TRY(link_class(m, *cls.super));
  for (Class* interface : cls.interfaces) TRY(link_class(m, *interface));
  if (needs_verification(cls)) TRY(verify(m, cls));
  TRY(check_subroutines(m, cls));
  TRY(constrain_overriding_methods(m, cls));
  ClassState expected = ClassState::kLoaded;
  std::atomic_ref(cls.state).compare_exchange_strong(expected, ClassState::kLinked);
  return {};
}

}  // namespace hearth
