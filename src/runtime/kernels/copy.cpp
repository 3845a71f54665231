#include "runtime/kernels/copy.h"

#include <bit>
#include <cstring>

namespace hearth::kernels {

// The linker gives the bounds of a section.
[[gnu::visibility("hidden")]] extern const uint8_t move_few_start[] asm("__start_hearth_move_few");
[[gnu::visibility("hidden")]] extern const uint8_t move_few_end[] asm("__stop_hearth_move_few");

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

[[gnu::always_inline]] inline void move_at_once(uint8_t* to, const uint8_t* from, size_t bytes) {
  if (bytes > 32) {
    Bytes16 second;
    Bytes16 third;
    load(second, from + 16);
    load(third, from + bytes - 32);
    move_ends<Bytes16>(to, from, bytes);
    store(to + 16, second);
    return store(to + bytes - 32, third);
  }
  if (bytes >= 16) return move_ends<Bytes16>(to, from, bytes);
  if (bytes >= 8) return move_ends<uint64_t>(to, from, bytes);
  if (bytes >= 4) return move_ends<uint32_t>(to, from, bytes);
  if (bytes >= 2) return move_ends<uint16_t>(to, from, bytes);
  if (bytes == 1) *to = *from;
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
void move_swapped(uint8_t* to, const uint8_t* from, size_t bytes) {
  const bool is_forward = reinterpret_cast<uintptr_t>(to) - reinterpret_cast<uintptr_t>(from) >= bytes;
  for (size_t done = 0; done < bytes; done += sizeof(T)) {
    const size_t at = is_forward ? done : bytes - done - sizeof(T);
    T element;
    load(element, from + at);
    store(to + at, std::byteswap(element));
  }
}

}  // namespace

void move_elements(void* to, const void* from, size_t bytes) {
  auto* target = static_cast<uint8_t*>(to);
  const auto* source = static_cast<const uint8_t*>(from);
  bytes > kFewBytes ? move_many(target, source, bytes) : move_at_once(target, source, bytes);
}

[[gnu::section("hearth_move_few"), gnu::noinline]] void move_few(void* to, const void* from, size_t bytes) {
  move_at_once(static_cast<uint8_t*>(to), static_cast<const uint8_t*>(from), bytes);
}

bool is_in_move_few(const uint8_t* instruction) { return instruction >= move_few_start && instruction < move_few_end; }

void move_swapped(void* to, const void* from, size_t bytes, size_t element_size) {
  auto* target = static_cast<uint8_t*>(to);
  const auto* source = static_cast<const uint8_t*>(from);
  switch (element_size) {
    case 2: return move_swapped<uint16_t>(target, source, bytes);
    case 4: return move_swapped<uint32_t>(target, source, bytes);
    default: return move_swapped<uint64_t>(target, source, bytes);
  }
}

}  // namespace hearth::kernels
