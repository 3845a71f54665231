#include "runtime/hierarchy.h"

namespace hearth {
namespace {

constinit Mutex links_mutex{Rank::kLinking};

void note_subtype(Class& cls) {
  if (!cls.has(Class::kHasSubclasses)) std::atomic_ref(cls.flags).fetch_or(Class::kHasSubclasses);
}

// Those that the superclass lacks; its own come first in the list.
std::span<const LowPtr<Class>> new_interfaces(const Class& cls) {
  return cls.all_interfaces.subspan(cls.super->all_interfaces.size());
}

}  // namespace

void for_each_direct_subclass(Class& cls, FunctionRef<void(Class&)> visit) {
  const LockGuard guard(links_mutex);
  for (Class* each = cls.first_subclass; each != nullptr; each = each->next_sibling) visit(*each);
}

void add_to_hierarchy(Mutator& m, Class& cls) {
  if (cls.super == nullptr || cls.is_interface()) return;
  {
    const LockGuard guard(links_mutex);
    note_subtype(*cls.super);
    cls.next_sibling = std::exchange(cls.super->first_subclass, &cls);
    if (cls.next_sibling != nullptr) cls.next_sibling->previous_sibling = &cls;
    for (Class* interface : new_interfaces(cls)) note_subtype(*interface);
  }
  if (hierarchy_observer != nullptr) hierarchy_observer->class_added(m, cls);
}

void remove_from_hierarchy(Class& cls) {
  if (cls.super == nullptr || cls.is_interface()) return;
  const LockGuard guard(links_mutex);
  (cls.previous_sibling != nullptr ? cls.previous_sibling->next_sibling : cls.super->first_subclass) = cls.next_sibling;
  if (cls.next_sibling != nullptr) cls.next_sibling->previous_sibling = cls.previous_sibling;
}

}  // namespace hearth
