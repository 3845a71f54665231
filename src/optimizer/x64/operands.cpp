#include <algorithm>

#include "optimizer/x64/code_generator.h"

namespace hearth::x64 {

uint32_t CodeGenerator::immediate(const Node* constant) {
  if (constant->op == Op::kClassConstant) return a_.class_symbol(constant->subject_class());
  if (constant->op == Op::kMirrorConstant)
    return a_.symbol(Symbol::Kind::kMirror, constant->subject_class().mirror.bits());
  return static_cast<uint32_t>(constant->value);
}

// Leaves the flags alone.
void CodeGenerator::load(const Reg64& destination, const Place& source) {
  const Node* value = source.value;
  const bool wide = is_wide(value->type);
  if (source.in_slot()) return a_.mov(sized(destination, wide), ptr[address_of_slot(value)]);
  if (source.reg >= kFirstFloatRegister)
    return wide ? a_.movq(destination, xmm(source)) : a_.movd(low32(destination), xmm(source));
  if (source.in_register()) {
    if (gpr(source) != destination) a_.mov(sized(destination, wide), sized(gpr(source), wide));
    return;
  }
  if (value->is_constant()) return a_.load_constant(destination, value->value);
  if (value->op != Op::kObjectConstant) return a_.mov(low32(destination), immediate(value));
  needed_constants_.resize(std::max<size_t>(needed_constants_.size(), value->value + 1));
  needed_constants_[value->value] = true;
  a_.mov(low32(destination), dword[RegExp(a_.symbol(Symbol::Kind::kObjectConstant, value->value))]);
}

void CodeGenerator::load(const Xmm& destination, const Place& source) {
  if (source.reg >= kFirstFloatRegister) {
    if (xmm(source) != destination) a_.movaps(destination, xmm(source));
  } else if (source.in_register()) {
    a_.movq(destination, gpr(source));
  } else if (source.is_constant() && source.value->value == 0) {
    a_.xorps(destination, destination);
  } else {
    with_float_operand(source, [&](const Operand& operand) {
      const auto& memory = static_cast<const Address&>(operand);
      is_wide(source.value->type) ? a_.movsd(destination, memory) : a_.movss(destination, memory);
    });
  }
}

void CodeGenerator::move(const Place& to, const Place& from) {
  if (to.reg >= kFirstFloatRegister) return load(xmm(to), from);
  if (to.in_register()) return load(gpr(to), from);
  const bool wide = is_wide(from.value->type);
  const Address slot = sized_memory(wide)[address_of_slot(to.value)];
  if (from.reg >= kFirstFloatRegister) return wide ? a_.movsd(slot, xmm(from)) : a_.movss(slot, xmm(from));
  if (from.value->is_constant() && !from.in_register() && (!wide || fits_int32(from.value->value)))
    return a_.mov(slot, from.value->value);
  const Reg64 source = from.in_register() ? gpr(from) : r10;
  load(source, from);
  a_.mov(slot, sized(source, wide));
}

// r11 breaks cycles.
void CodeGenerator::move_all(std::span<const Move> moves) {
  const auto is_same = [&](const Place& one, const Place& other) {
    if (one.in_register() || other.in_register()) return one.reg == other.reg;
    return one.in_slot() && other.in_slot() && slot_of(one.value) == slot_of(other.value);
  };
  std::vector<Move> pending;
  std::ranges::copy_if(moves, std::back_inserter(pending),
                       [&](const Move& each) { return !is_same(each.to, each.from); });
  while (!pending.empty()) {
    const size_t before = pending.size();
    for (size_t index = 0; index < pending.size();) {
      if (std::ranges::any_of(pending, [&](const Move& other) { return is_same(other.from, pending[index].to); })) {
        ++index;
        continue;
      }
      move(pending[index].to, pending[index].from);
      pending[index] = pending.back();
      pending.pop_back();
    }
    if (pending.size() != before) continue;
    const Place blocked = pending[0].from;
    load(r11, blocked);
    for (Move& each : pending) {
      if (is_same(each.from, blocked)) each.from.reg = static_cast<int8_t>(r11.getIdx());
    }
  }
}

void CodeGenerator::with_float_operand(const Place& place, FunctionRef<void(const Operand&)> emit) {
  if (place.in_register()) return emit(xmm(place));
  place.in_slot() ? emit(ptr[address_of_slot(place.value)]) : with_literal(place.value->value, emit);
}

void CodeGenerator::with_literal(uint64_t bits, FunctionRef<void(const Operand&)> emit) {
  const auto [entry, is_new] = literals_.try_emplace(bits);
  if (is_new) entry->second = a_.new_label();
  emit(ptr[a_.rip]);
  a_.point_displacement_at(entry->second);
}

void CodeGenerator::emit_literals() {
  if (!literals_.empty()) a_.align_code(sizeof(uint64_t));
  for (const auto& [bits, label] : literals_) {
    a_.bind(label);
    a_.dq(bits);
  }
}

}  // namespace hearth::x64
