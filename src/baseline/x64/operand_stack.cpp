#include "baseline/x64/operand_stack.h"

#include <bit>

namespace hearth::x64 {
namespace {

// Bounds the work that one instruction does on a deep stack.
constexpr uint32_t kMaxValuesOutsideFrame = 32;

}  // namespace

OperandStack::OperandStack(MacroAssembler& a, int32_t first_slot) : a_(&a), first_slot_(first_slot) {
  values_.reserve(kMaxValuesOutsideFrame);
}

uint32_t OperandStack::register_of(const Value& value) {
  if (value.kind == Value::Kind::kGpr) return 1U << value.index;
  return value.kind == Value::Kind::kXmm ? 1U << (kFirstXmm + value.index) : 0;
}

void OperandStack::reset(uint32_t depth) {
  values_.resize(depth);
  for (uint32_t position = std::min(synced_, depth); position < depth; ++position) {
    values_[position] = Value::slot(first_slot_ + static_cast<int32_t>(position), true);
  }
  synced_ = depth;
  held_ = 0;
  temporaries_ = 0;
}

int OperandStack::allocate(uint32_t candidates) {
  while ((candidates & ~held_ & ~temporaries_) == 0) sync(depth() - synced_ - 1);
  const int index = std::countr_zero(candidates & ~held_ & ~temporaries_);
  temporaries_ |= 1U << index;
  return index;
}

Reg64 OperandStack::new_gpr() { return Reg64(allocate(kGprs)); }

void OperandStack::claim(const Reg64& reg) {
  const uint32_t bit = register_of(Value::of(reg));
  temporaries_ |= bit;
  if ((held_ & bit) == 0) return;
  const Reg64 other = new_gpr();
  temporaries_ &= ~register_of(Value::of(other));
  for (uint32_t position = synced_; position < depth(); ++position) {
    if (register_of(values_[position]) != bit) continue;
    a_->mov(other, reg);
    values_[position] = Value::of(other);
    held_ ^= bit | register_of(values_[position]);
  }
}

void OperandStack::push(const Value& value, bool is_wide) {
  if (is_wide) values_.emplace_back();
  values_.push_back(value);
  held_ |= register_of(value);
  if (depth() - synced_ > kMaxValuesOutsideFrame) sync(kMaxValuesOutsideFrame / 2);
}

Value OperandStack::pop(bool is_wide) {
  Value value;
  if (values_.empty()) {
    HEARTH_CHECK(!knows_depth());
    value = Value::of(new_gpr());
    a_->pop(value.gpr());
  } else {
    value = values_.back();
    temporaries_ |= register_of(value);
    drop(1);
  }
  if (is_wide) drop(1);
  return value;
}

Xmm OperandStack::pop_xmm(bool is_wide) {
  const Value value = pop(is_wide);
  if (value.kind == Value::Kind::kXmm) return Xmm(value.index);
  const Xmm result = new_xmm();
  if (value.kind == Value::Kind::kSlot) {
    is_wide ? a_->movsd(result, ptr[value.address()]) : a_->movss(result, ptr[value.address()]);
  } else {
    a_->movq(result, to_gpr(value));
  }
  return result;
}

void OperandStack::drop(uint32_t slots) {
  for (; slots > 0 && !values_.empty(); --slots) {
    held_ &= ~register_of(values_.back());
    values_.pop_back();
  }
  synced_ = std::min(synced_, depth());
  if (slots > 0) a_->lea(rsp, ptr[rsp + sizeof(Slot) * slots]);
}

Value OperandStack::peek(uint32_t below_top) const { return values_[depth() - 1 - below_top]; }

void OperandStack::load_synced_top(const Reg64& destination) {
  a_->mov(destination, qword[knows_depth() ? peek(0).address() : RegExp(rsp)]);
}

Value OperandStack::copy_of(const Value& value) {
  if (register_of(value) == 0) return value;
  const Reg64 copy = new_gpr();
  load(copy, value);
  return Value::of(copy);
}

Reg64 OperandStack::to_gpr(const Value& value) {
  if (value.kind == Value::Kind::kGpr) return value.gpr();
  const Reg64 result = new_gpr();
  load(result, value);
  return result;
}

void OperandStack::load(const Reg64& destination, const Value& value) {
  switch (value.kind) {
    case Value::Kind::kFiller: return;
    case Value::Kind::kConstant: return a_->load_constant(destination, value.bits);
    case Value::Kind::kSlot:
      return a_->on_frame(Assembler::kLoad, destination.getIdx(), baseline_frame::slot_offset(value.index),
                          value.is_wide);
    case Value::Kind::kGpr:
      if (value.index != destination.getIdx())
        a_->on_registers(Assembler::kLoad, destination.getIdx(), value.index, true);
      return;
    case Value::Kind::kXmm:
      return value.is_wide ? a_->movq(destination, Xmm(value.index)) : a_->movd(low32(destination), Xmm(value.index));
  }
}

void OperandStack::store(const RegExp& destination, const Value& value, bool is_wide) {
  if (value.kind == Value::Kind::kFiller) return;
  if (value.is_constant() && (!is_wide || fits_int32(static_cast<int64_t>(value.bits)))) {
    a_->mov(sized_memory(is_wide)[destination], value.bits);
  } else if (value.kind == Value::Kind::kXmm && value.is_wide == is_wide) {
    is_wide ? a_->movsd(ptr[destination], Xmm(value.index)) : a_->movss(ptr[destination], Xmm(value.index));
  } else if (value.kind == Value::Kind::kGpr) {
    a_->mov(ptr[destination], sized(value.gpr(), is_wide));
  } else {
    load(r10, value);
    a_->mov(ptr[destination], sized(r10, is_wide));
  }
}

void OperandStack::store(int32_t slot, const Value& value, bool is_wide) {
  if (value.kind != Value::Kind::kGpr && value.kind != Value::Kind::kSlot)
    return store(Value::slot(slot, is_wide).address(), value, is_wide);
  if (value.kind == Value::Kind::kSlot) load(r10, value);
  a_->on_frame(Assembler::kStore, value.kind == Value::Kind::kGpr ? value.index : r10.getIdx(),
               baseline_frame::slot_offset(slot), is_wide);
}

void OperandStack::spill(uint32_t position) {
  Value& value = values_[position];
  held_ &= ~register_of(value);
  if (!knows_depth()) {
    const Reg64 source = value.kind == Value::Kind::kGpr ? value.gpr() : r10;
    load(source, value);
    a_->push(source);
    return;
  }
  const Value home = Value::slot(first_slot_ + static_cast<int32_t>(position), true);
  if (value.kind != Value::Kind::kSlot || value.index != home.index) store(home.index, value, true);
  value = home;
}

void OperandStack::sync(uint32_t keep) {
  for (; synced_ + keep < depth(); ++synced_) spill(synced_);
  if (knows_depth()) return;
  values_.erase(values_.begin(), values_.begin() + synced_);
  synced_ = 0;
}

void OperandStack::detach_from_slot(int32_t index) {
  for (uint32_t position = synced_; position < depth(); ++position) {
    const auto refers_to_slot = [&] {
      return values_[position].kind == Value::Kind::kSlot && values_[position].index == index;
    };
    if (!refers_to_slot()) continue;
    const Reg64 copy = new_gpr();
    temporaries_ &= ~register_of(Value::of(copy));
    if (!refers_to_slot()) continue;  // Making room has spilled it.
    load(copy, values_[position]);
    values_[position] = Value::of(copy);
    held_ |= register_of(values_[position]);
  }
}

std::string OperandStack::describe() const {
  std::string text;
  for (const Value& value : values_) {
    if (!text.empty()) text += ' ';
    switch (value.kind) {
      case Value::Kind::kFiller: text += '-'; break;
      case Value::Kind::kConstant: text += fmt::format("{:#x}", value.bits); break;
      case Value::Kind::kGpr: text += value.gpr().toString(); break;
      case Value::Kind::kXmm: text += Xmm(value.index).toString(); break;
      case Value::Kind::kSlot:
        text += value.index < first_slot_ ? fmt::format("local{}", value.index)
                                          : fmt::format("stack{}", value.index - first_slot_);
        break;
    }
  }
  return text;
}

}  // namespace hearth::x64
