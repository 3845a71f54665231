// Kernels (see copy.h) for AES and GHASH. None takes a time that depends on keys or data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace hearth::kernels {

// Whether this processor can run them.
bool has_ciphers();

inline constexpr size_t kAesBlockSize = 16;

// As AESCrypt expands one: 44, 52 or 60 big-endian words. For decryption, the last round's come first.
using AesKey = std::span<const uint32_t>;

// Each does whole blocks. `to` may be `from`, or below it. `state` is the block that the mode carries along.
void aes_encrypt(AesKey key, uint8_t* to, const uint8_t* from, size_t blocks);
void aes_decrypt(AesKey key, uint8_t* to, const uint8_t* from, size_t blocks);
void aes_encrypt_chained(AesKey key, uint8_t* to, const uint8_t* from, size_t blocks, uint8_t* state);
void aes_decrypt_chained(AesKey key, uint8_t* to, const uint8_t* from, size_t blocks, uint8_t* state);
void aes_count(AesKey key, uint8_t* to, const uint8_t* from, size_t blocks, uint8_t* state);

// The state and the subkey are two big-endian halves each. The rest of `subkey` is zero at first, and is kept for this.
inline constexpr size_t kGhashSubkeyLength = 18;
void ghash(uint64_t* state, uint64_t* subkey, const uint8_t* from, size_t blocks);

}  // namespace hearth::kernels
