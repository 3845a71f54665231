#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/files.h"

namespace hearth {

// Reads a JDK's lib/modules in place. The JDK's own reader, libjimage, would bring in libstdc++.so at every start.
// Any thread may use it at any time.
class JImage {
 public:
  // Nothing if the file cannot be read or is not an image; `problem` then says why.
  static std::optional<JImage> open(const std::string& path, std::string& problem);

  std::span<const uint8_t> bytes() const { return file_.bytes(); }

  // A resource such as ("java.base", "java/lang/Object.class"), valid while the image lives. Empty if there is none.
  std::span<const uint8_t> find(std::string_view module, std::string_view name) const;

  // The module that has classes in a package, written with slashes or dots. Empty if there is none.
  std::string_view module_of_package(std::string_view package) const;

 private:
  struct Location;

  explicit JImage(MappedFile file) : file_(std::move(file)) {}

  std::optional<Location> locate(std::string_view module, std::string_view name) const;
  std::string_view string_at(uint64_t offset) const;

  MappedFile file_;
  std::span<const int32_t> redirects_;
  std::span<const uint32_t> location_offsets_;
  std::span<const uint8_t> locations_;
  std::span<const char> strings_;
  std::span<const uint8_t> data_;
};

}  // namespace hearth
