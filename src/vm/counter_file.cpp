#include "vm/counter_file.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <glob.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <vector>

#include "base/files.h"
#include "base/lock.h"
#include "base/options.h"
#include "base/text.h"

namespace hearth {
namespace {

struct JavaCounter {
  std::string name;
  CounterKind kind;
  std::span<const uint8_t> value;
};
constinit Immortal<Guarded<std::vector<JavaCounter>, Rank::kLeaf>> java_counters;

struct Publication {
  uint8_t* memory = nullptr;
  std::string path;  // Empty if there is no file.
  bool is_withdrawn = false;
};
// Outermost, since the counters are read under it.
Guarded<Publication, Rank::kCounters>& publication() {
  static Immortal<Guarded<Publication, Rank::kCounters>> state;
  return *state;
}

// Null unless it is a directory that only this user can change.
DIR* open_own_directory(const std::string& path) {
  mkdir(path.c_str(), S_IRWXU | S_IRGRP | S_IXGRP | S_IROTH | S_IXOTH);
  const int descriptor = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (descriptor < 0) return nullptr;
  struct stat status{};
  const bool is_own =
      fstat(descriptor, &status) == 0 && status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
  DIR* directory = is_own ? fdopendir(descriptor) : nullptr;
  if (directory == nullptr) close(descriptor);
  return directory;
}

bool exists(int process) { return kill(process, 0) == 0 || errno != ESRCH; }

// Those of VMs that were killed. A VM in another container that shares /tmp holds a lock on its file.
void remove_stale_files(DIR* directory) {
  while (const dirent* entry = readdir(directory)) {
    const int64_t process = parse_scaled_integer(entry->d_name).value_or(0);
    if (process <= 0 || process > INT32_MAX || std::to_string(process) != entry->d_name) continue;
    if (process != getpid() && exists(static_cast<int>(process))) continue;
    const int file = openat(dirfd(directory), entry->d_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) continue;
    if (flock(file, LOCK_EX | LOCK_NB) == 0) unlinkat(dirfd(directory), entry->d_name, 0);
    close(file);
  }
}

// The mapping keeps the file's lock.
void create_file(Publication& state) {
  passwd user{};
  passwd* found = nullptr;
  std::vector<char> texts(16 * kKiB);
  if (getpwuid_r(geteuid(), &user, texts.data(), texts.size(), &found) != 0 || found == nullptr) return;
  const std::string folder = fmt::format("/tmp/hsperfdata_{}", user.pw_name);
  const std::string name = std::to_string(getpid());
  DIR* directory = open_own_directory(folder);
  if (directory == nullptr) return;
  remove_stale_files(directory);
  const int file = openat(dirfd(directory), name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  // Without its blocks, a full disk would turn a store into SIGBUS.
  const bool has_room =
      file >= 0 && flock(file, LOCK_EX | LOCK_NB) == 0 && posix_fallocate(file, 0, CounterWriter::kSize) == 0;
  void* memory =
      has_room ? mmap(nullptr, CounterWriter::kSize, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
  if (memory != MAP_FAILED) state = {static_cast<uint8_t*>(memory), folder + "/" + name};
  if (file >= 0 && memory == MAP_FAILED) unlinkat(dirfd(directory), name.c_str(), 0);
  if (file >= 0) close(file);
  closedir(directory);
}

void write_java_counters(CounterWriter& out) {
  const std::vector<JavaCounter> counters = *java_counters->lock();
  for (const auto& [name, kind, value] : counters) {
    const auto* text = reinterpret_cast<const char*>(value.data());
    kind.units == CounterKind::kString
        ? out.text(name, kind.variability, {text, strnlen(text, value.size())}, value.size())
        : out.number(name, kind, load_acquire(*reinterpret_cast<const int64_t*>(text)));
  }
}

// What the process calls itself, which differs if it is in a container.
std::string own_id_of(int process) {
  const std::string status = read_file(fmt::format("/proc/{}/status", process)).value_or("");
  for (const std::string_view line : split(status, '\n')) {
    if (line.starts_with("NSpid:")) return std::string(line.substr(line.rfind('\t') + 1));
  }
  return std::to_string(process);
}

}  // namespace

std::span<uint8_t> publish_counters() {
  auto state = publication().lock();
  if (state->memory == nullptr && options().use_perf_data && !options().perf_disable_shared_mem && !state->is_withdrawn)
    create_file(*state);
  if (state->memory == nullptr) state->memory = new uint8_t[CounterWriter::kSize]();
  CounterWriter out(state->memory);
  write_vm_counters(out);
  write_java_counters(out);
  return {state->memory, CounterWriter::kSize};
}

void withdraw_counters() {
  auto state = publication().lock();
  state->is_withdrawn = true;
  if (!state->path.empty()) unlink(std::exchange(state->path, {}).c_str());
}

void add_java_counter(std::string name, CounterKind kind, std::span<const uint8_t> value) {
  java_counters->lock()->push_back({std::move(name), kind, value});
}

std::string find_counter_file(int process) {
  if (!exists(process)) return {};
  const std::string id = own_id_of(process);
  const std::string root = id == std::to_string(process) ? "" : fmt::format("/proc/{}/root", process);
  glob_t matches{};
  std::string newest;
  time_t newest_time = 0;
  glob(fmt::format("{}/tmp/hsperfdata_*/{}", root, id).c_str(), GLOB_NOSORT, nullptr, &matches);
  for (const char* path : std::span(matches.gl_pathv, matches.gl_pathc)) {
    struct stat status{};
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_ctime < newest_time) continue;
    newest = path;
    newest_time = status.st_ctime;
  }
  globfree(&matches);
  return newest;
}

}  // namespace hearth
