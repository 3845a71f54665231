#pragma once

#include <cstdint>
#include <span>

#include "classfile/big_endian.h"
#include "classfile/class_file_tables.h"

namespace hearth {

// A cursor that cannot leave its bytes. A read past the end gives zero or an empty range, and is remembered.
class ByteReader {
 public:
  explicit ByteReader(std::span<const uint8_t> bytes) : at_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  const uint8_t* position() const { return at_; }
  bool at_end() const { return at_ == end_; }
  bool overran() const { return overran_; }

  uint8_t u1() { return advance(1) ? at_[-1] : 0; }
  uint16_t u2() { return advance(2) ? load_u2(at_ - 2) : 0; }
  uint32_t u4() { return advance(4) ? load_u4(at_ - 4) : 0; }
  std::span<const uint8_t> take(size_t count) {
    const uint8_t* start = at_;
    return {start, advance(count) ? count : 0};
  }
  // A u2 count and that many rows.
  template <class Row>
  PackedTable<Row> table() {
    const std::span<const uint8_t> rows = take(sizeof(Row) * u2());
    return {rows.data(), static_cast<uint32_t>(rows.size() / sizeof(Row))};
  }

 private:
  bool advance(size_t count) {
    if (count > static_cast<size_t>(end_ - at_)) [[unlikely]] {
      overran_ = true;
      at_ = end_;
      return false;
    }
    at_ += count;
    return true;
  }

  const uint8_t* at_;
  const uint8_t* end_;
  bool overran_ = false;
};

}  // namespace hearth
