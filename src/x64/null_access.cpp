#include "x64/null_access.h"

#include "thread/physical_frame.h"

namespace hearth::x64 {

const uint8_t* interrupted_pc(const ucontext_t& context) {
  return reinterpret_cast<const uint8_t*>(context.uc_mcontext.gregs[REG_RIP]);
}

void call_from_fault(ucontext_t& context, Stub stub) {
  greg_t* registers = context.uc_mcontext.gregs;
  if (code_map.in_interpreter(interrupted_pc(context))) {
    baseline_frame::at<greg_t>(reinterpret_cast<FrameLink*>(registers[REG_RBP]), baseline_frame::kInstruction) =
        registers[REG_R13];
  }
  // The kernel leaves the red zone alone, so this is not the signal's own frame.
  registers[REG_RSP] -= sizeof(greg_t);
  *reinterpret_cast<greg_t*>(registers[REG_RSP]) = registers[REG_RIP] + 1;
  registers[REG_RIP] = reinterpret_cast<greg_t>(address_of(stub));
}

}  // namespace hearth::x64
