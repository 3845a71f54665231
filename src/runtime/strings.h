#pragma once

// java.lang.String objects. Text in a char is modified UTF-8. A string that fits Latin-1 is always stored so.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "model/known.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

// The text is not in the Java heap.
Result<Ref> new_string(Mutator& m, std::string_view text);
Result<Ref> new_string(Mutator& m, std::u16string_view text);
Result<Ref> new_latin1_string(Mutator& m, std::span<const uint8_t> text);
// From the bytes of a command line or a file name, in the locale's encoding. Only once System is set up.
Result<Ref> new_platform_string(Mutator& m, const char* text);

Result<Ref> intern(Mutator& m, std::string_view text);
// Never collects.
Ref intern(Ref string);

inline bool is_latin1(Ref string) { return get(string, field::String_coder) == 0; }
// Views into the heap, for a string of that form. They die as a Ref does.
// A debugger may ask for those of a string whose constructor has not run.
inline std::span<const uint8_t> latin1_of(Ref string) {
  const Ref bytes = get(string, field::String_value);
  return bytes ? bytes.elements<uint8_t>() : std::span<const uint8_t>();
}
inline std::u16string_view utf16_of(Ref string) {
  const std::span<const uint8_t> bytes = latin1_of(string);
  return {reinterpret_cast<const char16_t*>(bytes.data()), bytes.size() / 2};
}

inline int32_t string_length(Ref string) {
  return static_cast<int32_t>(latin1_of(string).size()) >> get(string, field::String_coder);
}

std::string text_of(Ref string);
// The text with each '.' as '/'.
std::string internal_name_of(Ref string);

}  // namespace hearth
