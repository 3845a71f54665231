#include "observe/compilation_log.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/files.h"
#include "base/os.h"

namespace hearth {
namespace {

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const bool is_control = static_cast<unsigned char>(c) < ' ';
    result += is_control  ? "?"
              : c == '<'  ? "&lt;"
              : c == '>'  ? "&gt;"
              : c == '&'  ? "&amp;"
              : c == '\'' ? "&apos;"
                          : std::string(1, c);
  }
  return result;
}

std::string method_attribute(const MethodLabel& method) {
  std::string class_name(method.class_name);
  std::ranges::replace(class_name, '/', '.');
  return fmt::format("method='{}'", escaped(fmt::format("{} {} {}", class_name, method.name, method.descriptor)));
}

std::string stamp() { return fmt::format("stamp='{:.3f}'", static_cast<double>(uptime_nanos()) / 1e9); }

}  // namespace

bool CompilationLog::start(std::string path) {
  if (path.empty()) path = "hotspot_pid%p.log";
  if (!file_.open(with_process_id(path))) return false;
  file_.write(fmt::format("<?xml version='1.0' encoding='UTF-8'?>\n<hotspot_log process='{}' time_ms='{}'>\n<tty>\n",
                          getpid(), wall_clock_millis()));
  Sink<Compiled>::subscribe();
  Sink<CompileFailed>::subscribe();
  Sink<Deoptimized>::subscribe();
  return true;
}

void CompilationLog::finish() {
  Sink<Compiled>::unsubscribe();
  Sink<CompileFailed>::unsubscribe();
  Sink<Deoptimized>::unsubscribe();
  file_.write("</tty>\n</hotspot_log>\n");
}

void CompilationLog::on(const Compiled& event) {
  const std::string kind =
      event.loop_entry_bci ? fmt::format(" compile_kind='osr' osr_bci='{}'", *event.loop_entry_bci) : "";
  file_.write(fmt::format("<nmethod compiler='{}'{} entry='{:#x}' size='{}' {} bytes='{}' {}/>\n", name_of(event.level),
                          kind, event.code_start, event.code_end - event.code_start, method_attribute(event.method),
                          event.bytecode_size, stamp()));
}

void CompilationLog::on(const CompileFailed& event) {
  file_.write(fmt::format("<failure compiler='{}' {} reason='{}' {}/>\n", name_of(event.level),
                          method_attribute(event.method), escaped(event.reason), stamp()));
}

void CompilationLog::on(const Deoptimized& event) {
  file_.write(fmt::format("<uncommon_trap {} reason='{}' action='{}' {}>\n<jvms bci='{}' {}/>\n</uncommon_trap>\n",
                          method_attribute(event.compiled), escaped(event.reason),
                          event.discards_code ? "make_not_entrant" : "none", stamp(), event.bci,
                          method_attribute(event.method)));
}

}  // namespace hearth
