#include "runtime/method_handles.h"

#include "heap/access.h"
#include "runtime/access_control.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/linking/resolution.h"
#include "runtime/loading/loader_tables.h"
#include "runtime/members.h"
#include "runtime/object_arrays.h"
#include "runtime/strings.h"
#include "runtime/upcalls.h"

namespace hearth {
namespace {

// MethodHandles.Lookup.UNCONDITIONAL, and the mode of a lookup that may do anything.
constexpr int32_t kUnconditionalMode = 0x20;
constexpr int32_t kTrustedMode = -1;

constexpr int32_t kMethodModifiers = 0x1dff;
constexpr int32_t kFieldModifiers = 0x50df;

constinit Mutex primitives_mutex{Rank::kLinking};

uint16_t primitive_flag_of(std::string_view name) {
  if (name == "invokeBasic") return Method::kInvokeBasic;
  if (name == "linkToStatic" || name == "linkToSpecial") return Method::kLinkToDirect;
  return name == "linkToVirtual" || name == "linkToInterface" ? Method::kLinkToDispatch : 0;
}

void append_erased(std::string& out, std::string_view descriptor) {
  const BasicType type = basic_type_of(descriptor[0]);
  if (type == BasicType::kReference) {
    out += "Ljava/lang/Object;";
  } else {
    out += type != BasicType::kVoid && size_of(type) < sizeof(int32_t) ? 'I' : descriptor[0];
  }
}

Result<Ref> accessible_mirror(Mutator& m, Class& accessor, std::string_view descriptor) {
  Class* cls = TRY(load_type_from(m, accessor, descriptor));
  TRY(check_class_access(m, accessor, *cls));
  return cls->mirror;
}

// Empty if `type` is not a MethodType, a Class or a String.
std::string descriptor_of_type(Ref type) {
  if (&type.cls() == known(Known::kString)) return text_of(type);
  if (&type.cls() == known(Known::kClass)) return class_of_mirror(type).descriptor();
  if (&type.cls() != known(Known::kMethodType)) return {};
  std::string descriptor = "(";
  for (const Ref parameter : get(type, field::MethodType_ptypes).elements<Ref>()) {
    descriptor += class_of_mirror(parameter).descriptor();
  }
  return descriptor.append(")").append(class_of_mirror(get(type, field::MethodType_rtype)).descriptor());
}

void set_method(Ref member_name, Method& method, const Class& owner, ReferenceKind kind) {
  const int32_t flags = (method.access_flags & kMethodModifiers) | raw(kind) << member_flag::kKindShift |
                        (method.is_constructor() ? member_flag::kConstructor : member_flag::kMethod) |
                        (method.has(Method::kCallerSensitive) ? member_flag::kCallerSensitive : 0);
  set(member_name, field::MemberName_flags, flags);
  set(member_name, field::MemberName_target, &method);
  set(member_name, field::MemberName_clazz, owner.mirror);
}

// The kind says how the call is really made, which may be simpler than what was asked for.
void set_dispatched_method(Ref member_name, Method& method, const Class& referenced) {
  const Class& holder = *method.holder;
  if (method.is_static()) return set_method(member_name, method, holder, ReferenceKind::kInvokeStatic);
  if (method.dispatch == 0) return set_method(member_name, method, holder, ReferenceKind::kInvokeSpecial);
  if (!holder.is_interface()) return set_method(member_name, method, holder, ReferenceKind::kInvokeVirtual);
  if (!referenced.is_interface()) return set_method(member_name, method, referenced, ReferenceKind::kInvokeVirtual);
  set_method(member_name, method, holder, ReferenceKind::kInvokeInterface);
}

Result<void> resolve_method_name(Mutator& m, Handle member_name, ReferenceKind kind, const MemberQuery& query) {
  Class& referenced = query.referenced;
  if ((kind == ReferenceKind::kInvokeVirtual && referenced.is_interface()) ||
      (kind == ReferenceKind::kInvokeInterface && !referenced.is_interface())) {
    return raise(m, Known::kIncompatibleClassChangeError, "Found {} {}, but {} was expected",
                 referenced.is_interface() ? "interface" : "class", referenced.external_name(),
                 referenced.is_interface() ? "class" : "interface");
  }
  Method* method = TRY(resolve_method_by_name(m, query));
  if (method == find_signature_polymorphic(referenced, query.name)) {
    // The others need an appendix, which a MemberName cannot carry.
    method = method_handle_primitive(query.name, query.descriptor);
    if (method == nullptr) return raise(m, Known::kNoSuchMethodError, "method resolution failed");
  }
  const bool is_special = kind == ReferenceKind::kInvokeSpecial || kind == ReferenceKind::kNewInvokeSpecial;
  TRY(check_invocation(m, is_special ? ReferenceKind::kInvokeSpecial : kind, referenced, *method));
  if (is_special) {
    method = TRY(select_special(m, query.accessor, referenced, *method));
    set_method(*member_name, *method, *method->holder, ReferenceKind::kInvokeSpecial);
  } else {
    set_dispatched_method(*member_name, *method, referenced);
  }
  return {};
}

}  // namespace

void init_member_name(Ref member_name, Method& method) { set_dispatched_method(member_name, method, *method.holder); }

void init_member_name(Ref member_name, Field& member, bool is_setter) {
  ReferenceKind kind = member.is_static() ? ReferenceKind::kGetStatic : ReferenceKind::kGetField;
  if (is_setter) kind = member.is_static() ? ReferenceKind::kPutStatic : ReferenceKind::kPutField;
  const int32_t flags = (member.access_flags & kFieldModifiers) | raw(kind) << member_flag::kKindShift |
                        member_flag::kField | (member.is_trusted_final() ? member_flag::kTrustedFinal : 0);
  set(member_name, field::MemberName_flags, flags);
  set(member_name, field::MemberName_field, &member);
  set(member_name, field::MemberName_clazz, member.holder->mirror);
}

Result<bool> resolve_member_name(Mutator& m, Handle member_name, Class* caller, int32_t lookup_mode, bool speculative) {
  if (get(*member_name, field::MemberName_target) != nullptr) return true;
  const Rooted owner(m, get(*member_name, field::MemberName_clazz));
  const Ref name_object = get(*member_name, field::MemberName_name);
  const Ref type = get(*member_name, field::MemberName_type);
  if (owner.is_null() || name_object.is_null() || type.is_null()) {
    return raise(m, Known::kIllegalArgumentException, "nothing to resolve");
  }
  const int32_t flags = get(*member_name, field::MemberName_flags);
  const auto kind = static_cast<ReferenceKind>(flags >> member_flag::kKindShift & 0xf);
  const bool is_field = (flags & member_flag::kField) != 0;
  const std::string name = text_of(name_object);
  const std::string descriptor = descriptor_of_type(type);
  Class& named = class_of_mirror(*owner);
  Class& referenced = named.is_array() ? *known(Known::kObject) : named;
  const MemberQuery query{referenced, name,
                          descriptor, caller,
                          !is_field,  lookup_mode == kTrustedMode || (lookup_mode & kUnconditionalMode) == 0};

  const bool is_well_formed = is_field ? is_valid_field_descriptor(descriptor) : descriptor.starts_with('(');
  if (!is_well_formed || name == "<clinit>" || (name == "<init>") != ((flags & member_flag::kConstructor) != 0)) {
    if (speculative) return false;
    return raise(m, is_field ? Known::kNoSuchFieldError : Known::kNoSuchMethodError, "{} resolution failed",
                 is_field ? "field" : "method");
  }
  // Speculative misses are routine, so they make no exception.
  if (speculative && !is_field && find_signature_polymorphic(referenced, name) == nullptr &&
      lookup_method(referenced, name, descriptor) == nullptr) {
    return false;
  }
  const auto resolve = [&]() -> Result<void> {
    TRY(link_class(m, referenced));
    if (!is_field) return resolve_method_name(m, member_name, kind, query);
    Field* member = TRY(resolve_field_by_name(m, query));
    init_member_name(*member_name, *member, kind == ReferenceKind::kPutField || kind == ReferenceKind::kPutStatic);
    return {};
  };
  if (resolve().ok()) return true;
  if (!speculative || !is_pending(m, Known::kLinkageError)) return Raised{};
  m.take_exception();
  return false;
}

Result<Ref> resolve_type(Mutator& m, Class& accessor, std::string_view descriptor) {
  static constinit KnownMethod find_type{Known::kMethodHandleNatives, "findMethodHandleType",
                                         "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;"};
  if (descriptor[0] != '(') return accessible_mirror(m, accessor, descriptor);
  RootedVector mirrors(m);
  for (const std::string_view parameter : Parameters(descriptor)) {
    mirrors.push_back(TRY(accessible_mirror(m, accessor, parameter)));
  }
  const Rooted result(m, TRY(accessible_mirror(m, accessor, return_descriptor(descriptor))));
  const Rooted parameters(m, TRY(new_object_array(m, Known::kClass, mirrors)));
  return upcall<Ref>(m, find_type, result, parameters);
}

Method* method_handle_primitive(std::string_view name, std::string_view descriptor) {
  static Immortal<NameMap<Method*>> primitives;
  const uint16_t flag = primitive_flag_of(name);
  if (flag == 0) return nullptr;
  std::string key = std::string(name) + '\0' + '(';
  for (const std::string_view parameter : Parameters(descriptor)) append_erased(key, parameter);
  append_erased(key += ')', return_descriptor(descriptor));

  const LockGuard guard(primitives_mutex);
  if (const auto found = primitives->find(key); found != primitives->end()) return found->second;
  const uint16_t access = kAccFinal | kAccNative | kAccSynthetic | (flag != Method::kInvokeBasic ? kAccStatic : 0);
  Method& method =
      new_vm_method(*known(Known::kMethodHandle), name, std::string_view(key).substr(name.size() + 1), access);
  method.flags |= flag;
  primitives->emplace(std::string_view(method.name_text, key.size()), &method);
  return &method;
}

}  // namespace hearth
