#include "base/jimage.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/text.h"

namespace hearth {
namespace {

// The file is this header, a perfect hash table in two arrays, the locations, the strings and the resources.
struct Header {
  uint32_t magic;
  uint32_t version;
  uint32_t flags;
  uint32_t resource_count;
  uint32_t table_length;
  uint32_t locations_size;
  uint32_t strings_size;
};
constexpr uint32_t kMagic = 0xCAFEDADA;
constexpr uint32_t kVersion = 0x10000;
constexpr uint32_t kHashMultiplier = 0x01000193;

enum Attribute { kEnd, kModule, kParent, kBase, kExtension, kOffset, kCompressedSize, kSize, kAttributeCount };

// Of "/module/name".
uint32_t hash_of(std::string_view module, std::string_view name, uint32_t seed) {
  for (std::string_view part : {std::string_view("/"), module, std::string_view("/"), name}) {
    for (char c : part) seed = (seed * kHashMultiplier) ^ static_cast<uint8_t>(c);
  }
  return seed & 0x7fffffff;
}

template <class T>
std::span<const T> take(std::span<const uint8_t>& bytes, size_t count) {
  std::span<const T> taken(reinterpret_cast<const T*>(bytes.data()), count);
  bytes = bytes.subspan(taken.size_bytes());
  return taken;
}

}  // namespace

struct JImage::Location {
  uint64_t attributes[kAttributeCount] = {};
};

std::optional<JImage> JImage::open(const std::string& path, std::string& problem) {
  std::optional<MappedFile> file = MappedFile::open(path);
  if (!file) {
    problem = std::strerror(errno);
    return std::nullopt;
  }
  std::span<const uint8_t> bytes = file->bytes();
  Header header = bytes.size() >= sizeof(Header) ? take<Header>(bytes, 1)[0] : Header();
  if (header.magic != kMagic || header.version != kVersion || header.table_length == 0 ||
      uint64_t{header.table_length} * 8 + header.locations_size + header.strings_size > bytes.size()) {
    problem = "not a class image of version 1.0, or cut short";
    return std::nullopt;
  }
  JImage image(std::move(*file));
  image.redirects_ = take<int32_t>(bytes, header.table_length);
  image.location_offsets_ = take<uint32_t>(bytes, header.table_length);
  image.locations_ = take<uint8_t>(bytes, header.locations_size);
  image.strings_ = take<char>(bytes, header.strings_size);
  image.data_ = bytes;
  std::optional<Location> object = image.locate("java.base", "java/lang/Object.class");
  if (object && object->attributes[kCompressedSize] != 0) {
    problem = "the image is compressed (jlink --compress), which Hearth does not implement";
    return std::nullopt;
  }
  return image;
}

std::string_view JImage::string_at(uint64_t offset) const {
  if (offset >= strings_.size()) return {};
  return {&strings_[offset], strnlen(&strings_[offset], strings_.size() - offset)};
}

std::optional<JImage::Location> JImage::locate(std::string_view module, std::string_view name) const {
  int32_t redirect = redirects_[hash_of(module, name, kHashMultiplier) % redirects_.size()];
  size_t index = redirect < 0 ? -1 - redirect : hash_of(module, name, redirect) % redirects_.size();
  if (redirect == 0 || index >= location_offsets_.size()) return std::nullopt;

  // Each attribute is a byte, kind << 3 | (length - 1), and a big-endian value of that length.
  Location location;
  for (size_t at = location_offsets_[index]; at < locations_.size() && locations_[at] >> 3 != kEnd;) {
    int kind = locations_[at] >> 3;
    size_t end = at + 2 + (locations_[at] & 7);
    if (kind >= kAttributeCount || end > locations_.size()) return std::nullopt;
    for (++at; at < end; ++at) location.attributes[kind] = location.attributes[kind] << 8 | locations_[at];
  }

  // Absent names also land on entries.
  std::string_view parent = string_at(location.attributes[kParent]);
  std::string_view extension = string_at(location.attributes[kExtension]);
  bool same = module == string_at(location.attributes[kModule]) &&
              (parent.empty() || (consume_prefix(name, parent) && consume_prefix(name, "/"))) &&
              consume_prefix(name, string_at(location.attributes[kBase])) &&
              (extension.empty() || consume_prefix(name, ".")) && name == extension;
  return same ? std::optional(location) : std::nullopt;
}

std::span<const uint8_t> JImage::find(std::string_view module, std::string_view name) const {
  std::optional<Location> location = locate(module, name);
  if (!location || location->attributes[kCompressedSize] != 0) return {};
  uint64_t offset = location->attributes[kOffset];
  uint64_t size = location->attributes[kSize];
  if (offset > data_.size() || size > data_.size() - offset) return {};
  return data_.subspan(offset, size);
}

std::string_view JImage::module_of_package(std::string_view package) const {
  std::string dotted(package);
  std::replace(dotted.begin(), dotted.end(), '/', '.');
  // "/packages/java.lang" lists the modules that have such a directory.
  struct Entry {
    uint32_t is_empty;
    uint32_t module;
  } entry{};
  for (auto list = find("packages", dotted); list.size() >= sizeof entry; list = list.subspan(sizeof entry)) {
    std::memcpy(&entry, list.data(), sizeof entry);
    if (entry.is_empty == 0) return string_at(entry.module);
  }
  return {};
}

}  // namespace hearth
