#include <algorithm>
#include <atomic>
#include <utility>

#include "base/os.h"
#include "vm/counters.h"

namespace hearth {
namespace {

struct Prologue {
  uint8_t magic[4];
  uint8_t is_little_endian;
  uint8_t major_version;
  uint8_t minor_version;
  uint8_t is_accessible;
  uint32_t used;
  uint32_t overflow;
  int64_t modified_ticks;
  uint32_t first_entry;
  uint32_t entry_count;
};
static_assert(sizeof(Prologue) == 32);

// Its name follows it. Offsets are from its start.
struct Entry {
  uint32_t size;
  uint32_t name_offset;
  uint32_t length;  // 0 for a number.
  char type;
  uint8_t is_supported;
  CounterKind kind;
  uint32_t value_offset;
};
static_assert(sizeof(Entry) == 20);

Prologue& prologue_of(uint8_t* memory) { return *reinterpret_cast<Prologue*>(memory); }

}  // namespace

CounterWriter::CounterWriter(uint8_t* memory) : memory_(memory), end_(sizeof(Prologue)) {
  if (prologue_of(memory).used == 0) prologue_of(memory) = {{0xca, 0xfe, 0xc0, 0xc0}, 1, 2, 0, 0, end_, 0, 0, end_, 0};
}

CounterWriter::~CounterWriter() {
  Prologue& prologue = prologue_of(memory_);
  prologue.overflow = overflow_;
  if (prologue.entry_count == count_) return;
  prologue.used = end_;
  prologue.modified_ticks = uptime_nanos();
  store_release(prologue.entry_count, count_);
  std::atomic_ref(prologue.is_accessible).store(1, std::memory_order_release);
}

uint8_t* CounterWriter::place(std::string_view name, CounterKind kind, size_t length) {
  const auto value_offset = static_cast<uint32_t>(align_up(sizeof(Entry) + name.size() + 1, sizeof(int64_t)));
  const size_t size = value_offset + align_up(std::max(length, sizeof(int64_t)), sizeof(int64_t));
  if (size > kSize - end_) {
    overflow_ += size;
    return nullptr;
  }
  uint8_t* start = memory_ + std::exchange(end_, end_ + size);
  if (++count_ > prologue_of(memory_).entry_count) {
    *reinterpret_cast<Entry*>(start) = {static_cast<uint32_t>(size),
                                        sizeof(Entry),
                                        static_cast<uint32_t>(length),
                                        length == 0 ? 'J' : 'B',
                                        name.starts_with("java.") || name.starts_with("com.sun."),
                                        kind,
                                        value_offset};
    std::ranges::copy(name, start + sizeof(Entry));
  }
  return start + value_offset;
}

void CounterWriter::number(std::string_view name, CounterKind kind, int64_t value) {
  if (uint8_t* at = place(name, kind, 0)) store_release(*reinterpret_cast<int64_t*>(at), value);
}

void CounterWriter::text(std::string_view name, CounterKind::Variability variability, std::string_view value,
                         size_t capacity) {
  capacity = std::max<size_t>(capacity, 1);
  if (uint8_t* at = place(name, {CounterKind::kString, variability}, capacity))
    at[value.copy(reinterpret_cast<char*>(at), capacity - 1)] = 0;
}

}  // namespace hearth
