#include "thread/physical_frame.h"

#include "model/class.h"

namespace hearth {

void PhysicalFrame::start_run(ExitFrame* exit) {
  exit_ = nullptr;
  callee_ = nullptr;
  if (exit == nullptr) return;
  if (exit->kind == ExitKind::kArguments || exit->kind == ExitKind::kNative) {
    exit_ = exit;
  } else {
    step_to_caller_of(&exit->link, exit->kind == ExitKind::kReturned ? ExitKind::kArguments : exit->kind);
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
  if (pc() == code_map.redirected) {
    site_ = baseline_frame::at<CompiledSite>(pointer(), -baseline_frame::kFixedSize);
  } else {
    site_ = is_compiled() ? code_map.compiled_site(pc()) : CompiledSite{};
  }
}

void PhysicalFrame::next() { step_to_caller_of(pointer(), ExitKind::kArguments); }

Method& PhysicalFrame::method() const {
  return exit_ != nullptr ? *exit_->method : *baseline_frame::at<LowPtr<Method>>(pointer(), baseline_frame::kMethod);
}

uint32_t PhysicalFrame::bci() const {
  if (is_compiled()) return site_.position;
  return baseline_frame::at<const uint8_t*>(pointer(), baseline_frame::kInstruction) - method().code;
}

Slot& PhysicalFrame::place_of(const ValueLocation& value) const {
  if (value.kind == ValueLocation::Kind::kRegister) return RegisterFrame::around(callee_).registers[value.payload];
  return baseline_frame::at<Slot>(pointer(), baseline_frame::slot_offset(static_cast<int32_t>(value.payload)));
}

Slot PhysicalFrame::value_of(const ValueLocation& value) const {
  switch (value.kind) {
    case ValueLocation::Kind::kRegister:
    case ValueLocation::Kind::kSlot:
      return value.width == ValueLocation::Width::kWide ? place_of(value) : static_cast<uint32_t>(place_of(value));
    case ValueLocation::Kind::kConstant: return to_slot(*site_.table->constants()[value.payload].root());
    case ValueLocation::Kind::kMirror: return to_slot(site_.table->classes()[value.payload]->mirror);
    case ValueLocation::Kind::kBits: return value.payload;
    default: return 0;
  }
}

void PhysicalFrame::redirect() const {
  static_assert(sizeof(CompiledSite) == baseline_frame::kFixedSize);
  baseline_frame::at<CompiledSite>(pointer(), -baseline_frame::kFixedSize) = site_;
  pc() = code_map.redirected;
}

}  // namespace hearth
