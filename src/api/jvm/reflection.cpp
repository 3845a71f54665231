// Members, annotations and calls by reflection, and java.lang.reflect.Array.
#include "runtime/reflection.h"

#include <bit>

#include "api/jni/handles.h"
#include "api/jvm/export.h"
#include "runtime/class_loading.h"
#include "runtime/object_arrays.h"
#include "runtime/reflected_arrays.h"

namespace hearth {
namespace {

constexpr std::string_view kTypeAnnotations = "RuntimeVisibleTypeAnnotations";

Result<Ref> declared_executables(Mutator& m, Class& cls, Known kind, bool public_only) {
  if (cls.version != nullptr) TRY(link_class(m, cls));
  std::vector<Method*> chosen;
  for (Method* method : cls.declared_methods()) {
    if (public_only && !method->is_public()) continue;
    const std::string_view name = method->name();
    if (kind == Known::kConstructor ? name == "<init>" : name[0] != '<') chosen.push_back(method);
  }
  return new_object_array(m, kind, chosen.size(), [&](size_t i) { return new_reflected_method(m, *chosen[i]); });
}

Result<Ref> class_attribute(Mutator& m, Class& cls, std::string_view name) {
  if (cls.version == nullptr) return Ref();
  const PinnedVersion version(cls.latest_version());
  return attribute_bytes(m, cls, version->file, version->file.attributes(), name);
}

// Only the member of the union that `type` names has been set.
Slot slot_of(jvalue value, BasicType type) {
  switch (type) {
    case BasicType::kBoolean: return to_slot(value.z);
    case BasicType::kByte: return to_slot(value.b);
    case BasicType::kChar: return to_slot(value.c);
    case BasicType::kShort: return to_slot(value.s);
    case BasicType::kInt: return to_slot(value.i);
    case BasicType::kFloat: return to_slot(value.f);
    case BasicType::kLong: return to_slot(value.j);
    default: return to_slot(value.d);
  }
}

}  // namespace

HEARTH_EXPORT jobjectArray JVM_GetClassDeclaredFields(JNIEnv* env, jclass mirror, jboolean public_only) {
  return in_vm(env, [&](Mutator& m) -> Result<Ref> {
    Class& cls = class_of(mirror);
    if (cls.version != nullptr) TRY(link_class(m, cls));
    std::vector<Field*> chosen;
    for (Field& member : cls.fields) {
      if (!public_only || (member.access_flags & kAccPublic) != 0) chosen.push_back(&member);
    }
    return new_object_array(m, Known::kReflectedField, chosen.size(),
                            [&](size_t i) { return new_reflected_field(m, *chosen[i]); });
  });
}

HEARTH_EXPORT jobjectArray JVM_GetClassDeclaredMethods(JNIEnv* env, jclass mirror, jboolean public_only) {
  return in_vm(
      env, [&](Mutator& m) { return declared_executables(m, class_of(mirror), Known::kReflectedMethod, public_only); });
}

HEARTH_EXPORT jobjectArray JVM_GetClassDeclaredConstructors(JNIEnv* env, jclass mirror, jboolean public_only) {
  return in_vm(env,
               [&](Mutator& m) { return declared_executables(m, class_of(mirror), Known::kConstructor, public_only); });
}

HEARTH_EXPORT jobjectArray JVM_GetRecordComponents(JNIEnv* env, jclass mirror) {
  return in_vm(env, [&](Mutator& m) -> Result<Ref> {
    Class& cls = class_of(mirror);
    if (cls.version == nullptr) return Ref();
    const PinnedVersion version(cls.latest_version());
    const auto components = version->file.record_components();
    if (!components) return Ref();
    return new_object_array(m, Known::kRecordComponent, components->size(),
                            [&](size_t i) { return new_record_component(m, cls, version->file, (*components)[i]); });
  });
}

HEARTH_EXPORT jobjectArray JVM_GetMethodParameters(JNIEnv* env, jobject executable) {
  return in_vm(env, [&](Mutator& m) { return new_parameters(m, handle_of(executable)); });
}

HEARTH_EXPORT jbyteArray JVM_GetClassAnnotations(JNIEnv* env, jclass mirror) {
  return in_vm(env, [&](Mutator& m) { return class_attribute(m, class_of(mirror), "RuntimeVisibleAnnotations"); });
}

HEARTH_EXPORT jbyteArray JVM_GetClassTypeAnnotations(JNIEnv* env, jclass mirror) {
  return in_vm(env, [&](Mutator& m) { return class_attribute(m, class_of(mirror), kTypeAnnotations); });
}

HEARTH_EXPORT jbyteArray JVM_GetFieldTypeAnnotations(JNIEnv* env, jobject reflected) {
  return in_vm(env, [&](Mutator& m) {
    const Field& member = field_of_reflected(decode(reflected));
    const ClassFile& file = member.holder->latest_version().file;
    return attribute_bytes(m, *member.holder, file, file.attributes(file.field(member.ordinal)), kTypeAnnotations);
  });
}

HEARTH_EXPORT jbyteArray JVM_GetMethodTypeAnnotations(JNIEnv* env, jobject executable) {
  return in_vm(env, [&](Mutator& m) -> Result<Ref> {
    const Method& method = method_of_reflected(decode(executable)).declaration();
    if (method.info == nullptr) return Ref();
    const ClassFile& file = method.version->file;
    return attribute_bytes(m, *method.holder, file, file.attributes(*method.info), kTypeAnnotations);
  });
}

HEARTH_EXPORT jobject JVM_InvokeMethod(JNIEnv* env, jobject method, jobject receiver, jobjectArray arguments) {
  return in_vm(env, [&](Mutator& m) {
    return invoke_reflected(m, handle_of(method), handle_of(receiver), handle_of(arguments));
  });
}

HEARTH_EXPORT jobject JVM_NewInstanceFromConstructor(JNIEnv* env, jobject constructor, jobjectArray arguments) {
  return in_vm(env, [&](Mutator& m) { return construct_reflected(m, handle_of(constructor), handle_of(arguments)); });
}

HEARTH_EXPORT jint JVM_GetArrayLength(JNIEnv* env, jobject array) {
  return in_vm(env, [&](Mutator& m) { return reflected_array_length(m, decode(array)); });
}

HEARTH_EXPORT jobject JVM_GetArrayElement(JNIEnv* env, jobject array, jint index) {
  return in_vm(env, [&](Mutator& m) { return get_boxed_element(m, decode(array), index); });
}

HEARTH_EXPORT void JVM_SetArrayElement(JNIEnv* env, jobject array, jint index, jobject value) {
  in_vm(env, [&](Mutator& m) { return set_boxed_element(m, decode(array), index, decode(value)); });
}

// The type codes are BasicTypes. In little-endian order a Slot can be read as any member of a jvalue.
HEARTH_EXPORT jvalue JVM_GetPrimitiveArrayElement(JNIEnv* env, jobject array, jint index, jint type) {
  return std::bit_cast<jvalue>(in_vm(
      env, [&](Mutator& m) { return get_primitive_element(m, decode(array), index, static_cast<BasicType>(type)); }));
}

HEARTH_EXPORT void JVM_SetPrimitiveArrayElement(JNIEnv* env, jobject array, jint index, jvalue value, BasicType type) {
  in_vm(env, [&](Mutator& m) { return set_primitive_element(m, decode(array), index, type, slot_of(value, type)); });
}

HEARTH_EXPORT jobject JVM_NewArray(JNIEnv* env, jclass component, jint length) {
  return in_vm(env, [&](Mutator& m) { return new_reflected_array(m, decode(component), length); });
}

HEARTH_EXPORT jobject JVM_NewMultiArray(JNIEnv* env, jclass element, jintArray lengths) {
  return in_vm(env, [&](Mutator& m) { return new_reflected_multi_array(m, decode(element), decode(lengths)); });
}

}  // namespace hearth
