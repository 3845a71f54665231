#include "runtime/kernels/copy.h"

#include <cstring>

namespace hearth::kernels {
namespace {

using Bytes16 = uint8_t __attribute__((vector_size(16)));
using Bytes32 = uint8_t __attribute__((vector_size(32)));

template <class T>
[[gnu::always_inline]] inline void load(T& value, const uint8_t* from) {
  std::memcpy(&value, from, sizeof value);
}

template <class T>
[[gnu::always_inline]] inline void store(uint8_t* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
}

// For one to two T's worth of bytes.
template <class T>
[[gnu::always_inline]] inline void move_ends(uint8_t* to, const uint8_t* from, size_t bytes) {
  T head;
  T tail;
  load(head, from);
  load(tail, from + bytes - sizeof(T));
  store(to, head);
  store(to + bytes - sizeof(T), tail);
}

// The ends are read first and written last, so the aligned blocks between them may overlap them.
[[gnu::target_clones("avx2", "default")]] void move_many(uint8_t* to, const uint8_t* from, size_t bytes) {
  constexpr size_t kBlock = sizeof(Bytes32);
  Bytes32 head;
  Bytes32 tail;
  load(head, from);
  load(tail, from + bytes - kBlock);
  const size_t first = kBlock - reinterpret_cast<uintptr_t>(to) % kBlock;
  const size_t blocks = (bytes - first) / kBlock;
  const bool is_forward = reinterpret_cast<uintptr_t>(to) - reinterpret_cast<uintptr_t>(from) >= bytes;
  const size_t step = is_forward ? kBlock : -kBlock;
  size_t at = is_forward ? first : first + (blocks - 1) * kBlock;
#pragma GCC unroll 4
  for (size_t i = 0; i < blocks; ++i, at += step) {
    Bytes32 block;
    load(block, from + at);
    store(to + at, block);
  }
  store(to, head);
  store(to + bytes - kBlock, tail);
}

template <class T>
void move_swapped(uint8_t* to, const uint8_t* from, size_t bytes, T (*swap)(T)) {
  const bool is_forward = reinterpret_cast<uintptr_t>(to) - reinterpret_cast<uintptr_t>(from) >= bytes;
  for (size_t done = 0; done < bytes; done += sizeof(T)) {
    const size_t at = is_forward ? done : bytes - done - sizeof(T);
    T element;
    load(element, from + at);
    store(to + at, swap(element));
  }
}

}  // namespace

void move_elements(void* to, const void* from, size_t bytes) {
  auto* target = static_cast<uint8_t*>(to);
  const auto* source = static_cast<const uint8_t*>(from);
  if (bytes > 32) return move_many(target, source, bytes);
  if (bytes >= 16) return move_ends<Bytes16>(target, source, bytes);
  if (bytes >= 8) return move_ends<uint64_t>(target, source, bytes);
  if (bytes >= 4) return move_ends<uint32_t>(target, source, bytes);
  if (bytes >= 2) return move_ends<uint16_t>(target, source, bytes);
  if (bytes == 1) *target = *source;
}

void move_swapped(void* to, const void* from, size_t bytes, size_t element_size) {
  auto* target = static_cast<uint8_t*>(to);
  const auto* source = static_cast<const uint8_t*>(from);
  switch (element_size) {
    case 2: return move_swapped<uint16_t>(target, source, bytes, [](uint16_t x) { return __builtin_bswap16(x); });
    case 4: return move_swapped<uint32_t>(target, source, bytes, [](uint32_t x) { return __builtin_bswap32(x); });
    default: return move_swapped<uint64_t>(target, source, bytes, [](uint64_t x) { return __builtin_bswap64(x); });
  }
}

}  // namespace hearth::kernels
