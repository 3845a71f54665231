// The layouts are those of PKWARE's APPNOTE, 4.3.12 to 4.3.16. The file is read and not mapped, since a build may be
// overwriting it.

#include "base/zip_listing.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <string_view>

#include "base/bits.h"

namespace hearth {
namespace {

constexpr std::string_view kEndSignature = "PK\5\6";
constexpr std::string_view kEnd64Signature = "PK\6\6";
constexpr std::string_view kEntrySignature = "PK\1\2";
constexpr size_t kEndSize = 22;
constexpr size_t kEnd64AndLocatorSize = 56 + 20;
constexpr size_t kEntrySize = 46;
constexpr size_t kLargestDirectory = 256 * kMiB;

template <class T>
T load(std::string_view bytes, size_t offset) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof(value));
  return value;
}

std::string read_before(int file, off_t end, size_t size) {
  std::string bytes(std::min<size_t>(size, std::max<off_t>(end, 0)), '\0');
  const auto wanted = static_cast<ssize_t>(bytes.size());
  return pread(file, bytes.data(), bytes.size(), end - wanted) == wanted ? bytes : std::string();
}

// It is found from its end, so that a script before the archive does no harm.
std::string central_directory(int file) {
  const off_t file_size = lseek(file, 0, SEEK_END);
  const std::string tail = read_before(file, file_size, kEnd64AndLocatorSize + kEndSize + UINT16_MAX);
  size_t end = tail.size() < kEndSize ? std::string::npos : tail.rfind(kEndSignature, tail.size() - kEndSize);
  if (end == std::string::npos) return {};
  const auto size = load<uint32_t>(tail, end + 12);
  if (end >= kEnd64AndLocatorSize && tail.compare(end - kEnd64AndLocatorSize, 4, kEnd64Signature) == 0)
    end -= kEnd64AndLocatorSize;
  return size <= kLargestDirectory ? read_before(file, file_size - static_cast<off_t>(tail.size() - end), size) : "";
}

}  // namespace

std::vector<ZipEntry> list_zip(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (file < 0) return {};
  const std::string directory = central_directory(file);
  close(file);
  std::vector<ZipEntry> entries;
  for (std::string_view rest = directory; rest.size() >= kEntrySize && rest.starts_with(kEntrySignature);) {
    entries.push_back({load<uint32_t>(rest, 16), load<uint32_t>(rest, 24)});
    const size_t size = kEntrySize + load<uint16_t>(rest, 28) + load<uint16_t>(rest, 30) + load<uint16_t>(rest, 32);
    rest.remove_prefix(std::min(size, rest.size()));
  }
  std::ranges::sort(entries);
  return entries;
}

}  // namespace hearth
