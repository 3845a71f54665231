#pragma once

#include <algorithm>

#include "base/check.h"
#include "model/class.h"

namespace hearth {

// A field, perhaps inherited, of a library class that only intrinsics know. Callers keep the answer.
inline const Field& library_field(Class& cls, std::string_view name) {
  const auto found = std::ranges::find(cls.fields, name, &Field::name);
  if (found != cls.fields.end()) return *found;
  if (cls.super == nullptr) fatal("the class library has no field {} where an intrinsic needs it", name);
  return library_field(*cls.super, name);
}

}  // namespace hearth
