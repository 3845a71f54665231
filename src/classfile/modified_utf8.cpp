#include "classfile/modified_utf8.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace hearth {
namespace {

// The length of the prefix whose bytes are all between 1 and 127.
size_t ascii_prefix_length(std::string_view text) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  size_t length = 0;
  for (uint64_t word = 0; length + sizeof word <= text.size(); length += sizeof word) {
    std::memcpy(&word, text.data() + length, sizeof word);
    if (((word | (word - kOnes)) & (kOnes << 7)) != 0) break;
  }
  while (length < text.size() && static_cast<int8_t>(text[length]) > 0) ++length;
  return length;
}

struct Sequence {
  uint32_t value;
  uint32_t length;
};

// A byte that starts no complete sequence is a sequence of its own.
Sequence first_sequence(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  const auto length = static_cast<uint32_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > text.size()) return {lead, 1};
  uint32_t value = lead & (0x7fU >> length);
  for (uint32_t i = 1; i < length; ++i) {
    if ((text[i] & 0xc0) != 0x80) return {lead, 1};
    value = value << 6 | (text[i] & 0x3f);
  }
  return {value, length};
}

uint32_t encoded_length(uint32_t unit) {
  if (unit >= 0x800) return 3;
  return unit == 0 || unit >= 0x80 ? 2 : 1;
}

// Takes from the front those units that are their own encoding, as far as that is quick.
std::string_view take_plain(std::u16string_view& /*utf16*/) { return {}; }
std::string_view take_plain(std::span<const uint8_t>& latin1) {
  const std::string_view text(reinterpret_cast<const char*>(latin1.data()), latin1.size());
  const size_t length = ascii_prefix_length(text);
  latin1 = latin1.subspan(length);
  return text.substr(0, length);
}

template <class Units>
size_t total_length(Units units) {
  size_t length = take_plain(units).size();
  for (const uint32_t unit : units) length += encoded_length(unit);
  return length;
}

template <class Units>
char* encode(Units units, char* out) {
  out = std::ranges::copy(take_plain(units), out).out;
  for (const uint32_t unit : units) {
    const uint32_t length = encoded_length(unit);
    if (length == 1) {
      *out++ = static_cast<char>(unit);
      continue;
    }
    if (length == 3) *out++ = static_cast<char>(0xe0 | unit >> 12);
    *out++ = static_cast<char>((length == 3 ? 0x80 : 0xc0) | (unit >> 6 & 0x3f));
    *out++ = static_cast<char>(0x80 | (unit & 0x3f));
  }
  return out;
}

template <class Units>
std::string encoded(Units units) {
  std::string text(total_length(units), '\0');
  encode(units, text.data());
  return text;
}

}  // namespace

bool is_valid_modified_utf8(std::string_view text, bool allow_overlong) {
  for (;;) {
    text.remove_prefix(ascii_prefix_length(text));
    if (text.empty()) return true;
    const Sequence sequence = first_sequence(text);
    if (sequence.length != 2 && sequence.length != 3) return false;
    if (!allow_overlong && sequence.length != encoded_length(sequence.value)) return false;
    text.remove_prefix(sequence.length);
  }
}

bool is_ascii(std::string_view text) { return ascii_prefix_length(text) == text.size(); }

std::u16string to_utf16(std::string_view modified_utf8) {
  std::u16string units;
  units.reserve(modified_utf8.size());
  while (!modified_utf8.empty()) {
    auto [value, length] = first_sequence(modified_utf8);
    if (value > 0xffff) {
      units += static_cast<char16_t>(0xd800 | ((value - 0x10000) >> 10 & 0x3ff));
      value = 0xdc00 | (value & 0x3ff);
    }
    units += static_cast<char16_t>(value);
    modified_utf8.remove_prefix(length);
  }
  return units;
}

size_t modified_utf8_length(std::u16string_view utf16) { return total_length(utf16); }
size_t modified_utf8_length(std::span<const uint8_t> latin1) { return total_length(latin1); }
char* encode_modified_utf8(std::u16string_view utf16, char* out) { return encode(utf16, out); }
char* encode_modified_utf8(std::span<const uint8_t> latin1, char* out) { return encode(latin1, out); }
std::string to_modified_utf8(std::u16string_view utf16) { return encoded(utf16); }
std::string to_modified_utf8(std::span<const uint8_t> latin1) { return encoded(latin1); }

}  // namespace hearth
