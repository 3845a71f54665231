// The loops of StringLatin1, StringUTF16 and the encoders.
#include "api/natives/array_ranges.h"
#include "api/natives/native_table.h"
#include "runtime/allocation.h"
#include "runtime/kernels/copy.h"
#include "runtime/kernels/text.h"

namespace hearth {
namespace {

using Latin1 = uint8_t;
using Utf16 = uint16_t;

// All of a String's byte[].
template <class Char>
std::span<const Char> characters(Ref value) {
  return {&value.field<Char>(kArrayElementsOffset), value.length() / sizeof(Char)};
}

bool equals(Mutator& /*m*/, Ref one, Ref other) {
  const size_t length = one.length();
  return one.length() == other.length() &&
         kernels::mismatch(characters<Latin1>(one).data(), characters<Latin1>(other).data(), length) == length;
}

template <class One, class Other>
int32_t compare(Mutator& /*m*/, Ref one, Ref other) {
  return kernels::compare(characters<One>(one), characters<Other>(other));
}

template <class Char>
Result<int32_t> index_of_char(Mutator& m, Ref value, int32_t character, int32_t start, int32_t end) {
  const std::span<Char> text = TRY(checked_range<Char>(m, value, start, int64_t{end} - start));
  const auto wanted = static_cast<Char>(character);
  if (wanted != character) return -1;
  return kernels::index_of<Char, Char>(text, {&wanted, 1}, start);
}

template <class Char, class NeedleChar>
Result<int32_t> index_of_from(Mutator& m, Ref value, int32_t end, Ref needle, int32_t needle_length, int32_t start) {
  const std::span<Char> text = TRY(checked_range<Char>(m, value, start, int64_t{end} - start));
  if (needle_length < 0) return raise(m, Known::kStringIndexOutOfBoundsException, "count {}", needle_length);
  const std::span<NeedleChar> wanted = TRY(checked_range<NeedleChar>(m, needle, 0, needle_length));
  return kernels::index_of<Char, NeedleChar>(text, wanted, start);
}

template <class Char, class NeedleChar>
int32_t index_of(Mutator& /*m*/, Ref value, Ref needle) {
  return kernels::index_of(characters<Char>(value), characters<NeedleChar>(needle), 0);
}

// The library checks a range of UTF-16 bytes even if it is empty.
Result<void> check_if_empty(Mutator& m, Ref array, int32_t start, int32_t count) {
  const int32_t length = array.length() / 2;
  if (array.cls().element_shift != 0 || count > 0 || (count == 0 && start >= 0 && start <= length)) return {};
  return raise(m, Known::kStringIndexOutOfBoundsException, "offset {}, count {}, length {}", start, count, length);
}

Result<void> inflate(Mutator& m, Ref source, int32_t source_start, Ref target, int32_t target_start, int32_t count) {
  TRY(check_if_empty(m, target, target_start, count));
  const std::span<Latin1> from = TRY(checked_range<Latin1>(m, source, source_start, count));
  kernels::inflate(TRY(checked_range<Utf16>(m, target, target_start, count)).data(), from);
  return {};
}

// Copies up to the first character above kHighest, and gives their number.
template <uint16_t kHighest>
Result<int32_t> encode(Mutator& m, Ref source, int32_t source_start, Ref target, int32_t target_start, int32_t count) {
  const std::span<Utf16> from = TRY(checked_range<Utf16>(m, source, source_start, count));
  Latin1* to = TRY(checked_range<Latin1>(m, target, target_start, count)).data();
  return static_cast<int32_t>(kernels::narrow(to, from, kHighest));
}

Result<int32_t> compress(Mutator& m, Ref source, int32_t source_start, Ref target, int32_t target_start,
                         int32_t count) {
  TRY(check_if_empty(m, source, source_start, count));
  return TRY(encode<0xff>(m, source, source_start, target, target_start, count)) == count ? count : 0;
}

Result<void> get_chars(Mutator& m, Ref value, int32_t start, int32_t end, Ref target, int32_t target_start) {
  const std::span<Utf16> from = TRY(checked_range<Utf16>(m, value, start, int64_t{end} - start));
  const std::span<Utf16> to = TRY(checked_range<Utf16>(m, target, target_start, int64_t{end} - start));
  kernels::move_elements(to.data(), from.data(), from.size_bytes());
  return {};
}

Result<Ref> to_bytes(Mutator& m, Handle source, int32_t start, int32_t count) {
  constexpr int32_t kMaxLength = INT32_MAX / 2;
  if (count < 0) return raise(m, Known::kNegativeArraySizeException);
  if (count > kMaxLength) {
    return raise(m, Known::kOutOfMemoryError, "UTF16 String size is {}, should be less than {}", count, kMaxLength);
  }
  const Ref value = TRY(allocate_array(m, primitive_array_class(BasicType::kByte), 2 * count));
  const std::span<Utf16> from = TRY(checked_range<Utf16>(m, *source, start, count));
  kernels::move_elements(value.elements<uint8_t>().data(), from.data(), from.size_bytes());
  return value;
}

Result<bool> has_negatives(Mutator& m, Ref bytes, int32_t start, int32_t count) {
  return kernels::has_negatives(TRY(checked_range<uint8_t>(m, bytes, start, count)));
}

constexpr std::string_view kLatin1 = "java/lang/StringLatin1";
constexpr std::string_view kUtf16 = "java/lang/StringUTF16";
constexpr std::string_view kCoding = "java/lang/StringCoding";

constexpr std::array kNatives = {
    native<equals>(kLatin1, "equals", "([B[B)Z"),
    native<compare<Latin1, Latin1>>(kLatin1, "compareTo", "([B[B)I"),
    native<compare<Latin1, Utf16>>(kLatin1, "compareToUTF16", "([B[B)I"),
    native<index_of_char<Latin1>>(kLatin1, "indexOfChar", "([BIII)I"),
    native<index_of<Latin1, Latin1>>(kLatin1, "indexOf", "([B[B)I"),
    native<index_of_from<Latin1, Latin1>>(kLatin1, "indexOf", "([BI[BII)I"),
    native<inflate>(kLatin1, "inflate", "([BI[CII)V"),
    native<inflate>(kLatin1, "inflate", "([BI[BII)V"),
    native<equals>(kUtf16, "equals", "([B[B)Z"),
    native<compare<Utf16, Utf16>>(kUtf16, "compareTo", "([B[B)I"),
    native<compare<Utf16, Latin1>>(kUtf16, "compareToLatin1", "([B[B)I"),
    native<index_of_char<Utf16>>(kUtf16, "indexOfChar", "([BIII)I"),
    native<index_of<Utf16, Utf16>>(kUtf16, "indexOf", "([B[B)I"),
    native<index_of<Utf16, Latin1>>(kUtf16, "indexOfLatin1", "([B[B)I"),
    native<index_of_from<Utf16, Utf16>>(kUtf16, "indexOf", "([BI[BII)I"),
    native<index_of_from<Utf16, Latin1>>(kUtf16, "indexOfLatin1", "([BI[BII)I"),
    native<compress>(kUtf16, "compress", "([CI[BII)I"),
    native<compress>(kUtf16, "compress", "([BI[BII)I"),
    native<get_chars>(kUtf16, "getChars", "([BII[CI)V"),
    native<to_bytes>(kUtf16, "toBytes", "([CII)[B"),
    native<has_negatives>(kCoding, "hasNegatives", "([BII)Z"),
    native<encode<0xff>>(kCoding, "implEncodeISOArray", "([BI[BII)I"),
    native<encode<0x7f>>(kCoding, "implEncodeAsciiArray", "([CI[BII)I"),
    native<encode<0xff>>("sun/nio/cs/ISO_8859_1$Encoder", "implEncodeISOArray", "([CI[BII)I"),
};

}  // namespace

NativeTable string_intrinsics() { return kNatives; }

}  // namespace hearth
