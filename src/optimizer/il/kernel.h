#pragma once

namespace hearth::opt {

// A C++ function that optimized code calls directly. It takes and returns integers, pointers and Refs, and neither
// collects nor raises.
struct Kernel {
  template <class Function>
  Kernel(const char* kernel_name, Function* target)
      : name(kernel_name), function(reinterpret_cast<const void*>(target)) {}

  const char* name;
  const void* function;
};

}  // namespace hearth::opt
