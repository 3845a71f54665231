#include "observe/x64/processor_names.h"

#include <cpuid.h>

#include <cstdint>
#include <initializer_list>

namespace hearth {
namespace {

struct Leaf {
  explicit Leaf(uint32_t number) { __cpuid(number, eax, ebx, ecx, edx); }
  uint32_t eax = 0;
  uint32_t ebx = 0;
  uint32_t ecx = 0;
  uint32_t edx = 0;
};

std::string text_in(std::initializer_list<uint32_t> registers) {
  std::string text(reinterpret_cast<const char*>(registers.begin()), registers.size() * sizeof(uint32_t));
  std::erase(text, '\0');
  text.erase(text.find_last_not_of(' ') + 1);
  return text.erase(0, text.find_first_not_of(' '));
}

}  // namespace

ProcessorNames processor_names() {
  Leaf vendor(0);
  Leaf a(0x80000002);
  Leaf b(0x80000003);
  Leaf c(0x80000004);
  bool is_virtual = Leaf(1).ecx >> 31 != 0;
  Leaf hypervisor(0x40000000);
  return {text_in({a.eax, a.ebx, a.ecx, a.edx, b.eax, b.ebx, b.ecx, b.edx, c.eax, c.ebx, c.ecx, c.edx}),
          text_in({vendor.ebx, vendor.edx, vendor.ecx}),
          is_virtual ? text_in({hypervisor.ebx, hypervisor.ecx, hypervisor.edx}) : ""};
}

}  // namespace hearth
