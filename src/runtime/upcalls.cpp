#include "runtime/upcalls.h"

#include "runtime/allocation.h"
#include "runtime/class_loading.h"
#include "runtime/linking.h"
#include "runtime/members.h"

namespace hearth {

Result<Method*> find_known_method(Mutator& m, KnownMethod& method) {
  if (Method* found = load_acquire(method.found)) return found;
  Class* holder = TRY(initialize_known(m, method.holder));
  Method* found = lookup_method(*holder, method.name, method.descriptor);
  if (found == nullptr) {
    fatal("this class library is not supported: {} has no method {}{}", holder->name, method.name, method.descriptor);
  }
  if (holder->is_initialized()) store_release(method.found, found);
  return found;
}

Result<Slot> call_selected(Mutator& m, Method& resolved, std::span<const Slot> arguments) {
  Method* target = &resolved;
  if (resolved.dispatch != 0) target = TRY(select_method(m, from_slot<Ref>(arguments[0]).cls(), resolved));
  return call_with_slots(m, *target, arguments);
}

Result<Ref> allocate_known(Mutator& m, Known id) { return allocate_instance(m, *TRY(initialize_known(m, id))); }

}  // namespace hearth
