#include "runtime/linking.h"

#include "classfile/instruction.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/linking/pool.h"
#include "runtime/linking/resolution.h"
#include "runtime/members.h"
#include "runtime/method_handles.h"

namespace hearth {
namespace {

// From this version on, only initializers may write final fields.
constexpr uint16_t kStrictFinalsMajorVersion = 53;

// All threads add the same bits for the same instruction.
void publish_bits(PoolEntry& entry, PoolEntry bits) {
  std::atomic_ref(reinterpret_cast<uint64_t&>(entry)).fetch_or(std::bit_cast<uint64_t>(bits));
}

Result<PoolEntry> link_new(Mutator& m, Method& method, uint16_t index) {
  const PoolEntry entry = TRY(link_constant(m, *method.version, *method.holder, index));
  Class& cls = *from_low_address<Class>(entry.link);
  if (!is_instantiable(cls)) {
    return raise(m, cls.kind == ClassKind::kMirror ? Known::kIllegalAccessError : Known::kInstantiationError, "{}",
                 cls.external_name());
  }
  TRY(ensure_initialized(m, cls));
  return entry;
}

uint32_t permissions_for(const Field& member, const Method& method) {
  const bool is_static = member.is_static();
  const uint32_t get = is_static ? PoolEntry::kGetStatic : PoolEntry::kGetField;
  if (member.is_final()) {
    if (member.holder != method.holder) return get;
    if (method.version->file.major_version() >= kStrictFinalsMajorVersion) {
      return get | (is_static ? PoolEntry::kPutFinalStatic : PoolEntry::kPutFinalField);
    }
  }
  return get | (is_static ? PoolEntry::kPutStatic : PoolEntry::kPutField);
}

Raised raise_final_update(Mutator& m, const Field& member, const Method& method) {
  const std::string update =
      fmt::format("Update to {}static final field {}.{} attempted from a different", member.is_static() ? "" : "non-",
                  member.holder->external_name(), member.name());
  if (member.holder != method.holder) {
    return raise(m, Known::kIllegalAccessError, "{} class ({}) than the field's declaring class", update,
                 method.holder->external_name());
  }
  return raise(m, Known::kIllegalAccessError, "{} method ({}) than the initializer method {} ", update, method.name(),
               member.is_static() ? "<clinit>" : "<init>");
}

Result<PoolEntry> link_field_access(Mutator& m, Method& method, Bytecode op, uint16_t index) {
  const Field& member = *TRY(resolve_field(m, *method.version, *method.holder, index));
  const bool is_static = op == Bytecode::k_getstatic || op == Bytecode::k_putstatic;
  if (member.is_static() != is_static) {
    const ClassFile& file = method.version->file;
    return raise(m, Known::kIncompatibleClassChangeError, "Expected {}static field {}.{}", is_static ? "" : "non-",
                 external_name(file.class_name(file.member_ref(index).class_index)), member.name());
  }
  const uint32_t permissions = permissions_for(member, method);
  const bool is_put = op == Bytecode::k_putstatic || op == Bytecode::k_putfield;
  if (is_put && (permissions & method.put_permissions) == 0) return raise_final_update(m, member, method);

  PoolEntry entry{.value = static_cast<uint32_t>(member.offset),
                  .link = permissions | (member.is_volatile() ? uint32_t{PoolEntry::kVolatile} : 0) |
                          uint32_t{raw(member.type)} << PoolEntry::kTypeShift};
  if (is_static) {
    TRY(ensure_initialized(m, *member.holder));
    entry.value += member.holder->mirror.address();
    if (!member.holder->is_initialized()) return entry;
  }
  store_release(method.pool.get()[index], entry);
  return entry;
}

ReferenceKind kind_of_invocation(Bytecode op) {
  switch (op) {
    case Bytecode::k_invokestatic: return ReferenceKind::kInvokeStatic;
    case Bytecode::k_invokespecial: return ReferenceKind::kInvokeSpecial;
    case Bytecode::k_invokevirtual: return ReferenceKind::kInvokeVirtual;
    default: return ReferenceKind::kInvokeInterface;
  }
}

Result<PoolEntry> link_invocation(Mutator& m, Method& method, Bytecode op, uint16_t index) {
  ClassVersion& version = *method.version;
  Class& holder = *method.holder;
  const MemberRef member = version.file.member_ref(index);
  const ReferenceKind kind = kind_of_invocation(op);
  Class& referenced = *TRY(resolve_class(m, version, holder, member.class_index));
  if (kind == ReferenceKind::kInvokeVirtual && referenced.is_interface()) {
    return raise(m, Known::kIncompatibleClassChangeError, "Found interface {}, but class was expected",
                 referenced.external_name());
  }
  if (kind == ReferenceKind::kInvokeInterface && !referenced.is_interface()) {
    return raise(m, Known::kIncompatibleClassChangeError, "Found class {}, but interface was expected",
                 referenced.external_name());
  }
  Method& resolved = *TRY(resolve_method(m, version, holder, index));
  TRY(check_invocation(m, kind, referenced, resolved));

  PoolEntry entry{};
  if (kind == ReferenceKind::kInvokeStatic) {
    TRY(ensure_initialized(m, *resolved.holder));
    entry = {low_address(&resolved), PoolEntry::kInvokeStatic};
    if (!resolved.holder->is_initialized()) return entry;
  } else if (resolved.is_native() && find_signature_polymorphic(referenced, member.name) == &resolved) {
    if (kind != ReferenceKind::kInvokeVirtual)
      return raise(m, Known::kLinkageError, "'{}' needs invokevirtual", resolved.external_name());
    return link_polymorphic_call(m, version, holder, index, resolved);
  } else if (kind == ReferenceKind::kInvokeSpecial) {
    entry = {low_address(TRY(select_special(m, &holder, referenced, resolved))), PoolEntry::kInvokeSpecial};
  } else {
    entry.link = low_address(&dispatched_method(referenced, resolved));
  }
  publish_bits(version.pool.get()[index], entry);
  return entry;
}

}  // namespace

Result<Field*> resolve_field(Mutator& m, ClassVersion& version, Class& holder, uint16_t index) {
  if (Field* resolved = version.resolved_field(index)) return resolved;
  const MemberRef member = version.file.member_ref(index);
  Class& referenced = *TRY(resolve_class(m, version, holder, member.class_index));
  Field* resolved = TRY(resolve_field_by_name(m, {referenced, member.name, member.descriptor, &holder}));
  version.members.get()[index].publish(resolved);
  return resolved;
}

Result<Method*> resolve_method(Mutator& m, ClassVersion& version, Class& holder, uint16_t index) {
  if (Method* resolved = version.resolved_method(index)) return resolved;
  const MemberRef member = version.file.member_ref(index);
  Class& referenced = *TRY(resolve_class(m, version, holder, member.class_index));
  if (referenced.is_interface() != (version.file.tag(index) == PoolTag::kInterfaceMethodref)) {
    return raise(m, Known::kIncompatibleClassChangeError, "Method '{}' must be {}Methodref constant",
                 external_method_name(referenced.external_name(), member.name, member.descriptor),
                 referenced.is_interface() ? "Interface" : "");
  }
  Method* resolved = TRY(resolve_method_by_name(m, {referenced, member.name, member.descriptor, &holder}));
  if (resolved->holder == known(Known::kMethodHandle)) {
    if (Method* primitive = method_handle_primitive(member.name, member.descriptor)) resolved = primitive;
  }
  version.members.get()[index].publish(resolved);
  return resolved;
}

Result<PoolEntry> link_instruction(Mutator& m, Method& method, uint32_t bci) {
  const Instruction instruction(method.code, bci);
  const Bytecode op = instruction.opcode();
  const uint16_t index = instruction.pool_index();
  switch (op) {
    case Bytecode::k_getstatic:
    case Bytecode::k_putstatic:
    case Bytecode::k_getfield:
    case Bytecode::k_putfield: return link_field_access(m, method, op, index);
    case Bytecode::k_invokevirtual:
    case Bytecode::k_invokespecial:
    case Bytecode::k_invokestatic:
    case Bytecode::k_invokeinterface: return link_invocation(m, method, op, index);
    case Bytecode::k_invokedynamic: return link_call_site(m, method, bci);
    case Bytecode::k_new: return link_new(m, method, index);
    default: return link_constant(m, *method.version, *method.holder, index);
  }
}

}  // namespace hearth
