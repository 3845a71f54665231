// The class library's hooks for HotSpot's archives. Hearth uses one, for the store's module layer; of the rest it says
// that there is no archive, and the library then does the work.
#include "api/jni/handles.h"
#include "api/jvm/export.h"
#include "runtime/exceptions.h"
#include "store/module_layer.h"

namespace hearth {
namespace {

void refuse(JNIEnv* env, const char* function) {
  in_vm(env, [&](Mutator& m) -> Result<void> {
    return raise(m, Known::kUnsupportedOperationException, "{}: Hearth has no class data sharing archive", function);
  });
}

}  // namespace

HEARTH_EXPORT jboolean JVM_IsCDSDumpingEnabled(JNIEnv* /*env*/) { return JNI_FALSE; }

HEARTH_EXPORT jboolean JVM_IsSharingEnabled(JNIEnv* /*env*/) { return JNI_FALSE; }

HEARTH_EXPORT jboolean JVM_IsDumpingClassList(JNIEnv* /*env*/) { return JNI_FALSE; }

HEARTH_EXPORT jlong JVM_GetRandomSeedForDumping() { return 0; }

HEARTH_EXPORT void JVM_InitializeFromArchive(JNIEnv* /*env*/, jclass /*mirror*/) {}

HEARTH_EXPORT jclass JVM_LookupLambdaProxyClassFromArchive(JNIEnv* /*env*/, jclass /*caller*/, jstring /*name*/,
                                                           jobject /*factory_type*/, jobject /*interface_type*/,
                                                           jobject /*member*/, jobject /*dynamic_type*/) {
  return nullptr;
}

HEARTH_EXPORT void JVM_RegisterLambdaProxyClassForArchiving(JNIEnv* env, jclass /*caller*/, jstring /*name*/,
                                                            jobject /*factory_type*/, jobject /*interface_type*/,
                                                            jobject /*member*/, jobject /*dynamic_type*/,
                                                            jclass /*proxy*/) {
  refuse(env, __func__);
}

HEARTH_EXPORT void JVM_DefineArchivedModules(JNIEnv* env, jobject /*platform_loader*/, jobject /*system_loader*/) {
  in_vm(env, [](Mutator& m) { return store::adjust_module_layer(m); });
}

HEARTH_EXPORT void JVM_LogLambdaFormInvoker(JNIEnv* env, jstring /*line*/) { refuse(env, __func__); }

HEARTH_EXPORT void JVM_DumpClassListToFile(JNIEnv* env, jstring /*path*/) { refuse(env, __func__); }

HEARTH_EXPORT void JVM_DumpDynamicArchive(JNIEnv* env, jstring /*path*/) { refuse(env, __func__); }

}  // namespace hearth
