#include "runtime/loading/class_builder.h"

#include <algorithm>

#include "classfile/bytecodes.h"
#include "heap/access.h"
#include "heap/heap.h"
#include "runtime/exceptions.h"
#include "runtime/loading/field_layout.h"
#include "runtime/loading/loader_tables.h"
#include "runtime/loading/supertypes.h"

namespace hearth {
namespace {

constexpr uint32_t kInheritedFlags = Class::kFinalizable | Class::kSkipsAccessChecks;

constexpr std::pair<VmAnnotation, Method::Flag> kMethodAnnotations[] = {
    {VmAnnotation::kCallerSensitive, Method::kCallerSensitive},
    {VmAnnotation::kHidden, Method::kHidden},
    {VmAnnotation::kLambdaFormCompiled, Method::kLambdaForm},
    {VmAnnotation::kForceInline, Method::kForceInline},
    {VmAnnotation::kDontInline, Method::kDontInline},
    {VmAnnotation::kScoped, Method::kScoped},
    {VmAnnotation::kReservedStackAccess, Method::kReservedStackAccess},
};

bool is_virtual(uint16_t access_flags, std::string_view name) {
  return (access_flags & (kAccStatic | kAccPrivate)) == 0 && name[0] != '<';
}

ClassKind instance_kind(const Class& cls, std::optional<Known> id) {
  switch (id.value_or(Known::kCount)) {
    case Known::kClass: return ClassKind::kMirror;
    case Known::kClassLoader: return ClassKind::kLoader;
    case Known::kSoftReference: return ClassKind::kSoftReference;
    case Known::kWeakReference: return ClassKind::kWeakReference;
    case Known::kFinalReference: return ClassKind::kFinalReference;
    case Known::kPhantomReference: return ClassKind::kPhantomReference;
    default: return cls.super != nullptr ? cls.super->kind : ClassKind::kInstance;
  }
}

uint32_t derived_flags(const Class& cls, const ClassFile& file) {
  uint32_t flags = file.is_interface() ? uint32_t{Class::kInterface} : 0;
  if (file.is_sealed()) flags |= Class::kSealed;
  if (cls.super == nullptr) return flags;
  flags |= load_acquire(cls.super->flags) & kInheritedFlags;
  if (cls.super == known(Known::kRecord) && cls.is_final() && file.record_components()) flags |= Class::kRecord;
  const auto is_foreign = [&](const Class* supertype) {
    return supertype->super != nullptr &&
           (supertype->has(Class::kSpansLoaders) || &supertype->loader->defining() != &cls.loader->defining());
  };
  if (is_foreign(cls.super) || std::ranges::any_of(cls.interfaces, is_foreign)) flags |= Class::kSpansLoaders;
  return flags;
}

void build_fields(Class& cls) {
  const ClassFile& file = cls.file();
  cls.fields = cls.loader->make_array<Field>(file.field_count());
  for (uint32_t ordinal = 0; ordinal < file.field_count(); ++ordinal) {
    const FieldInfo& info = file.field(ordinal);
    const Signature signature(file.name(info), file.descriptor(info));
    cls.fields[ordinal] = {.holder = &cls,
                           .offset = 0,
                           .signature_hash = signature.hash,
                           .access_flags = info.flags,
                           .ordinal = static_cast<uint16_t>(ordinal),
                           .type = basic_type_of(signature.descriptor[0]),
                           .is_stable = info.has(VmAnnotation::kStable)};
  }
}

void build_method(Class& cls, ClassVersion& version, Method& method, const MethodInfo& info) {
  const ClassFile& file = version.file;
  const Signature signature(file.name(info), file.descriptor(info));
  method.entry = Method::first_entry;
  method.code = info.has_code() ? file.code(info).data() : nullptr;
  method.version = &version;
  method.pool = version.pool;
  method.holder = &cls;
  method.info = &info;
  method.signature_hash = signature.hash;
  method.access_flags = info.flags;
  method.max_locals = info.max_locals;
  method.max_stack = info.max_stack;
  method.put_permissions = PoolEntry::kPutField | PoolEntry::kPutStatic;
  if (signature.name == "<init>") method.put_permissions |= PoolEntry::kPutFinalField;
  if (signature.name == "<clinit>") {
    method.put_permissions |= PoolEntry::kPutFinalStatic;
    method.access_flags = kAccStatic | (info.flags & kAccStrict);  // The rest are ignored (JVMS 4.6).
  }
  if (info.vm_annotations != 0) {
    for (const auto& [annotation, flag] : kMethodAnnotations) {
      if (info.has(annotation)) method.flags |= flag;
    }
  }
  if (cls.has(Class::kHidden)) method.flags |= Method::kHidden;
  if (method.is_synchronized()) method.flags |= Method::kUsesMonitors;
  method.set_shape(signature.descriptor);
  if (version.serial != 0) return;

  if (cls.is_interface()) {
    if (!method.is_static() && !method.is_abstract()) cls.flags |= Class::kDeclaresDefaults;
    if (is_virtual(method.access_flags, signature.name)) method.dispatch = selector_of(method);
  } else if (signature.name == "finalize" && signature.descriptor == "()V" && is_virtual(info.flags, signature.name)) {
    const bool is_empty = info.code_length == 1 && Bytecode{method.code[0]} == Bytecode::k_return;
    cls.flags = is_empty ? cls.flags & ~Class::kFinalizable : cls.flags | Class::kFinalizable;
  }
}

bool is_package_private(const Method& method) { return (method.access_flags & (kAccPublic | kAccProtected)) == 0; }

int32_t vtable_offset(size_t index) { return static_cast<int32_t>(sizeof(Class) + index * sizeof(LowPtr<Method>)); }

// JVMS 5.4.5: a method also overrides whatever an overridden method overrides, so each past occupant of the slot
// counts.
bool can_override_slot(const Class& cls, size_t index) {
  for (Class* above = cls.super; above != nullptr && index < above->vtable_length; above = above->super) {
    const Method& occupant = *above->vtable()[index];
    if (!is_package_private(occupant) || occupant.holder->package == cls.package) return true;
  }
  return false;
}

// Final methods have slots too, though no call uses them, so that this one pass also finds attempts to override them.
Result<void> build_vtable(Mutator& m, Class& cls) {
  const std::span<LowPtr<Method>> inherited = cls.super != nullptr ? cls.super->vtable() : std::span<LowPtr<Method>>();
  LowPtr<Method>* const vtable = cls.vtable().data();
  size_t length = inherited.size();
  for (size_t index = 0; index < length; ++index) {
    Method& old = *inherited[index];
    vtable[index] = &old;
    Method* method = cls.find_declared_method_like(old);
    if (method == nullptr || method->is_static() || method->is_private() || !can_override_slot(cls, index)) continue;
    if (old.is_final()) {
      return raise(m, Known::kIncompatibleClassChangeError, "class {} overrides final method {}.{}{}",
                   cls.external_name(), old.holder->external_name(), old.name(), old.descriptor());
    }
    if (cls.is_interface()) continue;
    if (!old.has(Method::kOverridden)) old.set(Method::kOverridden);
    vtable[index] = method;
    // A package-private method may share only a slot that nothing outside its package can override.
    if (!is_package_private(*method) ||
        (is_package_private(old) && old.holder->package == cls.package && old.dispatch == vtable_offset(index))) {
      method->dispatch = vtable_offset(index);
    }
  }
  if (!cls.is_interface()) {
    for (Method& method : cls.methods()) {
      if (method.dispatch == 0 && !cls.is_final() && is_virtual(method.access_flags, method.name())) {
        method.dispatch = vtable_offset(length);
        vtable[length++] = &method;
      }
      if (method.is_final() || cls.is_final()) method.dispatch = 0;
    }
  }
  cls.vtable_length = static_cast<uint32_t>(length);
  return {};
}

}  // namespace

int32_t selector_of(const Method& method) {
  const uint32_t hash = (method.signature_hash << 3) ^ (method.holder->secondary_hash << 1);
  return static_cast<int32_t>(hash | 0x8000'0000U);
}

Class& allocate_class(LoaderData& loader, size_t vtable_capacity) {
  static SelectorEntry* const no_selectors = LoaderData::boot().make_array<SelectorEntry>(1).data();
  auto& cls = *static_cast<Class*>(loader.allocate(vtable_offset(vtable_capacity)));
  cls.loader = &loader;
  cls.selectors = no_selectors;
  return cls;
}

Class& begin_class(LoaderData& loader, const ClassFile& file, Class* super, std::span<const LowPtr<Class>> interfaces,
                   uint32_t flags) {
  size_t vtable_capacity = super != nullptr ? super->vtable_length : 0;
  if ((file.flags() & (kAccFinal | kAccInterface)) == 0) {
    vtable_capacity += std::ranges::count_if(
        file.methods(), [](const MethodInfo& info) { return (info.flags & (kAccStatic | kAccPrivate)) == 0; });
  }
  Class& cls = allocate_class(loader, vtable_capacity);
  cls.super = super;
  cls.interfaces = copy_array(loader, interfaces);
  cls.access_flags = file.flags();
  cls.element_type = BasicType::kReference;
  cls.flags = flags | derived_flags(cls, file);
  cls.name = cls.has(Class::kHidden) ? copy_text(loader, fmt::format("{}+{:#018x}", file.name(), address_of(&cls)))
                                     : copy_text(loader, file.name());
  cls.package = &package_in(loader, package_of(file.name()));
  cls.version = loader.make_array<ClassVersion>(1).data();
  cls.version->storage = &loader;
  cls.version->file = file;
  set_supertypes(cls, file.name());
  const Class* cloneable = known(Known::kCloneable);
  if (cloneable != nullptr && cls.is_subtype_of(*cloneable)) cls.flags |= Class::kCloneable;
  return cls;
}

void build_methods(Class& cls, ClassVersion& version) {
  LoaderData& storage = *version.storage;
  const ClassFile& file = version.file;
  version.methods = storage.make_array<Method>(file.method_count());
  version.pool = storage.make_array<PoolEntry>(file.pool_size()).data();
  version.members = storage.make_array<LowPtr<void>>(file.pool_size()).data();
  for (uint32_t ordinal = 0; ordinal < file.method_count(); ++ordinal) {
    build_method(cls, version, version.methods[ordinal], file.method(ordinal));
  }
  version.index_members(storage, cls.fields);
}

Result<void> finish_class(Mutator& m, Class& cls, std::optional<Known> id) {
  cls.kind = instance_kind(cls, id);
  if (id == Known::kMagicAccessorImpl) cls.flags |= Class::kSkipsAccessChecks;
  build_fields(cls);
  lay_out_instance_fields(cls, id);
  // An access through null must fault at any field's offset.
  if (cls.instance_size > kNullZoneSize) {
    return raise(m, Known::kLinkageError, "instances of {} would be larger than the limit of {} bytes",
                 cls.external_name(), kNullZoneSize);
  }

  build_methods(cls, *cls.version);
  return build_vtable(m, cls);
}

Result<Ref> create_mirror(Mutator& m, Class& cls, std::optional<Known> id) {
  lay_out_static_fields(cls, id);
  const Ref mirror = try_allocate_mirror(m, *known(Known::kClass), cls);
  if (mirror.is_null()) return raise_out_of_memory(m, kHeapSpace);
  set(mirror, field::Class_classLoader, *cls.loader->loader_object());
  if (cls.is_array()) set(mirror, field::Class_componentType, cls.component->mirror);
  cls.mirror = mirror;
  return mirror;
}

void adopt_class(Class& cls) {
  // In this order, so that the class is either in the list when java.base gets its object, or sees that object.
  cls.loader->add_class(cls);
  if (cls.mirror) set(cls.mirror, field::Class_module, module_of(cls).object);
}

}  // namespace hearth
