#include "runtime/devirtualization.h"

#include <vector>

#include "runtime/hierarchy.h"

namespace hearth {
namespace {

constexpr size_t kMaxClassesToInspect = 32;

Method* vtable_entry(const Class& cls, const Method& resolved) {
  return *from_low_address<const LowPtr<Method>>(low_address(&cls) + resolved.dispatch);
}

Method* selector_entry(const Class& cls, const Method& resolved) {
  const uint32_t mask = load_acquire(cls.selector_mask);
  const SelectorEntry* table = cls.selectors.acquire();
  for (auto offset = static_cast<uint32_t>(resolved.dispatch), tries = 0U; tries <= mask;
       tries += sizeof(SelectorEntry)) {
    const SelectorEntry entry = load_acquire(table[((offset + tries) & mask) / sizeof(SelectorEntry)]);
    if (entry.selector == &resolved || entry.selector == nullptr) return entry.target;
  }
  return nullptr;
}

}  // namespace

Method* selected_so_far(const Class& receiver, Method& resolved) {
  if (resolved.dispatch == 0) return &resolved;
  if (!receiver.is_subtype_of(*resolved.holder)) return nullptr;
  Method* selected = resolved.dispatch > 0 ? vtable_entry(receiver, resolved) : selector_entry(receiver, resolved);
  return selected != nullptr && !selected->is_abstract() ? selected : nullptr;
}

Method* unique_target(Class& context, Method& resolved) {
  Method* inherited = vtable_entry(context, resolved);
  if (!inherited->has(Method::kOverridden)) return inherited->is_abstract() ? nullptr : inherited;
  if (context.super == nullptr || context.is_array()) return nullptr;
  Method* target = nullptr;
  std::vector<Class*> classes{&context};
  for (size_t index = 0; index < classes.size(); ++index) {
    if (classes.size() > kMaxClassesToInspect) return nullptr;
    Class& cls = *classes[index];
    for_each_direct_subclass(cls, [&](Class& subclass) { classes.push_back(&subclass); });
    if (cls.is_abstract()) continue;
    Method* selected = vtable_entry(cls, resolved);
    if (selected->is_abstract() || (target != nullptr && selected != target)) return nullptr;
    target = selected;
  }
  return target;
}

}  // namespace hearth
