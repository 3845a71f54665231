// The counters that jps and jstat read, in HotSpot's layout and under its names.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/bits.h"

namespace hearth {

// Numbered as the format and jdk.internal.perf.Perf do.
struct CounterKind {
  enum Units : uint8_t { kNone = 1, kBytes, kTicks, kEvents, kString, kHertz };
  enum Variability : uint8_t { kConstant = 1, kMonotonic, kVariable };

  Units units;
  Variability variability;
};

// Writes counters into memory that readers share. Each pass must give the same counters in the same order, and may add
// more at the end; those that it has seen before only get their new values.
class CounterWriter {
 public:
  static constexpr size_t kSize = 32 * kKiB;

  // The memory is zero before the first pass.
  explicit CounterWriter(uint8_t* memory);
  // Lets readers see what the pass has added.
  ~CounterWriter();
  CounterWriter(const CounterWriter&) = delete;
  CounterWriter& operator=(const CounterWriter&) = delete;

  void number(std::string_view name, CounterKind kind, int64_t value);
  // Cut short to leave room for a NUL.
  void text(std::string_view name, CounterKind::Variability variability, std::string_view value, size_t capacity);

 private:
  // Null if there is no room.
  uint8_t* place(std::string_view name, CounterKind kind, size_t length);

  uint8_t* memory_;
  uint32_t end_;
  uint32_t count_ = 0;
  uint32_t overflow_ = 0;
};

// The VM's own. Touches no object, so the caller may be safe.
void write_vm_counters(CounterWriter& out);

}  // namespace hearth
