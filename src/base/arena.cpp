#include "base/arena.h"

#include <cstdlib>

#include "base/check.h"

namespace hearth {
namespace {

constexpr size_t kMaxChunkSize = 64 * kKiB;

class MallocChunks final : public ChunkSource {
 public:
  std::span<std::byte> take(size_t bytes) override {
    void* memory = std::calloc(bytes, 1);
    if (memory == nullptr) fatal("out of native memory: cannot allocate {} bytes", bytes);
    return {static_cast<std::byte*>(memory), bytes};
  }
  void give_back(std::span<std::byte> chunk) override { std::free(chunk.data()); }
};

}  // namespace

ChunkSource& malloc_chunks() {
  static constinit MallocChunks source;
  return source;
}

Arena::~Arena() {
  while (chunks_ != nullptr) {
    Chunk* chunk = std::exchange(chunks_, chunks_->next);
    source_.give_back({reinterpret_cast<std::byte*>(chunk), chunk->size});
  }
}

void* Arena::allocate_in_new_chunk(size_t bytes) {
  const std::span<std::byte> memory = source_.take(std::max(bytes + sizeof(Chunk), next_chunk_size_));
  chunks_ = new (memory.data()) Chunk{chunks_, memory.size()};
  reserved_bytes_ += memory.size();
  next_chunk_size_ = std::min(2 * next_chunk_size_, kMaxChunkSize);
  std::byte* result = memory.data() + sizeof(Chunk);
  std::byte* chunk_end = memory.data() + memory.size();
  // An oversized request must not discard the room left in the current chunk.
  if (chunk_end - (result + bytes) > end_ - top_) {
    top_ = result + bytes;
    end_ = chunk_end;
  }
  return result;
}

}  // namespace hearth
