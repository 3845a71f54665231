#include "store/directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

namespace hearth::store {
namespace {

constexpr int kDirectoryFlags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;

bool is_trusted(int descriptor, struct stat& status) {
  if (descriptor < 0 || fstat(descriptor, &status) != 0) return false;
  errno = EPERM;
  return (status.st_uid == geteuid() || status.st_uid == 0) && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

// Root, run with a user's environment, must not leave that user a cache which only root can open.
bool create(const std::string& path, bool with_parent) {
  const std::string parent = path.substr(0, path.find_last_of('/', path.find_last_not_of('/')) + 1) + '.';
  struct stat status{};
  if (stat(parent.c_str(), &status) != 0) {
    if (!with_parent || !create(parent.substr(0, parent.size() - 1), false)) return false;
  } else if (geteuid() == 0 && status.st_uid != 0) {
    errno = EPERM;
    return false;
  }
  return mkdir(path.c_str(), S_IRWXU) == 0 || errno == EEXIST;
}

}  // namespace

std::string default_path() {
  if (const char* path = secure_getenv("HEARTH_STORE"); path != nullptr && *path != '\0') return path;
  // The XDG specification has relative paths ignored.
  if (const char* cache = secure_getenv("XDG_CACHE_HOME"); cache != nullptr && *cache == '/')
    return std::string(cache) + "/hearth";
  const char* home = secure_getenv("HOME");
  return home != nullptr && *home == '/' ? std::string(home) + "/.cache/hearth" : std::string();
}

std::optional<Directory> Directory::checked(int descriptor) {
  struct stat status{};
  if (is_trusted(descriptor, status))
    return Directory(descriptor, status.st_uid == geteuid() && (status.st_mode & S_IWUSR) != 0);
  if (descriptor >= 0) close(descriptor);
  return std::nullopt;
}

std::optional<Directory> Directory::open(const std::string& path, IfMissing if_missing) {
  int descriptor = ::open(path.c_str(), kDirectoryFlags);
  if (descriptor < 0 && errno == ENOENT && if_missing == IfMissing::kCreate && create(path, true))
    descriptor = ::open(path.c_str(), kDirectoryFlags);
  return checked(descriptor);
}

std::optional<Directory> Directory::open_unchecked(const std::string& path) {
  const int descriptor = ::open(path.c_str(), kDirectoryFlags);
  return descriptor >= 0 ? std::optional(Directory(descriptor, true)) : std::nullopt;
}

std::optional<Directory> Directory::child(const std::string& name, IfMissing if_missing) const {
  if (if_missing == IfMissing::kCreate && is_writable_) mkdirat(descriptor_, name.c_str(), S_IRWXU);
  return checked(openat(descriptor_, name.c_str(), kDirectoryFlags | O_NOFOLLOW));
}

std::optional<MappedFile> Directory::map(const std::string& name) const {
  const int file = openat(descriptor_, name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  struct stat status{};
  std::optional<MappedFile> mapped = is_trusted(file, status) ? MappedFile::of(file) : std::nullopt;
  if (file >= 0) close(file);
  return mapped;
}

Directory::~Directory() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::vector<std::string> Directory::names() const {
  std::vector<std::string> names;
  alignas(dirent64) char buffer[4096];
  lseek(descriptor_, 0, SEEK_SET);
  for (ssize_t size = 0; (size = getdents64(descriptor_, buffer, sizeof(buffer))) > 0;) {
    for (ssize_t at = 0; at < size; at += reinterpret_cast<dirent64*>(buffer + at)->d_reclen) {
      const std::string_view name = reinterpret_cast<dirent64*>(buffer + at)->d_name;
      if (name != "." && name != "..") names.emplace_back(name);
    }
  }
  std::ranges::sort(names);
  return names;
}

std::vector<Directory::File> Directory::files() const {
  std::vector<File> files;
  for (std::string& name : names()) {
    if (struct stat status{}; fstatat(descriptor_, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0)
      files.push_back({std::move(name), static_cast<uint64_t>(status.st_size), status.st_mtime});
  }
  return files;
}

// No descriptor stays open: a program may close those that it does not know, and reuse their numbers.
bool Directory::write(const std::string& name, std::string_view bytes, bool creates) const {
  const int how = O_WRONLY | O_NOFOLLOW | O_CLOEXEC | (creates ? O_CREAT | O_EXCL : O_APPEND);
  const int file = openat(descriptor_, name.c_str(), how, S_IRUSR | S_IWUSR);
  if (file < 0) return false;
  const bool is_written = write_fully(file, bytes);
  return close(file) == 0 && is_written;
}

bool Directory::rename(const std::string& from, const std::string& to) const {
  return renameat(descriptor_, from.c_str(), descriptor_, to.c_str()) == 0;
}

bool Directory::remove(const std::string& name) const {
  return unlinkat(descriptor_, name.c_str(), 0) == 0 ||
         (errno == EISDIR && unlinkat(descriptor_, name.c_str(), AT_REMOVEDIR) == 0);
}

}  // namespace hearth::store
