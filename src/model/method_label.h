#pragma once

#include "base/events.h"
#include "model/class.h"
#include "model/method.h"

namespace hearth {

inline MethodLabel label_of(const Method& method) {
  return {
      .class_name = method.holder->name, .name = method.name(), .descriptor = method.descriptor(), .address = &method};
}

}  // namespace hearth
