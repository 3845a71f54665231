#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/lock.h"

namespace hearth {

// Where a log goes. Each write is unbuffered and whole, so threads do not interleave and a crash loses nothing.
class LogFile {
 public:
  explicit LogFile(int descriptor) : descriptor_(descriptor) {}
  LogFile(const LogFile&) = delete;
  LogFile& operator=(const LogFile&) = delete;

  // Sends the log to a new file instead. When it has reached `rotate_at` bytes, or exists already, the file becomes
  // PATH.N, in place of the oldest of `kept` such files. With none kept it is overwritten, and grows freely.
  // Returns false, with a message on standard error, if the file cannot be created.
  [[nodiscard]] bool open(std::string path, int64_t kept = 0, int64_t rotate_at = 0);

  void write(std::string_view text);

 private:
  bool start_file();
  std::string oldest_archive() const;

  Mutex mutex_{Rank::kLog};
  int descriptor_;
  std::string path_;
  int64_t kept_ = 0;
  int64_t rotate_at_ = 0;
  int64_t written_ = 0;
  bool has_failed_ = false;
};

// By a strftime format.
std::string format_time(const char* format, int64_t epoch_millis, bool utc = false);

// Now, as 2027-01-02T15:04:05.678+0100.
std::string iso_time(bool utc);

// STEM.YYYYMMDD.HHMMSS.PID, the name of a -Xjit log.
std::string stamped_file_name(std::string_view stem);

}  // namespace hearth
