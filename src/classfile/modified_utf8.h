// The text encoding of class files and JNI (JVMS 4.4.7).
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace hearth {

// Class files up to version 47 may use more bytes for a character than it needs.
bool is_valid_modified_utf8(std::string_view text, bool allow_overlong = false);

// Whether each byte is one character, so that the bytes are also the Latin-1 form.
bool is_ascii(std::string_view text);

// Decoding accepts anything, since JNI callers pass unchecked text: a byte that starts no sequence stands for itself,
// and a four-byte sequence of standard UTF-8 becomes a surrogate pair.
std::u16string to_utf16(std::string_view modified_utf8);

size_t modified_utf8_length(std::u16string_view utf16);
size_t modified_utf8_length(std::span<const uint8_t> latin1);
// Writes modified_utf8_length() bytes and no terminator. Returns the end of the output.
char* encode_modified_utf8(std::u16string_view utf16, char* out);
char* encode_modified_utf8(std::span<const uint8_t> latin1, char* out);
std::string to_modified_utf8(std::u16string_view utf16);
std::string to_modified_utf8(std::span<const uint8_t> latin1);

}  // namespace hearth
