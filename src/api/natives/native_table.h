// The tables of VmNatives. Each file of this folder defines one, and binder.cpp lists them:
//   constexpr std::array kNatives = {native<hash_code>("java/lang/Object", "hashCode")};
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "runtime/native_methods.h"

namespace hearth {

// A row holds a hash instead of its three texts, which spares the library three relocations at every start. Only boot
// classes are looked up, so 64 bits tell them apart.
struct NativeEntry {
  uint64_t key;
  VmNative function;
};
using NativeTable = std::span<const NativeEntry>;

// FNV-1a, which also runs at compile time.
constexpr uint64_t native_key(std::string_view text, uint64_t key = 0xcbf29ce484222325) {
  for (const char c : text) key = (key ^ static_cast<uint8_t>(c)) * 0x100000001b3;
  return key;
}

// Without a descriptor, a row serves every native method of that name.
template <auto kFunction>
consteval NativeEntry native(std::string_view class_name, std::string_view name, std::string_view descriptor = {}) {
  return {native_key(descriptor, native_key(name, native_key(".", native_key(class_name)))), vm_native<kFunction>};
}

// For registerNatives and the like.
inline void do_nothing(Mutator& /*m*/) {}

NativeTable object_natives();
NativeTable class_natives();
NativeTable system_natives();
NativeTable unsafe_natives();
NativeTable unsafe_access_natives();
NativeTable method_handle_natives();
NativeTable optional_module_natives();
NativeTable perf_natives();
NativeTable string_intrinsics();
NativeTable array_intrinsics();
NativeTable arithmetic_intrinsics();
// These are empty, or shorter, if the processor lacks the instructions.
NativeTable checksum_intrinsics();
NativeTable cipher_intrinsics();
NativeTable digest_intrinsics();
NativeTable base64_intrinsics();

}  // namespace hearth
