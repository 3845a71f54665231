#include "tiering/binding.h"

#include "baseline/interpreter.h"
#include "codecache/code_cache.h"
#include "model/loader_data.h"
#include "runtime/exceptions.h"
#include "runtime/linking.h"
#include "runtime/native_methods.h"
#include "x64/stubs.h"

namespace hearth {
namespace {

const uint8_t* built_in_entry(Method& method) {
  if (method.has(Method::kInvokeBasic) || method.has(Method::kLinkToDirect) || method.has(Method::kLinkToDispatch)) {
    return x64::method_handle_entry(method);
  }
  if (method.info == nullptr || !method.holder->loader->is_boot()) return nullptr;
  if (!method.is_native() && !method.info->has(VmAnnotation::kIntrinsicCandidate)) return nullptr;
  const VmNative function = native_binder->find_vm_native(method);
  if (function != nullptr) method.state().vm_native = reinterpret_cast<const void*>(function);
  if (const uint8_t* stub = x64::intrinsic_entry(method)) return stub;
  return function != nullptr ? address_of(x64::Stub::kCallVmNative) : nullptr;
}

}  // namespace

Result<bool> bind_method(Mutator& m, ExitFrame& call) {
  Method& method = *call.method;
  if (method.is_abstract()) {
    // Selection words the error best, unless the call names this very method.
    TRY(select_method(m, from_slot<Ref>(call.argument(0)).cls(), method));
    return raise(m, Known::kAbstractMethodError, "'{}'", method.external_name());
  }
  if (const uint8_t* entry = built_in_entry(method)) {
    set_entry_unless_compiled(method, entry);
    return false;
  }
  set_entry_unless_compiled(method, method.is_native() ? address_of(x64::Stub::kCallJni) : interpreter_entry(method));
  return true;
}

}  // namespace hearth
