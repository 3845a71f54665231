// What libverify, the JDK's verifier for old class files, reads from a class. It checks a pool entry's tag before it
// asks about the entry, and hands every text back to JVM_ReleaseUTF.
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "api/jni/handles.h"
#include "api/jvm/export.h"
#include "runtime/loading/definition.h"

namespace hearth {
namespace {

struct ExceptionTableEntry {
  jint start_pc;
  jint end_pc;
  jint handler_pc;
  jint catch_type;
};

// Metadata does not move, and the caller's handle keeps it alive.
const Class& class_behind(JNIEnv* env, jclass mirror) {
  const InVm vm(Thread::from_jni(env));
  return class_of(mirror);
}

const ClassFile& file_of(JNIEnv* env, jclass mirror) { return version_to_verify(class_behind(env, mirror)).file; }
const Method& method_at(JNIEnv* env, jclass mirror, jint ordinal) {
  return version_to_verify(class_behind(env, mirror)).methods[ordinal];
}
const char* copy_of(std::string_view text) { return strndup(text.data(), text.size()); }

// A hidden class's own entry does not mean the class that has the name in it.
const char* class_name_at(const Class& cls, jint index) {
  const ClassFile& file = version_to_verify(cls).file;
  return copy_of(index == file.this_index() ? cls.name : file.class_name(index));
}

const char* holder_name(const Class& cls, jint index) {
  return class_name_at(cls, version_to_verify(cls).file.member_ref(index).class_index);
}

}  // namespace

HEARTH_EXPORT void JVM_ReleaseUTF(char* text) { std::free(text); }

HEARTH_EXPORT const char* JVM_GetClassNameUTF(JNIEnv* env, jclass mirror) {
  return copy_of(class_behind(env, mirror).name);
}

HEARTH_EXPORT jint JVM_GetClassCPEntriesCount(JNIEnv* env, jclass mirror) {
  return static_cast<jint>(file_of(env, mirror).pool_size());
}

HEARTH_EXPORT jint JVM_GetClassFieldsCount(JNIEnv* env, jclass mirror) {
  return static_cast<jint>(class_behind(env, mirror).fields.size());
}

HEARTH_EXPORT jint JVM_GetClassMethodsCount(JNIEnv* env, jclass mirror) {
  return static_cast<jint>(version_to_verify(class_behind(env, mirror)).methods.size());
}

HEARTH_EXPORT void JVM_GetClassCPTypes(JNIEnv* env, jclass mirror, PoolTag* tags) {
  const ClassFile& file = file_of(env, mirror);
  for (uint32_t i = 0; i < file.pool_size(); ++i) tags[i] = file.tag(i);
}

HEARTH_EXPORT jboolean JVM_IsSameClassPackage(JNIEnv* env, jclass mirror, jclass other) {
  return class_behind(env, mirror).package == class_behind(env, other).package;
}

HEARTH_EXPORT jint JVM_GetFieldIxModifiers(JNIEnv* env, jclass mirror, jint ordinal) {
  return class_behind(env, mirror).fields[ordinal].access_flags;
}

HEARTH_EXPORT jint JVM_GetMethodIxModifiers(JNIEnv* env, jclass mirror, jint ordinal) {
  return method_at(env, mirror, ordinal).access_flags;
}

HEARTH_EXPORT jint JVM_GetMethodIxLocalsCount(JNIEnv* env, jclass mirror, jint ordinal) {
  return method_at(env, mirror, ordinal).info->max_locals;
}

HEARTH_EXPORT jint JVM_GetMethodIxArgsSize(JNIEnv* env, jclass mirror, jint ordinal) {
  return method_at(env, mirror, ordinal).argument_slots;
}

HEARTH_EXPORT jint JVM_GetMethodIxMaxStack(JNIEnv* env, jclass mirror, jint ordinal) {
  return method_at(env, mirror, ordinal).info->max_stack;
}

HEARTH_EXPORT jint JVM_GetMethodIxByteCodeLength(JNIEnv* env, jclass mirror, jint ordinal) {
  return method_at(env, mirror, ordinal).info->code_length;
}

HEARTH_EXPORT jint JVM_GetMethodIxExceptionTableLength(JNIEnv* env, jclass mirror, jint ordinal) {
  return method_at(env, mirror, ordinal).info->handler_count;
}

HEARTH_EXPORT const char* JVM_GetMethodIxNameUTF(JNIEnv* env, jclass mirror, jint ordinal) {
  return copy_of(method_at(env, mirror, ordinal).name());
}

HEARTH_EXPORT const char* JVM_GetMethodIxSignatureUTF(JNIEnv* env, jclass mirror, jint ordinal) {
  return copy_of(method_at(env, mirror, ordinal).descriptor());
}

HEARTH_EXPORT jboolean JVM_IsConstructorIx(JNIEnv* env, jclass mirror, jint ordinal) {
  return method_at(env, mirror, ordinal).name() == "<init>";
}

HEARTH_EXPORT jboolean JVM_IsVMGeneratedMethodIx(JNIEnv* env, jclass mirror, jint ordinal) {
  return method_at(env, mirror, ordinal).has(Method::kVmMade);
}

HEARTH_EXPORT void JVM_GetMethodIxByteCode(JNIEnv* env, jclass mirror, jint ordinal, uint8_t* code) {
  const ClassFile& file = file_of(env, mirror);
  std::ranges::copy(file.code(file.method(ordinal)), code);
}

HEARTH_EXPORT jint JVM_GetMethodIxExceptionsCount(JNIEnv* env, jclass mirror, jint ordinal) {
  const ClassFile& file = file_of(env, mirror);
  return static_cast<jint>(file.checked_exceptions(file.method(ordinal)).size());
}

HEARTH_EXPORT void JVM_GetMethodIxExceptionIndexes(JNIEnv* env, jclass mirror, jint ordinal, uint16_t* indices) {
  const ClassFile& file = file_of(env, mirror);
  for (const uint16_t index : file.checked_exceptions(file.method(ordinal))) *indices++ = index;
}

HEARTH_EXPORT void JVM_GetMethodIxExceptionTableEntry(JNIEnv* env, jclass mirror, jint ordinal, jint row,
                                                      ExceptionTableEntry* entry) {
  const ClassFile& file = file_of(env, mirror);
  const ExceptionHandler handler = file.exception_table(file.method(ordinal))[row];
  *entry = {handler.start_bci, handler.end_bci, handler.handler_bci, handler.catch_type_index};
}

HEARTH_EXPORT const char* JVM_GetCPClassNameUTF(JNIEnv* env, jclass mirror, jint index) {
  return class_name_at(class_behind(env, mirror), index);
}

HEARTH_EXPORT const char* JVM_GetCPMethodNameUTF(JNIEnv* env, jclass mirror, jint index) {
  return copy_of(file_of(env, mirror).member_ref(index).name);
}

HEARTH_EXPORT const char* JVM_GetCPFieldClassNameUTF(JNIEnv* env, jclass mirror, jint index) {
  return holder_name(class_behind(env, mirror), index);
}

HEARTH_EXPORT const char* JVM_GetCPFieldSignatureUTF(JNIEnv* env, jclass mirror, jint index) {
  return copy_of(file_of(env, mirror).referenced_descriptor(index));
}

HEARTH_EXPORT jint JVM_GetCPFieldModifiers(JNIEnv* env, jclass mirror, jint index, jclass holder) {
  const MemberRef member = file_of(env, mirror).member_ref(index);
  const Field* found = class_behind(env, holder).find_declared_field(member.name, member.descriptor);
  return found == nullptr ? -1 : found->access_flags;
}

HEARTH_EXPORT const char* JVM_GetCPMethodClassNameUTF(JNIEnv* env, jclass mirror, jint index) {
  return holder_name(class_behind(env, mirror), index);
}

HEARTH_EXPORT const char* JVM_GetCPMethodSignatureUTF(JNIEnv* env, jclass mirror, jint index) {
  return copy_of(file_of(env, mirror).referenced_descriptor(index));
}

HEARTH_EXPORT jint JVM_GetCPMethodModifiers(JNIEnv* env, jclass mirror, jint index, jclass holder) {
  const MemberRef member = file_of(env, mirror).member_ref(index);
  const Method* found = class_behind(env, holder).find_declared_method(member.name, member.descriptor);
  return found == nullptr ? -1 : found->access_flags;
}

}  // namespace hearth
