#include "base/flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <type_traits>

#include "base/text.h"

namespace hearth {
namespace {

using enum Flag::Type;
using enum Flag::Trait;

constexpr int64_t kMaxInt = Options::kMaxInt;
constexpr int64_t kNoMaximum = Options::kNoMaximum;
using Bytes = Options::Bytes;

template <class T>
constexpr Flag::Type kTypeOf = std::is_same_v<T, bool>      ? kBool
                               : std::is_same_v<T, int>     ? kInt
                               : std::is_same_v<T, int64_t> ? kLong
                               : std::is_same_v<T, Bytes>   ? kBytes
                               : std::is_same_v<T, double>  ? kDouble
                                                            : kString;

// The name lies inside the row, so the table needs no relocation at load.
struct Row {
  char name[40];
  Flag::Type type;
  uint16_t traits;
  uint16_t offset;
  int64_t minimum;
  int64_t maximum;

  Flag flag() const { return {name, type, traits, offset, minimum, maximum}; }
};

constexpr Row kRows[] = {
#define OPTION(field, Type, initial, Name, traits, minimum, maximum, meaning) \
  {#Name, kTypeOf<Type>, traits, offsetof(Options, field), minimum, maximum},
#include "base/options.def"
#undef OPTION
};

struct HotSpotGroup {
  Flag::Type type;
  uint16_t traits;
  std::string_view names;  // Each between two spaces.

  Flag flag(std::string_view name) const { return {name, type, traits, 0, type == kBytes ? 0 : INT64_MIN}; }
};

constexpr HotSpotGroup kHotSpotGroups[] = {
#define HOTSPOT_FLAGS(type, traits, names) {type, traits, " " names},
#include "base/hotspot_flags.def"
#undef HOTSPOT_FLAGS
};

// Guards the settings, and the fields that are strings.
constinit Mutex values_mutex{Rank::kLeaf};

template <class T, class MaybeConstOptions>
auto& field(MaybeConstOptions& in, const Flag& flag) {
  using Field = std::conditional_t<std::is_const_v<MaybeConstOptions>, const T, T>;
  return *reinterpret_cast<Field*>(reinterpret_cast<uintptr_t>(&in) + flag.offset);
}

int64_t unit_of(const Flag& flag) { return flag.has(kInKibibytes) ? kKiB : 1; }

const Options::Setting* find_setting(const Flag& flag, const Options& from) {
  auto found = std::find_if(from.settings.begin(), from.settings.end(),
                            [&](const Options::Setting& setting) { return setting.name == flag.name; });
  return found == from.settings.end() ? nullptr : &*found;
}

std::optional<FlagValue> parse_value(const Flag& flag, std::string_view text) {
  switch (flag.type) {
    case kBool: return text == "true" || text == "false" ? std::optional<FlagValue>(text == "true") : std::nullopt;
    case kString: return std::string(text);
    case kDouble: {
      double value = 0;
      auto [end, error] = std::from_chars(text.begin(), text.end(), value);
      bool in_range = value >= static_cast<double>(flag.minimum) && value <= static_cast<double>(flag.maximum);
      return error == std::errc() && end == text.end() && in_range ? std::optional<FlagValue>(value) : std::nullopt;
    }
    default: {
      std::optional<int64_t> value = parse_scaled_integer(text);
      if (!value || *value < flag.minimum / unit_of(flag) || *value > flag.maximum / unit_of(flag)) return std::nullopt;
      return *value;
    }
  }
}

std::string valid_values(const Flag& flag) {
  if (flag.type == kBool) return "true or false";
  if (flag.type == kDouble && !flag.has_field()) return "a number";
  if (flag.minimum == INT64_MIN) return "a whole number";
  std::string_view kind = flag.type == kBytes ? "a size" : flag.type == kDouble ? "a number" : "a whole number";
  std::string minimum = format_scaled_integer(flag.minimum);
  if (flag.maximum == kNoMaximum) return fmt::format("{} of {} or more", kind, minimum);
  return fmt::format("{} from {} to {}", kind, minimum, format_scaled_integer(flag.maximum));
}

void store(const Flag& flag, const FlagValue& value, Options& in) {
  switch (flag.type) {
    case kBool: field<bool>(in, flag) = std::get<bool>(value); break;
    case kInt: field<int>(in, flag) = static_cast<int>(std::get<int64_t>(value)); break;
    case kLong:
    case kBytes: field<int64_t>(in, flag) = std::get<int64_t>(value) * unit_of(flag); break;
    case kDouble: field<double>(in, flag) = std::get<double>(value); break;
    case kString: field<std::string>(in, flag) = std::get<std::string>(value); break;
  }
}

std::string as_text(const FlagValue& value) {
  if (const auto* number = std::get_if<double>(&value)) return fmt::format("{:f}", *number);
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

std::vector<Flag> sorted_flags() {
  std::vector<Flag> flags = all_flags();
  std::ranges::sort(flags, {}, &Flag::name);
  return flags;
}

// One line in the layout of HotSpot's -XX:+PrintFlagsFinal, which scripts cut by field.
std::string listing_line(const Flag& flag, const Options& from) {
  constexpr char kTypes[][8] = {"bool", "int", "intx", "size_t", "double", "ccstr"};
  constexpr char kOrigins[][16] = {"default",     "command line", "management", "environment",
                                   "config file", "ergonomic",    "attach"};
  std::string_view kind = flag.has(kDiagnostic) ? "{diagnostic}" : flag.has(kManageable) ? "{manageable}" : "{product}";
  return fmt::format("{:>9} {:<40} = {:<30} {:>20} {{{}}}\n", kTypes[static_cast<int>(flag.type)], flag.name,
                     as_text(flag_value(flag, from)), kind, kOrigins[static_cast<int>(flag_origin(flag, from)) - 1]);
}

}  // namespace

std::optional<Flag> find_flag(std::string_view name) {
  for (const Row& row : kRows) {
    if (name == row.name) return row.flag();
  }
  if (name.contains(' ')) return std::nullopt;
  std::string word = fmt::format(" {} ", name);
  for (const HotSpotGroup& group : kHotSpotGroups) {
    size_t at = group.names.find(word);
    if (at != std::string_view::npos) return group.flag(group.names.substr(at + 1, name.size()));
  }
  return std::nullopt;
}

std::vector<Flag> all_flags() {
  std::vector<Flag> flags;
  for (const Row& row : kRows) flags.push_back(row.flag());
  for (const HotSpotGroup& group : kHotSpotGroups) {
    for (std::string_view name : split(group.names, ' ')) flags.push_back(group.flag(name));
  }
  return flags;
}

FlagValue flag_value(const Flag& flag, const Options& from) {
  const LockGuard guard(values_mutex);
  if (!flag.has_field()) {
    const Options::Setting* setting = find_setting(flag, from);
    std::string_view zero = flag.has(kAlwaysOn)    ? "true"
                            : flag.type == kBool   ? "false"
                            : flag.type == kString ? ""
                                                   : "0";
    return parse_value(flag, setting != nullptr ? setting->value : zero).value_or(false);
  }
  switch (flag.type) {
    case kBool: return field<bool>(from, flag);
    case kInt: return int64_t{field<int>(from, flag)};
    case kDouble: return field<double>(from, flag);
    case kString: return field<std::string>(from, flag);
    default: return field<int64_t>(from, flag) / unit_of(flag);
  }
}

bool is_unlocked(const Flag& flag) {
  return (!flag.has(kDiagnostic) || options().unlock_diagnostic_vm_options) &&
         (!flag.has(kExperimental) || options().unlock_experimental_vm_options);
}

FlagOrigin flag_origin(const Flag& flag, const Options& from) {
  const LockGuard guard(values_mutex);
  const Options::Setting* setting = find_setting(flag, from);
  return setting != nullptr ? setting->origin : FlagOrigin::kDefault;
}

std::optional<std::string> set_flag(const Flag& flag, std::string_view text, FlagOrigin origin, Options& in) {
  std::optional<FlagValue> value = parse_value(flag, text);
  if (!value) return fmt::format("{} must be {}", flag.name, valid_values(flag));
  if (flag.has(kFixed)) return std::nullopt;
  const LockGuard guard(values_mutex);
  if (flag.has_field()) store(flag, *value, in);
  std::erase_if(in.settings, [&](const Options::Setting& setting) { return setting.name == flag.name; });
  in.settings.push_back({flag.name, std::string(text), origin});
  return std::nullopt;
}

std::optional<std::string> set_manageable_flag(std::string_view name, std::string_view text, FlagOrigin origin) {
  const std::optional<Flag> flag = find_flag(name);
  if (!flag) return fmt::format("flag {} does not exist", name);
  if (!flag->has(kManageable)) return fmt::format("flag '{}' cannot be changed while the VM runs", name);
  if (flag->type == kBool && (text == "1" || text == "0")) text = text == "1" ? "true" : "false";
  if (flag->has(kLacking) && text != "false" && text != "0") return fmt::format("Hearth does not implement {}", name);
  return set_flag(*flag, text, origin);
}

std::string text_of_flag(std::string_view name) {
  const std::optional<Flag> flag = find_flag(name);
  return flag ? as_text(flag_value(*flag)) : "";
}

void set_flag_ergonomically(std::string_view name, uint64_t value) {
  std::optional<Flag> flag = find_flag(name);
  if (flag && flag_value(*flag) != FlagValue(static_cast<int64_t>(value))) {
    static_cast<void>(set_flag(*flag, std::to_string(value), FlagOrigin::kErgonomic));
  }
}

std::string flag_as_argument(const Flag& flag, const Options& from) {
  FlagValue value = flag_value(flag, from);
  if (flag.type == kBool) return fmt::format("-XX:{}{}", std::get<bool>(value) ? '+' : '-', flag.name);
  return fmt::format("-XX:{}={}", flag.name, as_text(value));
}

std::string changed_flags(const Options& from) {
  std::string text;
  for (const Flag& flag : sorted_flags()) {
    if (flag_origin(flag, from) != FlagOrigin::kDefault) text += flag_as_argument(flag, from) + " ";
  }
  return text;
}

std::string flag_table(const Options& from) {
  std::string text = "[Global flags]\n";
  for (const Flag& flag : sorted_flags()) {
    if (flag.has_field() || flag_origin(flag, from) != FlagOrigin::kDefault) text += listing_line(flag, from);
  }
  return text;
}

std::string requested_flag_listings(const Options& from) {
  return (from.print_command_line_flags ? changed_flags(from) + "\n" : "") +
         (from.print_flags_final ? flag_table(from) : "");
}

}  // namespace hearth
