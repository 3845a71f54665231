#pragma once

// The function table is filled in by topic, a file for each.

#include <jni.h>

#include "api/jni/handles.h"
#include "model/class.h"

// V(name in JNI, C type, BasicType)
#define HEARTH_JNI_PRIMITIVES(V) \
  V(Boolean, jboolean, kBoolean) \
  V(Byte, jbyte, kByte)          \
  V(Char, jchar, kChar)          \
  V(Short, jshort, kShort)       \
  V(Int, jint, kInt)             \
  V(Long, jlong, kLong)          \
  V(Float, jfloat, kFloat)       \
  V(Double, jdouble, kDouble)

namespace hearth::jni {

using Table = JNINativeInterface_;

void add_array_functions(Table& table);
void add_call_functions(Table& table);
void add_class_functions(Table& table);
void add_exception_functions(Table& table);
void add_field_functions(Table& table);
void add_object_functions(Table& table);
void add_reference_functions(Table& table);
void add_string_functions(Table& table);

inline Method& method_of(jmethodID id) { return *reinterpret_cast<Method*>(id); }
inline Field& field_of(jfieldID id) { return *reinterpret_cast<Field*>(id); }

// Native code often cleans up with an exception still pending, though it should not. The VM runs without that
// exception, which comes back afterwards unless a new one has taken its place.
class ExceptionSetAside {
 public:
  explicit ExceptionSetAside(Mutator& m) : m_(m), earlier_(m, m.take_exception()) {}
  ExceptionSetAside(const ExceptionSetAside&) = delete;
  ExceptionSetAside& operator=(const ExceptionSetAside&) = delete;
  ~ExceptionSetAside() {
    if (m_.pending_exception.is_null()) m_.pending_exception = *earlier_;
  }

 private:
  Mutator& m_;
  Rooted earlier_;
};

// `in_vm` for a body that may raise.
template <class Body>
auto may_raise(JNIEnv* env, const Body& body) {
  return in_vm(env, [&](Mutator& m) {
    const ExceptionSetAside set_aside(m);
    return body(m);
  });
}

// JNI_OK, or JNI_ERR if the body, which returns a Result<void>, raises.
template <class Body>
jint status_of(JNIEnv* env, const Body& body) {
  return may_raise(env, [&](Mutator& m) { return body(m).ok() ? JNI_OK : JNI_ERR; });
}

inline void report_copy(jboolean* is_copy, bool value) {
  if (is_copy != nullptr) *is_copy = static_cast<jboolean>(value);
}

}  // namespace hearth::jni
