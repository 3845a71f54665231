#include "model/metadata_space.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "base/lock.h"
#include "base/low_memory.h"
#include "base/os.h"

namespace hearth {
namespace {

constexpr size_t kGranule = 256;
constexpr size_t kBackingStep = 128 * kKiB;

// Free ranges are zero, and are merged with their neighbours. Fresh memory is used only if none of them fits.
class MetadataSpace final : public ChunkSource {
 public:
  MetadataSpace() : top_(address_of(reserve_low(kMetadataSpaceSize))), end_(top_ + kMetadataSpaceSize) {
    if (top_ == 0) fatal("cannot reserve {} MB below 2 GB for class metadata", kMetadataSpaceSize / kMiB);
  }

  std::span<std::byte> take(size_t bytes) override {
    bytes = align_up(bytes, kGranule);
    const LockGuard guard(mutex_);
    uintptr_t start = top_;
    if (const auto fit = by_size_.lower_bound({bytes, 0}); fit != by_size_.end()) {
      const size_t size = fit->first;
      start = fit->second;
      remove_free(start, size);
      if (size > bytes) add_free(start + bytes, size - bytes);
    } else {
      if (bytes > end_ - top_) fatal("the {} MB of class metadata space are used up", kMetadataSpaceSize / kMiB);
      top_ += bytes;
      back_with_pages();
    }
    return {reinterpret_cast<std::byte*>(start), bytes};
  }

  void give_back(std::span<std::byte> chunk) override {
    const LockGuard guard(mutex_);
    uintptr_t start = address_of(chunk.data());
    uintptr_t end = start + chunk.size();
    if (const auto after = by_address_.find(end); after != by_address_.end()) {
      end += after->second;
      remove_free(after->first, after->second);
    }
    if (auto before = by_address_.lower_bound(start); before != by_address_.begin()) {
      --before;
      if (before->first + before->second == start) {
        start = before->first;
        remove_free(before->first, before->second);
      }
    }
    clear(chunk, start, end);
    add_free(start, end - start);
  }

  bool contains(uintptr_t address) const { return address < end_ && address >= end_ - kMetadataSpaceSize; }

 private:
  // A page that is read before it is written would fault twice, and one call is cheaper than many faults. Only a hint.
  void back_with_pages() {
    if (top_ <= backed_end_) return;
    const uintptr_t start = std::exchange(backed_end_, align_up(top_, kBackingStep));
    madvise(reinterpret_cast<void*>(start), backed_end_ - start, MADV_POPULATE_WRITE);
  }

  // Gives the system those pages of the chunk that lie wholly in the free range, and zeroes the rest.
  static void clear(std::span<std::byte> chunk, uintptr_t free_start, uintptr_t free_end) {
    const uintptr_t start = address_of(chunk.data());
    const uintptr_t end = start + chunk.size();
    const uintptr_t first_page = std::max(align_up(free_start, kPageSize), align_down(start, kPageSize));
    const uintptr_t pages_end = std::min(align_down(free_end, kPageSize), align_up(end, kPageSize));
    if (first_page >= pages_end ||
        madvise(reinterpret_cast<void*>(first_page), pages_end - first_page, MADV_DONTNEED) != 0) {
      std::memset(chunk.data(), 0, chunk.size());
      return;
    }
    if (start < first_page) std::memset(chunk.data(), 0, first_page - start);
    if (pages_end < end) std::memset(reinterpret_cast<void*>(pages_end), 0, end - pages_end);
  }

  void add_free(uintptr_t start, size_t size) {
    by_address_.emplace(start, size);
    by_size_.emplace(size, start);
  }
  void remove_free(uintptr_t start, size_t size) {
    by_address_.erase(start);
    by_size_.erase({size, start});
  }

  Mutex mutex_{Rank::kMetadataSpace};
  uintptr_t top_;
  uintptr_t end_;
  uintptr_t backed_end_ = top_;
  std::map<uintptr_t, size_t> by_address_;
  std::set<std::pair<size_t, uintptr_t>> by_size_;
};

}  // namespace

ChunkSource& metadata_space() {
  static Immortal<MetadataSpace> space;
  return *space;
}

bool in_metadata_space(const void* address) {
  return static_cast<MetadataSpace&>(metadata_space()).contains(address_of(address));
}

}  // namespace hearth
