// jdk.internal.reflect.ConstantPool. Its `constantPoolOop` is the mirror of the pool's class.
#include <algorithm>
#include <initializer_list>

#include "api/jni/handles.h"
#include "api/jvm/export.h"
#include "heap/access.h"
#include "model/loader_data.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/linking.h"
#include "runtime/members.h"
#include "runtime/object_arrays.h"
#include "runtime/redefinition/annotations.h"
#include "runtime/reflection.h"
#include "runtime/strings.h"
#include "runtime/upcalls.h"

namespace hearth {
namespace {

using enum PoolTag;
using Tags = std::initializer_list<PoolTag>;

constexpr Tags kMethodTags = {kMethodref, kInterfaceMethodref};
constexpr Tags kMemberTags = {kFieldref, kMethodref, kInterfaceMethodref};

template <class T>
Result<T> value_of(Mutator& m, const AnnotationConstant& constant) {
  if constexpr (std::is_same_v<T, Ref>) {
    return new_string(m, constant.text);
  } else {
    return from_slot<T>(constant.bits);
  }
}

// Gives `read(m, cls)` if the entry has one of the tags; an empty list allows any.
template <class T, class Read>
auto read_entry(JNIEnv* env, jclass mirror, jint index, Tags tags, const Read& read) {
  return in_vm(env, [&](Mutator& m) -> Result<T> {
    Class& cls = class_of(mirror);
    if constexpr (!std::is_pointer_v<T>) {
      const AnnotationConstant* appended = find_annotation_constant(cls, index);
      if (appended != nullptr && tags.size() == 1 && *tags.begin() == appended->tag) return value_of<T>(m, *appended);
    }
    if (index <= 0 || static_cast<uint32_t>(index) >= cls.file().pool_size()) {
      return raise(m, Known::kIllegalArgumentException, "Constant pool index out of bounds");
    }
    if (tags.size() != 0 && !std::ranges::contains(tags, cls.file().tag(index))) {
      return raise(m, Known::kIllegalArgumentException, "Wrong type at constant pool index");
    }
    return read(m, cls);
  });
}

enum class Loading : uint8_t { kAllowed, kForbidden };

Result<Class*> class_at(Mutator& m, Class& cls, jint index, Loading loading) {
  if (loading == Loading::kAllowed) return resolve_class(m, *cls.version, cls, static_cast<uint16_t>(index));
  return index == cls.file().this_index() ? &cls
                                          : find_loaded_class(cls.loader->defining(), cls.file().class_name(index));
}

Result<Ref> member_at(Mutator& m, Class& cls, jint index, Loading loading) {
  const MemberRef member = cls.file().member_ref(index);
  Class* holder = TRY(class_at(m, cls, member.class_index, loading));
  if (holder == nullptr) return Ref();
  if (cls.file().tag(index) == kFieldref) {
    if (Field* found = lookup_field(*holder, member.name, member.descriptor)) return new_reflected_field(m, *found);
  } else if (Method* found = lookup_method(*holder, member.name, member.descriptor)) {
    return new_reflected_method(m, *found);
  }
  return raise(m, Known::kRuntimeException, "Unable to look up {} in target class", member.name);
}

Result<Ref> string_array(Mutator& m, std::initializer_list<std::string_view> texts) {
  return new_object_array(m, Known::kString, texts.size(), [&](size_t i) { return intern(m, texts.begin()[i]); });
}

}  // namespace

HEARTH_EXPORT jobject JVM_GetClassConstantPool(JNIEnv* env, jclass mirror) {
  return in_vm(env, [&](Mutator& m) -> Result<Ref> {
    if (class_of(mirror).version == nullptr) return Ref();
    const Ref pool = TRY(allocate_known(m, Known::kConstantPool));
    set(pool, field::ConstantPool_constantPoolOop, decode(mirror));
    return pool;
  });
}

HEARTH_EXPORT jint JVM_ConstantPoolGetSize(JNIEnv* env, jobject /*pool*/, jclass mirror) {
  return in_vm(env, [&](Mutator& /*m*/) { return static_cast<jint>(class_of(mirror).file().pool_size()); });
}

HEARTH_EXPORT jbyte JVM_ConstantPoolGetTagAt(JNIEnv* env, jobject /*pool*/, jclass mirror, jint index) {
  return read_entry<jbyte>(env, mirror, index, {},
                           [&](Mutator& /*m*/, Class& cls) { return static_cast<jbyte>(cls.file().tag(index)); });
}

HEARTH_EXPORT jstring JVM_ConstantPoolGetUTF8At(JNIEnv* env, jobject /*pool*/, jclass mirror, jint index) {
  return read_entry<Ref>(env, mirror, index, {kUtf8},
                         [&](Mutator& m, Class& cls) { return new_string(m, cls.file().utf8(index)); });
}

HEARTH_EXPORT jstring JVM_ConstantPoolGetStringAt(JNIEnv* env, jobject /*pool*/, jclass mirror, jint index) {
  return read_entry<Ref>(env, mirror, index, {kString},
                         [&](Mutator& m, Class& cls) { return intern(m, cls.file().string(index)); });
}

HEARTH_EXPORT jint JVM_ConstantPoolGetIntAt(JNIEnv* env, jobject /*pool*/, jclass mirror, jint index) {
  return read_entry<jint>(env, mirror, index, {kInteger},
                          [&](Mutator& /*m*/, Class& cls) { return cls.file().int_at(index); });
}

HEARTH_EXPORT jlong JVM_ConstantPoolGetLongAt(JNIEnv* env, jobject /*pool*/, jclass mirror, jint index) {
  return read_entry<jlong>(env, mirror, index, {kLong},
                           [&](Mutator& /*m*/, Class& cls) { return cls.file().long_at(index); });
}

HEARTH_EXPORT jfloat JVM_ConstantPoolGetFloatAt(JNIEnv* env, jobject /*pool*/, jclass mirror, jint index) {
  return read_entry<jfloat>(env, mirror, index, {kFloat},
                            [&](Mutator& /*m*/, Class& cls) { return cls.file().float_at(index); });
}

HEARTH_EXPORT jdouble JVM_ConstantPoolGetDoubleAt(JNIEnv* env, jobject /*pool*/, jclass mirror, jint index) {
  return read_entry<jdouble>(env, mirror, index, {kDouble},
                             [&](Mutator& /*m*/, Class& cls) { return cls.file().double_at(index); });
}

HEARTH_EXPORT jclass JVM_ConstantPoolGetClassAt(JNIEnv* env, jobject /*pool*/, jclass mirror, jint index) {
  return read_entry<Class*>(env, mirror, index, {kClass},
                            [&](Mutator& m, Class& cls) { return class_at(m, cls, index, Loading::kAllowed); });
}

HEARTH_EXPORT jobject JVM_ConstantPoolGetMethodAt(JNIEnv* env, jobject /*pool*/, jclass mirror, jint index) {
  return read_entry<Ref>(env, mirror, index, kMethodTags,
                         [&](Mutator& m, Class& cls) { return member_at(m, cls, index, Loading::kAllowed); });
}

HEARTH_EXPORT jobject JVM_ConstantPoolGetFieldAt(JNIEnv* env, jobject /*pool*/, jclass mirror, jint index) {
  return read_entry<Ref>(env, mirror, index, {kFieldref},
                         [&](Mutator& m, Class& cls) { return member_at(m, cls, index, Loading::kAllowed); });
}

HEARTH_EXPORT jclass JVM_ConstantPoolGetClassAtIfLoaded(JNIEnv* env, jobject /*pool*/, jclass mirror, jint index) {
  return read_entry<Class*>(env, mirror, index, {kClass},
                            [&](Mutator& m, Class& cls) { return class_at(m, cls, index, Loading::kForbidden); });
}

HEARTH_EXPORT jobject JVM_ConstantPoolGetMethodAtIfLoaded(JNIEnv* env, jobject /*pool*/, jclass mirror, jint index) {
  return read_entry<Ref>(env, mirror, index, kMethodTags,
                         [&](Mutator& m, Class& cls) { return member_at(m, cls, index, Loading::kForbidden); });
}

HEARTH_EXPORT jobject JVM_ConstantPoolGetFieldAtIfLoaded(JNIEnv* env, jobject /*pool*/, jclass mirror, jint index) {
  return read_entry<Ref>(env, mirror, index, {kFieldref},
                         [&](Mutator& m, Class& cls) { return member_at(m, cls, index, Loading::kForbidden); });
}

HEARTH_EXPORT jint JVM_ConstantPoolGetClassRefIndexAt(JNIEnv* env, jobject /*pool*/, jclass mirror, jint index) {
  return read_entry<jint>(env, mirror, index, kMemberTags,
                          [&](Mutator& /*m*/, Class& cls) { return cls.file().member_ref(index).class_index; });
}

HEARTH_EXPORT jint JVM_ConstantPoolGetNameAndTypeRefIndexAt(JNIEnv* env, jobject /*pool*/, jclass mirror, jint index) {
  return read_entry<jint>(env, mirror, index, {kFieldref, kMethodref, kInterfaceMethodref, kInvokeDynamic},
                          [&](Mutator& /*m*/, Class& cls) { return cls.file().member_ref(index).name_and_type_index; });
}

HEARTH_EXPORT jobjectArray JVM_ConstantPoolGetMemberRefInfoAt(JNIEnv* env, jobject /*pool*/, jclass mirror,
                                                              jint index) {
  return read_entry<Ref>(env, mirror, index, kMemberTags, [&](Mutator& m, Class& cls) {
    const MemberRef member = cls.file().member_ref(index);
    return string_array(m, {cls.file().class_name(member.class_index), member.name, member.descriptor});
  });
}

HEARTH_EXPORT jobjectArray JVM_ConstantPoolGetNameAndTypeRefInfoAt(JNIEnv* env, jobject /*pool*/, jclass mirror,
                                                                   jint index) {
  return read_entry<Ref>(env, mirror, index, {kNameAndType}, [&](Mutator& m, Class& cls) {
    const NameAndType entry = cls.file().name_and_type(index);
    return string_array(m, {entry.name, entry.descriptor});
  });
}

}  // namespace hearth
