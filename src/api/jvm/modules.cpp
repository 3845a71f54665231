// java.lang.Module.
#include "runtime/modules.h"

#include "api/jni/handles.h"
#include "api/jvm/export.h"

namespace hearth {

HEARTH_EXPORT void JVM_DefineModule(JNIEnv* env, jobject module, jboolean is_open, jstring version, jstring location,
                                    jobjectArray packages) {
  in_vm(env, [&](Mutator& m) {
    return define_module(m, handle_of(module), is_open, handle_of(version), handle_of(location), handle_of(packages));
  });
}

HEARTH_EXPORT void JVM_SetBootLoaderUnnamedModule(JNIEnv* env, jobject module) {
  in_vm(env, [&](Mutator& m) { return set_boot_loader_unnamed_module(m, handle_of(module)); });
}

HEARTH_EXPORT void JVM_AddReadsModule(JNIEnv* env, jobject from, jobject to) {
  in_vm(env, [&](Mutator& m) { return add_reads_module(m, handle_of(from), handle_of(to)); });
}

HEARTH_EXPORT void JVM_AddModuleExports(JNIEnv* env, jobject from, jstring package, jobject to) {
  in_vm(env, [&](Mutator& m) { return add_module_exports(m, handle_of(from), handle_of(package), handle_of(to)); });
}

HEARTH_EXPORT void JVM_AddModuleExportsToAll(JNIEnv* env, jobject from, jstring package) {
  in_vm(env, [&](Mutator& m) { return add_module_exports_to_all(m, handle_of(from), handle_of(package)); });
}

HEARTH_EXPORT void JVM_AddModuleExportsToAllUnnamed(JNIEnv* env, jobject from, jstring package) {
  in_vm(env, [&](Mutator& m) { return add_module_exports_to_all_unnamed(m, handle_of(from), handle_of(package)); });
}

}  // namespace hearth
