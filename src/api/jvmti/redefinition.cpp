// Redefinition, and the other means of instrumentation.

#include "runtime/redefinition.h"

#include <sys/stat.h>

#include "api/jvmti/binding.h"
#include "runtime/loading/jdk_files.h"
#include "runtime/members.h"
#include "runtime/strings.h"
#include "runtime/upcalls.h"
#include "vm/properties.h"

namespace hearth::jvmti {
namespace {

jvmtiError error_of(Refusal refusal) {
  switch (refusal) {
    case Refusal::kNone: return kOk;
    case Refusal::kUnmodifiable: return JVMTI_ERROR_UNMODIFIABLE_CLASS;
    case Refusal::kInvalidClass: return JVMTI_ERROR_INVALID_CLASS;
    case Refusal::kOutOfMemory: return JVMTI_ERROR_OUT_OF_MEMORY;
    case Refusal::kFormat: return JVMTI_ERROR_INVALID_CLASS_FORMAT;
    case Refusal::kVersion: return JVMTI_ERROR_UNSUPPORTED_VERSION;
    case Refusal::kName: return JVMTI_ERROR_NAMES_DONT_MATCH;
    case Refusal::kVerification: return JVMTI_ERROR_FAILS_VERIFICATION;
    case Refusal::kModifiers: return JVMTI_ERROR_UNSUPPORTED_REDEFINITION_CLASS_MODIFIERS_CHANGED;
    case Refusal::kHierarchy: return JVMTI_ERROR_UNSUPPORTED_REDEFINITION_HIERARCHY_CHANGED;
    case Refusal::kFields: return JVMTI_ERROR_UNSUPPORTED_REDEFINITION_SCHEMA_CHANGED;
    case Refusal::kAttributes: return JVMTI_ERROR_UNSUPPORTED_REDEFINITION_CLASS_ATTRIBUTE_CHANGED;
    case Refusal::kMethodAdded: return JVMTI_ERROR_UNSUPPORTED_REDEFINITION_METHOD_ADDED;
    case Refusal::kMethodDeleted: return JVMTI_ERROR_UNSUPPORTED_REDEFINITION_METHOD_DELETED;
    case Refusal::kMethodModifiers: return JVMTI_ERROR_UNSUPPORTED_REDEFINITION_METHOD_MODIFIERS_CHANGED;
  }
  return JVMTI_ERROR_INTERNAL;
}

jvmtiError redefine(Mutator& m, Environment& /*env*/, jint count, const jvmtiClassDefinition& first) {
  if (count < 0) return JVMTI_ERROR_ILLEGAL_ARGUMENT;
  std::vector<NewDefinition> definitions;
  for (const jvmtiClassDefinition& each : std::span(&first, count)) {
    if (!is_instance(each.klass, Known::kClass)) return JVMTI_ERROR_INVALID_CLASS;
    if (each.class_bytes == nullptr) return JVMTI_ERROR_NULL_POINTER;
    definitions.push_back({&class_of(each.klass), std::span(each.class_bytes, std::max(each.class_byte_count, 0))});
  }
  return error_of(redefine_classes(m, definitions));
}

jvmtiError retransform(Mutator& m, Environment& /*env*/, jint count, const jclass& first) {
  if (count < 0) return JVMTI_ERROR_ILLEGAL_ARGUMENT;
  std::vector<Class*> classes;
  for (jclass each : std::span(&first, count)) {
    if (!is_instance(each, Known::kClass)) return JVMTI_ERROR_INVALID_CLASS;
    classes.push_back(&class_of(each));
  }
  return error_of(retransform_classes(m, classes));
}

jvmtiError is_modifiable_class(Mutator& /*m*/, Environment& /*env*/, Class& cls, jboolean& out) {
  return give(is_modifiable(cls), out);
}

jvmtiError set_prefixes(Environment& env, jint count, const char* const* prefixes) {
  if (count < 0) return JVMTI_ERROR_ILLEGAL_ARGUMENT;
  if (count > 0 && (prefixes == nullptr || std::count(prefixes, prefixes + count, nullptr) != 0))
    return JVMTI_ERROR_NULL_POINTER;
  env.native_prefixes.lock()->assign(prefixes, prefixes + count);
  return kOk;
}

jvmtiError set_prefix(Environment& env, const char* prefix) {
  return set_prefixes(env, prefix != nullptr ? 1 : 0, &prefix);
}

void append_to_path_property(std::string_view name, std::string_view segment) {
  const char* path = find_system_property(name);
  set_system_property(name,
                      path != nullptr && *path != '\0' ? fmt::format("{}:{}", path, segment) : std::string(segment));
}

bool is_file(const char* path) {
  struct stat status{};
  return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

// Once the VM runs, only a jar will do.
jvmtiError add_to_boot_path(Environment& /*env*/, const char& segment) {
  if (phase != JVMTI_PHASE_ONLOAD)
    return is_file(&segment) && append_to_boot_path(&segment) ? kOk : JVMTI_ERROR_ILLEGAL_ARGUMENT;
  append_to_boot_path(&segment);
  append_to_path_property("jdk.boot.class.path.append", &segment);
  return kOk;
}

Result<bool> append_to_system_loader(Mutator& m, const char* segment) {
  static constinit KnownMethod get_loader{Known::kClassLoader, "getSystemClassLoader", "()Ljava/lang/ClassLoader;"};
  const Rooted loader(m, TRY(upcall<Ref>(m, get_loader)));
  Method* append = lookup_method(loader->cls(), "appendToClassPathForInstrumentation", "(Ljava/lang/String;)V");
  if (append == nullptr || append->is_static()) return false;
  const Ref path = TRY(new_platform_string(m, segment));
  TRY(hearth::call(m, *append, loader, path));
  return true;
}

jvmtiError add_to_live_class_path(Mutator& m, Environment& /*env*/, const char* segment) {
  if (!is_file(segment)) return JVMTI_ERROR_ILLEGAL_ARGUMENT;
  const Result<bool> appended = append_to_system_loader(m, segment);
  m.take_exception();
  return !appended.ok() ? JVMTI_ERROR_INTERNAL : appended.value() ? kOk : JVMTI_ERROR_CLASS_LOADER_UNSUPPORTED;
}

jvmtiError add_to_class_path(Environment& env, const char& segment) {
  if (phase != JVMTI_PHASE_ONLOAD) return call<add_to_live_class_path>(&env, &segment);
  append_to_path_property("java.class.path", &segment);
  return kOk;
}

}  // namespace

void add_redefinition_functions(Table& table) {
  bind<redefine, Capability::kRedefine>(table.RedefineClasses);
  bind<retransform, Capability::kRetransform>(table.RetransformClasses);
  bind<is_modifiable_class>(table.IsModifiableClass);
  bind<set_prefix, Capability::kNativePrefix>(table.SetNativeMethodPrefix);
  bind<set_prefixes, Capability::kNativePrefix>(table.SetNativeMethodPrefixes);
  bind<add_to_boot_path>(table.AddToBootstrapClassLoaderSearch);
  bind<add_to_class_path>(table.AddToSystemClassLoaderSearch);
}

}  // namespace hearth::jvmti
