#include "thread/physical_frame.h"

namespace hearth {

void PhysicalFrame::start_run(ExitFrame* exit) {
  exit_ = nullptr;
  callee_ = nullptr;
  if (exit == nullptr) return;
  if (exit->kind == ExitKind::kArguments || exit->kind == ExitKind::kNative) {
    exit_ = exit;
  } else {
    step_to_caller_of(&exit->link, exit->kind);
  }
}

void PhysicalFrame::step_to_caller_of(FrameLink* callee, ExitKind stop) {
  if (callee->return_address == code_map.entry_return) {
    start_run(baseline_frame::at<ExitFrame*>(callee->caller, kEntryFramePreviousExit));
    return;
  }
  exit_ = nullptr;
  callee_ = callee;
  stop_ = stop;
}

void PhysicalFrame::next() { step_to_caller_of(pointer(), ExitKind::kArguments); }

Method& PhysicalFrame::method() const {
  return exit_ != nullptr ? *exit_->method : *baseline_frame::at<LowPtr<Method>>(pointer(), baseline_frame::kMethod);
}

uint32_t PhysicalFrame::bci() const {
  if (is_compiled()) return code_map.compiled_bci(pc());
  return baseline_frame::at<const uint8_t*>(pointer(), baseline_frame::kInstruction) - method().code;
}

}  // namespace hearth
