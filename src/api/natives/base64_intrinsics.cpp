#include "api/natives/array_ranges.h"
#include "api/natives/native_table.h"
#include "runtime/kernels/base64.h"

namespace hearth {
namespace {

Result<void> encode(Mutator& m, Ref /*encoder*/, Ref source, int32_t start, int32_t end, Ref target,
                    int32_t target_start, bool for_url) {
  const std::span<uint8_t> from = TRY(checked_range<uint8_t>(m, source, start, int64_t{end} - start));
  const auto groups = std::ssize(from) / 3;
  kernels::encode_base64(TRY(checked_range<uint8_t>(m, target, target_start, 4 * groups)).data(), from.data(), groups,
                         for_url);
  return {};
}

// The caller goes on from wherever this stops.
Result<int32_t> decode(Mutator& m, Ref /*decoder*/, Ref source, int32_t start, int32_t end, Ref target,
                       int32_t target_start, bool for_url) {
  const std::span<uint8_t> from = TRY(checked_range<uint8_t>(m, source, start, int64_t{end} - start));
  const std::span<uint8_t> to =
      TRY(checked_range<uint8_t>(m, target, target_start, int64_t{target.length()} - target_start));
  return static_cast<int32_t>(
      3 * kernels::decode_base64(to.data(), from.data(), std::min(from.size() / 4, to.size() / 3), for_url));
}

constexpr std::array kNatives = {
    native<encode>("java/util/Base64$Encoder", "encodeBlock", "([BII[BIZ)V"),
    native<decode>("java/util/Base64$Decoder", "decodeBlock", "([BII[BIZZ)I"),
};

}  // namespace

NativeTable base64_intrinsics() { return kernels::has_base64() ? kNatives : NativeTable(); }

}  // namespace hearth
