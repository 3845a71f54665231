#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace hearth::attach {

// A request is the protocol's version, an operation and three arguments, each with a NUL after it.
inline constexpr int kRequestFields = 5;
inline constexpr size_t kLongestRequest = 64 * 1024;

using Arguments = std::array<std::string, 3>;

enum Status : int8_t { kSuccess = 0, kFailure = -1, kWrongVersion = 101 };

struct Request {
  std::string problem = {};  // If there is one, `status` is the only other field that counts.
  Status status = kFailure;
  std::string operation = {};
  Arguments arguments = {};
};
Request parse_request(std::string_view bytes);

}  // namespace hearth::attach
