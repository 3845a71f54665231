#include "heap/space.h"

#include <cstring>

#include "base/os.h"
#include "heap/pages.h"

namespace hearth {

void Space::place(uintptr_t start, size_t reserved_bytes) {
  reserved_ = {start, start + reserved_bytes};
  limit_ = reserved_.end;
  top_ = touched_end_ = start;
}

void Space::zero(AddressRange claimed, bool will_touch) const {
  const uintptr_t fresh = std::clamp(touched_end_, claimed.start, claimed.end);
  std::memset(reinterpret_cast<void*>(claimed.start), 0, fresh - claimed.start);
  if (will_touch && claimed.end - fresh > 2 * kPageSize) populate_pages(fresh, claimed.end);
}

void Space::reset_top(uintptr_t top) { touched_end_ = std::max(touched_end_, top_.exchange(top)); }

AddressRange Space::next(size_t bytes) {
  const AddressRange range{top(), std::min(top() + bytes, reserved_.end)};
  touched_end_ = std::max(touched_end_, range.end);
  return range;
}

void Space::release_beyond(size_t bytes) {
  const uintptr_t kept_end = align_up(start() + std::max(bytes, used()), kPageSize);
  if (kept_end >= touched_end_) return;
  release_pages(kept_end, align_up(touched_end_, kPageSize));
  touched_end_ = kept_end;
}

}  // namespace hearth
