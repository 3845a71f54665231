#include "runtime/members.h"

#include <algorithm>

#include "model/known.h"

namespace hearth {
namespace {

// In the order of JVMS 5.4.3.2: each direct superinterface, depth first. Only a branch that has the field is entered.
Field* find_in_interfaces(const Class& cls, const Signature& signature) {
  const auto declares = [&](const Class* interface) { return interface->find_declared_field(signature) != nullptr; };
  for (const Class* interface : cls.interfaces) {
    if (Field* found = interface->find_declared_field(signature)) return found;
    if (std::ranges::any_of(interface->all_interfaces, declares)) return find_in_interfaces(*interface, signature);
  }
  return nullptr;
}

}  // namespace

Field* lookup_field(Class& cls, std::string_view name, std::string_view descriptor) {
  const Signature signature(name, descriptor);
  for (const Class* each = &cls; each != nullptr; each = each->super) {
    if (Field* found = each->find_declared_field(signature)) return found;
    if (Field* found = find_in_interfaces(*each, signature)) return found;
  }
  return nullptr;
}

std::vector<Method*> maximally_specific_methods(const Class& cls, const Signature& signature) {
  std::vector<Method*> found;
  for (const Class* interface : cls.all_interfaces) {
    Method* method = interface->find_declared_method(signature);
    if (method == nullptr || method->is_static() || method->is_private()) continue;
    // A superinterface always comes before those that extend it.
    std::erase_if(found, [&](const Method* earlier) { return interface->is_subtype_of(*earlier->holder); });
    found.push_back(method);
  }
  return found;
}

Method* lookup_method(Class& cls, std::string_view name, std::string_view descriptor) {
  const Signature signature(name, descriptor);
  for (const Class* each = &cls; each != nullptr; each = each->super) {
    Method* method = each->find_declared_method(signature);
    if (method == nullptr) continue;
    // An interface has only the public instance methods of Object.
    if (each == &cls || !cls.is_interface() || (method->is_public() && !method->is_static() && name[0] != '<'))
      return method;
  }
  const std::vector<Method*> inherited = maximally_specific_methods(cls, signature);
  if (inherited.empty()) return nullptr;
  const auto with_body = std::ranges::find(inherited, false, &Method::is_abstract);
  return with_body != inherited.end() ? *with_body : inherited.front();
}

Method* find_signature_polymorphic(const Class& cls, std::string_view name) {
  for (const Known id : {Known::kMethodHandle, Known::kVarHandle}) {
    const Class* holder = known(id);
    if (holder == nullptr || !cls.is_subtype_of(*holder)) continue;
    for (const std::string_view descriptor :
         {"([Ljava/lang/Object;)Ljava/lang/Object;", "([Ljava/lang/Object;)V", "([Ljava/lang/Object;)Z"}) {
      Method* method = holder->find_declared_method(name, descriptor);
      if (method != nullptr && method->is_native() && (method->access_flags & kAccVarargs) != 0) return method;
    }
  }
  return nullptr;
}

}  // namespace hearth
