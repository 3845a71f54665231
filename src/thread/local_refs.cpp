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

void LocalRefs::visit(FunctionRef<void(Ref*)> visit_root) {
  for (uint32_t index = 0; index < marks.top; ++index) visit_root(&at(index));
}

}  // namespace hearth
