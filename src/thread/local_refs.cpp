#include "thread/local_refs.h"

#include <algorithm>

namespace hearth {

// A loop that deletes its references out of order leaves holes; a bounded search reuses them before growing.
Ref* LocalRefs::add_when_full(Ref object) {
  for (uint32_t tries = std::min(marks.top - marks.base, kChunkSize); tries > 0; --tries) {
    if (++hole_cursor_ >= marks.top || hole_cursor_ < marks.base) hole_cursor_ = marks.base;
    if (Ref& root = at(hole_cursor_); root.is_null()) {
      root = object;
      return &root;
    }
  }
  chunks_.push_back(std::make_unique<Ref[]>(kChunkSize));
  return add(object);
}

void LocalRefs::push_frame() {
  while (!outer_frames_.empty() && outer_frames_.back().top > marks.base) outer_frames_.pop_back();
  if (marks.top == marks.base) add(Ref());  // So that no two frames have one base.
  outer_frames_.push_back(marks);
  marks.base = marks.top;
}

void LocalRefs::pop_frame() {
  while (!outer_frames_.empty() && outer_frames_.back().top > marks.base) outer_frames_.pop_back();
  if (outer_frames_.empty() || outer_frames_.back().top != marks.base) return;
  marks = outer_frames_.back();
  outer_frames_.pop_back();
}

void LocalRefs::visit(FunctionRef<void(Ref*)> visit_root) {
  for (uint32_t index = 0; index < marks.top; ++index) visit_root(&at(index));
}

}  // namespace hearth
