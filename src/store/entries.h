#pragma once

// This process's view of the store: the boot snapshot and its program's segments as they were at start-up, and one new
// segment for what it adds. Any thread may call these.

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "store/segment.h"

namespace hearth::store {

enum class Kind : uint8_t {
  kClassIndex,
  kVerification,
  kHasCode,
  kProfile,
  kBody,
  kColdBody,
  kModuleLayer,
  kFormsClass
};

uint64_t hash_of(std::initializer_list<uint64_t> words);
inline Key key_for(Kind kind, uint64_t subject, uint64_t part = 0) {
  return hash_of({static_cast<uint64_t>(kind), subject, part}) | uint64_t{1} << 63;
}

Key key_of_forms_class(std::string_view name);

struct Location {
  std::string snapshot;  // Empty for none.
  std::string root;      // Likewise.
  std::string program;
  uint64_t build;
  uint64_t size_limit;
};

// Once. Returns lines that say what is in use.
std::vector<std::string> open_entries(Location location);
// Valid for good; empty if there is none.
Bytes find(Key key);
// Whether `put` would keep anything.
bool is_recording();
// For later runs.
void put(Key key, Bytes bytes);
// Publishes what has been put, and stops recording.
void close_entries();

}  // namespace hearth::store
