#include "base/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace hearth {
namespace {

class InputFile {
 public:
  explicit InputFile(const std::string& path) : descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {}
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile() {
    if (is_open()) close(descriptor_);
  }

  bool is_open() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

}  // namespace

std::optional<std::string> read_file(const std::string& path) {
  constexpr size_t kLimit = size_t{256} << 20;
  InputFile file(path);
  if (!file.is_open()) return std::nullopt;
  std::string contents;
  char buffer[4096];
  while (contents.size() <= kLimit) {
    ssize_t count = read(file.descriptor(), buffer, sizeof buffer);
    if (count == 0) return contents;
    if (count > 0) contents.append(buffer, count);
    if (count < 0 && errno != EINTR) return std::nullopt;
  }
  errno = EFBIG;
  return std::nullopt;
}

bool write_fully(int descriptor, std::string_view text) {
  while (!text.empty()) {
    ssize_t count = write(descriptor, text.data(), text.size());
    if (count > 0) text.remove_prefix(count);
    if (count < 0 && errno != EINTR) return false;
  }
  return true;
}

bool write_file(const std::string& path, std::string_view text) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (descriptor < 0) return false;
  const bool is_written = write_fully(descriptor, text);
  return close(descriptor) == 0 && is_written;
}

std::string with_process_id(std::string text) {
  for (size_t at = 0; (at = text.find("%p", at)) != std::string::npos;) text.replace(at, 2, std::to_string(getpid()));
  return text;
}

std::optional<MappedFile> MappedFile::open(const std::string& path) {
  InputFile file(path);
  return file.is_open() ? of(file.descriptor()) : std::nullopt;
}

std::optional<MappedFile> MappedFile::of(int descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0) return std::nullopt;
  if (!S_ISREG(status.st_mode)) {
    errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    return std::nullopt;
  }
  auto size = static_cast<size_t>(status.st_size);
  if (size == 0) return MappedFile(std::span<const uint8_t>());
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (start == MAP_FAILED) return std::nullopt;
  return MappedFile({static_cast<const uint8_t*>(start), size});
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<uint8_t*>(bytes_.data()), bytes_.size());
}

}  // namespace hearth
