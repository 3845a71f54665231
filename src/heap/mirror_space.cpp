#include "heap/mirror_space.h"

#include <cstring>

namespace hearth {

bool MirrorSpace::reserve() {
  constexpr size_t kReservedBytes = 256 * kMiB;
  const uintptr_t start = address_of(reserve_low(kReservedBytes));
  space_.place(start, kReservedBytes);
  return start != 0;
}

uintptr_t MirrorSpace::take(size_t bytes) {
  const auto gap = gaps_.lower_bound(bytes);
  if (gap == gaps_.end()) return space_.claim(bytes);
  const auto [size, start] = *gap;
  gaps_.erase(gap);
  if (size > bytes) gaps_.emplace(size - bytes, start + bytes);
  std::memset(reinterpret_cast<void*>(start), 0, bytes);
  return start;
}

Ref MirrorSpace::allocate(Class& mirror_class, Class& described, SlotBitmap& slots) {
  const LockGuard guard(mutex_);
  const Ref mirror = Ref::at(take(described.mirror_size));
  if (mirror.is_null()) return mirror;
  mirror.field<LowPtr<Class>>(kClassOffset) = &mirror_class;
  mirror.field<LowPtr<Class>>(field::Class_described.offset) = &described;
  slots.add_object(mirror, mirror_class, described.mirror_size);
  return mirror;
}

void MirrorSpace::sweep(const LiveMap& marks, SlotBitmap& slots) {
  gaps_.clear();
  const uintptr_t end = space_.top();
  for (uintptr_t at = marks.find(in_use(), false); at < end;) {
    const AddressRange gap{at, marks.find({at, end}, true)};
    slots.clear(gap);
    gaps_.emplace(gap.size(), gap.start);
    at = marks.find({gap.end, end}, false);
  }
}

void MirrorSpace::for_each_mirror(FunctionRef<void(Ref)> visit) const {
  std::map<uintptr_t, size_t> gap_sizes;
  for (const auto& [size, start] : gaps_) gap_sizes.emplace(start, size);
  for (uintptr_t at = space_.start(); at < space_.top();) {
    const auto gap = gap_sizes.find(at);
    if (gap == gap_sizes.end()) visit(Ref::at(at));
    at += gap == gap_sizes.end() ? size_of(Ref::at(at)) : gap->second;
  }
}

}  // namespace hearth
