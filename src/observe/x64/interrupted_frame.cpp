#include "observe/x64/interrupted_frame.h"

#include <algorithm>

#include "x64/null_access.h"

namespace hearth {

// The frame pointer is the body's own from just after `push rbp; mov rbp, rsp` until `leave`, which `ret` follows.
FrameLink link_of_interrupted_frame(const Body& body, const ucontext_t& context) {
  constexpr uint8_t kMakeFrame[] = {0x55, 0x48, 0x89, 0xe5};
  constexpr uint8_t kReturn = 0xc3;
  const uint8_t* pc = x64::interrupted_pc(context);
  auto* frame = reinterpret_cast<FrameLink*>(context.uc_mcontext.gregs[REG_RBP]);
  const greg_t stack = context.uc_mcontext.gregs[REG_RSP];
  // A loop body takes over a frame, and has no prologue.
  const uint8_t* push =
      body.is_loop_body() ? nullptr : std::ranges::search(std::span(body.code(), body.size()), kMakeFrame).data();
  if (*pc == kReturn || pc <= push) return {frame, *reinterpret_cast<const uint8_t**>(stack)};
  return pc - 1 == push ? *reinterpret_cast<FrameLink*>(stack) : *frame;
}

}  // namespace hearth
