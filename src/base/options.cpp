#include "base/options.h"

#include <unistd.h>

#include <algorithm>

namespace hearth {

Immortal<Options> internal::global_options;

const char* Options::property(std::string_view name) const {
  for (const Property& candidate : properties) {
    if (candidate.name == name) return candidate.value.c_str();
  }
  return nullptr;
}

bool Options::assertions_enabled(std::string_view class_name, bool is_system_class) const {
  bool enabled = is_system_class ? system_assertions : user_assertions;
  if (assertion_directives.empty()) return enabled;

  std::string name(class_name);
  std::replace(name.begin(), name.end(), '/', '.');
  // The most specific directive decides, which is the one with the longest name; among equals, the last.
  size_t longest = 0;
  for (const AssertionDirective& directive : assertion_directives) {
    size_t length = directive.name.size();
    bool applies = !directive.is_package ? name == directive.name
                   : length == 0         ? !name.contains('.')
                                         : name.starts_with(directive.name) && name[length] == '.';
    if (applies && length >= longest) {
      longest = length;
      enabled = directive.enabled;
    }
  }
  return enabled;
}

int vm_output() { return options().vm_output_to_stderr ? STDERR_FILENO : STDOUT_FILENO; }

}  // namespace hearth
