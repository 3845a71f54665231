#include "runtime/reflection.h"

#include <array>

#include "heap/access.h"
#include "runtime/allocation.h"
#include "runtime/boxing.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/linking.h"
#include "runtime/object_arrays.h"
#include "runtime/redefinition/annotations.h"
#include "runtime/strings.h"
#include "runtime/upcalls.h"

namespace hearth {
namespace {

constexpr std::string_view kAnnotations = "RuntimeVisibleAnnotations";
constexpr int32_t kPrimitiveModifiers = kAccPublic | kAccFinal | kAccAbstract;

// The fields that Method and Constructor each declare for themselves.
struct ExecutableFields {
  KnownField<Ref> clazz;
  KnownField<int32_t> slot;
  KnownField<int32_t> modifiers;
  KnownField<Ref> parameter_types;
  KnownField<Ref> exception_types;
  KnownField<Ref> signature;
  KnownField<Ref> annotations;
  KnownField<Ref> parameter_annotations;
};

ExecutableFields fields_of(Ref executable) {
  using namespace field;
  if (&executable.cls() == known(Known::kConstructor)) {
    return {
        Constructor_clazz,          Constructor_slot,      Constructor_modifiers,   Constructor_parameterTypes,
        Constructor_exceptionTypes, Constructor_signature, Constructor_annotations, Constructor_parameterAnnotations};
  }
  return {ReflectedMethod_clazz,          ReflectedMethod_slot,
          ReflectedMethod_modifiers,      ReflectedMethod_parameterTypes,
          ReflectedMethod_exceptionTypes, ReflectedMethod_signature,
          ReflectedMethod_annotations,    ReflectedMethod_parameterAnnotations};
}

Result<Ref> load_type_mirror(Mutator& m, Class& context, std::string_view descriptor) {
  return TRY(load_type_from(m, context, descriptor))->mirror;
}

Result<Ref> load_exception_types(Mutator& m, Method& method) {
  const ClassFile& file = method.version->file;
  const IndexTable indices = file.checked_exceptions(*method.info);
  return new_object_array(m, Known::kClass, indices.size(), [&](size_t i) -> Result<Ref> {
    return TRY(load_class_from(m, *method.holder, file.class_name(indices[i])))->mirror;
  });
}

// Methods that redefinition has added follow those of the first version.
int32_t slot_of(const Method& identity) {
  const Class& cls = *identity.holder;
  if (identity.info != nullptr) return static_cast<int32_t>(&identity - cls.methods().data());
  const auto added = std::ranges::find(cls.history->added, &identity, &LowPtr<Method>::get);
  return static_cast<int32_t>(std::ssize(cls.methods()) + (added - cls.history->added.begin()));
}

// Checks and converts the arguments, calls, and wraps what the callee throws.
Result<Slot> call_reflected(Mutator& m, Handle executable, Method& method, Handle receiver, Handle arguments) {
  const std::span<const Ref> types = get(*executable, fields_of(*executable).parameter_types).elements<Ref>();
  if (types.size() != static_cast<size_t>(arguments.is_null() ? 0 : arguments->length())) {
    return raise(m, Known::kIllegalArgumentException, "wrong number of arguments");
  }
  std::array<Slot, 256> slots;
  size_t count = 0;
  if (!method.is_static()) slots[count++] = to_slot(receiver);
  for (size_t i = 0; i < types.size(); ++i) {
    const Class& type = class_of_mirror(types[i]);
    const Ref argument = arguments->elements<Ref>()[i];
    std::optional<Slot> slot;
    if (type.is_primitive()) {
      if (argument.is_null()) return raise(m, Known::kIllegalArgumentException);
      slot = unbox(argument, type.element_type);
    } else if (argument.is_null() || argument.cls().is_subtype_of(type)) {
      slot = to_slot(argument);
    }
    if (!slot) return raise(m, Known::kIllegalArgumentException, "argument type mismatch");
    slots[count++] = *slot;
  }
  Result<Slot> result = call_selected(m, method, std::span(slots).first(count));
  if (result.ok()) return result;
  static constinit KnownMethod wrap{Known::kInvocationTargetException, "<init>", "(Ljava/lang/Throwable;)V"};
  const Rooted thrown(m, m.take_exception());
  return raise(m, TRY(construct(m, wrap, thrown)));
}

}  // namespace

Result<Ref> load_parameter_types(Mutator& m, Class& context, std::string_view descriptor) {
  size_t count = 0;
  for ([[maybe_unused]] const std::string_view parameter : Parameters(descriptor)) ++count;
  Parameters::Iterator next = Parameters(descriptor).begin();
  return new_object_array(m, Known::kClass, count, [&](size_t /*i*/) {
    const std::string_view parameter = *next;
    ++next;
    return load_type_mirror(m, context, parameter);
  });
}

Result<Ref> attribute_bytes(Mutator& m, Class& cls, const ClassFile& file, AttributeTable table,
                            std::string_view name) {
  constexpr uint16_t kFirstVersionWithAnnotations = 49;
  const std::span<const uint8_t> body = file.find_attribute(table, name);
  if (body.data() == nullptr || file.major_version() < kFirstVersionWithAnnotations) return Ref();
  return &file == &cls.file() ? new_byte_array(m, body)
                              : new_byte_array(m, translate_annotations(cls, file, name, body));
}

Result<Ref> new_reflected_method(Mutator& m, Method& identity) {
  if (identity.is_deleted()) return raise(m, Known::kNoSuchMethodError, "'{}'", identity.external_name());
  Method& method = identity.declaration();
  const PinnedVersion pinned(*method.version);
  const bool is_constructor = method.name() == "<init>";
  const Rooted object(m, TRY(allocate_known(m, is_constructor ? Known::kConstructor : Known::kReflectedMethod)));
  const ExecutableFields fields = fields_of(*object);
  Class& holder = *method.holder;
  const ClassFile& file = method.version->file;
  const AttributeTable attributes = file.attributes(*method.info);
  set(*object, fields.clazz, holder.mirror);
  set(*object, fields.slot, slot_of(identity));
  set(*object, fields.modifiers, method.access_flags);
  TRY(assign(object, fields.parameter_types, load_parameter_types(m, holder, method.descriptor())));
  TRY(assign(object, fields.exception_types, load_exception_types(m, method)));
  TRY(assign(object, fields.signature, intern_or_null(m, file.generic_signature(attributes))));
  TRY(assign(object, fields.annotations, attribute_bytes(m, holder, file, attributes, kAnnotations)));
  TRY(assign(object, fields.parameter_annotations,
             attribute_bytes(m, holder, file, attributes, "RuntimeVisibleParameterAnnotations")));
  if (is_constructor) return *object;
  TRY(assign(object, field::ReflectedMethod_name, intern(m, method.name())));
  TRY(assign(object, field::ReflectedMethod_returnType,
             load_type_mirror(m, holder, return_descriptor(method.descriptor()))));
  TRY(assign(object, field::ReflectedMethod_annotationDefault,
             attribute_bytes(m, holder, file, attributes, "AnnotationDefault")));
  return *object;
}

Result<Ref> new_reflected_field(Mutator& m, Field& member) {
  const Rooted object(m, TRY(allocate_known(m, Known::kReflectedField)));
  Class& holder = *member.holder;
  const PinnedVersion version(holder.latest_version());
  const ClassFile& file = version->file;
  const AttributeTable attributes = file.attributes(file.field(member.ordinal));
  set(*object, field::ReflectedField_clazz, holder.mirror);
  set(*object, field::ReflectedField_slot, member.ordinal);
  set(*object, field::ReflectedField_modifiers, member.access_flags);
  set(*object, field::ReflectedField_trustedFinal, member.is_trusted_final());
  TRY(assign(object, field::ReflectedField_name, intern(m, member.name())));
  TRY(assign(object, field::ReflectedField_type, load_type_mirror(m, holder, member.descriptor())));
  TRY(assign(object, field::ReflectedField_signature, intern_or_null(m, file.generic_signature(attributes))));
  TRY(assign(object, field::ReflectedField_annotations, attribute_bytes(m, holder, file, attributes, kAnnotations)));
  return *object;
}

Result<Ref> new_record_component(Mutator& m, Class& holder, const ClassFile& file, const RecordComponent& component) {
  const Rooted object(m, TRY(allocate_known(m, Known::kRecordComponent)));
  const std::string_view name = file.utf8(component.name_index);
  const std::string_view descriptor = file.utf8(component.descriptor_index);
  const AttributeTable attributes = component.attributes;
  set(*object, field::RecordComponent_clazz, holder.mirror);
  TRY(assign(object, field::RecordComponent_name, intern(m, name)));
  TRY(assign(object, field::RecordComponent_type, load_type_mirror(m, holder, descriptor)));
  if (Method* accessor = holder.find_declared_method(name, std::string("()").append(descriptor))) {
    TRY(assign(object, field::RecordComponent_accessor, new_reflected_method(m, *accessor)));
  }
  TRY(assign(object, field::RecordComponent_signature, intern_or_null(m, file.generic_signature(attributes))));
  TRY(assign(object, field::RecordComponent_annotations, attribute_bytes(m, holder, file, attributes, kAnnotations)));
  TRY(assign(object, field::RecordComponent_typeAnnotations,
             attribute_bytes(m, holder, file, attributes, "RuntimeVisibleTypeAnnotations")));
  return *object;
}

Result<Ref> new_parameters(Mutator& m, Handle executable) {
  const Method& method = method_of_reflected(*executable).declaration();
  const PinnedVersion version(*method.version);
  const ClassFile& file = version->file;
  const auto rows = method.info != nullptr ? file.method_parameters(*method.info) : std::nullopt;
  if (!rows) return Ref();
  return new_object_array(m, Known::kParameter, rows->size(), [&](size_t i) -> Result<Ref> {
    const MethodParameter row = (*rows)[i];
    if (row.name_index != 0 && !file.has_tag(row.name_index, PoolTag::kUtf8)) {
      return raise(m, Known::kIllegalArgumentException, "Wrong type at constant pool index");
    }
    const Rooted parameter(m, TRY(allocate_known(m, Known::kParameter)));
    set(*parameter, field::Parameter_modifiers, row.flags);
    set(*parameter, field::Parameter_executable, *executable);
    set(*parameter, field::Parameter_index, static_cast<int32_t>(i));
    if (row.name_index != 0) TRY(assign(parameter, field::Parameter_name, intern(m, file.utf8(row.name_index))));
    return *parameter;
  });
}

Method& method_of_reflected(Ref executable) {
  const ExecutableFields fields = fields_of(executable);
  const Class& cls = class_of_mirror(get(executable, fields.clazz));
  const size_t slot = get(executable, fields.slot);
  return slot < cls.methods().size() ? cls.methods()[slot] : *cls.history->added[slot - cls.methods().size()];
}

Field& field_of_reflected(Ref reflected) {
  return class_of_mirror(get(reflected, field::ReflectedField_clazz))
      .fields[get(reflected, field::ReflectedField_slot)];
}

Result<Ref> invoke_reflected(Mutator& m, Handle reflected, Handle receiver, Handle arguments) {
  Method& method = method_of_reflected(*reflected);
  TRY(ensure_initialized(m, *method.holder));
  if (!method.is_static()) {
    if (receiver.is_null()) return raise(m, Known::kNullPointerException);
    if (!receiver->cls().is_subtype_of(*method.holder)) {
      return raise(m, Known::kIllegalArgumentException, "object is not an instance of declaring class");
    }
  }
  return box(m, method.result, TRY(call_reflected(m, reflected, method, receiver, arguments)));
}

Result<Ref> construct_reflected(Mutator& m, Handle constructor, Handle arguments) {
  Method& method = method_of_reflected(*constructor);
  const Rooted object(m, TRY(instantiate_checked(m, *method.holder)));
  TRY(call_reflected(m, constructor, method, object, arguments));
  return *object;
}

Result<Ref> instantiate_checked(Mutator& m, Class& cls) {
  if (cls.is_primitive()) return raise(m, Known::kInstantiationException);
  if (cls.is_array() || cls.is_abstract()) return raise(m, Known::kInstantiationException, "{}", cls.external_name());
  if (cls.kind == ClassKind::kMirror) return raise(m, Known::kIllegalAccessException, "{}", cls.external_name());
  TRY(ensure_initialized(m, cls));
  return allocate_instance(m, cls);
}

Result<Ref> class_name_string(Mutator& m, Class& cls) {
  if (get(cls.mirror, field::Class_name).is_null()) {
    TRY(assign(Handle(&cls.mirror), field::Class_name, intern(m, cls.external_name())));
  }
  return get(cls.mirror, field::Class_name);
}

int32_t header_flags_of(const Class& cls) {
  if (cls.is_primitive()) return kPrimitiveModifiers;
  return cls.is_array() ? 0 : cls.file().flags();
}

int32_t modifiers_of(const Class& cls) {
  constexpr int32_t kVisibility = kAccPublic | kAccProtected | kAccPrivate;
  constexpr int32_t kModifiers =
      kVisibility | kAccStatic | kAccFinal | kAccInterface | kAccAbstract | kAccSynthetic | kAccAnnotation | kAccEnum;
  if (cls.is_primitive()) return kPrimitiveModifiers;
  if (cls.is_array()) return (modifiers_of(cls.bottom()) & kVisibility) | kAccAbstract | kAccFinal;
  if (const uint16_t known = load_acquire(cls.modifiers); known != 0) return known & kModifiers;
  const std::optional<InnerClass> row = own_inner_class_row(cls);
  int32_t flags = (row ? row->flags : cls.file().flags()) & kModifiers;
  if ((flags & kAccInterface) != 0) flags |= kAccAbstract;
  store_release(cls.modifiers, static_cast<uint16_t>(flags | Class::kModifiersKnown));
  return flags;
}

std::optional<InnerClass> own_inner_class_row(const Class& cls) {
  if (cls.version == nullptr) return std::nullopt;
  for (const InnerClass row : cls.file().inner_classes()) {
    if (row.inner_class_index == cls.file().this_index() || cls.file().class_name(row.inner_class_index) == cls.name)
      return row;
  }
  return std::nullopt;
}

}  // namespace hearth
