#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

namespace hearth {

// Of an entry's inflated bytes.
struct ZipEntry {
  uint32_t crc;
  uint32_t size;

  auto operator<=>(const ZipEntry&) const = default;
};

// From the central directory, sorted. Empty if the file cannot be read or is no zip archive.
std::vector<ZipEntry> list_zip(const std::string& path);

}  // namespace hearth
