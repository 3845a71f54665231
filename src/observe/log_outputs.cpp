#include "observe/log_outputs.h"

#include <fmt/core.h>

#include <memory>
#include <vector>

#include "base/options.h"
#include "observe/tagged_log.h"

namespace hearth {
namespace {

// The two lists run in parallel. Logs are never freed: daemon threads may emit events while the process exits.
struct Outputs {
  std::vector<LogOutput> settings;
  std::vector<TaggedLog*> logs;
};
constinit Immortal<Guarded<Outputs, Rank::kService>> all_outputs;

// `wanted` starts with the outputs that there are.
bool reconcile(Outputs& outputs, const std::vector<LogOutput>& wanted) {
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (i < outputs.logs.size()) {
      outputs.logs[i]->set_topics(wanted[i].topics, true);
      outputs.logs[i]->set_topics(~wanted[i].topics, false);
      outputs.settings[i] = wanted[i];
      continue;
    }
    auto log = std::make_unique<TaggedLog>(wanted[i]);
    if (!log->start()) return false;
    outputs.logs.push_back(log.release());
    outputs.settings.push_back(wanted[i]);
  }
  return true;
}

// A copy, so that nothing is written under the lock.
Outputs current_outputs() {
  auto outputs = all_outputs->lock();
  std::vector<LogOutput> wanted = outputs->settings;
  log_output_named("stdout", wanted);
  reconcile(*outputs, wanted);
  return *outputs;
}

LogLevel level_of(const LogOutput& output, std::string_view tags) {
  const LogLevel usual = output.name != "stdout" ? LogLevel::kOff
                         : tags == "jfr,startup" ? LogLevel::kInfo
                                                 : LogLevel::kWarning;
  return selected_level(output.selections, tags).value_or(usual);
}

}  // namespace

bool start_log_outputs() { return reconcile(*all_outputs->lock(), options().log_outputs); }

void finish_log_outputs() {
  const Outputs outputs = *all_outputs->lock();
  for (TaggedLog* log : outputs.logs) log->finish();
}

std::optional<std::string> configure_logs(std::string_view text) {
  {
    auto outputs = all_outputs->lock();
    std::vector<LogOutput> wanted = outputs->settings;
    std::vector<std::string_view> silent;
    if (std::optional<std::string> problem = parse_log_option(text, wanted, silent)) return problem;
    if (!reconcile(*outputs, wanted)) return fmt::format("the file '{}' cannot be opened", wanted.back().name);
  }
  if (const LogLevelListener listener = on_log_levels_changed) listener();
  return std::nullopt;
}

std::string describe_logs() {
  std::string text;
  for (const LogOutput& output : current_outputs().settings) {
    const std::string_view selections = output.selections;
    text += fmt::format("{} {}\n", output.name,
                        selections.empty() ? "all=warning" : selections.substr(0, selections.size() - 1));
  }
  return text;
}

bool is_on_standard_output(std::string_view tags) {
  Outputs outputs = current_outputs();
  return level_of(log_output_named("stdout", outputs.settings), tags) <= LogLevel::kInfo;
}

LogLevel log_level(std::string_view tags) {
  LogLevel least = LogLevel::kOff;
  for (const LogOutput& output : current_outputs().settings) least = std::min(least, level_of(output, tags));
  return least;
}

void write_log(std::string_view tags, LogLevel level, std::string_view message) {
  const Outputs outputs = current_outputs();
  for (size_t i = 0; i < outputs.logs.size(); ++i) {
    if (level >= level_of(outputs.settings[i], tags)) outputs.logs[i]->write(tags, message, level);
  }
}

}  // namespace hearth
