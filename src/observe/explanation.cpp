#include "observe/explanation.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/compiler_control.h"
#include "base/text.h"
#include "codecache/code_cache.h"
#include "model/loader_data.h"
#include "model/method_label.h"
#include "observe/method_history.h"
#include "observe/method_text.h"
#include "tiering/control.h"
#include "tiering/method_flags.h"
#include "tiering/policy.h"

namespace hearth {
namespace {

using Entry = MethodHistory::Entry;
using Kind = Entry::Kind;

// With a dot before each part, so that a pattern may begin with any of them, and use any separator.
std::string dotted_parts(std::string_view name) {
  std::string text = "." + dotted_name(name);
  std::ranges::replace_if(text, [](char c) { return c == '$' || c == '#'; }, '.');
  return text;
}

std::string dotted_glob(std::string_view pattern) {
  if (pattern.starts_with('{') && pattern.ends_with('}')) pattern = pattern.substr(1, pattern.size() - 2);
  std::string glob = "*" + dotted_parts(pattern);
  if (const size_t at = glob.find("::"); at != std::string::npos) glob.replace(at, 2, ".");
  return glob.ends_with(')') ? glob + "*" : glob;
}

bool has_run(const Method& method) {
  return method.entry != Method::first_entry || method.lazy_state != nullptr || method.has(Method::kReplacement);
}

std::string_view request_words(const Entry& entry) {
  if (entry.request == 'A') return "an earlier run had stored it";
  if (entry.level <= OptLevel::kCold) return entry.has_flag ? "to gather a fresh profile" : "it is in use again";
  if (entry.request == 'C') return "WhiteBox asked for it";
  if (entry.bci >= 0) return "one call kept looping there";
  switch (entry.request) {
    case 'T': return "timer samples kept finding it running";
    case 'I': return "it was still in use after its earlier code was discarded";
    case 'H': return "it, or a method inlined in it, was redefined";
    default: break;
  }
  return entry.level >= OptLevel::kHot && has_cold_tier()
             ? "its profile was mature, and it mostly loops or has been hot before"
             : "its calls and loop iterations reached the optimizer's threshold";
}

class Explainer {
 public:
  Explainer() {
    for_each_loaded_method([&](Method& method) { methods_.emplace(MethodKey::of(method), &method); });
    for_each_body([&](const Body& body) {
      if (!body.is_optimized()) return;
      for (const LowPtr<Method> inlined : body.safepoints()->methods()) {
        if (inlined != &body.method()) hosts_.emplace(MethodKey::of(*inlined), MethodKey::of(body.method()));
      }
    });
  }

  std::string explain_matches(std::string_view pattern) {
    const std::string glob = dotted_glob(pattern);
    std::multimap<std::string, Method*> matches;
    size_t unused = 0;
    for (const auto& [key, method] : methods_) {
      const std::string holder = dotted_parts(method->holder->name);
      const std::string name = holder + dotted_parts(method->name());
      if (!glob_matches(glob, holder) && !glob_matches(glob, name) &&
          !glob_matches(glob, name + dotted_parts(method->descriptor()).substr(1)))
        continue;
      has_run(*method) ? static_cast<void>(matches.emplace(name_of(key), method)) : static_cast<void>(++unused);
    }
    for (const auto& [name, method] : matches) explain(name, *method);
    if (unused != 0)
      add("{} {}matching method{} never been called.", unused, matches.empty() ? "" : "other ",
          unused == 1 ? " has" : "s have");
    if (text_.empty())
      add("No loaded method matches '{}'. Give a class or a method, as in java.lang.String::hash*", printable(pattern));
    return std::move(text_);
  }

 private:
  template <class... Args>
  void add(fmt::format_string<const Args&...> format, const Args&... arguments) {
    text_ += fmt::vformat(format, fmt::make_format_args(arguments...)) + '\n';
  }

  const Method* find(MethodKey key) const {
    const auto found = methods_.find(key);
    return found != methods_.end() ? found->second : nullptr;
  }

  std::string name_of(MethodKey key) const {
    const Method* method = find(key);
    return method != nullptr ? dotted_method_text(label_of(*method)) : "a method that has been unloaded";
  }

  std::string place_of(const Entry& entry) const {
    const Method* method = find(entry.place);
    const std::string_view file = method != nullptr ? method->version->file.source_file() : "";
    if (entry.line < 0) return fmt::format("bytecode {}", entry.bci);
    return fmt::format("{}{}", file.empty() ? "line " : printable(file) + ":", entry.line);
  }

