#include "runtime/access_context.h"

#include <algorithm>

#include "heap/access.h"
#include "runtime/object_arrays.h"
#include "runtime/upcalls.h"
#include "thread/stack_walk.h"

namespace hearth {

Result<Ref> stack_access_control_context(Mutator& m) {
  // The parameters of AccessController.executePrivileged.
  constexpr uint16_t kContextLocal = 1;
  constexpr uint16_t kCallerLocal = 2;

  RootedVector domains(m);
  Rooted privileged_context(m);
  bool is_privileged = false;
  for (FrameCursor cursor(m); !cursor.done() && !is_privileged; cursor.next()) {
    const Method& method = cursor.method();
    Ref mirror = method.holder->mirror;
    is_privileged = method.holder == known(Known::kAccessController) && method.name() == "executePrivileged";
    if (is_privileged) {
      privileged_context.set(cursor.reference_local(kContextLocal).value_or(Ref()));
      mirror = cursor.reference_local(kCallerLocal).value_or(Ref());
    }
    const Ref domain = mirror.is_null() ? Ref() : get(mirror, field::Class_protectionDomain);
    if (domain && !std::ranges::contains(domains, domain)) domains.push_back(domain);
  }
  if (domains.empty() && is_privileged && privileged_context.is_null()) return Ref();

  const Rooted context(m, TRY(allocate_known(m, Known::kAccessControlContext)));
  set(*context, field::AccessControlContext_privilegedContext, *privileged_context);
  set(*context, field::AccessControlContext_isPrivileged, is_privileged);
  set(*context, field::AccessControlContext_isAuthorized, true);
  if (!domains.empty()) {
    TRY(assign(context, field::AccessControlContext_context, new_object_array(m, Known::kProtectionDomain, domains)));
  }
  return *context;
}

}  // namespace hearth
