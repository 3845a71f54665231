#include "vm/out_of_memory.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "base/files.h"
#include "base/flags.h"
#include "base/options.h"
#include "vm/counter_file.h"
#include "vm/heap_dump.h"

namespace hearth {
namespace {

constexpr int kOutOfMemoryStatus = 3;

enum Progress : uint32_t { kNotYet, kResponding, kDone };
constinit std::atomic<uint32_t> progress = kNotYet;

void print(std::string_view text) { write_fully(vm_output(), text); }

void write_dump(Mutator& m, std::string_view what) {
  const int level = options().heap_dump_gzip_level;
  std::string path = text_of_flag("HeapDumpPath");
  struct stat status{};
  const bool is_directory = stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
  if (is_directory && !path.ends_with('/')) path += '/';
  if (is_directory || path.empty()) path += level != 0 ? "java_pid%p.hprof.gz" : "java_pid%p.hprof";
  print(fmt::format("java.lang.OutOfMemoryError: {}\nDumping heap to {} ...\n", what, with_process_id(path)));
  print(dump_heap(m, {path, Objects::kAll, level}).message + "\n");
}

void run_command(Mutator& m, std::string_view what) {
  const std::string command = with_process_id(options().on_out_of_memory_error);
  const Blocked blocked(m);
  print(fmt::format(
      "#\n# java.lang.OutOfMemoryError: {}\n# -XX:OnOutOfMemoryError=\"{}\"\n#   Executing /bin/sh -c \"{}\"...\n",
      what, options().on_out_of_memory_error, command));
  // NOLINTNEXTLINE(bugprone-command-processor): the flag's value is a shell command.
  if (std::system(command.c_str()) < 0) print("#   The shell could not be started.\n");
}

}  // namespace

void respond_to_out_of_memory(Mutator& m, std::string_view what) {
  // An operator may yet switch the dump on, for the next time.
  if (!options().heap_dump_on_out_of_memory_error && options().on_out_of_memory_error.empty() &&
      !options().crash_on_out_of_memory_error && !options().exit_on_out_of_memory_error) {
    return;
  }
  if (uint32_t state = kNotYet; !progress.compare_exchange_strong(state, kResponding)) {
    // Another thread's error could end the program while the dump is being written.
    if (state == kDone || m.critical_depth != 0) return;
    const Blocked blocked(m);
    while (progress == kResponding) futex_wait(progress, kResponding);
    return;
  }
  if (options().heap_dump_on_out_of_memory_error) write_dump(m, what);
  if (!options().on_out_of_memory_error.empty()) run_command(m, what);
  if (options().crash_on_out_of_memory_error) {
    print(fmt::format("Aborting due to java.lang.OutOfMemoryError: {}\n", what));
    fatal("OutOfMemory encountered: {}", what);
  }
  if (options().exit_on_out_of_memory_error) {
    print(fmt::format("Terminating due to java.lang.OutOfMemoryError: {}\n", what));
    withdraw_counters();
    _exit(kOutOfMemoryStatus);
  }
  progress = kDone;
  futex_wake_all(progress);
}

}  // namespace hearth
