// Comparisons and checksums of arrays and buffers.
#include "api/natives/array_ranges.h"
#include "api/natives/native_table.h"
#include "api/natives/raw_access.h"
#include "runtime/kernels/checksum.h"
#include "runtime/kernels/text.h"

namespace hearth {
namespace {

bool equals(Mutator& /*m*/, Ref one, Ref other) {
  if (one == other) return true;
  if (one.is_null() || other.is_null() || one.length() != other.length()) return false;
  const size_t bytes = static_cast<size_t>(one.length()) << one.cls().element_shift;
  return kernels::mismatch(one.elements<uint8_t>().data(), other.elements<uint8_t>().data(), bytes) == bytes;
}

// Without a mismatch, the result is the complement of the number of elements left unchecked.
Result<int32_t> mismatch(Mutator& m, Ref one, int64_t one_offset, Ref other, int64_t other_offset, int32_t length,
                         int32_t element_shift) {
  const size_t bytes = static_cast<size_t>(length) << element_shift;
  size_t found = 0;
  TRY(access_memory(m, one && other, [&] {
    found = kernels::mismatch(unsafe_address(one, one_offset), unsafe_address(other, other_offset), bytes);
  }));
  return found == bytes ? ~0 : static_cast<int32_t>(found >> element_shift);
}

Result<uint32_t> crc32c_of_array(Mutator& m, uint32_t crc, Ref bytes, int32_t start, int32_t end) {
  return kernels::crc32c(crc, TRY(checked_range<uint8_t>(m, bytes, start, int64_t{end} - start)));
}

Result<uint32_t> crc32c_of_buffer(Mutator& m, uint32_t crc, int64_t address, int32_t start, int32_t end) {
  const std::span bytes(reinterpret_cast<const uint8_t*>(address) + start, std::max(end - start, 0));
  TRY(run_guarded(m, [&] { crc = kernels::crc32c(crc, bytes); }));
  return crc;
}

constexpr size_t kChecksumRows = 2;

constexpr std::array kNatives = {
    native<crc32c_of_array>("java/util/zip/CRC32C", "updateBytes", "(I[BII)I"),
    native<crc32c_of_buffer>("java/util/zip/CRC32C", "updateDirectByteBuffer", "(IJII)I"),
    native<equals>("java/util/Arrays", "equals", "([B[B)Z"),
    native<equals>("java/util/Arrays", "equals", "([C[C)Z"),
    native<mismatch>("jdk/internal/util/ArraysSupport", "vectorizedMismatch",
                     "(Ljava/lang/Object;JLjava/lang/Object;JII)I"),
};

}  // namespace

NativeTable array_intrinsics() { return NativeTable(kNatives).subspan(kernels::has_crc32c() ? 0 : kChecksumRows); }

}  // namespace hearth
