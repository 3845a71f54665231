#include "observe/tagged_log.h"

#include <fmt/core.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>

#include "base/bits.h"
#include "base/files.h"
#include "base/os.h"
#include "base/text.h"
#include "observe/code_cache_report.h"
#include "observe/method_text.h"

namespace hearth {
namespace {

std::string host_name() {
  utsname names{};
  uname(&names);
  return names.nodename;
}

std::string decoration(LogOutput::Decorator decorator, std::string_view tags, LogLevel level) {
  using enum LogOutput::Decorator;
  switch (decorator) {
    case kTime: return iso_time(false);
    case kUtcTime: return iso_time(true);
    case kUptime: return fmt::format("{:.3f}s", static_cast<double>(uptime_nanos()) / 1e9);
    case kTimeMillis: return fmt::format("{}ms", wall_clock_millis());
    case kUptimeMillis: return fmt::format("{}ms", uptime_nanos() / 1'000'000);
    case kTimeNanos: return fmt::format("{}ns", monotonic_nanos());
    case kUptimeNanos: return fmt::format("{}ns", uptime_nanos());
    case kHostName: return host_name();
    case kPid: return std::to_string(getpid());
    case kTid: return std::to_string(gettid());
    case kLevel: return std::string(name_of(level));
    case kTags: break;
  }
  return std::string(tags);
}

std::string expanded_path(std::string path) {
  if (size_t at = path.find("%t"); at != std::string::npos) {
    path.replace(at, 2, format_time("%F_%H-%M-%S", wall_clock_millis()));
  }
  return with_process_id(path);
}

}  // namespace

TaggedLog::TaggedLog(LogOutput output)
    : output_(std::move(output)), file_(output_.name == "stderr" ? STDERR_FILENO : STDOUT_FILENO) {}

bool TaggedLog::start() {
  bool is_file = output_.name != "stdout" && output_.name != "stderr";
  if (is_file && !file_.open(expanded_path(output_.name), output_.file_count, output_.file_size)) return false;
  if ((output_.topics & LogOutput::kGc) != 0) write("gc", "Using Hearth");
  if ((output_.topics & LogOutput::kCodeCache) != 0) write("codecache", reservation_text());
  set_topics(output_.topics, true);
  return true;
}

void TaggedLog::finish() {
  if ((subscribed_ & LogOutput::kCodeCache) == 0) return;
  const std::string report = code_cache_report();
  for (const std::string_view line : split(report, '\n')) write("codecache", line);
}

template <class Event>
void TaggedLog::follow(bool on) {
  on ? Sink<Event>::subscribe() : Sink<Event>::unsubscribe();
}

void TaggedLog::set_topics(uint8_t topics, bool on) {
  uint8_t changed = topics & (on ? ~subscribed_ : subscribed_);
  subscribed_ ^= changed;
  if ((changed & LogOutput::kGc) != 0) follow<Collected>(on);
  if ((changed & LogOutput::kClassLoad) != 0) follow<ClassLoaded>(on);
  if ((changed & LogOutput::kClassUnload) != 0) follow<ClassUnloaded>(on);
  if ((changed & LogOutput::kCodeCache) != 0) follow<Swept>(on);
  if ((changed & LogOutput::kEviction) != 0) follow<Evicted>(on);
}

void TaggedLog::write(std::string_view tags, std::string_view message, LogLevel level) {
  std::string line;
  for (LogOutput::Decorator decorator : output_.decorators) line += "[" + decoration(decorator, tags, level) + "]";
  file_.write(line.append(line.empty() ? "" : " ").append(message).append("\n"));
}

void TaggedLog::on(const Collected& event) {
  constexpr std::string_view kPauses[] = {"Young", "Remark", "Full"};
  write("gc", fmt::format("GC({}) Pause {} ({}) {}M->{}M({}M) {:.3f}ms", event.id, kPauses[raw(event.pause)],
                          event.cause, event.used_before / kMiB, event.used_after / kMiB, event.capacity / kMiB,
                          static_cast<double>(event.pause_nanos) / 1e6));
}

void TaggedLog::on(const Swept& event) { write("codecache", sweep_text(event)); }

void TaggedLog::on(const Evicted& event) { write("codecache,evict", eviction_text(event)); }

void TaggedLog::on(const ClassLoaded& event) {
  write("class,load", dotted_name(event.name) + (event.source.empty() ? "" : " source: " + printable(event.source)));
}

void TaggedLog::on(const ClassUnloaded& event) {
  write("class,unload", fmt::format("unloading class {} {:#018x}", dotted_name(event.name), address_of(event.address)));
}

}  // namespace hearth
