#include "runtime/linking/resolution.h"

#include "runtime/access_control.h"
#include "runtime/exceptions.h"
#include "runtime/loading/dictionary.h"
#include "runtime/members.h"

namespace hearth {
namespace {

std::string_view visibility_of(uint16_t flags) {
  if ((flags & kAccPrivate) != 0) return "private ";
  return (flags & kAccProtected) != 0 ? "protected " : "";
}

Result<void> check_method_access(Mutator& m, const MemberQuery& query, Method& method) {
  // An array's clone is public (JLS 10.7).
  if (query.referenced.is_array() && query.name == "clone") return {};
  Class& accessor = *query.accessor;
  if (TRY(can_access_member(m, accessor, query.referenced, *method.holder, method.access_flags))) return {};
  return raise(m, Known::kIllegalAccessError, "class {} tried to access {}{}method '{}' {}", accessor.external_name(),
               method.is_abstract() ? "abstract " : "", visibility_of(method.access_flags), method.external_name(),
               describe_member_refusal(m, accessor, *method.holder, method.access_flags));
}

Result<void> check_method_loaders(Mutator& m, const MemberQuery& query, const Method& method) {
  const Class& accessor = *query.accessor;
  const Class& holder = *method.holder;
  const std::string_view disputed = constrain_loaders(*accessor.loader, *holder.loader, method.descriptor());
  if (disputed.empty()) return {};
  return raise(
      m, Known::kLinkageError,
      "loader constraint violation: when resolving {}method '{}' the class loader {} of the current class, {}, "
      "and the class loader {} for the method's defining class, {}, have different Class objects for the type "
      "{} used in the signature ({}; {})",
      query.referenced.is_interface() ? "interface " : "",
      external_method_name(query.referenced.external_name(), query.name, query.descriptor),
      describe_loader(*accessor.loader), accessor.name, describe_loader(*holder.loader), holder.name, disputed,
      describe_origin(accessor, true), describe_origin(holder, true));
}

}  // namespace

Result<Field*> resolve_field_by_name(Mutator& m, const MemberQuery& query) {
  Field* member = lookup_field(query.referenced, query.name, query.descriptor);
  if (member == nullptr) return raise(m, Known::kNoSuchFieldError, "{}", query.name);
  if (query.accessor == nullptr) return member;
  Class& accessor = *query.accessor;
  Class& holder = *member->holder;
  if (query.check_access && !TRY(can_access_member(m, accessor, query.referenced, holder, member->access_flags))) {
    return raise(m, Known::kIllegalAccessError, "class {} tried to access {}field {}.{} {}", accessor.external_name(),
                 visibility_of(member->access_flags), holder.external_name(), query.name,
                 describe_member_refusal(m, accessor, holder, member->access_flags));
  }
  if (!query.check_loaders) return member;
  const std::string_view disputed = constrain_loaders(*accessor.loader, *holder.loader, query.descriptor);
  if (disputed.empty()) return member;
  return raise(
      m, Known::kLinkageError,
      "loader constraint violation: when resolving field \"{0}\" of type {1}, the class loader {2} of the current "
      "class, {3}, and the class loader {4} for the field's defining {5}, {6}, have different Class objects for "
      "type {1} ({7}; {8})",
      query.name, external_name(disputed), describe_loader(*accessor.loader), accessor.external_name(),
      describe_loader(*holder.loader), kind_of_class(holder), holder.external_name(), describe_origin(accessor, true),
      describe_origin(holder, true));
}

Result<Method*> resolve_method_by_name(Mutator& m, const MemberQuery& query) {
  // An exact match goes first: VarHandle's subclasses have plain methods that are named like its polymorphic ones.
  Method* method = lookup_method(query.referenced, query.name, query.descriptor);
  if (method == nullptr) method = find_signature_polymorphic(query.referenced, query.name);
  if (method == nullptr) {
    return raise(m, Known::kNoSuchMethodError, "'{}'",
                 external_method_name(query.referenced.external_name(), query.name, query.descriptor));
  }
  if (query.accessor == nullptr) return method;
  if (query.check_access) TRY(check_method_access(m, query, *method));
  if (query.check_loaders) TRY(check_method_loaders(m, query, *method));
  return method;
}

Result<void> check_invocation(Mutator& m, ReferenceKind kind, Class& referenced, Method& resolved) {
  if (resolved.is_static() != (kind == ReferenceKind::kInvokeStatic)) {
    std::string_view expectation = "Expected instance not static method";
    if (kind == ReferenceKind::kInvokeStatic) expectation = "Expected static method";
    if (kind == ReferenceKind::kInvokeVirtual) expectation = "Expecting non-static method";
    const Class& named = kind == ReferenceKind::kInvokeStatic ? *resolved.holder : referenced;
    return raise(m, Known::kIncompatibleClassChangeError, "{} '{}'", expectation,
                 external_method_name(named.external_name(), resolved.name(), resolved.descriptor()));
  }
  if (resolved.holder != &referenced && resolved.is_constructor()) {
    return raise(m, Known::kNoSuchMethodError, "{}: method '{}' not found", referenced.external_name(),
                 external_method_name({}, resolved.name(), resolved.descriptor()));
  }
  return {};
}

}  // namespace hearth
