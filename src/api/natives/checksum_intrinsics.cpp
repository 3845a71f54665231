// CRC32, CRC32C and Adler32.
#include "api/natives/array_ranges.h"
#include "api/natives/native_table.h"
#include "api/natives/raw_access.h"
#include "runtime/kernels/checksum.h"

namespace hearth {
namespace {

using Checksum = uint32_t (*)(uint32_t sum, std::span<const uint8_t> bytes);

template <Checksum kChecksum>
uint32_t of_byte(Mutator& /*m*/, uint32_t sum, int32_t value) {
  const auto byte = static_cast<uint8_t>(value);
  return kChecksum(sum, {&byte, 1});
}

template <Checksum kChecksum>
Result<uint32_t> of_array(Mutator& m, uint32_t sum, Ref bytes, int32_t start, int32_t count) {
  return kChecksum(sum, TRY(checked_range<uint8_t>(m, bytes, start, count)));
}

template <Checksum kChecksum>
Result<uint32_t> of_buffer(Mutator& m, uint32_t sum, int64_t address, int32_t start, int32_t count) {
  const std::span bytes(reinterpret_cast<const uint8_t*>(address) + start, std::max(count, 0));
  TRY(run_guarded(m, [&] { sum = kChecksum(sum, bytes); }));
  return sum;
}

Result<uint32_t> crc32c_of_array(Mutator& m, uint32_t crc, Ref bytes, int32_t start, int32_t end) {
  return of_array<kernels::crc32c>(m, crc, bytes, start, end - start);
}

Result<uint32_t> crc32c_of_buffer(Mutator& m, uint32_t crc, int64_t address, int32_t start, int32_t end) {
  return of_buffer<kernels::crc32c>(m, crc, address, start, end - start);
}

constexpr std::array kNatives = {
    native<of_byte<kernels::crc32>>("java/util/zip/CRC32", "update"),
    native<of_array<kernels::crc32>>("java/util/zip/CRC32", "updateBytes0"),
    native<of_buffer<kernels::crc32>>("java/util/zip/CRC32", "updateByteBuffer0"),
    native<of_byte<kernels::adler32>>("java/util/zip/Adler32", "update"),
    native<of_array<kernels::adler32>>("java/util/zip/Adler32", "updateBytes"),
    native<of_buffer<kernels::adler32>>("java/util/zip/Adler32", "updateByteBuffer"),
    native<crc32c_of_array>("java/util/zip/CRC32C", "updateBytes", "(I[BII)I"),
    native<crc32c_of_buffer>("java/util/zip/CRC32C", "updateDirectByteBuffer", "(IJII)I"),
};

}  // namespace

NativeTable checksum_intrinsics() { return kernels::has_checksums() ? kNatives : NativeTable(); }

}  // namespace hearth
