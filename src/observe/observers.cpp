#include "observe/observers.h"

#include <unistd.h>

#include <atomic>

#include "base/compiler_control.h"
#include "base/files.h"
#include "base/options.h"
#include "observe/code_cache_report.h"
#include "observe/compilation_log.h"
#include "observe/compile_times.h"
#include "observe/compiler_statistics.h"
#include "observe/log_outputs.h"
#include "observe/method_history.h"
#include "observe/perf_names.h"
#include "observe/print_compilation.h"
#include "observe/trace_log.h"
#include "observe/verbose_log.h"

namespace hearth {
namespace {

// Sinks are never freed: daemon threads may emit events while the process exits.
CompileTimes* compile_times;
CompilationLog* compilation_log;
VerboseLog* verbose_log;

// Null if the file cannot be created.
LogFile* open_jit_log(const std::string& stem) {
  auto* file = new LogFile(STDERR_FILENO);
  if (stem.empty() || file->open(stamped_file_name(stem))) return file;
  delete file;
  return nullptr;
}

bool start_jit_logs(const JitOptions& jit, uintptr_t heap_end) {
  LogFile* verbose_file = nullptr;
  if (jit.verbose != 0) {
    verbose_file = open_jit_log(jit.vlog);
    if (verbose_file == nullptr) return false;
    verbose_log = new VerboseLog(jit, *verbose_file);
    verbose_log->start(heap_end);
  }
  if (jit.trace_il_gen) {
    LogFile* file = jit.log == jit.vlog ? verbose_file : open_jit_log(jit.log);
    if (file == nullptr) return false;
    (new TraceLog(*file))->subscribe();
  }
  return true;
}

void set_standard_output_tags(std::string_view tags, bool on) {
  static_cast<void>(configure_logs(fmt::format("{}={}", tags, on ? "info" : "off")));  // Standard output is open.
}

}  // namespace

bool start_observers(uintptr_t heap_end) {
  start_compiler_statistics();
  start_method_histories();
  if (!load_initial_directives() || (options().perf_jit_dump && !start_jit_dump())) return false;
  print_compilations_if_asked();
  if (!start_log_outputs()) return false;
  if (options().ci_time) {
    compile_times = new CompileTimes();
    compile_times->subscribe();
  }
  if (options().log_compilation) {
    compilation_log = new CompilationLog();
    if (!compilation_log->start(options().log_file)) return false;
  }
  return start_jit_logs(options().jit, heap_end);
}

void note_end_of_startup() {
  if (verbose_log != nullptr) verbose_log->note_end_of_startup();
}

void stop_observers() {
  static constinit std::atomic<bool> has_stopped = false;
  if (has_stopped.exchange(true)) return;
  if (compile_times != nullptr) write_fully(vm_output(), compile_times->report());
  if (options().print_code_cache) write_fully(vm_output(), code_cache_report());
  if (const auto problem = options().dump_perf_map_at_exit ? write_perf_map() : std::nullopt)
    write_fully(STDERR_FILENO, "Hearth warning: " + *problem + "\n");
  if (compilation_log != nullptr) compilation_log->finish();
  if (verbose_log != nullptr) verbose_log->finish();
  finish_log_outputs();
}

void set_verbose_class(bool on) {
  mutable_options().verbose_class = on;
  set_standard_output_tags("class*", on);
}

void set_verbose_gc(bool on) {
  mutable_options().verbose_gc = on;
  set_standard_output_tags("gc", on);
}

}  // namespace hearth
