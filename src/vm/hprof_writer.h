// The framing of an HPROF file: big-endian records, of which the heap's are gathered into segments. Each length is
// known before its record is written, so the output needs no seeking and may be compressed or a pipe.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>

#include "base/bits.h"
#include "base/function_ref.h"

namespace hearth {

class HprofWriter {
 public:
  enum class Record : uint8_t { kText = 1, kClass = 2, kFrame = 4, kTrace = 5, kSegment = 0x1c, kEndOfHeap = 0x2c };
  enum class Item : uint8_t {
    kGlobalRoot = 1,
    kLocalRoot = 2,
    kFrameRoot = 3,
    kClassRoot = 5,
    kMonitorRoot = 7,
    kThreadRoot = 8,
    kClass = 0x20,
    kInstance = 0x21,
    kObjectArray = 0x22,
    kPrimitiveArray = 0x23,
  };
  static constexpr size_t kIdSize = 8;
  static constexpr size_t kLargestItem = UINT32_MAX - 1;

  // `output` outlives the writer.
  explicit HprofWriter(FunctionRef<void(std::string_view)> output);

  // Each is followed by exactly `size` bytes. No record may follow an item, other than through `finish`.
  void begin(Record record, size_t size);
  void begin(Item item, size_t size);
  void finish();

  void u1(uint8_t value) { put(value); }
  void u2(uint16_t value) { put(std::byteswap<uint16_t>(value)); }
  void u4(uint32_t value) { put(std::byteswap<uint32_t>(value)); }
  void id(uint64_t value) { put(std::byteswap<uint64_t>(value)); }
  void bytes(std::string_view text);
  // From `count` native values of 1, 2, 4 or 8 bytes.
  void values(const void* first, size_t size, size_t count);

 private:
  static constexpr size_t kCapacity = kMiB;
  static constexpr size_t kNoSegment = SIZE_MAX;

  template <class T>
  void put(T value) {
    if (used_ + sizeof value > kCapacity) flush();
    std::memcpy(&buffer_[used_], &value, sizeof value);
    used_ += sizeof value;
  }
  void flush();

  FunctionRef<void(std::string_view)> output_;
  std::unique_ptr<char[]> buffer_ = std::make_unique<char[]>(kCapacity);
  size_t used_ = 0;
  size_t segment_ = kNoSegment;  // Where the items start of the segment that ends with the buffer.
};

}  // namespace hearth
