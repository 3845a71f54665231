#pragma once

#include "base/events.h"
#include "model/class.h"
#include "model/method.h"

namespace hearth {

// Of its identity, so it stays valid as long as the class.
inline MethodLabel label_of(const Method& any_version) {
  const Method& method = any_version.identity();
  return {
      .class_name = method.holder->name, .name = method.name(), .descriptor = method.descriptor(), .address = &method};
}

}  // namespace hearth
