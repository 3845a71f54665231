#include "runtime/deoptimization.h"

#include <algorithm>
#include <cstring>

#include "classfile/instruction.h"
#include "codecache/code_cache.h"
#include "heap/access.h"
#include "heap/heap.h"
#include "runtime/allocation.h"
#include "runtime/boxing.h"
#include "runtime/debugging.h"
#include "runtime/exceptions.h"
#include "runtime/monitors.h"
#include "runtime/slow_paths.h"
#include "thread/baseline_slots.h"
#include "thread/physical_frame.h"

namespace hearth {
namespace {

using Kind = ValueLocation::Kind;

// Escape analysis fills no larger array.
constexpr size_t kMaxInitializedArraySize = 512;

class Deoptimizer {
 public:
  // Reads everything out of the frame and its table, which may both be gone after the next safepoint.
  explicit Deoptimizer(Mutator& m) : m_(m), frame_(m), pointer_(frame_.pointer()), roots_(m) {
    const Safepoint safepoint = frame_.safepoint();
    objects_ = safepoint.virtual_objects();
    roots_.resize(objects_.size());
    for (VirtualObject& object : objects_) {
      roots_.push_back(object.cls->mirror);
      for (VirtualObject::Field& field : object.fields) capture(field.value);
    }
    for (std::optional<FrameState> state = safepoint.innermost(); state; state = state->caller()) {
      roots_.push_back(state->method->holder->mirror);
      activations_.push_back({*state, state->values()});
      for (ValueLocation& value : activations_.back().values) capture(value);
    }
    std::ranges::reverse(activations_);
  }

  Continuation resume() {
    Activation& top = activations_.back();
    if (top.state.resume == Resume::kAtInstruction) return finish({}, code_map.resume);
    if (top.state.resume == Resume::kThrowing)
      return finish(top.values[--top.state.slot_count], code_map.resume_throwing);
    const BasicType type = result_type_at(*top.state.method, top.state.bci);
    ValueLocation result{Kind::kRegister,
                         type == BasicType::kReference ? ValueLocation::Width::kReference : ValueLocation::Width::kWide,
                         0};
    capture(result);
    return finish(result, continuation_after_call(*top.state.method, top.state.bci));
  }

  Continuation resume_throwing(Ref exception) { return finish(rooted(exception), code_map.resume_throwing); }

 private:
  // Once captured, a value is its bits, or the number of a root; the first roots are the virtual objects.
  struct Activation {
    FrameState state;
    std::vector<ValueLocation> values;
  };

  ValueLocation rooted(Ref object) {
    roots_.push_back(object);
    return {Kind::kConstant, ValueLocation::Width::kReference, std::ssize(roots_) - 1};
  }
  void capture(ValueLocation& value) {
    if (value.kind == Kind::kVirtualObject || value.kind == Kind::kZero) return;
    const Slot bits = frame_.value_of(value);
    value = value.width == ValueLocation::Width::kReference
                ? rooted(from_slot<Ref>(bits))
                : ValueLocation{Kind::kBits, value.width, static_cast<int64_t>(bits)};
  }
  Slot bits_of(const ValueLocation& value) const {
    return value.kind == Kind::kConstant || value.kind == Kind::kVirtualObject ? to_slot(roots_[value.payload])
                                                                               : value.payload;
  }

  // Null unless it is a box that valueOf would have found. Leaves only the fields that are still to be filled.
  Ref take_cached_box(VirtualObject& object) const {
    if (object.fields.empty() || object.fields.back().offset != kBoxCacheOffset) return {};
    const Ref cache = from_slot<Ref>(bits_of(object.fields.back().value));
    object.fields.pop_back();
    int64_t number = 0;  // A description leaves out fields that are zero.
    for (const VirtualObject::Field& field : object.fields) {
      number =
          is_wide(field.type) ? from_slot<int64_t>(bits_of(field.value)) : from_slot<int32_t>(bits_of(field.value));
    }
    if (number < -kNegativeCachedBoxes || number >= cache.length() - kNegativeCachedBoxes) return {};
    object.fields.clear();
    return cache.elements<Ref>()[number + kNegativeCachedBoxes];
  }

  // The frame has no map for a collection here, so the stack is walked without it.
  Result<void> allocate_objects() {
    ExitFrame& exit = *m_.exit_frame;
    exit.link = *pointer_;
    exit.kind = ExitKind::kReturned;
    for (size_t index = 0; index < objects_.size(); ++index) {
      auto& cls = const_cast<Class&>(*objects_[index].cls);
      Ref object = take_cached_box(objects_[index]);
      if (!object)
        object = TRY(cls.is_array() ? allocate_array(m_, cls, objects_[index].length) : allocate_instance(m_, cls));
      roots_[index] = object;
    }
    *pointer_ = exit.link;  // The caller may have been redirected.
    for (size_t index = 0; index < objects_.size(); ++index) {
      for (const VirtualObject::Field& field : objects_[index].fields) {
        const Slot bits = bits_of(field.value);
        Ref& place = roots_[index].field<Ref>(field.offset);
        std::memcpy(static_cast<void*>(&place), &bits, size_of(field.type));
        if (field.type == BasicType::kReference) mark_card(&place);
      }
    }
    return {};
  }

