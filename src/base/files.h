#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace hearth {

// Reads to the end, so it also serves /proc and pipes. Nothing on failure, with errno set: EFBIG past 256 MB.
std::optional<std::string> read_file(const std::string& path);

// Writes all of `text`, going on after a signal or a short write. False on failure, with errno set.
bool write_fully(int descriptor, std::string_view text);

// Creates or replaces the file. False on failure, with errno set.
bool write_file(const std::string& path, std::string_view text);

// With each %p as this process's id.
std::string with_process_id(std::string text);

// A regular file, mapped read-only for as long as this object lives.
class MappedFile {
 public:
  // Nothing on failure, with errno set.
  static std::optional<MappedFile> open(const std::string& path);
  // Leaves the descriptor open.
  static std::optional<MappedFile> of(int descriptor);

  MappedFile(MappedFile&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  MappedFile& operator=(MappedFile&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~MappedFile();

  std::span<const uint8_t> bytes() const { return bytes_; }

 private:
  explicit MappedFile(std::span<const uint8_t> bytes) : bytes_(bytes) {}

  std::span<const uint8_t> bytes_;
};

}  // namespace hearth