  void explain(std::string_view name, Method& method) {
    const MethodHistory history = history_of(method);
    add("{}", name);
    explain_level(method, history);
    if (history.refusal) explain_refusal(*history.refusal);
    explain_hosts(method);
    if (!history.entries.empty()) add("  History:");
    if (history.forgotten_entries != 0) add("    {} earlier entries have been dropped.", history.forgotten_entries);
    for (const Entry& entry : history.entries)
      add("    {:8.3f} s  {}", static_cast<double>(entry.millis) / 1000, words_for(entry, method));
    for (const bool for_loops : {false, true}) {
      const Body* body = installed_body(method, for_loops);
      const MethodHistory::Inlining& inlining = history.inlining[for_loops ? 1 : 0];
      const bool is_stored = body != nullptr && body->is_optimized() && body->compile_id() > inlining.compile_id;
      is_stored ? explain_stored_inlining(*body) : explain_inlining(inlining);
    }
    add("");
  }

  void explain_level(Method& method, const MethodHistory& history) {
    const Body* body = installed_body(method, false);
    if (body == nullptr) {
      add("  Runs {}, because {}.", method.is_native() ? "native code through a shared stub" : "in the interpreter",
          why_not_compiled(method, history));
    } else if (method.is_native()) {
      add("  Runs native code through a compiled wrapper, because it is called often.");
    } else if (!body->is_optimized()) {
      add("  Runs as cold code ({} bytes), because {}.", body->size(), why_cold(method, *body, history));
    } else {
      const auto made = std::ranges::find_if(history.entries, [&](const Entry& entry) {
        return entry.kind == Kind::kCompiled && entry.compile_id == body->compile_id();
      });
      add("  Runs as {} code (#{}, {} bytes){}.", hearth::name_of(body->level()), body->compile_id(), body->size(),
          made != history.entries.end() ? fmt::format(", because {}", request_words(*made)) : "");
      if (body->level() < OptLevel::kHot) add("  It is not hot, because {}.", why_not_hot(method, history));
    }
    if (const Body* loop = installed_body(method, true); loop != nullptr && loop->is_loop_body()) {
      const uint32_t bci = loop->first_entry_bci().value_or(0);
      add("  Its loop at {} goes on in {} code (#{}, {} bytes).",
          place_of({.kind = Kind::kCompiled,
                    .bci = static_cast<int32_t>(bci),
                    .line = method.line_at(bci),
                    .place = MethodKey::of(method)}),
          hearth::name_of(loop->level()), loop->compile_id(), loop->size());
    }
  }

  static std::string last_failure(const MethodHistory& history) {
    const auto failure = std::find_if(history.entries.rbegin(), history.entries.rend(),
                                      [](const Entry& entry) { return entry.kind == Kind::kFailed; });
    return fmt::format("the optimizer could not compile it{}{}", failure != history.entries.rend() ? ": " : "",
                       failure != history.entries.rend() ? failure->reason.text() : "");
  }

  static std::string why_not_compiled(Method& method, const MethodHistory& history) {
    const MethodLabel label = label_of(method);
    if (method.state().vm_native != nullptr) return "the VM implements it itself";
    if (method.has(Method::kDebugged)) return "a debugger is watching it";
    if (!compiles_at_all()) return "the flags switch the compilers off";
    if (!may_be_compiled(label, Compiler::kCold) && !may_be_compiled(label, Compiler::kOptimizer))
      return "a flag, a compile command or a directive excludes it";
    if (is_queued(method)) return "it is waiting for the optimizer";
    if (method.is_native() && method.is_synchronized()) return "it is synchronized";
    if (!has_cold_tier() && (flags_of(method) & kWarmFailed) != 0) return last_failure(history);
    if (history.entries.empty())
      return (flags_of(method) & kHasCounted) != 0 && has_cold_tier() && may_be_compiled(label, Compiler::kCold)
                 ? "the code cache is full of code that saves more time"
                 : "it has not been used enough to be worth compiling";
    if (history.entries.back().kind == Kind::kEvicted) return "it was evicted, and has not since earned its room again";
    if (history.entries.back().kind == Kind::kFailed)
      return fmt::format("its last compilation failed: {}", history.entries.back().reason.text());
    return "it has hardly run since its code was discarded";
  }

  static std::string why_cold(Method& method, const Body& body, const MethodHistory& history) {
    if (is_queued(method)) return "it is waiting for the optimizer";
    if ((flags_of(method) & kWarmFailed) != 0) return last_failure(history);
    if (!can_compile(method, true, false)) return "a flag or a directive keeps it from the optimizer";
    if (!body.is_profiling()) return "plain cold code was asked for";
    if ((flags_of(method) & kProfileIsMature) != 0)
      return "the code cache is full of code that saves more time than optimizing it would";
    return fmt::format(
        "it is gathering a profile{}; the optimizer takes it after about {} more calls and loop iterations",
        (flags_of(method) & kWasDiscarded) != 0 ? " again after its code was discarded" : "",
        std::max(method.counter, 1));
  }

