#include "thread/stack_walk.h"

#include <algorithm>

#include "model/class.h"
#include "thread/baseline_slots.h"

namespace hearth {
namespace {

void for_each_argument(ExitFrame& exit, FunctionRef<void(const Argument&, Slot&)> visit) {
  const Method& method = *exit.method;
  for (int index = 0; index < method.argument_count; ++index)
    visit(method.arguments.get()[index], exit.argument(index));
}

bool only_holds_arguments(const PhysicalFrame& frame) {
  return frame.as_exit() != nullptr && frame.as_exit()->kind == ExitKind::kArguments;
}

void visit_optimized_roots(const PhysicalFrame& frame, FunctionRef<void(Ref*)> visit_root) {
  const auto visit = [&](ValueLocation::Kind kind, int32_t number) {
    visit_root(root_in(frame.place_of({kind, ValueLocation::Width::kReference, number})));
  };
  const Safepoint safepoint = frame.safepoint();
  for (uint32_t registers = safepoint.reference_registers; registers != 0; registers &= registers - 1) {
    visit(ValueLocation::Kind::kRegister, std::countr_zero(registers));
  }
  safepoint.for_each_reference_slot([&](int32_t slot) { visit(ValueLocation::Kind::kSlot, slot); });
}

void visit_frame_roots(const PhysicalFrame& frame, FunctionRef<void(Ref*)> visit_root) {
  if (ExitFrame* exit = frame.as_exit()) {
    for_each_argument(*exit, [&](const Argument& argument, Slot& slot) {
      if (argument.type == BasicType::kReference) visit_root(root_in(slot));
    });
    return;
  }
  const BaselineSlots slots(frame);
  for (uint32_t index = 0; index < slots.count(); ++index) {
    if (slots.is_reference(index)) visit_root(root_in(slots[index]));
  }
}

}  // namespace

void FrameCursor::arrive() {
  while (only_holds_arguments(frame_)) frame_.next();
  if (!frame_.done() && frame_.is_optimized()) state_ = frame_.safepoint().innermost();
}

void FrameCursor::next() {
  if (state_) state_ = state_->caller();
  if (state_) return;
  frame_.next();
  arrive();
}

void FrameCursor::for_each_left(ActivationVisitor visit) {
  if (state_) {
    for (; state_; state_ = state_->caller()) {
      if (!visit(*state_->method, state_->bci)) return;
    }
    frame_.next();
  }
  for (; !frame_.done(); frame_.next()) {
    if (!only_holds_arguments(frame_) && !frame_.for_each_activation(visit)) return;
  }
}

Method& FrameCursor::method() const { return state_ ? *state_->method : frame_.method(); }

uint32_t FrameCursor::bci() const {
  if (state_) return state_->bci;
  return frame_.as_exit() != nullptr ? 0 : frame_.bci();
}

uint32_t FrameCursor::inlining_depth() const {
  uint32_t depth = 0;
  for (std::optional<FrameState> each = state_ ? state_->caller() : std::nullopt; each; each = each->caller()) ++depth;
  return depth;
}

bool FrameCursor::holds(const LockRecord& lock) const {
  if (lock.frame_tag() != frame_.tag() || !state_) return lock.frame_tag() == frame_.tag();
  const std::vector<ValueLocation> values = state_->values();
  // Code that was entered in mid-loop does not name the objects that were locked before.
  return std::any_of(values.begin() + state_->slot_count, values.end(), [&](const ValueLocation& locked) {
    return locked.kind == ValueLocation::Kind::kZero || frame_.value_of(locked) == to_slot(lock.object);
  });
}

std::optional<Ref> FrameCursor::reference_local(uint16_t index) const {
  std::optional<Ref> result;
  uint32_t position = 0;
  for_each_slot([&](bool is_local, bool is_reference, Slot bits) {
    if (position++ == index && is_local && is_reference) result = from_slot<Ref>(bits);
  });
  return result;
}

void FrameCursor::for_each_slot(FunctionRef<void(bool, bool, Slot)> visit) const {
  if (ExitFrame* exit = frame_.as_exit()) {
    for_each_argument(*exit, [&](const Argument& argument, Slot& slot) {
      if (is_wide(argument.type)) visit(true, false, 0);
      visit(true, argument.type == BasicType::kReference, slot);
    });
    return;
  }
  if (state_) {
    const std::vector<ValueLocation> values = state_->values();
    for (uint32_t index = 0; index < state_->slot_count; ++index) {
      visit(index < state_->method->max_locals, values[index].width == ValueLocation::Width::kReference,
            frame_.value_of(values[index]));
    }
    return;
  }
  const BaselineSlots slots(frame_);
  for (uint32_t index = 0; index < slots.count(); ++index) {
    visit(index < slots.local_count(), slots.is_reference(index), slots[index]);
  }
}

void visit_thread_roots(Thread& thread, FunctionRef<void(Ref*)> visit_root,
                        FunctionRef<void(LoaderData&)> visit_loader) {
  for (Ref* root : {&thread.pending_exception, &thread.java_thread, &thread.async_exception, &thread.awaited_monitor}) {
    visit_root(root);
  }
  for (LockRecord& lock : thread.locks()) visit_root(&lock.object);
  for (Rooted* rooted = thread.rooted; rooted != nullptr; rooted = rooted->outer()) visit_root(rooted->root());
  for (RootedVector* vector = thread.rooted_vectors; vector != nullptr; vector = vector->outer()) {
    for (Ref& root : *vector) visit_root(&root);
  }
  thread.local_refs.visit(visit_root);
  for (PhysicalFrame frame(thread); !frame.done(); frame.next()) {
    if (frame.is_optimized()) {
      for (LoaderData* loader : frame.safepoint().table().loaders()) visit_loader(*loader);
      visit_optimized_roots(frame, visit_root);
    } else {
      visit_loader(frame.method().storage());
      visit_frame_roots(frame, visit_root);
    }
  }
}

}  // namespace hearth
