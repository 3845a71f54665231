// HotSpot's ways to steer the compiler by method: -XX:CompileCommand, -XX:CompileCommandFile and -XX:CompileOnly.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/method_pattern.h"

namespace hearth {

struct CompileCommand {
  enum class Action : uint8_t { kExclude, kCompileOnly, kInline, kDontInline, kSetOption };

  Action action;
  MethodPattern methods;
  std::string option = {};  // In lower case.
  std::string value = {};
};

// From HotSpot's `package.Class::name(descriptor)` or `package/Class.name(descriptor)`; nothing if it is neither.
std::optional<MethodPattern> parse_hotspot_pattern(std::string_view text);

// Each adds to `commands`, and returns what the user should be told, with its column: what is wrong with the command,
// or that it has no effect. A faulty line of a file does not keep the others from counting.
[[nodiscard]] std::optional<std::string> parse_compile_command(std::string_view text,
                                                               std::vector<CompileCommand>& commands);
[[nodiscard]] std::vector<std::string> read_compile_commands(const std::string& path,
                                                             std::vector<CompileCommand>& commands);
void parse_compile_only(std::string_view text, std::vector<CompileCommand>& commands);

}  // namespace hearth
