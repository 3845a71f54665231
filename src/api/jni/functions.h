#pragma once

#include <jni.h>

namespace hearth {

// What a JNIEnv points to. A jmethodID is a Method*, and a jfieldID a Field*.
const JNINativeInterface_* jni_function_table();

// The one JavaVM, valid from the start of its creation. The invocation API defines it.
JavaVM* java_vm();
bool is_supported_jni_version(jint version);

}  // namespace hearth
