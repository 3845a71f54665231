#pragma once

// The encoding of entries. A Reader checks nothing: it only ever sees what a Writer of the same build wrote, after its
// checksum has been checked.

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hearth::store {

using Bytes = std::span<const uint8_t>;

template <class T>
Bytes bytes_of(std::span<const T> values) {
  return {reinterpret_cast<const uint8_t*>(values.data()), values.size_bytes()};
}

class Writer {
 public:
  // LEB128.
  void number(uint64_t value) {
    for (; value >= 0x80; value >>= 7) bytes_.push_back(static_cast<uint8_t>(value | 0x80));
    bytes_.push_back(static_cast<uint8_t>(value));
  }
  void word(uint64_t value) { append(bytes_of<uint64_t>({&value, 1})); }
  void append(Bytes bytes) { bytes_.append_range(bytes); }
  template <class T>
  void array(std::span<const T> values) {
    number(values.size());
    append(bytes_of(values));
  }
  void text(std::string_view text) { array<char>(text); }

  Bytes bytes() const { return bytes_; }

 private:
  std::vector<uint8_t> bytes_;
};

class Reader {
 public:
  explicit Reader(Bytes bytes) : at_(bytes.data()) {}

  uint64_t number() {
    uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
      value |= uint64_t{*at_ & 0x7FU} << shift;
      if (*at_++ < 0x80) return value;
    }
  }
  uint64_t word() {
    uint64_t value = 0;
    std::memcpy(&value, take(sizeof(value)), sizeof(value));
    return value;
  }
  const uint8_t* take(size_t size) { return (at_ += size) - size; }
  template <class T>
  std::vector<T> array() {
    std::vector<T> values(number());
    if (!values.empty()) std::memcpy(values.data(), take(values.size() * sizeof(T)), values.size() * sizeof(T));
    return values;
  }
  std::string_view text() {
    const size_t size = number();
    return {reinterpret_cast<const char*>(take(size)), size};
  }

 private:
  const uint8_t* at_;
};

}  // namespace hearth::store
