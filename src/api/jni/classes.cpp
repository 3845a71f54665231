// Finding and defining classes, and naming their members.
#include "api/jni/lookup.h"
#include "api/jni/table.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/linking.h"
#include "runtime/members.h"
#include "runtime/native_methods.h"
#include "runtime/reflection.h"
#include "runtime/upcalls.h"
#include "thread/stack_walk.h"
#include "vm/lifecycle.h"

namespace hearth::jni {
namespace {

// The native method's class; in JNI_OnLoad, the class that loads the library; with no Java frame, null.
Result<Class*> context_class(Mutator& m) {
  static constinit KnownMethod get_from_class{Known::kNativeLibraries, "getFromClass", "()Ljava/lang/Class;"};
  const FrameCursor top(m);
  if (top.done()) return nullptr;
  Class* holder = top.method().holder;
  if (holder != known(Known::kNativeLibraries)) return holder;
  const Ref mirror = TRY(upcall<Ref>(m, get_from_class));
  return mirror.is_null() ? holder : &class_of_mirror(mirror);
}

Result<Class*> load_in_context(Mutator& m, std::string_view name) {
  static constinit KnownMethod get_system_loader{Known::kClassLoader, "getSystemClassLoader",
                                                 "()Ljava/lang/ClassLoader;"};
  if (Class* context = TRY(context_class(m))) return load_class_from(m, *context, name);
  // No other loader may define these, and the launcher asks for several.
  if (name.starts_with("java/lang/")) {
    if (Class* cls = TRY(try_load_boot_class(m, name))) return cls;
  }
  const Rooted loader(m, vm_ready_millis() == 0 ? Ref() : TRY(upcall<Ref>(m, get_system_loader)));
  return load_class(m, loader_data_of(*loader), name);
}

jclass find_class(JNIEnv* env, const char* text) {
  return may_raise(env, [&](Mutator& m) -> Result<Class*> {
    if (text == nullptr) return raise(m, Known::kNoClassDefFoundError, "No class name given");
    std::string_view name = text;
    // Libraries in the field pass descriptors, which HotSpot accepts.
    if (name.starts_with('L') && name.ends_with(';')) name = class_name_of(name);
    if (!is_valid_class_name(name)) return raise(m, Known::kNoClassDefFoundError, "{}", text);
    Class* cls = TRY(load_in_context(m, name));
    TRY(ensure_initialized(m, *cls));
    return cls;
  });
}

jclass define_class_from_bytes(JNIEnv* env, const char* name, jobject loader, const jbyte* bytes, jsize length) {
  return may_raise(env, [&](Mutator& m) -> Result<Class*> {
    if (bytes == nullptr || length < 0) return raise(m, Known::kClassFormatError, "Truncated class file");
    return define_class(m, loader_data_of(decode(loader)),
                        {.bytes = {reinterpret_cast<const uint8_t*>(bytes), static_cast<size_t>(length)},
                         .name = name == nullptr ? std::string_view() : name});
  });
}

template <bool kStatic>
jmethodID get_method_id(JNIEnv* env, jclass mirror, const char* text, const char* descriptor) {
  return may_raise(env, [&](Mutator& m) -> Result<jmethodID> {
    Class& cls = class_of(mirror);
    const std::string_view name = text == nullptr ? "<init>" : text;
    TRY(ensure_initialized(m, cls));
    Method* method = cls.is_primitive() ? nullptr : lookup_method(cls, name, descriptor);
    if (method == nullptr || method->is_static() != kStatic || (name.starts_with('<') && method->holder != &cls)) {
      return raise(m, Known::kNoSuchMethodError, "{}", name);
    }
    return reinterpret_cast<jmethodID>(method);
  });
}

template <bool kStatic>
jfieldID get_field_id(JNIEnv* env, jclass mirror, const char* name, const char* descriptor) {
  return may_raise(env, [&](Mutator& m) -> Result<jfieldID> {
    Class& cls = class_of(mirror);
    TRY(ensure_initialized(m, cls));
    // A field of the other kind does not hide the one asked for.
    for (Class* from = cls.version == nullptr ? nullptr : &cls; from != nullptr; from = from->super) {
      Field* member = lookup_field(*from, name, descriptor);
      if (member == nullptr) break;
      if (member->is_static() == kStatic) return reinterpret_cast<jfieldID>(member);
    }
    return raise(m, Known::kNoSuchFieldError, "{}", name);
  });
}

template <class Id, auto kMemberOf>
Id from_reflected(JNIEnv* env, jobject reflected) {
  return may_raise(env, [&](Mutator& m) -> Result<Id> {
    auto& member = kMemberOf(decode(reflected));
    TRY(ensure_initialized(m, *member.holder));
    return reinterpret_cast<Id>(&member);
  });
}

jint register_natives(JNIEnv* env, jclass mirror, const JNINativeMethod* rows, jint count) {
  return status_of(env, [&](Mutator& m) -> Result<void> {
    Class& cls = class_of(mirror);
    for (const JNINativeMethod& row : std::span(rows, std::max(count, 0))) {
      Method* method = cls.is_primitive() ? nullptr : lookup_method(cls, row.name, row.signature);
      if (method != nullptr) method = &native_behind(*method);
      if (method == nullptr || !method->is_native()) {
        return raise(m, Known::kNoSuchMethodError, "Method '{}.{}{}' {}", cls.external_name(), row.name, row.signature,
                     method == nullptr ? "name or signature does not match" : "is not declared as native");
      }
      set_jni_function(*method, row.fnPtr);
    }
    return {};
  });
}

jint unregister_natives(JNIEnv* env, jclass mirror) {
  return in_vm(env, [&](Mutator& /*m*/) {
    class_of(mirror).for_each_method_version([](Method& method) {
      if (method.is_native()) set_jni_function(method, nullptr);
    });
    return JNI_OK;
  });
}

jobject get_module(JNIEnv* env, jclass mirror) {
  return may_raise(env, [&](Mutator& m) -> Result<Ref> {
    if (mirror == nullptr) return raise(m, Known::kNullPointerException, "class is null");
    if (decode(mirror).cls().kind != ClassKind::kMirror) {
      return raise(m, Known::kIllegalArgumentException, "Invalid class");
    }
    return get(decode(mirror), field::Class_module);
  });
}

}  // namespace

void add_class_functions(Table& table) {
  table.FindClass = find_class;
  table.DefineClass = define_class_from_bytes;
  table.GetMethodID = get_method_id<false>;
  table.GetStaticMethodID = get_method_id<true>;
  table.GetFieldID = get_field_id<false>;
  table.GetStaticFieldID = get_field_id<true>;
  table.FromReflectedMethod = from_reflected<jmethodID, method_of_reflected>;
  table.FromReflectedField = from_reflected<jfieldID, field_of_reflected>;
  table.ToReflectedMethod = [](JNIEnv* env, jclass /*cls*/, jmethodID id, jboolean /*is_static*/) -> jobject {
    return may_raise(env, [&](Mutator& m) { return new_reflected_method(m, method_of(id)); });
  };
  table.ToReflectedField = [](JNIEnv* env, jclass /*cls*/, jfieldID id, jboolean /*is_static*/) -> jobject {
    return may_raise(env, [&](Mutator& m) { return new_reflected_field(m, field_of(id)); });
  };
  table.RegisterNatives = register_natives;
  table.UnregisterNatives = unregister_natives;
  table.GetModule = get_module;
  table.GetSuperclass = [](JNIEnv* env, jclass cls) -> jclass {
    return in_vm(env,
                 [&](Mutator& /*m*/) { return class_of(cls).is_interface() ? nullptr : class_of(cls).super.get(); });
  };
  table.IsAssignableFrom = [](JNIEnv* env, jclass from, jclass to) -> jboolean {
    return in_vm(env, [&](Mutator& /*m*/) { return class_of(from).is_subtype_of(class_of(to)); });
  };
}

}  // namespace hearth::jni
