#include "api/attach/request_format.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/text.h"

namespace hearth::attach {

Request parse_request(std::string_view bytes) {
  if (bytes.size() > kLongestRequest) return {fmt::format("The request is over {} bytes.\n", kLongestRequest)};
  if (std::ranges::count(bytes, '\0') < kRequestFields) return {"The request is incomplete.\n"};
  const auto next = [&] {
    std::string_view text;
    std::tie(text, bytes) = cut(bytes, '\0');
    return std::string(text);
  };
  if (next() != "1") return {"The protocol's version is 1.\n", kWrongVersion};
  return {.status = kSuccess, .operation = next(), .arguments = {next(), next(), next()}};
}

}  // namespace hearth::attach
