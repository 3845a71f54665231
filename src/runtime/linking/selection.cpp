// Which method a call runs (JVMS 5.4.6).
#include <algorithm>
#include <cstring>

#include "runtime/access_control.h"
#include "runtime/devirtualization.h"
#include "runtime/exceptions.h"
#include "runtime/linking.h"
#include "runtime/linking/resolution.h"
#include "runtime/loading/class_builder.h"
#include "runtime/loading/dictionary.h"
#include "runtime/members.h"

namespace hearth {

struct MethodAlias {
  LowPtr<Method> original;
  LowPtr<Method> stand_in;
  LowPtr<MethodAlias> next;
};

namespace {

constexpr uint32_t kEntrySize = sizeof(SelectorEntry);
constexpr size_t kFirstTableSize = 4;

// For writers of selector tables and of alias lists.
constinit Mutex selection_mutex{Rank::kLinking};

// The entry for `selector`, or the free one where it belongs.
SelectorEntry& probe(SelectorEntry* table, uint32_t mask, const Method& selector) {
  for (auto offset = static_cast<uint32_t>(selector.dispatch);; offset += kEntrySize) {
    SelectorEntry& entry = table[(offset & mask) / kEntrySize];
    const Method* found = entry.selector.acquire();
    if (found == nullptr || found == &selector) return entry;
  }
}

void cache_selection(Class& receiver, Method& selector, Method& target) {
  const LockGuard guard(selection_mutex);
  if (selected_so_far(receiver, selector) != nullptr) return;
  const std::span<SelectorEntry> old(receiver.selectors.get(), receiver.selector_mask / kEntrySize + 1);
  if (2 * size_t{++receiver.selector_count} >= old.size()) {
    const std::span<SelectorEntry> table =
        receiver.loader->make_array<SelectorEntry>(std::max(kFirstTableSize, 2 * old.size()));
    const auto mask = static_cast<uint32_t>((table.size() - 1) * kEntrySize);
    for (const SelectorEntry& entry : old) {
      if (entry.selector != nullptr) probe(table.data(), mask, *entry.selector) = entry;
    }
    receiver.selectors.publish(table.data());
    store_release(receiver.selector_mask, mask);
  }
  store_release(probe(receiver.selectors, receiver.selector_mask, selector), SelectorEntry{&selector, &target});
}

Method* find_instance_method(const Class& start, const Signature& signature, uint16_t skipped_flags = 0) {
  for (const Class* cls = &start; cls != nullptr; cls = cls->super) {
    Method* method = cls->find_declared_method(signature);
    if (method != nullptr && (method->access_flags & (kAccStatic | skipped_flags)) == 0) return method;
  }
  return nullptr;
}

// For a public method: any instance method that is not private overrides it.
Method* find_overrider(const Class& receiver, const Signature& signature) {
  return find_instance_method(receiver, signature, kAccPrivate);
}

std::vector<Method*> default_methods(const Class& cls, const Signature& signature) {
  std::vector<Method*> methods = maximally_specific_methods(cls, signature);
  std::erase_if(methods, [](const Method* method) { return method->is_abstract(); });
  return methods;
}

Raised raise_conflict(Mutator& m, std::span<Method* const> defaults) {
  std::string names;
  for (const Method* method : defaults) names += fmt::format(" {}.{}", method->holder->name, method->name());
  return raise(m, Known::kIncompatibleClassChangeError, "Conflicting default methods:{}", names);
}

Result<Method*> select_for_interface(Mutator& m, Class& receiver, Method& selector) {
  Class& referenced = *selector.holder;
  if (!receiver.is_subtype_of(referenced)) {
    return raise(m, Known::kIncompatibleClassChangeError, "Class {} does not implement the requested interface {}",
                 receiver.external_name(), referenced.external_name());
  }
  const Signature signature = signature_of(selector);
  if (selector.is_private()) return referenced.find_declared_method(signature);
  Method* selected = find_overrider(receiver, signature);
  if (selected == nullptr) {
    const std::vector<Method*> defaults = default_methods(receiver, signature);
    if (defaults.size() > 1) return raise_conflict(m, defaults);
    if (!defaults.empty()) selected = defaults.front();
  }
  if (selected != nullptr && !selected->is_public() && referenced.is_interface()) {
    return raise(m, Known::kIllegalAccessError, "'{}'",
                 external_method_name(receiver.external_name(), signature.name, signature.descriptor));
  }
  if (selected != nullptr && !selected->is_abstract()) return selected;
  if (selected == nullptr && !referenced.is_interface() &&
      std::ranges::any_of(receiver.all_interfaces,
                          [](const Class* each) { return each->has(Class::kDeclaresDefaults); })) {
    // People search for this wording, which HotSpot has for just this case.
    return raise(m, Known::kAbstractMethodError, "Method {}.{}{} is abstract", receiver.name, signature.name,
                 signature.descriptor);
  }
  return raise_abstract_method(m, receiver, *lookup_method(referenced, signature.name, signature.descriptor), selected);
}

Result<void> constrain_override(Mutator& m, const Class& cls, const Method& overrider, const Method& overridden) {
  const Class& own = *overrider.holder;
  const Class& other = *overridden.holder;
  const std::string_view disputed = constrain_loaders(*own.loader, *other.loader, overridden.descriptor());
  if (disputed.empty()) return {};
  if (other.is_interface()) {
    return raise(
        m, Known::kLinkageError,
        "loader constraint violation in interface itable initialization for class {}: when selecting method '{}' "
        "the class loader {} for super interface {}, and the class loader {} of the selected method's {}, {} have "
        "different Class objects for the type {} used in the signature ({}; {})",
        cls.external_name(), overridden.external_name(), describe_loader(*other.loader), other.external_name(),
        describe_loader(*own.loader), kind_of_class(own), own.external_name(), external_name(disputed),
        describe_origin(other, true), describe_origin(own, true));
  }
  return raise(
      m, Known::kLinkageError,
      "loader constraint violation for class {}: when selecting overriding method '{}' the class loader {} of the "
      "selected method's type {} and the class loader {} for its super type {} have different Class objects for "
      "the type {} used in the signature ({}; {})",
      cls.external_name(), overrider.external_name(), describe_loader(*own.loader), own.external_name(),
      describe_loader(*other.loader), other.external_name(), external_name(disputed), describe_origin(own, true),
      describe_origin(other, true));
}

}  // namespace

Raised raise_abstract_method(Mutator& m, const Class& receiver, const Method& resolved, const Method* selected) {
  std::string message = fmt::format(
      "Receiver class {} does not define or inherit an implementation of the resolved method '{}{}' of {} {}.",
      receiver.external_name(), resolved.is_abstract() ? "abstract " : "",
      external_method_name({}, resolved.name(), resolved.descriptor()), kind_of_class(*resolved.holder),
      resolved.holder->external_name());
  if (selected != nullptr && selected != &resolved) {
    message += fmt::format(" Selected method is 'abstract {}'.", selected->external_name());
  }
  return raise(m, Known::kAbstractMethodError, "{}", message);
}

Result<Method*> select_method(Mutator& m, Class& receiver, Method& resolved) {
  if (resolved.dispatch == 0) return &resolved;
  if (resolved.dispatch > 0) {
    Method* selected = *from_low_address<LowPtr<Method>>(low_address(&receiver) + resolved.dispatch);
    if (selected->is_abstract()) return raise_abstract_method(m, receiver, resolved, selected);
    return selected;
  }
  if (Method* cached = selected_so_far(receiver, resolved)) return cached;
  Method* selected = TRY(select_for_interface(m, receiver, resolved));
  cache_selection(receiver, resolved, *selected);
  return selected;
}

Result<Method*> select_special(Mutator& m, Class* caller, Class& referenced, Method& resolved) {
  if (resolved.is_constructor()) return &resolved;
  Class* start = &referenced;
  if (caller != nullptr && caller != &referenced) {
    if (!referenced.is_interface()) {
      if (caller->is_subtype_of(referenced)) start = caller->super;
    } else if (!caller->has(Class::kSkipsAccessChecks) &&
               std::ranges::find(caller->interfaces, &referenced, &LowPtr<Class>::get) == caller->interfaces.end()) {
      return raise(m, Known::kIncompatibleClassChangeError,
                   "Interface method reference: '{}', is in an indirect superinterface of {}",
                   external_method_name(referenced.external_name(), resolved.name(), resolved.descriptor()),
                   caller->external_name());
    }
  }
  const Signature signature = signature_of(resolved);
  Method* selected = start == &referenced ? &resolved : find_instance_method(*start, signature);
  if (selected == nullptr || (selected->holder->is_interface() && selected->holder != start)) {
    const std::vector<Method*> defaults = default_methods(*start, signature);
    if (defaults.size() > 1) return raise_conflict(m, defaults);
    selected = defaults.empty() ? nullptr : defaults.front();
  }
  if (selected != nullptr && selected != &resolved && caller != nullptr)
    TRY(constrain_override(m, *caller, *selected, resolved));
  if (selected == nullptr || selected->is_abstract()) {
    return raise(m, Known::kAbstractMethodError, "'{}'",
                 external_method_name(referenced.external_name(), signature.name, signature.descriptor));
  }
  return selected;
}

Method& new_vm_method(Class& holder, std::string_view name, std::string_view descriptor, uint16_t access_flags) {
  Method& method = holder.loader->make_array<Method>(1)[0];
  char* text = holder.loader->make_array<char>(name.size() + descriptor.size() + 2).data();
  name.copy(text, name.size());
  descriptor.copy(text + name.size() + 1, descriptor.size());
  method.entry = Method::first_entry;
  method.version = holder.version;
  method.pool = holder.version->pool;
  method.holder = &holder;
  method.name_text = text;
  method.signature_hash = Signature(name, descriptor).hash;
  method.access_flags = access_flags;
  method.flags = Method::kVmMade | Method::kHidden;
  method.set_shape(descriptor);
  return method;
}

Method& dispatched_method(Class& referenced, Method& resolved) {
  const bool involves_interface = referenced.is_interface() || resolved.holder->is_interface();
  if (!involves_interface || (resolved.holder == &referenced && !resolved.is_private())) return resolved;
  const LockGuard guard(selection_mutex);
  for (const MethodAlias* alias = referenced.aliases; alias != nullptr; alias = alias->next) {
    if (alias->original == &resolved) return *alias->stand_in;
  }
  Method& stand_in = new_vm_method(referenced, resolved.name(), resolved.descriptor(),
                                   (resolved.access_flags & (kAccPublic | kAccPrivate)) | kAccAbstract);
  stand_in.dispatch = selector_of(stand_in);
  MethodAlias& alias = referenced.loader->make_array<MethodAlias>(1)[0];
  alias = {&resolved, &stand_in, referenced.aliases};
  referenced.aliases = &alias;
  return stand_in;
}

Result<void> constrain_overriding_methods(Mutator& m, Class& cls) {
  if (!cls.has(Class::kSpansLoaders) || cls.is_interface()) return {};
  const std::span<LowPtr<Method>> inherited = cls.super->vtable();
  for (size_t index = 0; index < inherited.size(); ++index) {
    if (cls.vtable()[index] != inherited[index])
      TRY(constrain_override(m, cls, *cls.vtable()[index], *inherited[index]));
  }
  for (const Class* interface : cls.all_interfaces) {
    for (const Method& method : interface->methods()) {
      if (method.dispatch == 0 || !names_constrained_class(method.descriptor())) continue;
      const Signature signature = signature_of(method);
      if (const Method* overrider = find_overrider(cls, signature)) {
        TRY(constrain_override(m, cls, *overrider, method));
        continue;
      }
      for (const Method* overrider : default_methods(cls, signature))
        TRY(constrain_override(m, cls, *overrider, method));
    }
  }
  return {};
}

}  // namespace hearth
