#pragma once

#include <cstdint>

#include "classfile/slot_maps.h"
#include "model/method.h"
#include "thread/physical_frame.h"

namespace hearth {

// Analysed on first use. Thread-safe; never collects.
const SlotMaps& slot_maps_of(Method& method);

// The operand-stack slots that the invoke instruction at `bci` takes, the receiver's included.
uint32_t argument_slots_at(const Method& method, uint32_t bci);

BasicType result_type_at(const Method& method, uint32_t bci);
// Where the interpreter goes on when that call returns.
const uint8_t* continuation_after_call(const Method& method, uint32_t bci);

// The locals of an interpreted or cold frame, followed by the part of its operand stack that is live.
class BaselineSlots {
 public:
  explicit BaselineSlots(const PhysicalFrame& frame);

  uint32_t local_count() const { return map_.local_count(); }
  uint32_t count() const { return count_; }
  bool is_reference(uint32_t index) const { return map_.is_reference(index); }
  Slot& operator[](uint32_t index) const {
    return baseline_frame::at<Slot>(frame_, baseline_frame::slot_offset(static_cast<int32_t>(index)));
  }

 private:
  FrameLink* frame_;
  SlotMap map_;
  uint32_t count_;
};

// Points a frame of `method` at an instruction, for one of the interpreter's `resume` entries, with `slot_count`
// locals and operand-stack slots in use.
void set_resume_point(FrameLink* frame, const Method& method, uint32_t bci, uint32_t slot_count);

}  // namespace hearth
