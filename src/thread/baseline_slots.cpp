#include "thread/baseline_slots.h"

#include <memory>

#include "classfile/instruction.h"
#include "model/class.h"

namespace hearth {

const SlotMaps& slot_maps_of(Method& method) {
  const std::atomic_ref cached(method.state().slot_maps);
  SlotMaps* maps = cached.load();
  if (maps != nullptr) return *maps;
  auto fresh = std::make_unique<SlotMaps>(method.version->file, *method.info);
  return cached.compare_exchange_strong(maps, fresh.get()) ? *fresh.release() : *maps;
}

uint32_t argument_slots_at(const Method& method, uint32_t bci) {
  const Instruction call(method.code, bci);
  const bool has_receiver = call.opcode() != Bytecode::k_invokestatic && call.opcode() != Bytecode::k_invokedynamic;
  return parameter_slot_count(method.version->file.referenced_descriptor(call.pool_index())) + (has_receiver ? 1 : 0);
}

BasicType result_type_at(const Method& method, uint32_t bci) {
  return basic_type_of(
      return_descriptor(method.version->file.referenced_descriptor(Instruction(method.code, bci).pool_index()))[0]);
}

const uint8_t* continuation_after_call(const Method& method, uint32_t bci) {
  return code_map
      .resume_after_call[Instruction(method.code, bci).length() == 5 ? 1 : 0][slot_count(result_type_at(method, bci))];
}

BaselineSlots::BaselineSlots(const PhysicalFrame& frame) : frame_(frame.pointer()) {
  Method& method = frame.method();
  const uint32_t bci = frame.bci();
  map_ = slot_maps_of(method).at(bci, [this](uint32_t index) { return static_cast<uint32_t>((*this)[index]); });
  switch (frame.stop()) {
    case ExitKind::kBeforeInstruction: count_ = map_.slot_count(); break;
    case ExitKind::kThrowing: count_ = map_.local_count(); break;
    default: count_ = map_.slot_count() - argument_slots_at(method, bci); break;
  }
}

void set_resume_point(FrameLink* frame, const Method& method, uint32_t bci, uint32_t slot_count) {
  baseline_frame::at<const uint8_t*>(frame, baseline_frame::kInstruction) = method.code + bci;
  baseline_frame::at<int32_t>(frame, baseline_frame::kResumeOffset) =
      baseline_frame::slot_offset(static_cast<int32_t>(slot_count) - 1);
}

}  // namespace hearth
