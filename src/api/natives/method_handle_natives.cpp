// java.lang.invoke.MethodHandleNatives.
#include "api/natives/native_table.h"
#include "heap/access.h"
#include "runtime/boxing.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/invalidation.h"
#include "runtime/linking.h"
#include "runtime/members.h"
#include "runtime/method_handles.h"
#include "runtime/object_arrays.h"
#include "runtime/reflection.h"
#include "runtime/strings.h"

namespace hearth {
namespace {

constexpr std::string_view kClass = "java/lang/invoke/MethodHandleNatives";

Result<void> init(Mutator& m, Handle member_name, Handle reflected) {
  if (member_name.is_null() || reflected.is_null()) return raise(m, Known::kInternalError, "null argument of init");
  if (&reflected->cls() == known(Known::kReflectedField)) {
    init_member_name(*member_name, field_of_reflected(*reflected));
    set(*member_name, field::MemberName_name, get(*reflected, field::ReflectedField_name));
    set(*member_name, field::MemberName_type, get(*reflected, field::ReflectedField_type));
    return {};
  }
  // A signature-polymorphic method stays unresolved, which tells the library to make an invoker for it.
  Method& method = method_of_reflected(*reflected);
  if (find_signature_polymorphic(*method.holder, method.name()) != &method) init_member_name(*member_name, method);
  return {};
}

template <class Member>
Result<void> expand_from(Mutator& m, Handle member_name, const Member& member) {
  if (get(*member_name, field::MemberName_name).is_null()) {
    const Ref name = TRY(intern(m, member.name()));
    set(*member_name, field::MemberName_name, name);
  }
  if (get(*member_name, field::MemberName_type).is_null()) {
    const Ref type = TRY(new_string(m, member.descriptor()));
    set(*member_name, field::MemberName_type, type);
  }
  return {};
}

Result<void> expand(Mutator& m, Handle member_name) {
  if (const Method* method = get(*member_name, field::MemberName_target)) return expand_from(m, member_name, *method);
  if (const Field* member = get(*member_name, field::MemberName_field)) return expand_from(m, member_name, *member);
  return raise(m, Known::kInternalError, "nothing to expand");
}

Result<Ref> resolve(Mutator& m, Handle member_name, Handle caller, int32_t lookup_mode, bool speculative) {
  Class* accessor = caller.is_null() ? nullptr : &class_of_mirror(*caller);
  return TRY(resolve_member_name(m, member_name, accessor, lookup_mode, speculative)) ? *member_name : Ref();
}

Result<Field*> field_in(Mutator& m, Ref member_name, bool is_static) {
  Field* member = member_name ? get(member_name, field::MemberName_field).get() : nullptr;
  if (member == nullptr || member->is_static() != is_static) {
    return raise(m, Known::kInternalError, "{}static field required", is_static ? "" : "non-");
  }
  return member;
}

Result<int64_t> object_field_offset(Mutator& m, Handle name) { return TRY(field_in(m, *name, false))->offset; }
Result<int64_t> static_field_offset(Mutator& m, Handle name) { return TRY(field_in(m, *name, true))->offset; }
Result<Ref> static_field_base(Mutator& m, Handle name) { return TRY(field_in(m, *name, true))->holder->mirror; }

// For the library's assertions: an index that is negative exactly if the call is not dispatched, and the target.
Result<Ref> get_member_vm_info(Mutator& m, Handle member_name) {
  const Field* member = get(*member_name, field::MemberName_field);
  const auto kind = static_cast<ReferenceKind>(get(*member_name, field::MemberName_flags) >> member_flag::kKindShift);
  int64_t index = kind == ReferenceKind::kInvokeVirtual || kind == ReferenceKind::kInvokeInterface ? 0 : -1;
  if (member != nullptr) index = member->offset;
  RootedVector info(m);
  info.push_back(TRY(box(m, BasicType::kLong, to_slot(index))));
  info.push_back(member != nullptr ? member->holder->mirror : *member_name);
  return new_object_array(m, Known::kObject, info);
}

void set_call_site_target(Mutator& m, Ref site, Ref target) {
  set(site, field::CallSite_target, target);
  call_site_target_changed(m, site);
}

// The VM shares no constants that the library should compare with its own.
int32_t get_named_constant(Mutator& /*m*/) { return 0; }

// The library has no caller of getMembers, and the VM never asks it to pull bootstrap arguments.
Result<void> unsupported(Mutator& m) {
  return raise(m, Known::kUnsupportedOperationException,
               "MethodHandleNatives.getMembers and copyOutBootstrapArguments are not implemented");
}

constexpr std::array kNatives = {
    native<do_nothing>(kClass, "registerNatives"),
    native<init>(kClass, "init"),
    native<expand>(kClass, "expand"),
    native<resolve>(kClass, "resolve"),
    native<object_field_offset>(kClass, "objectFieldOffset"),
    native<static_field_offset>(kClass, "staticFieldOffset"),
    native<static_field_base>(kClass, "staticFieldBase"),
    native<get_member_vm_info>(kClass, "getMemberVMInfo"),
    native<set_call_site_target>(kClass, "setCallSiteTargetNormal"),
    native<set_call_site_target>(kClass, "setCallSiteTargetVolatile"),
    native<do_nothing>(kClass, "clearCallSiteContext"),  // No code depends on a call site's target.
    native<get_named_constant>(kClass, "getNamedCon"),
    native<unsupported>(kClass, "getMembers"),
    native<unsupported>(kClass, "copyOutBootstrapArguments"),
};

}  // namespace

NativeTable method_handle_natives() { return kNatives; }

}  // namespace hearth
