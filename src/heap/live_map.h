#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <utility>

#include "heap/bit_ranges.h"
#include "heap/space.h"
#include "model/object.h"

namespace hearth {

// The marks of the old space and the mirrors: one bit for every 8 bytes of a live object. An object's place after
// compaction is its block's destination plus the live words before it in the block, so no header holds a forwarding
// address.
class LiveMap {
 public:
  static constexpr size_t kBlockSize = 64 * kObjectAlignment;

  // Covers the addresses below `end`. False if there is no address space for it.
  bool reserve(uintptr_t end);
  // Clears each block that the range touches.
  void clear(AddressRange range);

  bool is_marked(Ref object) const {
    return (word(object.bits() / 64).load(std::memory_order_relaxed) >> object.bits() % 64 & 1) != 0;
  }
  // Returns false if another thread has marked the object.
  template <bool kParallel>
  bool mark(Ref object, size_t bytes) {
    const size_t words = bytes / kObjectAlignment;
    const size_t first = object.bits() % 64;
    const size_t here = std::min(words, 64 - first);
    if ((set<kParallel>(object.bits() / 64, bit_mask(first, here)) >> first & 1) != 0) return false;
    for_each_word(object.bits() + here, words - here,
                  [this](size_t index, uint64_t mask) { set<kParallel>(index, mask); });
    return true;
  }
  uint64_t bits_at(uintptr_t block_start) const {
    return word(block_start / kBlockSize).load(std::memory_order_relaxed);
  }
  // A bit for each of the 64 slots from the aligned address `base`: whether it is part of a live object.
  uint64_t live_slots_at(uintptr_t base) const {
    uint64_t spread = static_cast<uint32_t>(bits_at(base) >> (base % kBlockSize / kObjectAlignment));
    spread = (spread | spread << 16) & 0x0000ffff0000ffff;
    spread = (spread | spread << 8) & 0x00ff00ff00ff00ff;
    spread = (spread | spread << 4) & 0x0f0f0f0f0f0f0f0f;
    spread = (spread | spread << 2) & 0x3333333333333333;
    spread = (spread | spread << 1) & 0x5555555555555555;
    return spread * 3;
  }

  // Plans to pack the range's live objects at its start, and returns where they will end.
  uintptr_t plan_compaction(AddressRange range);
  // The planned address of a live object in that range.
  Ref destination_of(Ref object) const {
    const Block& block = blocks_[object.bits() / 64];
    return Ref::from_bits(block.destination + std::popcount(block.live & ((uint64_t{1} << object.bits() % 64) - 1)));
  }

  // The first address of the range that is live, or that is dead; its end if there is none.
  uintptr_t find(AddressRange range, bool live) const;

 private:
  struct Block {
    uint64_t live;
    uint32_t destination;  // As a reference's bits.
  };

  std::atomic_ref<uint64_t> word(size_t index) const { return std::atomic_ref(blocks_[index].live); }

  // Returns the word as it was.
  template <bool kParallel>
  uint64_t set(size_t index, uint64_t mask) {
    if (kParallel) return word(index).fetch_or(mask, std::memory_order_relaxed);
    return std::exchange(blocks_[index].live, blocks_[index].live | mask);
  }

  Block* blocks_ = nullptr;
};

}  // namespace hearth