  static std::string why_not_hot(Method& method, const MethodHistory& history) {
    if (is_queued(method)) return "it is still waiting for the optimizer";
    if ((flags_of(method) & kHotFailed) != 0) return last_failure(history);
    return highest_level() < OptLevel::kHot ? "the flags stop at warm" : "too few timer samples have found it running";
  }

  void explain_refusal(const MethodHistory::Refusal& refusal) {
    const auto in_class = methods_.lower_bound({refusal.place.holder, 0});
    const bool is_known = in_class != methods_.end() && in_class->first.holder == refusal.place.holder;
    const std::string place = refusal.place.signature_hash != 0 ? name_of(refusal.place)
                              : is_known                        ? dotted_name(in_class->second->holder->name)
                                                                : "an array or a class";
    add("  A stored {} body was not used, because at the time {}.", hearth::name_of(refusal.level),
        fmt::format(fmt::runtime(refusal.reason.text()), place));
  }

  void explain_hosts(const Method& method) {
    constexpr ptrdiff_t kMostNamed = 5;
    std::vector<std::string> names;
    for (auto [host, end] = hosts_.equal_range(MethodKey::of(method)); host != end; ++host)
      names.push_back(name_of(host->second));
    std::ranges::sort(names);
    names.erase(std::unique(names.begin(), names.end()), names.end());
    for (ptrdiff_t i = 0; i < std::min(std::ssize(names), kMostNamed); ++i) add("  It is inlined in {}", names[i]);
    if (std::ssize(names) > kMostNamed) add("  It is inlined in {} more methods.", names.size() - kMostNamed);
  }

  std::string words_for(const Entry& entry, const Method& method) const {
    const std::string_view level = hearth::name_of(entry.level);
    switch (entry.kind) {
      case Kind::kCompiled:
        return fmt::format("compiled {} (#{}, {} bytes){}: {}", level, entry.compile_id, entry.bytes,
                           entry.bci >= 0 ? fmt::format(" for the loop at bytecode {}", entry.bci) : "",
                           request_words(entry));
      case Kind::kFailed: return fmt::format("could not be compiled {}: {}", level, entry.reason.text());
      case Kind::kEvicted:
        return fmt::format("evicted ({} #{}, {} bytes): the code cache needed the room for code that saves more time",
                           level, entry.compile_id, entry.bytes);
      case Kind::kDiscarded:
        return fmt::format("{} code #{} was discarded, because {}", level, entry.compile_id, entry.reason.text());
      case Kind::kDeoptimized: break;
    }
    return fmt::format("deoptimized{} at {}{}: code #{} had not expected {}, and was {}",
                       entry.times > 1 ? fmt::format(" {} times", entry.times) : "", place_of(entry),
                       entry.place != MethodKey::of(method) ? " in the inlined " + name_of(entry.place) : "",
                       entry.compile_id, entry.reason.text(), entry.has_flag ? "discarded" : "kept");
  }

  void explain_stored_inlining(const Body& body) {
    add("  Calls in code #{}, from the store, which does not keep the reasons; -Xnoaot compiles afresh:",
        body.compile_id());
    bool has_any = false;
    for (const LowPtr<Method> inlined : body.safepoints()->methods()) {
      if (inlined == &body.method()) continue;
      add("    inlined {}", name_of(MethodKey::of(*inlined)));
      has_any = true;
    }
    add("    {} call was inlined.", has_any ? "No other" : "No");
  }

  void explain_inlining(const MethodHistory::Inlining& inlining) {
    if (inlining.compile_id == 0) return;
    add("  Calls in code #{}{}", inlining.compile_id, inlining.calls.empty() ? ": none that have run." : ":");
    for (const MethodHistory::Call& call : inlining.calls) {
      add("    {:{}}{}: {} {}: {}", "", 2 * call.depth,
          call.line != 0 ? fmt::format("line {}", call.line) : fmt::format("bytecode {}", call.bci),
          call.is_inlined ? "inlined" : "did not inline", name_of(call.callee), call.reason.text());
    }
  }

  std::map<MethodKey, Method*> methods_;
  std::multimap<MethodKey, MethodKey> hosts_;  // By the method that is inlined.
  std::string text_;
};

}  // namespace

std::string explain_methods(std::string_view pattern) { return Explainer().explain_matches(trim(pattern)); }

}  // namespace hearth
