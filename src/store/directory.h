#pragma once

// The store's directories. They hold machine code, so nothing is used that anyone but its user or root could have
// written. Checks are made on open descriptors, which no one can swap afterwards.

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/files.h"

namespace hearth::store {

// $HEARTH_STORE, $XDG_CACHE_HOME/hearth or ~/.cache/hearth; empty if the environment names none.
std::string default_path();

class Directory {
 public:
  enum class IfMissing : uint8_t { kFail, kCreate };
  struct File {
    std::string name;
    uint64_t size;
    int64_t modified_seconds;
  };

  // These give nothing on failure, with errno set: EPERM if others could have written it.
  // Creates the parent too, but no more than that.
  static std::optional<Directory> open(const std::string& path, IfMissing if_missing);
  // For a place that is trusted for other reasons.
  static std::optional<Directory> open_unchecked(const std::string& path);
  std::optional<Directory> child(const std::string& name, IfMissing if_missing) const;
  std::optional<MappedFile> map(const std::string& name) const;

  Directory(Directory&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)), is_writable_(other.is_writable_) {}
  Directory& operator=(Directory&&) = delete;
  ~Directory();

  int descriptor() const { return descriptor_; }
  // By its mode, even for root.
  bool is_writable() const { return is_writable_; }
  // Sorted, without "." and "..".
  std::vector<std::string> names() const;
  std::vector<File> files() const;

  // Appends, or if `creates` starts an owner-only file.
  bool write(const std::string& name, std::string_view bytes, bool creates) const;
  bool rename(const std::string& from, const std::string& to) const;
  bool remove(const std::string& name) const;

 private:
  Directory(int descriptor, bool is_writable) : descriptor_(descriptor), is_writable_(is_writable) {}
  static std::optional<Directory> checked(int descriptor);

  int descriptor_;
  bool is_writable_;
};

}  // namespace hearth::store
