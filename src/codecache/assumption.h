#pragma once

// A fact that compiled code relies on, and that can stop being true.

#include <cstdint>

#include "model/class.h"

namespace hearth {

struct Assumption {
  enum class Kind : uint8_t {
    kUniqueTarget,    // Every instance of `cls` selects `target` for `method`.
    kCallSiteTarget,  // The body's constant `site` is a CallSite whose target is its constant `value`.
  };

  Kind kind;
  LowPtr<Class> cls = {};
  LowPtr<Method> method = {};
  LowPtr<Method> target = {};
  uint32_t site = 0;
  uint32_t value = 0;

  bool operator==(const Assumption&) const = default;
};

}  // namespace hearth
