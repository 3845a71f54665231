#include "thread/stack_walk.h"

#include "thread/baseline_slots.h"

namespace hearth {
namespace {

void for_each_argument(ExitFrame& exit, FunctionRef<void(const Argument&, Slot&)> visit) {
  const Method& method = *exit.method;
  for (int index = 0; index < method.argument_count; ++index)
    visit(method.arguments.get()[index], exit.argument(index));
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

void FrameCursor::skip_argument_frames() {
  while (frame_.as_exit() != nullptr && frame_.as_exit()->kind == ExitKind::kArguments) frame_.next();
}

void FrameCursor::next() {
  frame_.next();
  skip_argument_frames();
}

Method& FrameCursor::method() const { return frame_.method(); }

uint32_t FrameCursor::bci() const { return frame_.as_exit() != nullptr ? 0 : frame_.bci(); }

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
  const BaselineSlots slots(frame_);
  for (uint32_t index = 0; index < slots.count(); ++index) {
    visit(index < slots.local_count(), slots.is_reference(index), slots[index]);
  }
}

void visit_thread_roots(Thread& thread, FunctionRef<void(Ref*)> visit_root, FunctionRef<void(Method&)> visit_method) {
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
    visit_method(frame.method());
    visit_frame_roots(frame, visit_root);
  }
}

}  // namespace hearth
