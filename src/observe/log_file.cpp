#include "observe/log_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <ctime>

#include "base/files.h"
#include "base/os.h"

namespace hearth {

bool LogFile::open(std::string path, int64_t kept, int64_t rotate_at) {
  LockGuard guard(mutex_);
  path_ = std::move(path);
  // A device, a pipe or a link such as /dev/stdout must not be renamed.
  struct stat status{};
  kept_ = lstat(path_.c_str(), &status) == 0 && !S_ISREG(status.st_mode) ? 0 : kept;
  rotate_at_ = kept_ > 0 ? rotate_at : 0;
  return start_file();
}

bool LogFile::start_file() {
  if (kept_ > 0) std::rename(path_.c_str(), oldest_archive().c_str());
  descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
  written_ = 0;
  if (descriptor_ >= 0) return true;
  write_fully(STDERR_FILENO, fmt::format("Error opening log file '{}': {}\n", path_, std::strerror(errno)));
  has_failed_ = true;
  return false;
}

std::string LogFile::oldest_archive() const {
  std::string oldest;
  std::pair<time_t, int64_t> oldest_time;
  for (int64_t number = 0; number < kept_; ++number) {
    std::string name = fmt::format("{}.{:0{}}", path_, number, std::to_string(kept_ - 1).size());
    struct stat status{};
    if (stat(name.c_str(), &status) != 0) return name;
    std::pair<time_t, int64_t> time(status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    if (oldest.empty() || time < oldest_time) {
      oldest = name;
      oldest_time = time;
    }
  }
  return oldest;
}

void LogFile::write(std::string_view text) {
  LockGuard guard(mutex_);
  if (!write_fully(descriptor_, text) && !path_.empty() && !std::exchange(has_failed_, true)) {
    write_fully(STDERR_FILENO, fmt::format("Hearth warning: cannot write to '{}': {}\n", path_, std::strerror(errno)));
  }
  written_ += std::ssize(text);
  if (rotate_at_ > 0 && written_ >= rotate_at_) {
    close(descriptor_);
    start_file();
  }
}

std::string format_time(const char* format, int64_t epoch_millis, bool utc) {
  time_t seconds = epoch_millis / 1000;
  tm fields{};
  (utc ? gmtime_r : localtime_r)(&seconds, &fields);
  // The class library sets the user's locale, whose month names are not the logs'.
  static const locale_t kPlainLocale = newlocale(LC_TIME_MASK, "C", nullptr);
  char text[64];
  return {text, strftime_l(text, sizeof text, format, &fields, kPlainLocale)};
}

std::string iso_time(bool utc) {
  int64_t now = wall_clock_millis();
  return fmt::format("{}.{:03}{}", format_time("%FT%T", now, utc), now % 1000, format_time("%z", now, utc));
}

std::string stamped_file_name(std::string_view stem) {
  return fmt::format("{}.{}.{}", stem, format_time("%Y%m%d.%H%M%S", wall_clock_millis()), getpid());
}

}  // namespace hearth
