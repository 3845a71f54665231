#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>
#include <span>
#include <string_view>
#include <utility>

#include "base/bits.h"

namespace hearth {

// Where an arena gets its chunks.
class ChunkSource {
 public:
  // Returns at least `bytes` of zeroed memory, aligned to 16.
  virtual std::span<std::byte> take(size_t bytes) = 0;
  virtual void give_back(std::span<std::byte> chunk) = 0;

 protected:
  ~ChunkSource() = default;
};

ChunkSource& malloc_chunks();

// Zeroed memory that is freed all at once. Objects in it are never destroyed. Not thread-safe.
class Arena {
 public:
  explicit Arena(ChunkSource& source = malloc_chunks(), size_t first_chunk_size = 16 * kKiB)
      : source_(source), next_chunk_size_(first_chunk_size) {}
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  // Aligned to 8.
  void* allocate(size_t bytes) {
    bytes = align_up(bytes, 8);
    if (bytes > static_cast<size_t>(end_ - top_)) return allocate_in_new_chunk(bytes);
    return std::exchange(top_, top_ + bytes);
  }
  template <class T, class... Args>
  T* make(Args&&... arguments) {
    return new (allocate(sizeof(T))) T(std::forward<Args>(arguments)...);
  }
  // No constructor runs: all-zero bytes must be a valid T.
  template <class T>
  std::span<T> make_array(size_t count) {
    return {static_cast<T*>(allocate(count * sizeof(T))), count};  // NOLINT(bugprone-sizeof-expression)
  }
  template <class T>
  std::span<T> copy(std::span<const T> source) {
    const std::span<T> result = make_array<T>(source.size());
    std::copy(source.begin(), source.end(), result.begin());
    return result;
  }
  // The copy is followed by a NUL.
  std::string_view copy(std::string_view text) {
    char* result = static_cast<char*>(allocate(text.size() + 1));
    return {result, text.copy(result, text.size())};
  }

  size_t reserved_bytes() const { return reserved_bytes_; }

 private:
  struct Chunk {
    Chunk* next;
    size_t size;
  };

  void* allocate_in_new_chunk(size_t bytes);

  ChunkSource& source_;
  std::byte* top_ = nullptr;
  std::byte* end_ = nullptr;
  Chunk* chunks_ = nullptr;
  size_t next_chunk_size_;
  size_t reserved_bytes_ = 0;
};

}  // namespace hearth
