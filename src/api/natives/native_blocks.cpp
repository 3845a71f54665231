#include "api/natives/native_blocks.h"

#include <malloc.h>

#include <cstdlib>
#include <map>
#include <thread>

#include "base/bits.h"
#include "base/lock.h"
#include "base/os.h"
#include "base/service_thread.h"

namespace hearth {
namespace {

constexpr size_t kSmallestKept = 64 * kKiB;
constexpr size_t kMemoryPerKeptByte = 64;

using BlocksBySize = std::multimap<size_t, void*>;

struct Resting {
  BlocksBySize older;
  BlocksBySize newer;
  size_t bytes = 0;
  bool has_thread = false;

  void* take(size_t wanted) {
    for (BlocksBySize* blocks : {&newer, &older}) {
      const auto found = blocks->lower_bound(wanted);
      if (found == blocks->end() || found->first - wanted > wanted / 8) continue;
      bytes -= found->first;
      return blocks->extract(found).mapped();
    }
    return nullptr;
  }
};

Guarded<Resting, Rank::kLeaf>& resting() {
  static Immortal<Guarded<Resting, Rank::kLeaf>> blocks;
  return *blocks;
}
constinit Condition first_block_came;

void free_older_blocks() {
  BlocksBySize expired;
  {
    auto state = resting().lock();
    expired = std::exchange(state->older, std::exchange(state->newer, {}));
    for (const auto& [size, block] : expired) state->bytes -= size;
  }
  for (const auto& [size, block] : expired) std::free(block);
}

void serve() {
  for (;;) {
    {
      auto state = resting().lock();
      while (state->bytes == 0) state.wait(first_block_came);
    }
    std::this_thread::sleep_for(std::chrono::seconds(1));
    free_older_blocks();
  }
}

bool let_rest(void* block, size_t size) {
  static const size_t most = physical_memory() / kMemoryPerKeptByte;
  auto state = resting().lock();
  if (!state->has_thread) state->has_thread = start_service_thread("Hearth Blocks", 128 * kKiB, serve);
  if (!state->has_thread || state->bytes + size > most) return false;
  if (state->bytes == 0) first_block_came.notify_all();
  state->bytes += size;
  state->newer.emplace(size, block);
  return true;
}

}  // namespace

void* allocate_native_block(size_t bytes) {
  if (void* block = bytes >= kSmallestKept ? resting().lock()->take(bytes) : nullptr) return block;
  if (void* block = std::malloc(bytes)) return block;
  free_older_blocks();
  free_older_blocks();
  return std::malloc(bytes);
}

void free_native_block(void* block) {
  const size_t size = malloc_usable_size(block);
  if (size < kSmallestKept || !let_rest(block, size)) std::free(block);
}

}  // namespace hearth
