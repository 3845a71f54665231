// Kernels are leaf functions over raw memory: they check nothing, never reach a safepoint, and compiled code may call
// them directly.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hearth::kernels {

// As memmove, but a racing reader never sees part of an element, which memmove does not promise. Both addresses and
// `bytes` are multiples of the element size, which is at most 8.
void move_elements(void* to, const void* from, size_t bytes);

// The same for at most that many bytes, in plain loads and stores that a fault handler may step over.
inline constexpr size_t kFewBytes = 64;
void move_few(void* to, const void* from, size_t bytes);
bool is_in_move_few(const uint8_t* instruction);

// Reverses the bytes of each element of 2, 4 or 8 bytes. The ranges may overlap.
void move_swapped(void* to, const void* from, size_t bytes, size_t element_size);

}  // namespace hearth::kernels
