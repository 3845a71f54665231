#include "observe/verbose_log.h"

#include <fmt/core.h>

#include "base/bits.h"
#include "base/options.h"
#include "base/os.h"
#include "base/text.h"
#include "base/version.h"
#include "codecache/code_cache.h"
#include "observe/code_cache_report.h"
#include "observe/compiler_statistics.h"
#include "observe/method_text.h"
#include "observe/x64/processor_names.h"
#include "store/store.h"

namespace hearth {
namespace {

std::string queue_text(const QueueState& queue) {
  return fmt::format("Q_SZ={} Q_SZI={} QW={}", queue.size, queue.first_compilations, queue.weight);
}

int64_t now_millis() { return uptime_nanos() / 1'000'000; }

std::string record_text(const MethodLabel& method) { return fmt::format("j9m={:016X}", address_of(method.address)); }

std::string store_options_text() {
  std::string text;
  for (const std::string& argument : options().vm_arguments) {
    if (argument.starts_with("-Xshare:") || argument == "-Xnoaot" || argument.starts_with("-XX:HearthStore"))
      text.append(text.empty() ? "" : " ").append(printable(argument));
  }
  return text;
}

}  // namespace

std::string verbose_log_header(const JitOptions& jit, uintptr_t heap_end) {
  std::string header;
  auto line = [&]<class... Args>(fmt::format_string<Args...> format, Args&&... arguments) {
    header += "#INFO:  " + fmt::format(format, std::forward<Args>(arguments)...) + "\n";
  };
  auto rule = [&] { line("{:_<39}", ""); };
  ProcessorNames processor = processor_names();

  rule();
  line("Version Information:");
  for (std::string_view part : {"JIT", "JVM", "GC"})
    line("     {:<10} - Hearth {}", fmt::format("{} Level", part), hearth_version());
  line("");
  line("Processor Information:");
  line("     Platform Info:{}", processor.model);
  line("     Vendor:{}", processor.vendor);
  line("     numProc={}", available_processors());
  line("");
  rule();
  line("AOT");
  line("options specified:");
  line("     {}", store_options_text());
  line("");
  line("options in effect:");
  for (const std::string& setting : store::settings()) line("     {}", printable(setting));
  line("");
  rule();
  line("JIT");
  line("options specified:");
  line("     {}", printable(jit.text));
  line("");
  line("options in effect:");
  for (const std::string& setting : jit.settings()) line("     {}", printable(setting));
  line("     compressedRefs shiftAmount=3");
  line("     compressedRefs isLowMemHeap={:d}", heap_end <= 4 * kGiB);
  line("");
  line("StartTime: {}", format_time("%b %d %H:%M:%S %Y", wall_clock_millis() - uptime_nanos() / 1'000'000));
  line("Free Physical Memory: {} KB", free_physical_memory() / kKiB);
  if (!processor.hypervisor.empty()) {
    line("Running on hypervisor {}. CPU entitlement = {:.2f}", processor.hypervisor, processor_quota());
  }
  return header;
}

std::string verbose_log_line(const Compiled& event, Load load, bool with_time, int64_t millis) {
  if (event.is_from_store) {
    return fmt::format("+ (AOT load) {} @ {:016X}-{:016X} {} j9m={:016X} bcsz={}{} level={} t={} compThread=0\n",
                       method_text(event.method), event.code_start, event.code_end, queue_text(event.queue),
                       address_of(event.method.address), event.bytecode_size,
                       event.loop_entry_bci ? fmt::format(" DLT@{}", *event.loop_entry_bci) : "", name_of(event.level),
                       millis);
  }
  std::string words;
  if (event.is_jni) words += " JNI";
  if (event.synchronous) words += " sync";
  if (event.loop_entry_bci) words += fmt::format(" DLT@{}", *event.loop_entry_bci);
  if (with_time) words += fmt::format(" time={}us", event.cpu_nanos / 1000);
  return fmt::format(
      "+ {} {} @ {:016X}-{:016X} OrdinaryMethod {} {} j9m={:016X} bcsz={}{} t={} compThread={} CpuLoad={}%({}%avg) "
      "JvmCpu={}%\n",
      level_text(event.level, event.profiled), method_text(event.method), event.code_start, event.code_end,
      event.reason, queue_text(event.queue), address_of(event.method.address), event.bytecode_size, words, millis,
      event.compiler_thread, load.machine, load.machine_average, load.process);
}

void VerboseLog::start(uintptr_t heap_end) {
  file_.write(verbose_log_header(jit_, heap_end));
  if (has(JitOptions::kCompileStart)) Sink<CompileStarted>::subscribe();
  if (has(JitOptions::kCompileEnd) || has(JitOptions::kCodeCache)) Sink<Compiled>::subscribe();
  if (has(JitOptions::kCompileEnd)) Sink<CompileFailed>::subscribe();
  if (has(JitOptions::kInlining)) Sink<InliningDecided>::subscribe();
  if (has(JitOptions::kDeoptimization)) {
    Sink<Deoptimized>::subscribe();
    Sink<Retired>::subscribe();
  }
  if (has(JitOptions::kCodeCache)) {
    write_of_code_cache(reservation_text());
    Sink<Evicted>::subscribe();
    Sink<Swept>::subscribe();
  }
}

void VerboseLog::note_end_of_startup() {
  if (has(JitOptions::kCompilePerformance))
    file_.write(fmt::format("#JITSTATE:  t={} VM changed state to NOT_STARTUP\n", now_millis()));
}

void VerboseLog::finish() {
  if (has(JitOptions::kCompilePerformance)) {
    const CompilerStatistics all = compiler_statistics();
    file_.write(
        fmt::format("#PERF:  t={} Compiled {} bodies from {} bytes of bytecode to {} of code in {} ms; the longest "
                    "took {} us; {} failed\n",
                    now_millis(), all.bodies, all.bytecode_bytes, all.code_bytes, all.total_nanos / 1'000'000,
                    all.peak_nanos / 1000, all.failures));
  }
  if (!has(JitOptions::kCodeCache)) return;
  const std::string report = code_cache_report();
  for (const std::string_view line : split(report, '\n')) write_of_code_cache(line);
}

void VerboseLog::write_of_code_cache(std::string_view message) {
  file_.write(fmt::format("#CODECACHE:  {}\n", message));
}

void VerboseLog::on(const Evicted& event) {
  write_of_code_cache(fmt::format("{} {} t={}", eviction_text(event), record_text(event.method), now_millis()));
}

void VerboseLog::on(const Swept& event) {
  write_of_code_cache(fmt::format("{} t={}", sweep_text(event), now_millis()));
}

void VerboseLog::on(const Deoptimized& event) {
  file_.write(fmt::format("#HK:  t={} Deoptimized {} at {} bci={} line={} {} code={}: {}\n", now_millis(),
                          method_text(event.compiled), method_text(event.method), event.bci, event.line,
                          record_text(event.compiled), event.discards_code ? "discarded" : "kept", event.reason));
}

void VerboseLog::on(const Retired& event) {
  if (event.cause == kReplaced || event.cause == kEvicted || event.cause == kSpeculationFailed) return;
  file_.write(fmt::format("#HK:  t={} Discarded {} {} {}: {}\n", now_millis(),
                          level_text(event.body.level, event.body.profiled), method_text(event.body.method),
                          record_text(event.body.method), event.cause));
}

void VerboseLog::on(const InliningDecided& event) {
  file_.write(fmt::format("#INL:  id={} depth={} {} bci={} line={} {} {}: {}\n", event.compile_id, event.depth,
                          method_text(event.caller), event.bci, event.line, event.is_inlined ? "inlined" : "called",
                          method_text(event.callee), event.reason));
}

void VerboseLog::on(const CompileStarted& event) {
  file_.write(fmt::format(" {} Compiling {} OrdinaryMethod j9m={:016X} t={} compThread={}\n",
                          level_text(event.level, event.profiled), method_text(event.method),
                          address_of(event.method.address), now_millis(), event.compiler_thread));
}

void VerboseLog::on(const Compiled& event) {
  if (has(JitOptions::kCodeCache)) {
    write_of_code_cache(fmt::format("Installed {} {} bytes={} @ {:016X} {} t={}",
                                    level_text(event.level, event.profiled), method_text(event.method),
                                    footprint_of(event.code_end - event.code_start), event.code_start,
                                    record_text(event.method), now_millis()));
  }
  if (!has(JitOptions::kCompileEnd)) return;
  Load load = load_meter_.lock()->read();
  file_.write(verbose_log_line(event, load, has(JitOptions::kCompilePerformance), now_millis()));
}

void VerboseLog::on(const CompileFailed& event) {
  file_.write(fmt::format("! {} {} {} j9m={:016X} t={} time={}us {} compThread={}\n", level_text(event.level),
                          method_text(event.method), queue_text(event.queue), address_of(event.method.address),
                          now_millis(), event.cpu_nanos / 1000, event.reason, event.compiler_thread));
}

}  // namespace hearth
