#include "api/jni/functions.h"

#include "api/jni/table.h"

namespace hearth {
namespace {

// Filled at run time: as constant data, each of its entries would be a relocation at load.
jni::Table make_table() {
  jni::Table table{};
  table.GetVersion = [](JNIEnv* /*env*/) -> jint { return JNI_VERSION_10; };
  table.GetJavaVM = [](JNIEnv* /*env*/, JavaVM** vm) -> jint {
    *vm = java_vm();
    return JNI_OK;
  };
  jni::add_array_functions(table);
  jni::add_call_functions(table);
  jni::add_class_functions(table);
  jni::add_exception_functions(table);
  jni::add_field_functions(table);
  jni::add_object_functions(table);
  jni::add_reference_functions(table);
  jni::add_string_functions(table);
  return table;
}

}  // namespace

const JNINativeInterface_* jni_function_table() {
  static const jni::Table table = make_table();
  return &table;
}

}  // namespace hearth