  // Each lock goes to the frame of its own activation, and those that were elided are taken now.
  void hand_out_locks(std::span<FrameLink* const> frames) {
    LockRecord* first = m_.lock_top;
    for (LockRecord* record = m_.lock_top; record-- != m_.lock_base;) {
      if (record->frame_tag() == frame_tag(pointer_)) {
        first = record;
      } else if (record->frame_tag() != LockRecord::kNoFrame) {
        break;
      }
    }
    const std::vector<LockRecord> held(first, m_.lock_top);
    auto next = held.begin();
    const auto keep_jni_locks = [&] {
      for (; next != held.end() && next->frame_tag() == LockRecord::kNoFrame; ++next) m_.push_lock(*next);
    };
    m_.lock_top = first;
    for (size_t index = 0; index < activations_.size(); ++index) {
      for (const ValueLocation& locked :
           std::span(activations_[index].values).last(activations_[index].state.lock_count)) {
        keep_jni_locks();
        if (locked.kind == Kind::kVirtualObject) {
          enter_monitor(m_, Handle(&roots_[locked.payload]), frame_tag(frames[index]));
        } else {
          m_.push_lock({next->object, frame_tag(frames[index]) | (next->tag & LockRecord::kRecursive)});
          ++next;
        }
      }
    }
    keep_jni_locks();
  }

  static uint32_t frame_tag(const FrameLink* frame) { return static_cast<uint32_t>(address_of(frame)); }

  Continuation finish(ValueLocation result, const uint8_t* address) {
    if (!objects_.empty() && !allocate_objects().ok()) {
      exit_monitors_of_frame(m_, frame_tag(pointer_));
      m_.exit_frame->kind = ExitKind::kThrowing;
      return unwind(m_);
    }
    static thread_local std::vector<Slot> slots;  // From the frame pointer down.
    static thread_local UnpackedFrames unpacked;
    slots.clear();
    std::vector<FrameLink*> frames{pointer_};
    for (const Activation& activation : activations_) {
      const FrameState& state = activation.state;
      const auto resume_offset =
          static_cast<uint32_t>(baseline_frame::slot_offset(static_cast<int32_t>(state.slot_count) - 1));
      slots.push_back(Slot{resume_offset} << 32 | low_address(state.method));
      slots.push_back(address_of(state.method->code + state.bci));
      for (const ValueLocation& value : std::span(activation.values).first(state.slot_count))
        slots.push_back(bits_of(value));
      if (&activation == &activations_.back()) break;
      slots.push_back(address_of(continuation_after_call(*state.method, state.bci)));
      slots.push_back(address_of(frames.back()));
      frames.push_back(reinterpret_cast<FrameLink*>(address_of(pointer_) - slots.size() * sizeof(Slot)));
    }
    hand_out_locks(frames);
    if (m_.debugging != nullptr) adopt_deoptimized_frames(m_, frames, slots);
    unpacked = {bits_of(result), frames.back(), address, slots.data(), slots.data() + slots.size()};
    m_.exit_frame->link = {pointer_, code_map.unpack_frames};
    return {address_of(&unpacked), address_of(pointer_)};
  }

  Mutator& m_;
  PhysicalFrame frame_;
  FrameLink* pointer_;
  RootedVector roots_;
  std::vector<VirtualObject> objects_;
  std::vector<Activation> activations_;  // Outermost first.
};

Class& class_in(Slot slot) { return *from_low_address<Class>(static_cast<uint32_t>(slot)); }

// Optimized code initializes a new object without barriers, which is right only for one from the thread's buffer.
Continuation allocated(Mutator& m, Ref object) {
  if (object.is_null()) return deoptimize(m);
  const size_t bytes = size_of(object);
  if (object.bits() + (bytes >> kReferenceShift) != m.tlab.top && object.cls().kind != ClassKind::kPrimitiveArray) {
    const size_t initialized = object.cls().is_array() ? std::min(bytes, kMaxInitializedArraySize) : bytes;
    mark_cards(&object.field<Ref>(0), initialized / sizeof(Ref));
  }
  return {to_slot(object), 0};
}

}  // namespace

Continuation deoptimize(Mutator& m) { return Deoptimizer(m).resume(); }

Continuation deoptimize_and_throw(Mutator& m, Handle exception) { return Deoptimizer(m).resume_throwing(*exception); }

namespace slow_path {

Continuation trap(Mutator& m) {
  const PhysicalFrame frame(m);
  const Safepoint safepoint = frame.safepoint();
  if (safepoint.trap != Trap::kNone)
    on_trap(safepoint.trap, *safepoint.trap_method, safepoint.trap_bci, find_body(frame.pc()));
  return deoptimize(m);
}

Continuation allocate_instance(Mutator& m, Slot cls) {
  return allocated(m, try_allocate(m, class_in(cls), class_in(cls).instance_size));
}

Continuation allocate_array(Mutator& m, Slot cls, Slot length) {
  const auto count = from_slot<int32_t>(length);
  const Ref array =
      count >= 0 && count <= kMaxArrayLength ? try_allocate(m, class_in(cls), class_in(cls).array_size(count)) : Ref();
  if (array) array.field<int32_t>(kArrayLengthOffset) = count;
  return allocated(m, array);
}

Continuation allocate_multi_array(Mutator& m, Slot cls, Slot lengths) {
  const std::span<const int32_t> elements = from_slot<Ref>(lengths).elements<int32_t>();
  const std::vector<int32_t> counts(elements.begin(), elements.end());
  if (std::ranges::min(counts) < 0) return deoptimize(m);
  const Ref array = hearth::allocate_multi_array(m, class_in(cls), counts).value_or_zero();
  m.take_exception();
  return allocated(m, array);
}

Continuation lock(Mutator& m, Slot object) { return {enter_monitor(m, object), 0}; }

}  // namespace slow_path
}  // namespace hearth
