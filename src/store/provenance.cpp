#include "store/provenance.h"

#include <tsl/robin_map.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>

#include "base/files.h"
#include "base/text.h"
#include "base/zip_listing.h"
#include "heap/heap.h"
#include "runtime/kernels/checksum.h"
#include "store/bytes.h"

namespace hearth::store {
namespace {

using Source = std::pair<const std::string, std::optional<std::vector<ZipEntry>>>;  // A URL, and its listing once read.

struct Claim {
  Source* source = nullptr;
  const Class* host = nullptr;  // Whose constants the VM made it from.
  std::optional<bool> holds = {};
};

struct Claims {
  std::map<std::string, Source::second_type, std::less<>> sources;
  tsl::robin_map<const Class*, Claim> by_class;
};
Guarded<Claims, Rank::kLeaf>* claims = nullptr;

class Unloader final : public HeapClient {
  void unload(std::span<LoaderData* const> dead) override {
    const auto locked = claims->lock();
    for (const LoaderData* loader : dead) {
      for (const Class* cls : loader->classes()) locked->by_class.erase(cls);
    }
  }
};
constinit Unloader unloader;

std::string path_of(std::string_view url) {
  consume_prefix(url, "file:");
  std::string path;
  for (size_t at = 0; at < url.size(); ++at) {
    uint8_t byte = url[at];
    if (byte == '%' && at + 2 < url.size() &&
        std::from_chars(&url[at + 1], &url[at + 2] + 1, byte, 16).ec == std::errc())
      at += 2;
    path += static_cast<char>(byte);
  }
  return path;
}

// Only the compilers ask, and they can wait for each other.
bool has_class(Source& source, const Class& cls) {
  static constinit Mutex listings_mutex{Rank::kService};
  const Bytes bytes = cls.file().bytes();
  if (source.first.ends_with('/')) {
    const std::optional<MappedFile> file = MappedFile::open(fmt::format("{}{}.class", path_of(source.first), cls.name));
    return file && std::ranges::equal(file->bytes(), bytes);
  }
  const LockGuard guard(listings_mutex);
  if (!source.second) source.second = list_zip(path_of(source.first));
  return kernels::has_checksums() &&
         std::ranges::binary_search(*source.second,
                                    ZipEntry{kernels::crc32(0, bytes), static_cast<uint32_t>(bytes.size())});
}

}  // namespace

void start_provenance() {
  claims = new std::remove_pointer_t<decltype(claims)>;
  add_heap_client(unloader);
}

bool claims_file(const ClassDefinition& definition) { return definition.source.starts_with("file:/"); }

void note_source(const Class& cls, const ClassDefinition& definition) {
  if ((definition.flags & ClassDefinition::kVmMade) != 0) {
    claims->lock()->by_class[&cls] = {.host = definition.lookup};
  } else if (claims_file(definition)) {
    const auto locked = claims->lock();
    auto source = locked->sources.find(definition.source);
    if (source == locked->sources.end()) source = locked->sources.emplace(definition.source, std::nullopt).first;
    locked->by_class[&cls] = {.source = &*source};
  }
}

bool is_from_file(const Class& cls) {
  if (cls.history != nullptr) return false;
  if (cls.has(Class::kTrusted) && !cls.has(Class::kHidden)) return true;
  Claim claim{.holds = false};
  if (const auto locked = claims->lock(); locked->by_class.contains(&cls)) claim = locked->by_class.at(&cls);
  if (claim.holds) return *claim.holds;
  claim.holds = claim.host != nullptr ? is_from_file(*claim.host) : has_class(*claim.source, cls);
  claims->lock()->by_class[&cls] = claim;
  return *claim.holds;
}

}  // namespace hearth::store
