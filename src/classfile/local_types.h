#pragma once

// What each local holds before each instruction, on every path that leads there. A debugger may read just those.

#include <vector>

#include "classfile/class_file.h"
#include "classfile/descriptor.h"

namespace hearth {

class LocalTypes {
 public:
  // The method has code, which is verified or trusted.
  LocalTypes(const ClassFile& file, const MethodInfo& method);

  // kInt, kLong, kFloat, kDouble or kReference; kVoid if the paths disagree, or if one assigns nothing. A long or a
  // double is in the second of its two slots, as in a frame.
  BasicType at(uint32_t bci, uint32_t slot) const {
    return slot < types_[bci].size() ? types_[bci][slot] : BasicType::kVoid;
  }

 private:
  std::vector<std::vector<BasicType>> types_;  // By bci; empty where no path leads.
};

}  // namespace hearth
