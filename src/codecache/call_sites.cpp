#include "codecache/call_sites.h"

#include <atomic>

#include "codecache/code_cache.h"

namespace hearth {
namespace {

// A position, above the low half of its return address, which is unique since the cache is smaller than 4 GB.
constexpr size_t kRememberedSites = 2048;
constinit std::atomic<uint64_t> remembered[kRememberedSites] = {};

uint32_t find_position(const Body& body, const uint8_t* return_address) {
  if (!body.is_optimized()) return body.site_returning_to(return_address).bci;
  const std::optional<Safepoint> safepoint = body.safepoint_returning_to(return_address);
  HEARTH_CHECK(safepoint.has_value());
  return safepoint->offset();
}

}  // namespace

CompiledSite compiled_site(const uint8_t* return_address) {
  const Body& body = *find_body(return_address);
  const auto key = static_cast<uint32_t>(address_of(return_address));
  std::atomic<uint64_t>& slot = remembered[(key ^ key >> 11) % kRememberedSites];
  uint64_t entry = slot.load(std::memory_order_relaxed);
  if (static_cast<uint32_t>(entry) != key || entry == 0) {
    entry = uint64_t{find_position(body, return_address)} << 32 | key;
    slot.store(entry, std::memory_order_relaxed);
  }
  return {body.safepoints(), static_cast<uint32_t>(entry >> 32)};
}

void forget_compiled_sites() {
  for (std::atomic<uint64_t>& slot : remembered) slot.store(0, std::memory_order_relaxed);
}

}  // namespace hearth
