#include "heap/copy_buffers.h"

#include <algorithm>

#include "heap/gaps.h"
#include "heap/spaces.h"

namespace hearth {

void CopyBuffer::undo(uintptr_t start, size_t bytes) {
  if (start + bytes != free_.start) return mark_gap({start, start + bytes});
  free_.start = start;
}

void CopyBuffer::retire() {
  space_.unclaim({align_up(free_.start, kCardSize), free_.end});
  mark_gap({free_.start, std::min(free_.end, space_.top())});
}

uintptr_t CopyBuffer::allocate_slowly(size_t bytes) {
  if (bytes > kLargestObject && free_.size() > kLargestObject) {
    const uintptr_t start = claim(align_up(bytes, kCardSize));
    if (start != 0) mark_gap({start + bytes, start + align_up(bytes, kCardSize)});
    return start;
  }
  const size_t size = std::max(kSize, align_up(bytes, kCardSize));
  const uintptr_t start = claim(size);
  if (start == 0) return 0;
  mark_gap(std::exchange(free_, {start + bytes, start + size}));
  return start;
}

uintptr_t CopyBuffer::claim(size_t bytes) {
  const uintptr_t hole = holes_ != nullptr ? holes_->take_large(bytes) : 0;
  return hole != 0 ? hole : space_.claim(bytes);
}

bool HoleBuffer::advance(size_t bytes, FunctionRef<void(AddressRange)> prepare) {
  constexpr size_t kSmallObject = 256;
  do {
    // Each object that is turned away counts against the hole, or one that nothing fits would block the rest.
    if (free_.size() > worth_keeping_) {
      worth_keeping_ += bytes / 4;
      return false;
    }
    mark_gap(std::exchange(free_, {}));
    if (batch_.empty()) batch_ = holes_.take_batch();
    is_spent_ = batch_.empty();
    if (is_spent_) return false;
    free_ = batch_.back().range();
    batch_.pop_back();
    if (!batch_.empty()) __builtin_prefetch(&batch_.back().start.field<char>(0), 1);
    worth_keeping_ = bytes <= kSmallObject ? std::max(kSmallObject, free_.size() / 8) : free_.size() / 8;
    prepare(free_);
  } while (bytes > free_.size());
  return true;
}

void HoleBuffer::retire() {
  mark_gap(free_);
  if (free_.size() >= Holes::kSmallest) batch_.push_back({Ref::at(free_.start), Ref::at(free_.end)});
  holes_.add_batch(std::move(batch_));
}

}  // namespace hearth
