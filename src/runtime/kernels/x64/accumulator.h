#pragma once

#include <cstdint>
#include <utility>

namespace hearth::kernels {

// A sum of 128-bit products, in three limbs.
class Accumulator {
 public:
  // The compilers break the chain of carries if this is written in C++.
  void add_product(uint64_t x, const uint64_t& y) {
    uint64_t high = 0;
    asm("mulq %5; addq %%rax, %0; adcq %%rdx, %1; adcq $0, %2"
        : "+r"(low_), "+r"(middle_), "+r"(top_), "+a"(x), "=&d"(high)
        : "rm"(y)
        : "cc");
  }
  void add(const Accumulator& other) {
    asm("addq %3, %0; adcq %4, %1; adcq %5, %2"
        : "+&r"(low_), "+&r"(middle_), "+r"(top_)
        : "r"(other.low_), "r"(other.middle_), "r"(other.top_)
        : "cc");
  }

  uint64_t low() const { return low_; }
  uint64_t shift_out() { return std::exchange(low_, std::exchange(middle_, std::exchange(top_, 0))); }

 private:
  uint64_t low_ = 0;
  uint64_t middle_ = 0;
  uint64_t top_ = 0;
};

}  // namespace hearth::kernels
