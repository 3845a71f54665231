// What java.lang.Class asks about one class and its relatives.
#include "api/jni/handles.h"
#include "api/jvm/export.h"
#include "heap/access.h"
#include "runtime/access_control.h"
#include "runtime/class_loading.h"
#include "runtime/copying.h"
#include "runtime/exceptions.h"
#include "runtime/linking.h"
#include "runtime/object_arrays.h"
#include "runtime/reflection.h"
#include "runtime/strings.h"

namespace hearth {
namespace {

template <class Query>
auto ask_class(JNIEnv* env, jclass mirror, const Query& query) {
  return in_vm(env, [&](Mutator& /*m*/) { return query(class_of(mirror)); });
}

Result<Class*> resolve_in(Mutator& m, Class& cls, uint16_t index) { return resolve_class(m, *cls.version, cls, index); }

// Raises unless `outer` lists `inner` as its member.
Result<void> check_is_member(Mutator& m, const Class& outer, const Class& inner) {
  if (outer.version != nullptr) {
    const ClassFile& file = outer.file();
    for (const InnerClass row : file.inner_classes()) {
      if (row.outer_class_index != 0 && file.class_name(row.inner_class_index) == inner.name &&
          file.class_name(row.outer_class_index) == outer.name) {
        return {};
      }
    }
  }
  return raise(m, Known::kIncompatibleClassChangeError, "{} and {} disagree on InnerClasses attribute",
               outer.external_name(), inner.external_name());
}

// Appends the mirrors of the listed classes, leaving out those that cannot be loaded.
Result<void> resolve_available(Mutator& m, Class& cls, IndexTable indices, RootedVector& mirrors) {
  const Class* fatal_error = TRY(load_known(m, Known::kVirtualMachineError));
  for (const uint16_t index : indices) {
    const Result<Class*> listed = resolve_in(m, cls, index);
    if (listed.ok()) {
      if (!listed.value()->is_array()) mirrors.push_back(listed.value()->mirror);
    } else if (m.pending_exception.cls().is_subtype_of(*fatal_error)) {
      return Raised{};
    } else {
      m.take_exception();
    }
  }
  return {};
}

}  // namespace

HEARTH_EXPORT jstring JVM_InitClassName(JNIEnv* env, jclass mirror) {
  return in_vm(env, [&](Mutator& m) { return class_name_string(m, class_of(mirror)); });
}

HEARTH_EXPORT jint JVM_GetClassModifiers(JNIEnv* env, jclass mirror) { return ask_class(env, mirror, &modifiers_of); }

HEARTH_EXPORT jint JVM_GetClassAccessFlags(JNIEnv* env, jclass mirror) {
  return ask_class(env, mirror, &header_flags_of);
}

HEARTH_EXPORT jboolean JVM_IsInterface(JNIEnv* env, jclass mirror) {
  return ask_class(env, mirror, [](Class& cls) { return cls.is_interface(); });
}

HEARTH_EXPORT jboolean JVM_IsArrayClass(JNIEnv* env, jclass mirror) {
  return ask_class(env, mirror, [](Class& cls) { return cls.is_array(); });
}

HEARTH_EXPORT jboolean JVM_IsPrimitiveClass(JNIEnv* env, jclass mirror) {
  return ask_class(env, mirror, [](Class& cls) { return cls.is_primitive(); });
}

HEARTH_EXPORT jboolean JVM_IsHiddenClass(JNIEnv* env, jclass mirror) {
  return ask_class(env, mirror, [](Class& cls) { return cls.has(Class::kHidden); });
}

HEARTH_EXPORT jboolean JVM_IsRecord(JNIEnv* env, jclass mirror) {
  return ask_class(env, mirror, [](Class& cls) { return cls.has(Class::kRecord); });
}

HEARTH_EXPORT jobject JVM_GetProtectionDomain(JNIEnv* env, jclass mirror) {
  return ask_class(env, mirror, [](Class& cls) { return get(cls.mirror, field::Class_protectionDomain); });
}

HEARTH_EXPORT jobjectArray JVM_GetClassSigners(JNIEnv* env, jclass mirror) {
  return in_vm(env, [&](Mutator& m) {
    const Rooted signers(m, get(decode(mirror), field::Class_signers));
    return signers.is_null() ? Ref() : clone_object(m, signers);
  });
}

HEARTH_EXPORT void JVM_SetClassSigners(JNIEnv* env, jclass mirror, jobjectArray signers) {
  ask_class(env, mirror, [&](Class& cls) {
    if (cls.version != nullptr) set(cls.mirror, field::Class_signers, decode(signers));
  });
}

HEARTH_EXPORT jobjectArray JVM_GetClassInterfaces(JNIEnv* env, jclass mirror) {
  return in_vm(env, [&](Mutator& m) {
    const Class& cls = class_of(mirror);
    return new_object_array(m, Known::kClass, cls.interfaces.size(),
                            [&](size_t i) { return cls.interfaces[i]->mirror; });
  });
}

HEARTH_EXPORT jobjectArray JVM_GetDeclaredClasses(JNIEnv* env, jclass mirror) {
  return in_vm(env, [&](Mutator& m) -> Result<Ref> {
    Class& cls = class_of(mirror);
    RootedVector members(m);
    for (const InnerClass row : cls.version == nullptr ? PackedTable<InnerClass>() : cls.file().inner_classes()) {
      if (row.outer_class_index == 0 || cls.file().class_name(row.outer_class_index) != cls.name) continue;
      members.push_back(TRY(resolve_in(m, cls, row.inner_class_index))->mirror);
    }
    return new_object_array(m, Known::kClass, members);
  });
}

HEARTH_EXPORT jclass JVM_GetDeclaringClass(JNIEnv* env, jclass mirror) {
  return in_vm(env, [&](Mutator& m) -> Result<Class*> {
    Class& cls = class_of(mirror);
    const std::optional<InnerClass> row = own_inner_class_row(cls);
    if (!row || row->outer_class_index == 0) return nullptr;
    Class* outer = TRY(resolve_in(m, cls, row->outer_class_index));
    TRY(check_is_member(m, *outer, cls));
    return outer;
  });
}

HEARTH_EXPORT jstring JVM_GetSimpleBinaryName(JNIEnv* env, jclass mirror) {
  return in_vm(env, [&](Mutator& m) {
    const Class& cls = class_of(mirror);
    const std::optional<InnerClass> row = own_inner_class_row(cls);
    return !row || row->inner_name_index == 0 ? Ref() : intern(m, cls.file().utf8(row->inner_name_index));
  });
}

HEARTH_EXPORT jstring JVM_GetClassSignature(JNIEnv* env, jclass mirror) {
  return in_vm(env, [&](Mutator& m) -> Result<Ref> {
    const Class& cls = class_of(mirror);
    if (cls.version == nullptr) return Ref();
    const PinnedVersion version(cls.latest_version());
    return intern_or_null(m, version->file.generic_signature(version->file.attributes()));
  });
}

HEARTH_EXPORT jobjectArray JVM_GetEnclosingMethodInfo(JNIEnv* env, jclass mirror) {
  return in_vm(env, [&](Mutator& m) -> Result<Ref> {
    Class& cls = class_of(mirror);
    const auto enclosing = cls.version == nullptr ? std::nullopt : cls.file().enclosing_method();
    if (!enclosing) return Ref();
    return new_object_array(m, Known::kObject, 3, [&](size_t i) -> Result<Ref> {
      if (i == 0) return TRY(resolve_in(m, cls, enclosing->class_index))->mirror;
      if (enclosing->name_and_type_index == 0) return Ref();
      const NameAndType method = cls.file().name_and_type(enclosing->name_and_type_index);
      return intern(m, i == 1 ? method.name : method.descriptor);
    });
  });
}

HEARTH_EXPORT jclass JVM_GetNestHost(JNIEnv* env, jclass mirror) {
  return in_vm(env, [&](Mutator& m) { return nest_host_of(m, class_of(mirror)); });
}

HEARTH_EXPORT jboolean JVM_AreNestMates(JNIEnv* env, jclass one, jclass other) {
  return in_vm(env, [&](Mutator& m) { return are_nestmates(m, class_of(one), class_of(other)); });
}

HEARTH_EXPORT jobjectArray JVM_GetNestMembers(JNIEnv* env, jclass mirror) {
  return in_vm(env, [&](Mutator& m) -> Result<Ref> {
    Class* host = TRY(nest_host_of(m, class_of(mirror)));
    RootedVector listed(m);
    if (!host->has(Class::kHidden)) TRY(resolve_available(m, *host, host->file().nest_members(), listed));
    RootedVector members(m);
    members.push_back(host->mirror);
    for (const Ref member : listed) {
      if (TRY(nest_host_of(m, class_of_mirror(member))) == host) members.push_back(member);
    }
    return new_object_array(m, Known::kClass, members);
  });
}

HEARTH_EXPORT jobjectArray JVM_GetPermittedSubclasses(JNIEnv* env, jclass mirror) {
  return in_vm(env, [&](Mutator& m) -> Result<Ref> {
    Class& cls = class_of(mirror);
    if (!cls.has(Class::kSealed)) return Ref();
    RootedVector subclasses(m);
    TRY(resolve_available(m, cls, cls.file().permitted_subclasses(), subclasses));
    return new_object_array(m, Known::kClass, subclasses);
  });
}

}  // namespace hearth
