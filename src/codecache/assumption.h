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

// An object that compiled code has as a constant, and how it was reached.
struct ConstantOrigin {
  static constexpr int32_t kFromRoot = -1;

  int32_t parent;     // An earlier constant, or kFromRoot.
  uint32_t location;  // An offset in the parent; or the address of a static field or of a pool entry.
  LoaderData* owner;  // The loader that the root belongs to: the object lives as long as that does anyway.
};

}  // namespace hearth
