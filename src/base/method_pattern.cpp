#include "base/method_pattern.h"

#include <algorithm>

#include "base/text.h"

namespace hearth {

bool glob_matches(std::string_view glob, std::string_view text) {
  // Only the last star is ever retried: whatever an earlier one could still swallow, it can too.
  size_t at = 0;
  size_t after_star = std::string_view::npos;
  size_t retry_from = 0;
  for (size_t i = 0; i < text.size();) {
    if (at < glob.size() && glob[at] == '*') {
      after_star = ++at;
      retry_from = i;
    } else if (at < glob.size() && (glob[at] == '?' || glob[at] == text[i])) {
      ++at;
      ++i;
    } else if (after_star != std::string_view::npos) {
      at = after_star;
      i = ++retry_from;
    } else {
      return false;
    }
  }
  return glob.find_first_not_of('*', at) == std::string_view::npos;
}

MethodPattern::MethodPattern(std::string_view text) : text_(text) {
  for (std::string_view alternative : split(text, '|')) {
    std::string& glob = globs_.emplace_back(alternative);
    if (glob.ends_with(')')) {
      glob += '*';
    } else if (glob.find('(') == std::string::npos && !glob.ends_with('*')) {
      glob += "(*";
    }
  }
}

bool MethodPattern::matches(std::string_view class_name, std::string_view name, std::string_view descriptor) const {
  std::string method(class_name);
  method.append(".").append(name).append(descriptor);
  return std::any_of(globs_.begin(), globs_.end(), [&](const std::string& glob) { return glob_matches(glob, method); });
}

}  // namespace hearth
