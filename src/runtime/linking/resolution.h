#pragma once

// Resolving members by name (JVMS 5.4.3), for the constant pool and for MemberNames alike.

#include <string_view>

#include "model/class.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

struct MemberQuery {
  Class& referenced;
  std::string_view name;
  std::string_view descriptor;
  Class* accessor;  // Null skips all checks.
  bool check_access = true;
  bool check_loaders = true;
};

Result<Field*> resolve_field_by_name(Mutator& m, const MemberQuery& query);
// For a signature-polymorphic method, the one that is declared.
Result<Method*> resolve_method_by_name(Mutator& m, const MemberQuery& query);

// What the four invoke instructions demand of the resolved method. `kind` is not kNewInvokeSpecial.
Result<void> check_invocation(Mutator& m, ReferenceKind kind, Class& referenced, Method& resolved);
// The method that invokespecial runs (JVMS 6.5). `caller` may be null.
Result<Method*> select_special(Mutator& m, Class* caller, Class& referenced, Method& resolved);

// What a virtual or interface instruction dispatches on: `resolved`, or a stand-in held by `referenced`, through which
// select_method learns which class the call named. Never collects.
Method& dispatched_method(Class& referenced, Method& resolved);

// The constraints between a class's methods and those that they override (JVMS 5.4.2).
Result<void> constrain_overriding_methods(Mutator& m, Class& cls);

// A method that is in no class file, bound at its first call.
Method& new_vm_method(Class& holder, std::string_view name, std::string_view descriptor, uint16_t access_flags);

}  // namespace hearth
