#include "runtime/loading/jdk_files.h"

#include <dlfcn.h>
#include <sys/stat.h>
#include <xxhash.h>

#include <optional>
#include <vector>

#include "base/check.h"
#include "base/files.h"
#include "base/jimage.h"
#include "base/lock.h"
#include "base/options.h"

namespace hearth {
namespace {

struct PathEntry {
  std::string_view module;  // Empty for -Xbootclasspath/a.
  const char* path;
  void* jar;  // libzip's handle; null for a directory.
};

struct JdkFiles {
  std::string home;
  std::optional<JImage> image;
  std::atomic<const std::vector<PathEntry>*> paths = nullptr;  // Replaced as a whole, and never freed.
};
constinit JdkFiles* files = nullptr;

template <class Function>
Function* zip_function(const char* name) {
  return reinterpret_cast<Function*>(jdk_function("zip", name));
}

// An entry that is missing, or is not a jar, is passed over, as on the class path.
bool add_path(std::string_view module, const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return false;
  void* jar = nullptr;
  if (!S_ISDIR(status.st_mode)) {
    char* problem = nullptr;
    jar = zip_function<void*(const char*, char**)>("ZIP_Open")(path.c_str(), &problem);
    if (jar == nullptr) return false;
  }
  static constinit Mutex mutex{Rank::kLeaf};
  const LockGuard guard(mutex);
  auto* longer = files->paths != nullptr ? new std::vector(*files->paths) : new std::vector<PathEntry>;
  longer->push_back({module, strdup(path.c_str()), jar});
  files->paths = longer;
  return true;
}

std::optional<std::string> read_from_jar(void* jar, const std::string& name) {
  static auto* const find_entry = zip_function<void*(void*, const char*, int32_t*, int32_t*)>("ZIP_FindEntry");
  static auto* const read_entry = zip_function<uint8_t(void*, void*, char*, char*)>("ZIP_ReadEntry");
  int32_t size = 0;
  int32_t name_length = 0;
  void* entry = find_entry(jar, name.c_str(), &size, &name_length);
  if (entry == nullptr || size < 0) return std::nullopt;
  std::string bytes(size, '\0');
  std::string entry_name(name_length + 1, '\0');
  if (read_entry(jar, entry, bytes.data(), entry_name.data()) == 0) return std::nullopt;
  return bytes;
}

}  // namespace

std::string open_jdk_files(const std::string& home) {
  std::string problem;
  files = new JdkFiles{home, JImage::open(home + "/lib/modules", problem)};
  if (!files->image) return problem;
  for (const Options::ModulePatch& patch : options().patch_modules) {
    for (const std::string& path : patch.paths) add_path(patch.module, path);
  }
  for (const std::string& path : options().boot_class_path_append) add_path({}, path);
  return {};
}

void* jdk_function(std::string_view library, const char* name) {
  const std::string path = fmt::format("{}/lib/lib{}.so", files->home, library);
  void* handle = dlopen(path.c_str(), RTLD_LAZY);
  void* function = handle != nullptr ? dlsym(handle, name) : nullptr;
  if (function == nullptr) fatal("cannot use {} of {}: {}", name, path, dlerror());  // NOLINT(concurrency-mt-unsafe)
  return function;
}

// The start of the image is a hash table of all its names, and then their places.
uint64_t image_identity() {
  struct stat status{};
  stat((files->home + "/lib/modules").c_str(), &status);
  const std::span<const uint8_t> bytes = files->image->bytes();
  return XXH3_64bits_withSeed(bytes.data(), std::min(bytes.size(), 4 * kKiB), bytes.size() << 32 ^ status.st_mtime);
}

size_t offset_in_image(const uint8_t* bytes) { return bytes - files->image->bytes().data(); }

std::span<const uint8_t> class_in_image(std::string_view module, std::string_view class_name) {
  return resource_in_image(module, std::string(class_name).append(".class"));
}

std::span<const uint8_t> resource_in_image(std::string_view module, std::string_view name) {
  return files->image->find(module, name);
}

bool append_to_boot_path(const std::string& path) { return add_path({}, path); }

bool has_boot_paths() { return files->paths != nullptr; }

ClassOnPath class_on_boot_path(std::string_view module, std::string_view class_name) {
  const std::string name = std::string(class_name).append(".class");
  for (const PathEntry& entry : *files->paths) {
    if (entry.module != module) continue;
    std::optional<std::string> bytes =
        entry.jar != nullptr ? read_from_jar(entry.jar, name) : read_file(fmt::format("{}/{}", entry.path, name));
    if (bytes) return {std::move(*bytes), entry.path};
  }
  return {};
}

}  // namespace hearth
