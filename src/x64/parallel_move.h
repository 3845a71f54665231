#pragma once

#include <bit>
#include <cstdint>

#include "x64/macro_assembler.h"

namespace hearth::x64 {

// Moves between general registers that happen all at once. No register is the source of two. r10 breaks cycles.
class RegisterShuffle {
 public:
  void add(const Reg64& destination, const Reg64& source) {
    if (destination == source) return;
    sources_[destination.getIdx()] = source.getIdx();
    destinations_ |= 1U << destination.getIdx();
    unread_ |= 1U << source.getIdx();
  }

  void emit(MacroAssembler& a) {
    while (destinations_ != 0) {
      if ((destinations_ & ~unread_) == 0) {
        int& source = sources_[std::countr_zero(destinations_)];
        a.mov(r10, Reg64(source));
        unread_ &= ~(1U << std::exchange(source, r10.getIdx()));
      }
      const int destination = std::countr_zero(destinations_ & ~unread_);
      a.on_registers(Assembler::kLoad, destination, sources_[destination], true);
      destinations_ &= ~(1U << destination);
      unread_ &= ~(1U << sources_[destination]);
    }
  }

 private:
  int sources_[16] = {};
  uint32_t destinations_ = 0;
  uint32_t unread_ = 0;
};

}  // namespace hearth::x64
