// The -XX flags by name: for the command line, the management interface and -XX:+PrintFlagsFinal.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/options.h"

namespace hearth {

struct Flag {
  enum class Type : uint8_t { kBool, kInt, kLong, kBytes, kDouble, kString };
  enum Trait : uint16_t {
    kProduct = 0,
    kDiagnostic = 1,    // Needs -XX:+UnlockDiagnosticVMOptions before it.
    kExperimental = 2,  // Needs -XX:+UnlockExperimentalVMOptions before it.
    kManageable = 4,    // May be set while the VM runs.
    kInKibibytes = 8,   // The flag counts in kibibytes, its field in bytes.
    kFixed = 16,        // States a fact about Hearth, which another value does not change.
    kTuning = 32,       // Only tunes HotSpot. Its value is remembered, and has no effect.
    kLacking = 64,      // Promises a behaviour that Hearth does not have.
    kAlwaysOn = 128,    // With kLacking: it is switching the flag off that Hearth cannot do.
  };

  std::string_view name;
  Type type;
  uint16_t traits;
  uint16_t offset = 0;  // Of the field in Options, unless kTuning or kLacking.
  int64_t minimum = INT64_MIN;
  int64_t maximum = INT64_MAX;

  bool has(Trait trait) const { return (traits & trait) != 0; }
  bool has_field() const { return !has(kTuning) && !has(kLacking); }
};

using FlagValue = std::variant<bool, int64_t, double, std::string>;

std::optional<Flag> find_flag(std::string_view name);

// Hearth's own flags in the table's order, then those that it only accepts.
std::vector<Flag> all_flags();

bool is_unlocked(const Flag& flag);

// A flag without a field that was never set reads as its type's zero, unless it is always on.
FlagValue flag_value(const Flag& flag, const Options& from = options());
FlagOrigin flag_origin(const Flag& flag, const Options& from = options());

// Sets the flag from text ("true", "64m"). Returns why the text will not do, or nothing.
[[nodiscard]] std::optional<std::string> set_flag(const Flag& flag, std::string_view text, FlagOrigin origin,
                                                  Options& in = mutable_options());

// While the VM runs. A switch may also be given as 1 or 0. Returns why the flag or the text will not do, or nothing.
[[nodiscard]] std::optional<std::string> set_manageable_flag(std::string_view name, std::string_view text,
                                                             FlagOrigin origin);
// Another thread may be setting a manageable string, so its field is read through this.
std::string text_of_flag(std::string_view name);

// Records the size that the VM chose for a flag, unless the user's value is that already.
void set_flag_ergonomically(std::string_view name, uint64_t value);

// "-XX:+Name" or "-XX:Name=value".
std::string flag_as_argument(const Flag& flag, const Options& from = options());

// The flags that have been set, as arguments on one line; and HotSpot's table of them and of all that have an effect.
std::string changed_flags(const Options& from = options());
std::string flag_table(const Options& from = options());

// What -XX:+PrintCommandLineFlags and -XX:+PrintFlagsFinal ask for; usually nothing.
// Start-up prints it on standard output once the heap has its size.
std::string requested_flag_listings(const Options& from = options());

}  // namespace hearth
