#include "observe/jfr/encoder.h"

#include "classfile/modified_utf8.h"

namespace hearth::jfr {

void Encoder::put(std::string_view text) {
  constexpr int kNull = 0;
  constexpr int kUtf8 = 3;
  constexpr int kChars = 4;
  if (text.data() == nullptr) return put(kNull);
  if (is_ascii(text)) {
    put_all(kUtf8, text.size());
    bytes_ += text;
    return;
  }
  const std::u16string chars = to_utf16(text);
  put_all(kChars, chars.size());
  for (const char16_t each : chars) put(each);
}

void Encoder::begin_record(int64_t type_id) {
  record_start_ = bytes_.size();
  bytes_ += '\0';
  put(type_id);
}

void Encoder::end_record() {
  const size_t content = bytes_.size() - record_start_ - 1;
  size_t width = 1;
  while ((content + width) >> (7 * width) != 0) ++width;
  std::string size;
  Encoder(size).put(content + width);
  bytes_.replace(record_start_, 1, size);
}

}  // namespace hearth::jfr
