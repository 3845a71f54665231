#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hearth {

// Whether all of `text` matches `glob`, in which * stands for any run of characters and ? for one.
bool glob_matches(std::string_view glob, std::string_view text);

// Picks methods by `package/Class.name(descriptor)result`, with wildcards and | between alternatives.
// An alternative with no descriptor matches every overload.
class MethodPattern {
 public:
  explicit MethodPattern(std::string_view text);

  bool matches(std::string_view class_name, std::string_view name, std::string_view descriptor) const;
  const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::vector<std::string> globs_;
};

}  // namespace hearth
