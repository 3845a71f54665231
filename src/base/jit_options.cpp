#include "base/jit_options.h"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <tuple>

#include "base/files.h"
#include "base/text.h"

namespace hearth {
namespace {

using Problem = std::optional<std::string>;

constexpr char kLogNames[kOptLevelCount][10] = {"no-opt", "cold", "warm", "hot", "very-hot", "scorching"};
constexpr char kOptionNames[kOptLevelCount][10] = {"noOpt", "cold", "warm", "hot", "veryHot", "scorching"};
constexpr std::string_view kSettingNames =
    "verbose vlog log traceIlGen tracePasses traceCode count profileCount optLevel firstOptLevel exclude limit "
    "limitfile";

bool same_word(std::string_view a, std::string_view b) {
  return a.size() == b.size() && strncasecmp(a.data(), b.data(), a.size()) == 0;
}

// Takes the next setting off `text`. Commas inside braces, or in the parentheses of a value, do not end one.
std::string_view take_setting(std::string_view& text) {
  const size_t equals = text.find_first_of("=,");
  const bool has_list = equals != std::string_view::npos && text.substr(equals).starts_with("=(");
  size_t end = has_list ? std::min(text.find(')'), text.size()) : 0;
  for (bool in_braces = false; end < text.size() && (in_braces || text[end] != ','); ++end) {
    if (text[end] == '{' || text[end] == '}') in_braces = text[end] == '{';
  }
  std::string_view setting = text.substr(0, end);
  text.remove_prefix(std::min(end + 1, text.size()));
  return setting;
}

bool strip_braces(std::string_view& text) {
  if (text.size() < 3 || !text.starts_with('{') || !text.ends_with('}')) return false;
  text = text.substr(1, text.size() - 2);
  return true;
}

Problem parse_verbose(std::string_view value, JitOptions& jit) {
  if (value.empty()) {
    jit.verbose |= JitOptions::kCompileEnd;
    return std::nullopt;
  }
  if (!strip_braces(value)) return "verbose takes topics in braces, as in verbose={compileStart|compileEnd}";
  constexpr uint8_t kBoth = JitOptions::kCompileStart | JitOptions::kCompileEnd;
  for (std::string_view glob : split(value, '|')) {
    uint8_t topics = (glob_matches(glob, "compileStart") ? JitOptions::kCompileStart : 0) |
                     (glob_matches(glob, "compileEnd") ? JitOptions::kCompileEnd : 0) |
                     (glob_matches(glob, "compilePerformance")
                          ? JitOptions::kCompilePerformance | JitOptions::kDeoptimization | kBoth
                          : 0) |
                     (glob_matches(glob, "deoptimization") ? JitOptions::kDeoptimization : 0) |
                     (glob_matches(glob, "codecache") ? JitOptions::kCodeCache : 0) |
                     (glob_matches(glob, "inlining") ? JitOptions::kInlining : 0);
    if (topics == 0) {
      return fmt::format(
          "there is no topic '{}'; there are compileStart, compileEnd, compilePerformance, deoptimization, inlining "
          "and "
          "codecache",
          glob);
    }
    jit.verbose |= topics;
  }
  return std::nullopt;
}

Problem parse_level(std::string_view name, std::string_view value, std::optional<OptLevel>& result) {
  for (int level = 0; level < kOptLevelCount; ++level) {
    if (same_word(value, kOptionNames[level])) {
      result = static_cast<OptLevel>(level);
      return std::nullopt;
    }
  }
  return fmt::format("{} must be noOpt, cold, warm, hot, veryHot or scorching", name);
}

// Takes the methods of a verbose log's lines "+ (level) package/Class.name(descriptor)result @ ...".
Problem parse_limit_file(std::string_view value, JitOptions& jit) {
  jit.limit_file = value;
  std::optional<int64_t> first = 1;
  std::optional<int64_t> last = INT64_MAX;
  if (value.starts_with('(') && value.ends_with(')')) {
    const std::vector<std::string_view> parts = split(value.substr(1, value.size() - 2), ',');
    if (parts.size() > 1) first = parse_scaled_integer(parts[1]);
    if (parts.size() > 2) last = parse_scaled_integer(parts[2]);
    if (parts.empty() || parts.size() > 3 || !first || !last) return "write limitfile=(FILE,FIRST_LINE,LAST_LINE)";
    value = parts[0];
  }
  const std::optional<std::string> contents = read_file(std::string(value));
  if (!contents) return fmt::format("cannot read the limitfile '{}': {}", value, std::strerror(errno));
  std::string_view rest = without_byte_order_mark(*contents);
  for (int64_t number = 1; !rest.empty() && number <= *last; ++number) {
    std::string_view line;
    std::tie(line, rest) = cut(rest, '\n');
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    if (number < *first || !line.starts_with('+')) continue;
    line = cut(line, ')').second;
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    jit.listed_methods.emplace_back(line.substr(0, line.find_first_of(" \t\r")));
  }
  std::ranges::sort(jit.listed_methods);
  return std::nullopt;
}

Problem parse_setting(std::string_view setting, JitOptions& jit) {
  auto [name, value] = cut(setting, '=');
  if (same_word(name, "verbose")) return parse_verbose(value, jit);
  if (same_word(name, "optLevel")) return parse_level("optLevel", value, jit.opt_level);
  if (same_word(name, "firstOptLevel")) return parse_level("firstOptLevel", value, jit.first_opt_level);
  if (same_word(name, "limitfile")) return parse_limit_file(value, jit);
  if (same_word(setting, "traceIlGen")) {
    jit.trace_il_gen = true;
  } else if (same_word(setting, "tracePasses")) {
    jit.trace_il_gen = jit.trace_passes = true;
  } else if (same_word(setting, "traceCode")) {
    jit.trace_il_gen = jit.trace_code = true;
  } else if (same_word(name, "log") || same_word(name, "vlog")) {
    if (value.empty()) return fmt::format("{}= needs a file name", name);
    (same_word(name, "log") ? jit.log : jit.vlog) = value;
  } else if (same_word(name, "count") || same_word(name, "profileCount")) {
    std::optional<int64_t> count = parse_scaled_integer(value);
    if (!count || *count < 0 || *count > INT_MAX) return fmt::format("{} must be a whole number of 0 or more", name);
    (same_word(name, "count") ? jit.count : jit.profile_count) = static_cast<int>(*count);
  } else if (same_word(name, "exclude") || same_word(name, "limit")) {
    if (!strip_braces(value)) return fmt::format("{0} takes a pattern in braces, as in {0}={{java/util/*}}", name);
    (same_word(name, "limit") ? jit.limit : jit.exclude).emplace_back(value);
  } else {
    std::string_view nearest = nearest_word(name, split(kSettingNames, ' '));
    if (!nearest.empty()) return fmt::format("there is no setting '{}'. Did you mean '{}'?", setting, nearest);
    return fmt::format("there is no setting '{}'; there are: {}", setting, kSettingNames);
  }
  return std::nullopt;
}

}  // namespace

std::string_view name_of(OptLevel level) { return kLogNames[static_cast<int>(level)]; }

bool JitOptions::allows(std::string_view class_name, std::string_view name, std::string_view descriptor) const {
  auto matches = [&](const MethodPattern& pattern) { return pattern.matches(class_name, name, descriptor); };
  if (!limit_file.empty() &&
      !std::ranges::binary_search(listed_methods, fmt::format("{}.{}{}", class_name, name, descriptor))) {
    return false;
  }
  return std::none_of(exclude.begin(), exclude.end(), matches) &&
         (limit.empty() || std::any_of(limit.begin(), limit.end(), matches));
}

std::vector<std::string> JitOptions::settings() const {
  std::vector<std::string> lines;
  if (count) lines.push_back(fmt::format("count={}", *count));
  for (const MethodPattern& pattern : exclude) lines.push_back(fmt::format("exclude={{{}}}", pattern.text()));
  if (first_opt_level) {
    lines.push_back(fmt::format("firstOptLevel={}", kOptionNames[static_cast<int>(*first_opt_level)]));
  }
  for (const MethodPattern& pattern : limit) lines.push_back(fmt::format("limit={{{}}}", pattern.text()));
  if (!limit_file.empty()) lines.push_back("limitfile=" + limit_file);
  if (!log.empty()) lines.push_back("log=" + log);
  if (opt_level) lines.push_back(fmt::format("optLevel={}", kOptionNames[static_cast<int>(*opt_level)]));
  if (profile_count) lines.push_back(fmt::format("profileCount={}", *profile_count));
  lines.push_back(fmt::format("samplingFrequency={}", sampling_ms));
  if (trace_code) lines.emplace_back("traceCode");
  if (trace_il_gen) lines.emplace_back("traceILGen");
  if (trace_passes) lines.emplace_back("tracePasses");
  if (verbose != 0) lines.emplace_back("verbose=1");
  if (!vlog.empty()) lines.push_back("vlog=" + vlog);
  return lines;
}

Problem parse_jit_options(std::string_view text, JitOptions& jit) {
  jit = {};
  jit.text = text;
  while (!text.empty()) {
    std::string_view setting = take_setting(text);
    if (setting.empty()) continue;
    if (Problem problem = parse_setting(setting, jit)) return problem;
  }
  if (jit.trace_il_gen && jit.log.empty()) return "traceIlGen needs log=FILE to write to";
  if (!jit.vlog.empty() && jit.verbose == 0) jit.verbose = JitOptions::kCompileEnd;
  return std::nullopt;
}

}  // namespace hearth
