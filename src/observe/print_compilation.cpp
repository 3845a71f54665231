#include "observe/print_compilation.h"

#include <fmt/core.h>
#include <unistd.h>

#include <map>

#include "base/compiler_control.h"
#include "base/options.h"
#include "base/os.h"
#include "base/text.h"
#include "model/class.h"
#include "observe/log_file.h"
#include "observe/method_text.h"
#include "tiering/control.h"

namespace hearth {
namespace {

const Method& method_of(const MethodLabel& label) { return static_cast<const Method*>(label.address)->current(); }

bool is_asked(const BodyLabel& body, std::string_view option, bool by_flag) {
  const Compiler compiler = body.level > OptLevel::kCold ? Compiler::kOptimizer : Compiler::kCold;
  return method_option(body.method, compiler, option).value_or(by_flag ? "true" : "false") == "true";
}

std::string name_and_size(const MethodLabel& label, std::optional<int> loop_entry_bci = std::nullopt) {
  const Method& method = method_of(label);
  return fmt::format("{}::{}{} ({})", dotted_name(label.class_name), printable(label.name),
                     loop_entry_bci ? fmt::format(" @ {}", *loop_entry_bci) : "",
                     method.is_native() ? "native" : fmt::format("{} bytes", method.code_length()));
}

std::string line_for(const BodyLabel& body, bool is_awaited, std::string_view remark = {}) {
  const Method& method = method_of(body.method);
  const bool has_handlers = method.code != nullptr && !method.version->file.exception_table(*method.info).empty();
  return fmt::format("{:7} {:4} {}{}{}{}{} {}       {}{}{}\n", uptime_nanos() / 1'000'000, body.compile_id,
                     body.loop_entry_bci ? '%' : ' ', method.is_synchronized() ? 's' : ' ', has_handlers ? '!' : ' ',
                     is_awaited ? 'b' : ' ', method.is_native() ? 'n' : ' ',
                     method.is_native() ? 0 : hotspot_level_of(body.level, body.profiled),
                     name_and_size(body.method, body.loop_entry_bci), remark.empty() ? "" : "   ", remark);
}

class Printer final : Sink<InliningDecided>, Sink<Compiled>, Sink<CompileFailed>, Sink<Retired> {
 public:
  Printer() {
    Sink<InliningDecided>::subscribe();
    Sink<Compiled>::subscribe();
    Sink<CompileFailed>::subscribe();
    Sink<Retired>::subscribe();
  }

 private:
  static bool prints(const BodyLabel& body) { return is_asked(body, "printcompilation", options().print_compilation); }

  std::string take_inlining(uint32_t compile_id) {
    const auto entry = inlining_.lock()->extract(compile_id);
    return entry.empty() ? "" : entry.mapped();
  }

  void on(const InliningDecided& event) override {
    constexpr size_t kMargin = 30;
    const std::string line =
        fmt::format("{:{}}@ {}   {}   {}: {}\n", "", kMargin + 2 * event.depth, event.bci, name_and_size(event.callee),
                    event.is_inlined ? "inline" : "failed to inline", event.reason);
    (*inlining_.lock())[event.compile_id] += line;
  }

  void on(const Compiled& event) override {
    const BodyLabel body{event.method, event.level, event.profiled, event.loop_entry_bci, event.compile_id};
    std::string inlining = take_inlining(event.compile_id);
    if (!is_asked(body, "printinlining", options().print_inlining)) inlining.clear();
    if (prints(body) || !inlining.empty())
      file_.write(line_for(body, event.synchronous && event.level > OptLevel::kCold) + inlining);
  }

  void on(const CompileFailed& event) override {
    const BodyLabel body{.method = event.method, .level = event.level, .compile_id = event.compile_id};
    take_inlining(event.compile_id);
    if (prints(body)) file_.write(line_for(body, false, fmt::format("COMPILE SKIPPED: {}", event.reason)));
  }

  void on(const Retired& event) override {
    if (prints(event.body)) file_.write(line_for(event.body, false, fmt::format("made not entrant: {}", event.cause)));
  }

  LogFile file_{vm_output()};
  Guarded<std::map<uint32_t, std::string>, Rank::kLeaf> inlining_;  // Of the compilations under way.
};

}  // namespace

void print_compilations_if_asked() {
  if (options().print_compilation || options().print_inlining || is_method_option_given("printcompilation") ||
      is_method_option_given("printinlining")) {
    static const Immortal<Printer> printer;
  }
}

}  // namespace hearth
