#include "runtime/loading/supertypes.h"

#include <algorithm>
#include <bit>

#include "runtime/loading/loader_tables.h"

namespace hearth {
namespace {

constexpr uint32_t kEntrySize = sizeof(LowPtr<Class>);

std::span<LowPtr<Class>> secondaries_of(const Class& cls) {
  return {cls.secondaries.get(), cls.secondary_mask / kEntrySize + 1};
}

void set_identity(Class& cls, uint64_t hash, uint32_t display_index) {
  cls.self = &cls;
  cls.secondary_hash = static_cast<uint32_t>(hash) & INT32_MAX & ~(kEntrySize - 1);
  cls.check_offset = offsetof(Class, self);
  if (display_index >= Class::kDisplaySize) return;
  cls.check_offset = offsetof(Class, display) + display_index * kEntrySize;
  cls.display[display_index] = &cls;
}

uint32_t display_index_of(const Class& cls) { return (cls.check_offset - offsetof(Class, display)) / kEntrySize; }

// Compiled code looks only at an interface's first place, so a small table grows until no two want the same one.
size_t size_without_collisions(std::span<const LowPtr<Class>> interfaces, size_t least) {
  constexpr size_t kLargest = 32;
  for (size_t size = least; size <= kLargest; size *= 2) {
    uint32_t taken = 0;
    for (const Class* interface : interfaces) taken |= 1U << (interface->secondary_hash / kEntrySize & (size - 1));
    if (std::popcount(taken) == std::ssize(interfaces)) return size;
  }
  return least;
}

// At most half full.
void allocate_secondaries(Class& cls, size_t count) {
  const size_t size = size_without_collisions(cls.all_interfaces, std::bit_ceil(2 * count));
  cls.secondaries = cls.loader->make_array<LowPtr<Class>>(size).data();
  cls.secondary_mask = (size - 1) * kEntrySize;
}

void add_secondary(Class& cls, Class& supertype) {
  uint32_t offset = supertype.secondary_hash;
  const auto entry = [&]() -> LowPtr<Class>& {
    return cls.secondaries.get()[(offset & cls.secondary_mask) / kEntrySize];
  };
  while (entry() != nullptr) offset += kEntrySize;
  entry() = &supertype;
}

std::span<const LowPtr<Class>> gather_interfaces(Class& cls) {
  const std::span<const LowPtr<Class>> inherited = cls.super->all_interfaces;
  if (cls.interfaces.empty()) return inherited;
  std::vector<LowPtr<Class>> all(inherited.begin(), inherited.end());
  constexpr size_t kMaxScanned = 32;
  tsl::robin_set<uint64_t, EdgeHash> later;
  const auto add = [&](Class* interface) {
    if (cls.super->is_subtype_of(*interface)) return;
    const auto added = std::span(all).subspan(inherited.size());
    const auto scanned = added.first(std::min(added.size(), kMaxScanned));
    if (std::ranges::find(scanned, interface, &LowPtr<Class>::get) != scanned.end()) return;
    if (added.size() < kMaxScanned || later.insert(address_of(interface)).second) all.emplace_back(interface);
  };
  for (Class* direct : cls.interfaces) {
    for (Class* indirect : direct->all_interfaces) add(indirect);
    add(direct);
  }
  return all.size() == inherited.size() ? inherited : copy_array<LowPtr<Class>>(*cls.loader, all);
}

}  // namespace

void set_supertypes(Class& cls, std::string_view stable_name) {
  const Class* super = cls.super;
  if (super != nullptr) {
    std::ranges::copy(super->display, cls.display);
    cls.depth = super->depth + 1;
  }
  set_identity(cls, NameHash()(stable_name), cls.is_interface() ? Class::kDisplaySize : cls.depth);
  if (super == nullptr) return allocate_secondaries(cls, 0);

  cls.all_interfaces = gather_interfaces(cls);
  if (super->is_primary() && cls.all_interfaces.size() == super->all_interfaces.size()) {
    cls.secondaries = super->secondaries;
    cls.secondary_mask = super->secondary_mask;
    return;
  }
  const uint32_t deep_superclasses = cls.depth - std::min<uint32_t>(cls.depth, Class::kDisplaySize);
  allocate_secondaries(cls, cls.all_interfaces.size() + deep_superclasses);
  for (Class* interface : cls.all_interfaces) add_secondary(cls, *interface);
  for (Class* deep = cls.super; !deep->is_primary(); deep = deep->super) add_secondary(cls, *deep);
}

void set_array_supertypes(Class& cls, std::span<Class* const> supertypes) {
  const Class& component = *cls.component;
  cls.depth = 1;
  set_identity(cls, NameHash()(cls.name),
               component.is_primary() ? display_index_of(component) + 1 : Class::kDisplaySize);
  allocate_secondaries(cls, std::ranges::count(supertypes, false, &Class::is_primary));
  for (Class* supertype : supertypes) {
    if (supertype->is_primary()) {
      cls.display[display_index_of(*supertype)] = supertype;
    } else {
      add_secondary(cls, *supertype);
    }
  }
}

std::vector<Class*> supertypes_of(const Class& cls) {
  std::vector<Class*> supertypes;
  const auto is_proper = [&](const Class* each) { return each != nullptr && each != &cls; };
  std::ranges::copy_if(cls.display, std::back_inserter(supertypes), is_proper);
  std::ranges::copy_if(secondaries_of(cls), std::back_inserter(supertypes), is_proper);
  return supertypes;
}

}  // namespace hearth
