#include "base/log_options.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace hearth {
namespace {

using Problem = std::optional<std::string>;

// Each with its abbreviation, in the order of LogOutput::Decorator.
constexpr char kDecorators[][2][13] = {{"time", "t"},         {"utctime", "utc"},     {"uptime", "u"},
                                       {"timemillis", "tm"},  {"uptimemillis", "um"}, {"timenanos", "tn"},
                                       {"uptimenanos", "un"}, {"hostname", "hn"},     {"pid", "p"},
                                       {"tid", "ti"},         {"level", "l"},         {"tags", "tg"}};

// Takes the next of the option's four parts off `text`. Colons inside double quotes do not end one.
std::string_view take_part(std::string_view& text) {
  size_t end = 0;
  for (bool quoted = false; end < text.size() && (quoted || text[end] != ':'); ++end) quoted ^= text[end] == '"';
  std::string_view part = text.substr(0, end);
  text.remove_prefix(std::min(end + 1, text.size()));
  return part;
}

uint8_t topics_selected_by(std::string_view tags) {
  if (tags == "all") return LogOutput::kGc | topics_selected_by("class*") | topics_selected_by("codecache*");
  if (tags == "codecache*") return LogOutput::kCodeCache | LogOutput::kEviction;
  if (tags == "class*") return LogOutput::kClassLoad | LogOutput::kClassUnload;
  if (tags.ends_with('*')) tags.remove_suffix(1);
  if (tags == "gc") return LogOutput::kGc;
  if (tags == "codecache") return LogOutput::kCodeCache;
  if (tags == "codecache+evict" || tags == "evict+codecache") return LogOutput::kEviction;
  if (tags == "class+load" || tags == "load+class") return LogOutput::kClassLoad;
  if (tags == "class+unload" || tags == "unload+class") return LogOutput::kClassUnload;
  return 0;
}

Problem parse_selections(std::string_view text, LogOutput& output, std::vector<std::string_view>& silent) {
  if (text.empty()) text = "all";
  output.selections.append(text).append(",");
  for (std::string_view selection : split(text, ',')) {
    auto [tags, level] = cut(selection, '=');
    uint8_t topics = topics_selected_by(tags);
    // Every message has the level info.
    if (level == "off" || level == "warning" || level == "error") {
      output.topics &= ~topics;
    } else if (level.empty() || level == "info" || level == "debug" || level == "trace") {
      output.topics |= topics;
      if (topics == 0 && !tags.contains("jfr")) silent.push_back(tags);
    } else {
      return fmt::format("there is no level '{}'", level);
    }
  }
  return std::nullopt;
}

Problem parse_decorators(std::string_view text, LogOutput& output) {
  if (text.empty()) return std::nullopt;
  output.decorators.clear();
  if (text == "none") return std::nullopt;
  for (std::string_view word : split(text, ',')) {
    const auto* found = std::find_if(std::begin(kDecorators), std::end(kDecorators),
                                     [&](const auto& names) { return word == names[0] || word == names[1]; });
    if (found == std::end(kDecorators)) return fmt::format("there is no decorator '{}'", word);
    output.decorators.push_back(static_cast<LogOutput::Decorator>(found - kDecorators));
  }
  std::sort(output.decorators.begin(), output.decorators.end());
  return std::nullopt;
}

Problem parse_output_options(std::string_view text, LogOutput& output) {
  for (std::string_view setting : split(text, ',')) {
    auto [name, value] = cut(setting, '=');
    if (name != "filecount" && name != "filesize") return fmt::format("there is no output option '{}'", name);
    std::optional<int64_t> number = parse_scaled_integer(value);
    if (!number || *number < 0) return fmt::format("{} must be a whole number of 0 or more", name);
    (name == "filecount" ? output.file_count : output.file_size) = *number;
  }
  return std::nullopt;
}

constexpr char kLevels[][8] = {"trace", "debug", "info", "warning", "error", "off"};

bool selects(std::string_view selector, const std::vector<std::string_view>& tags) {
  if (selector == "all") return true;
  const bool allows_more = selector.ends_with('*');
  const std::vector<std::string_view> wanted = split(cut(selector, '*').first, '+');
  return (allows_more || wanted.size() == tags.size()) &&
         std::ranges::all_of(wanted, [&](std::string_view tag) { return std::ranges::count(tags, tag) != 0; });
}

}  // namespace

std::optional<LogLevel> selected_level(std::string_view selections, std::string_view tags) {
  std::optional<LogLevel> result;
  for (std::string_view selection : split(selections, ',')) {
    const auto [selector, level] = cut(selection, '=');
    if (!selects(selector, split(tags, ','))) continue;
    const auto* found = std::find(std::begin(kLevels), std::end(kLevels), level.empty() ? "info" : level);
    result = static_cast<LogLevel>(1 + (found - kLevels));
  }
  return result;
}

std::string_view name_of(LogLevel level) { return kLevels[static_cast<int>(level) - 1]; }

LogOutput& log_output_named(std::string_view name, std::vector<LogOutput>& outputs) {
  for (LogOutput& output : outputs) {
    if (output.name == name) return output;
  }
  outputs.emplace_back().name = name;
  return outputs.back();
}

Problem parse_log_option(std::string_view text, std::vector<LogOutput>& outputs,
                         std::vector<std::string_view>& silent) {
  if (text == "async") return std::nullopt;
  if (text == "disable") {
    log_output_named("stdout", outputs);
    for (LogOutput& output : outputs) {
      output.topics = 0;
      output.selections = "all=off,";
    }
    return std::nullopt;
  }
  std::string_view selections = take_part(text);
  std::string_view name = take_part(text);
  consume_prefix(name, "file=");
  if (name.size() >= 2 && name.starts_with('"') && name.ends_with('"')) name = name.substr(1, name.size() - 2);
  LogOutput& output = log_output_named(name.empty() ? "stdout" : name, outputs);
  if (Problem problem = parse_selections(selections, output, silent)) return problem;
  if (Problem problem = parse_decorators(take_part(text), output)) return problem;
  return parse_output_options(text, output);
}

}  // namespace hearth
