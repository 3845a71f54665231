#include "tiering/binding.h"

#include "baseline/interpreter.h"
#include "classfile/instruction.h"
#include "codecache/code_cache.h"
#include "model/known.h"
#include "model/loader_data.h"
#include "runtime/exceptions.h"
#include "runtime/linking.h"
#include "runtime/native_methods.h"
#include "thread/stack_walk.h"
#include "x64/stubs.h"

namespace hearth {
namespace {

const uint8_t* built_in_entry(Method& method) {
  if (method.has(Method::kInvokeBasic) || method.has(Method::kLinkToDirect) || method.has(Method::kLinkToDispatch)) {
    return x64::method_handle_entry(method);
  }
  if (method.info == nullptr || !method.holder->loader->is_boot()) return nullptr;
  if (!method.is_native() && !method.info->has(VmAnnotation::kIntrinsicCandidate)) return nullptr;
  // Bytecode that an agent has changed or is watching must run, but only the VM's Object.<init> registers finalizers.
  if (!method.is_native() && (method.has(Method::kReplacement) || method.has(Method::kDebugged)) &&
      !(method.holder == known(Known::kObject) && method.is_constructor())) {
    return nullptr;
  }
  const VmNative function = native_binder->find_vm_native(method);
  if (function != nullptr) method.state().vm_native = reinterpret_cast<const void*>(function);
  if (const uint8_t* stub = x64::intrinsic_entry(method)) return stub;
  return function != nullptr ? address_of(x64::Stub::kCallVmNative) : nullptr;
}

// What the calling instruction resolved to, if that is how `selected` was reached.
const Method& method_named_by_caller(const Thread& thread, const Method& selected) {
  const FrameCursor caller(thread);
  if (caller.done() || caller.method().code == nullptr) return selected;
  const Instruction call(caller.method().code, caller.bci());
  if (call.opcode() != Bytecode::k_invokevirtual) return selected;
  const Method* resolved = caller.method().version->resolved_method(call.pool_index());
  return resolved != nullptr && resolved->signature_hash == selected.signature_hash ? *resolved : selected;
}

}  // namespace

Result<bool> bind_method(Mutator& m, ExitFrame& call) {
  Method& method = *call.method;
  if (method.is_deleted()) return raise(m, Known::kNoSuchMethodError, "'{}'", method.external_name());
  if (method.is_abstract()) {
    return raise_abstract_method(m, from_slot<Ref>(call.argument(0)).cls(), method_named_by_caller(m, method), &method);
  }
  if (const uint8_t* entry = built_in_entry(method)) {
    set_entry_unless_compiled(method, entry);
    return false;
  }
  set_entry_unless_compiled(method, method.is_native() ? address_of(x64::Stub::kCallJni) : interpreter_entry(method));
  return true;
}

}  // namespace hearth
