#pragma once

// The encoding of values in a recording file.

#include <bit>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

namespace hearth::jfr {

// Appends to a string.
class Encoder {
 public:
  explicit Encoder(std::string& bytes) : bytes_(bytes) {}

  // Also a boolean, and a byte below 128. Seven bits go in each byte, the lowest first, but eight in a ninth.
  template <std::integral T>
  void put(T value) {
    uint64_t bits = std::is_signed_v<T> && sizeof(T) == 4 ? static_cast<uint32_t>(value) : static_cast<uint64_t>(value);
    for (int count = 1; bits >= 0x80 && count < 9; ++count, bits >>= 7) bytes_ += static_cast<char>(bits | 0x80);
    bytes_ += static_cast<char>(bits);
  }
  void put(float value) { put_big_endian(std::bit_cast<uint32_t>(value)); }
  void put(double value) { put_big_endian(std::bit_cast<uint64_t>(value)); }
  // Modified or standard UTF-8. A null data() is Java's null.
  void put(std::string_view text);

  template <std::integral T>
  void put_big_endian(T value) {
    for (int shift = 8 * sizeof(T) - 8; shift >= 0; shift -= 8) bytes_ += static_cast<char>(value >> shift);
  }

  template <class... Values>
  void put_all(const Values&... values) {
    (put(values), ...);
  }

  // A record starts with its size, which counts itself.
  void begin_record(int64_t type_id);
  void end_record();

 private:
  std::string& bytes_;
  size_t record_start_ = 0;
};

}  // namespace hearth::jfr
