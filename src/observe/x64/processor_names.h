#pragma once

#include <string>

namespace hearth {

struct ProcessorNames {
  std::string model;
  std::string vendor;
  std::string hypervisor;  // Empty on a real machine.
};

ProcessorNames processor_names();

}  // namespace hearth
