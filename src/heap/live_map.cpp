#include "heap/live_map.h"

#include "heap/pages.h"

namespace hearth {

bool LiveMap::reserve(uintptr_t end) {
  blocks_ = static_cast<Block*>(reserve_anywhere((end / kBlockSize + 1) * sizeof(Block)));
  return blocks_ != nullptr;
}

void LiveMap::clear(AddressRange range) {
  const size_t end = align_up(range.end, kBlockSize) / kBlockSize;
  release_pages(address_of(&blocks_[range.start / kBlockSize]), address_of(&blocks_[end]));
}

uintptr_t LiveMap::plan_compaction(AddressRange range) {
  uint32_t next = Ref::at(range.start).bits();
  for (size_t index = range.start / kBlockSize; index * kBlockSize < range.end; ++index) {
    blocks_[index].destination = next;
    next += std::popcount(blocks_[index].live);
  }
  return Ref::from_bits(next).address();
}

uintptr_t LiveMap::find(AddressRange range, bool live) const {
  for (uintptr_t at = range.start; at < range.end; at = align_down(at, kBlockSize) + kBlockSize) {
    const uint64_t wanted = (live ? bits_at(at) : ~bits_at(at)) >> (at / kObjectAlignment % 64);
    if (wanted != 0) return std::min(at + size_t{kObjectAlignment} * std::countr_zero(wanted), range.end);
  }
  return range.end;
}

}  // namespace hearth
