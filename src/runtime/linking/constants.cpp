// The entries that ldc loads (JVMS 5.1, 5.4.3.1, 5.4.3.5 and 5.4.3.6).
#include "runtime/access_control.h"
#include "runtime/boxing.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/linking.h"
#include "runtime/linking/pool.h"
#include "runtime/loading/definition.h"
#include "runtime/method_handles.h"
#include "runtime/object_arrays.h"
#include "runtime/strings.h"
#include "runtime/upcalls.h"

namespace hearth {
namespace {

BasicType type_of_constant(const ClassFile& file, uint16_t index) {
  return basic_type_of(file.constant_descriptor(index)[0]);
}

Result<Class*> find_referenced_class(Mutator& m, const ClassFile& file, Class& holder, uint16_t index) {
  // By index, because a hidden class cannot be found by name.
  if (index == file.this_index()) return &holder;
  Class* cls = TRY(load_class_from(m, holder, file.class_name(index)));
  TRY(check_class_access(m, holder, *cls));
  return cls;
}

Result<Ref> link_method_handle(Mutator& m, ClassVersion& version, Class& holder, uint16_t index) {
  static constinit KnownMethod link{
      Known::kMethodHandleNatives, "linkMethodHandleConstant",
      "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;)Ljava/lang/invoke/MethodHandle;"};
  const ClassFile& file = version.file;
  const MethodHandleRef handle = file.method_handle(index);
  const MemberRef member = file.member_ref(handle.member_index);
  Class* owner = TRY(resolve_class(m, version, holder, member.class_index));
  const PoolTag tag = file.tag(handle.member_index);
  if (tag != PoolTag::kFieldref && owner->is_interface() != (tag == PoolTag::kInterfaceMethodref)) {
    return raise(m, Known::kIncompatibleClassChangeError,
                 "Inconsistent constant pool data in classfile for class {}. Method '{}' at index {} is "
                 "CONSTANT_{}MethodRef and should be CONSTANT_{}MethodRef",
                 owner->name, external_method_name({}, member.name, member.descriptor), index,
                 owner->is_interface() ? "" : "Interface", owner->is_interface() ? "Interface" : "");
  }
  // The member comes before the classes that its descriptor names.
  if (tag == PoolTag::kFieldref) {
    TRY(resolve_field(m, version, holder, handle.member_index));
  } else {
    TRY(resolve_method(m, version, holder, handle.member_index));
  }
  const Rooted name(m, TRY(intern(m, member.name)));
  const Rooted type(m, TRY(resolve_type(m, holder, member.descriptor)));
  return upcall<Ref>(m, link, holder, int32_t{raw(handle.kind)}, *owner, name, type);
}

Result<Slot> link_dynamic_constant(Mutator& m, ClassVersion& version, Class& holder, uint16_t index) {
  static constinit KnownMethod link{Known::kMethodHandleNatives, "linkDynamicConstant",
                                    "(Ljava/lang/Object;ILjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/"
                                    "lang/Object;)Ljava/lang/Object;"};
  BootstrapCall call(m);
  TRY(call.resolve(m, version, holder, index));
  const Ref value =
      TRY(upcall<Ref>(m, link, holder, int32_t{index}, call.method, call.name, call.type, call.arguments));
  const BasicType type = type_of_constant(version.file, index);
  if (type == BasicType::kReference) return to_slot(value);
  const std::optional<Slot> primitive = unbox(value, type);
  if (!primitive)
    return raise(m, Known::kInternalError, "a dynamic constant of type {} is not boxed as one", type_name(type));
  return *primitive;
}

Result<Slot> compute_constant(Mutator& m, ClassVersion& version, Class& holder, uint16_t index) {
  const ClassFile& file = version.file;
  switch (file.tag(index)) {
    case PoolTag::kInteger:
    case PoolTag::kFloat: return to_slot(file.int_at(index));
    case PoolTag::kLong:
    case PoolTag::kDouble: return to_slot(file.long_at(index));
    case PoolTag::kString: return to_slot(TRY(intern(m, file.string(index))));
    case PoolTag::kClass: return to_slot(*TRY(find_referenced_class(m, file, holder, index)));
    case PoolTag::kMethodType: return to_slot(TRY(resolve_type(m, holder, file.method_type(index))));
    case PoolTag::kMethodHandle: return to_slot(TRY(link_method_handle(m, version, holder, index)));
    case PoolTag::kDynamic: return link_dynamic_constant(m, version, holder, index);
    default:
      return raise(m, Known::kVerifyError, "entry {} of {} is not a loadable constant", index, holder.external_name());
  }
}

Result<Ref> boxed_constant(Mutator& m, ClassVersion& version, Class& holder, uint16_t index) {
  return box(m, type_of_constant(version.file, index), TRY(resolve_constant(m, version, holder, index)));
}

}  // namespace

Result<PoolEntry> link_constant(Mutator& m, ClassVersion& version, Class& holder, uint16_t index) {
  PoolEntry& entry = version.pool.get()[index];
  if (const PoolEntry linked = load_acquire(entry); linked.link != 0) return linked;
  LowPtr<void>& failure = version.members.get()[index];
  TRY(check_past_failure(m, failure));
  const Result<Slot> computed = compute_constant(m, version, holder, index);
  if (!computed.ok()) return settle_failure(m, *version.storage, failure, entry);

  const Slot value = computed.value();
  PoolEntry linked{.value = static_cast<uint32_t>(value), .link = 1};
  const BasicType type = type_of_constant(version.file, index);
  const bool is_class = version.file.tag(index) == PoolTag::kClass;
  if (is_class) linked.link = low_address(&class_of_mirror(from_slot<Ref>(value)));
  if (is_wide(type)) linked.value = low_address(&(version.storage->make_array<Slot>(1)[0] = value));
  // A mirror neither moves nor dies before the loader that initiated its class.
  return settle_success(m, *version.storage, failure, entry, linked, type == BasicType::kReference && !is_class);
}

Result<Class*> resolve_class(Mutator& m, ClassVersion& version, Class& holder, uint16_t index) {
  return from_low_address<Class>(TRY(link_constant(m, version, holder, index)).link);
}

Result<Slot> resolve_constant(Mutator& m, ClassVersion& version, Class& holder, uint16_t index) {
  const PoolEntry entry = TRY(link_constant(m, version, holder, index));
  return is_wide(type_of_constant(version.file, index)) ? *from_low_address<Slot>(entry.value) : Slot{entry.value};
}

Result<void> BootstrapCall::resolve(Mutator& m, ClassVersion& version, Class& holder, uint16_t index) {
  // A dynamic constant may be its own argument.
  TRY(check_native_stack(m));
  const DynamicRef dynamic = version.file.dynamic(index);
  const BootstrapMethod bootstrap = version.file.bootstrap_method(dynamic.bootstrap_index);
  method.set(from_slot<Ref>(TRY(resolve_constant(m, version, holder, bootstrap.handle_index))));
  name.set(TRY(intern(m, dynamic.name)));
  type.set(TRY(resolve_type(m, holder, dynamic.descriptor)));
  if (bootstrap.arguments.empty()) return {};
  const Ref array = TRY(new_object_array(m, Known::kObject, bootstrap.arguments.size(), [&](size_t i) {
    return boxed_constant(m, version, holder, bootstrap.arguments[i]);
  }));
  // The library's quick path takes a lone argument bare, where that is not ambiguous.
  const Ref first = array.elements<Ref>()[0];
  arguments.set(array.length() == 1 && first && !first.cls().is_array() ? first : array);
  return {};
}

}  // namespace hearth
