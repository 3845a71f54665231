// Finding and changing modules. The class library makes the changes.

#include "runtime/modules.h"

#include "api/jvmti/binding.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/strings.h"
#include "runtime/upcalls.h"

namespace hearth::jvmti {
namespace {

jvmtiError check_module(jobject module) {
  if (module == nullptr) return JVMTI_ERROR_NULL_POINTER;
  return is_instance(module, Known::kModule) ? kOk : JVMTI_ERROR_INVALID_MODULE;
}

jvmtiError check_class(jclass cls) {
  if (cls == nullptr) return JVMTI_ERROR_NULL_POINTER;
  return is_instance(cls, Known::kClass) ? kOk : JVMTI_ERROR_INVALID_CLASS;
}

jvmtiError outcome_of(Mutator& m, const Result<void>& result) {
  const bool was_refused = is_pending(m, Known::kIllegalArgumentException);
  m.take_exception();
  return result.ok() ? kOk : was_refused ? JVMTI_ERROR_ILLEGAL_ARGUMENT : JVMTI_ERROR_INTERNAL;
}

jvmtiError get_all_modules(Mutator& m, Environment& /*env*/, jint& count, jobject*& out) {
  return give_array(all_modules(), count, out, [&](const Module* module) { return make_local(m, module->object); });
}

jvmtiError get_named_module(Mutator& m, Environment& /*env*/, jobject loader, const char& package, jobject& out) {
  if (decode(loader) && !is_instance(loader, Known::kClassLoader)) return JVMTI_ERROR_ILLEGAL_ARGUMENT;
  const Module* module = named_module_of_package(loader_data_of(decode(loader)), &package);
  return give(make_local(m, module != nullptr ? module->object : Ref()), out);
}

jvmtiError is_modifiable(Mutator& /*m*/, Environment& /*env*/, jobject module, jboolean& out) {
  JVMTI_TRY(check_module(module));
  return give(true, out);
}

jvmtiError add_reads(Mutator& m, Environment& /*env*/, jobject module, jobject other) {
  static constinit KnownMethod add{Known::kModules, "addReads", "(Ljava/lang/Module;Ljava/lang/Module;)V"};
  JVMTI_TRY(check_module(module));
  JVMTI_TRY(check_module(other));
  return outcome_of(m, upcall(m, add, handle_of(module), handle_of(other)));
}

template <bool kOpens>
jvmtiError add_exports(Mutator& m, Environment& /*env*/, jobject module, const char& package, jobject other) {
  static constinit KnownMethod add{Known::kModules, kOpens ? "addOpens" : "addExports",
                                   "(Ljava/lang/Module;Ljava/lang/String;Ljava/lang/Module;)V"};
  JVMTI_TRY(check_module(module));
  JVMTI_TRY(check_module(other));
  const Rooted name(m, new_string(m, &package).value_or_zero());
  return outcome_of(m, name.is_null() ? Raised{} : upcall(m, add, handle_of(module), name, handle_of(other)));
}

jvmtiError add_uses(Mutator& m, Environment& /*env*/, jobject module, jclass service) {
  static constinit KnownMethod add{Known::kModules, "addUses", "(Ljava/lang/Module;Ljava/lang/Class;)V"};
  JVMTI_TRY(check_module(module));
  JVMTI_TRY(check_class(service));
  return outcome_of(m, upcall(m, add, handle_of(module), handle_of(service)));
}

jvmtiError add_provides(Mutator& m, Environment& /*env*/, jobject module, jclass service, jclass provider) {
  static constinit KnownMethod add{Known::kModules, "addProvides",
                                   "(Ljava/lang/Module;Ljava/lang/Class;Ljava/lang/Class;)V"};
  JVMTI_TRY(check_module(module));
  JVMTI_TRY(check_class(service));
  JVMTI_TRY(check_class(provider));
  return outcome_of(m, upcall(m, add, handle_of(module), handle_of(service), handle_of(provider)));
}

}  // namespace

void add_module_functions(Table& table) {
  bind<get_all_modules>(table.GetAllModules);
  bind<get_named_module>(table.GetNamedModule);
  bind<is_modifiable>(table.IsModifiableModule);
  bind<add_reads>(table.AddModuleReads);
  bind<add_exports<false>>(table.AddModuleExports);
  bind<add_exports<true>>(table.AddModuleOpens);
  bind<add_uses>(table.AddModuleUses);
  bind<add_provides>(table.AddModuleProvides);
}

}  // namespace hearth::jvmti
