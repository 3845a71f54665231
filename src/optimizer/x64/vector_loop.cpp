// The code goes in stages, each with fewer lanes than the last: an unrolled loop, a loop over single vectors, and
// steps of a half and a quarter. Between stages the upper part of each reduction is folded into the lower. An exit
// goes on to the next stage, which so narrows down the iteration that leaves. With AVX-512 one step under a mask takes
// the place of the narrow ones, unless there are exits or the order of a reduction matters.

#include "optimizer/x64/vector_loop.h"

#include <algorithm>
#include <bit>
#include <map>

#include "base/check.h"
#include "optimizer/x64/vector_instructions.h"

namespace hearth::x64 {
namespace {

using namespace opt;  // NOLINT(google-build-using-namespace)

// The limit, the streams' addresses, and then two for masked stores.
constexpr Reg64 kRegisters[] = {rax, rcx, rdx, rsi, rdi, r8, r9, rbx, r12, r13, r14};
static_assert(std::size(kRegisters) == 1 + VectorProgram::kMaxStreams + 2);
// In elements from the start of the streams; negative going down.
constexpr Reg64 kPosition = r10;
constexpr Reg64 kLimit = rax;
// In a masked step, the lanes that are iterations.
constexpr Xbyak::Opmask kActiveLanes(1);
constexpr Xbyak::Opmask kScratchMask(2);
constexpr int kMaxLengthToUnrollFourTimes = 12;
constexpr int kMaxLengthToUnroll = 32;
constexpr int kLeastVectorsToAlign = 16;
constexpr int kNowhere = -1;

uint64_t power(uint64_t base, int exponent) {
  uint64_t result = 1;
  while (exponent-- > 0) result *= base;
  return result;
}

class LoopEmitter {
 public:
  LoopEmitter(MacroAssembler& a, const VectorProgram& program, const VectorLoopContext& context)
      : a_(a),
        v_(a),
        program_(program),
        code_(program.code),
        context_(context),
        registers_(code_.size(), kNowhere),
        cells_(code_.size(), kNowhere) {}

  void emit() {
    assign_registers();
    if (cell_count_ != 0) a_.sub(rsp, cell_count_ * v_.vector_size());
    read_inputs();
    if (const VectorInstruction* access = access_to_align()) align(*access);
    if (copies_ > 1) emit_unrolled_stage();
    int lanes = program_.lanes;
    if (program_.masks_tail) {
      emit_stage(lanes);
      emit_masked_tail();
    }
    for (; !program_.masks_tail && lanes >= program_.least_lanes; lanes /= 2) {
      emit_stage(lanes);
      halve_reductions(lanes);
    }
    for (; lanes > 1; lanes /= 2) halve_reductions(lanes);
    if (v_.vector_size() > 16) a_.vzeroupper();
    if (cell_count_ != 0) a_.add(rsp, cell_count_ * v_.vector_size());
    if (program_.direction < 0) a_.neg(kPosition);
    a_.mov(eax, low32(kPosition));
  }

 private:
  // Where in an unrolled stage code is, or which reduction it combines.
  struct Instance {
    int lanes;
    int copy = 0;
    Label exit = Label::kNone;
    int left = kNowhere;
    int right = kNowhere;
    uint64_t factor = 1;
    bool is_partial = false;  // It has fewer lanes than the accumulators.
    bool is_masked = false;   // By kActiveLanes.
  };

  int reduction_count() const { return static_cast<int>(program_.reductions.size()); }
  // The last set has the result.
  int accumulator(int reduction, int set) const { return reduction + (sets_ - 1 - set) * reduction_count(); }
  int take() {
    HEARTH_CHECK(free_ != 0);
    const int reg = std::countr_zero(free_);
    free_ &= free_ - 1;
    return reg;
  }
  void give_back(int reg) { free_ |= (1U << reg) & pool_; }

  void assign_registers() {
    std::vector<VectorValue> invariants;
    for (VectorValue value = 0; value < static_cast<VectorValue>(code_.size()); ++value) {
      if (code_[value].is_invariant() && code_[value].is_needed()) invariants.push_back(value);
    }
    std::ranges::stable_sort(invariants, std::greater(), [&](VectorValue value) { return code_[value].use_count; });
    const int wanted = static_cast<int>(invariants.size());
    if (!context_.saves_space && program_.length <= kMaxLengthToUnroll)
      copies_ = program_.length <= kMaxLengthToUnrollFourTimes ? 4 : 2;
    const int room = VectorProgram::kRegisters - program_.temporaries;
    sets_ = program_.exits ? 1 : copies_;
    while (sets_ > 1 && sets_ * reduction_count() + std::max(wanted, VectorProgram::kReloadRegisters) > room)
      sets_ /= 2;
    int next = sets_ * reduction_count();
    const int end = next + wanted <= room ? room : room - VectorProgram::kReloadRegisters;
    cell_count_ = program_.stores_by_loop ? 1 : 0;
    for (const VectorValue value : invariants) {
      if (next < end) {
        registers_[value] = next++;
      } else if (code_[value].op == VectorOp::kInvariant) {
        cells_[value] = cell_count_++;
      }
    }
    free_ = pool_ = (1U << VectorProgram::kRegisters) - (1U << next);
  }

  void load_literal(int reg, const VectorLiteral& bytes) {
    if (bytes == VectorLiteral{}) return v_.clear(reg);
    const bool repeats = std::equal(bytes.begin() + 8, bytes.end(), bytes.begin());
    const auto [entry, is_new] = data_.try_emplace(bytes);
    if (is_new) entry->second = context_.place_data(std::span(bytes).first(repeats ? 8 : v_.vector_size()));
    repeats ? v_.load_repeated(reg, ptr[a_.rip]) : v_.load(reg, ptr[a_.rip], v_.vector_size());
    a_.point_displacement_at(entry->second);
  }

  void read_inputs() {
    const size_t first_invariant = 1 + program_.stream_count;
    for (size_t value = 0; value < code_.size(); ++value) {
      const VectorInstruction& each = code_[value];
      if (each.op == VectorOp::kLiteral && registers_[value] != kNowhere)
        load_literal(registers_[value], program_.literals[each.number]);
      if (each.op != VectorOp::kInvariant || !each.is_needed()) continue;
      const int reg = registers_[value] != kNowhere ? registers_[value] : std::countr_zero(free_);
      v_.broadcast(reg, context_.read_input(first_invariant + each.number), each.size);
      if (cells_[value] != kNowhere) v_.store(ptr[rsp + cells_[value] * v_.vector_size()], reg, v_.vector_size());
    }
    for (int index = 0; index < reduction_count(); ++index) {
      const VectorReduction& reduction = program_.reductions[index];
      const Reg64 first = context_.read_input(context_.input_count - reduction_count() + index);
      if (reduction.is_idempotent) {
        v_.broadcast(index, first, reduction.element_size);
      } else if (reduction.multiplier == 1) {
        v_.set_first_lane(index, first, reduction.element_size);
      } else {
        v_.set_last_lane(index, first, reduction.element_size, program_.lanes * reduction.size);
      }
    }
    context_.move_inputs(std::span(kRegisters).first(first_invariant));
    if (program_.direction < 0) a_.neg(kLimit);
    a_.xor_(low32(kPosition), low32(kPosition));
  }

  // Stages.

  // Sets the flags for `has_room`. From here on the limit is the last position that has room for `iterations`.
  void test_room_for(int iterations) {
    a_.sub(kLimit, program_.direction * (iterations - std::exchange(reserved_, iterations)));
    a_.cmp(kPosition, kLimit);
  }
  When has_room() const { return program_.direction > 0 ? When::kLessOrEqual : When::kGreaterOrEqual; }
  void advance(int iterations) { a_.add(kPosition, program_.direction * iterations); }
  void repeat(Label top) {
    a_.cmp(kPosition, kLimit);
    a_.jump(has_room(), top);
  }

  // An access that straddles two cache lines costs two, which matters where the body does little else.
  const VectorInstruction* access_to_align() const {
    const int size = v_.vector_size() / program_.lanes;
    const auto is_plain = [&](const VectorReduction& each) { return each.multiplier == 1 && each.size == size; };
    if (v_.vector_size() < 32 || copies_ < 4 || program_.direction < 0 || program_.exits ||
        !std::ranges::all_of(program_.reductions, is_plain)) {
      return nullptr;
    }
    const VectorInstruction* best = nullptr;
    for (const VectorInstruction& each : code_) {
      if (each.op < VectorOp::kLoad || each.op > VectorOp::kStoreIf || !each.is_needed()) continue;
      if (each.size != size) return nullptr;
      if (best == nullptr || (best->op == VectorOp::kLoad && each.op != VectorOp::kLoad)) best = &each;
    }
    return best;
  }

  void align(const VectorInstruction& access) {
    const Label done = a_.new_label();
    test_room_for(kLeastVectorsToAlign * program_.lanes);
    a_.jump(negate(has_room()), done);
    program_.masks_tail ? align_by_mask(access) : align_by_steps(access);
    a_.bind(done);
  }

  void align_by_mask(const VectorInstruction& access) {
    const auto load_count = [&] {
      a_.lea(r11d, ptr[address_of(access, {program_.lanes})]);
      a_.neg(r11d);
      a_.and_(r11d, v_.vector_size() - 1);
      a_.shr(r11d, std::countr_zero(access.size));
    };
    load_count();
    emit_masked_step();
    load_count();
    a_.add(kPosition, r11);
  }

  // Of 8 and 16 bytes, which does for a loop from the start of an array.
  void align_by_steps(const VectorInstruction& access) {
    for (const int bytes : {8, 16}) {
      const Label next = a_.new_label();
      const Instance step{.lanes = bytes / access.size, .is_partial = true};
      a_.lea(r11d, ptr[address_of(access, step)]);
      a_.test(r11b, bytes);
      a_.jump(When::kEqual, next);
      run(program_.body, step, 1);
      advance(step.lanes);
      a_.bind(next);
    }
  }

  // Does as many iterations as r11 says, which is less than a vector's worth. Masked lanes touch no memory.
  void emit_masked_step() {
    a_.push(kLimit);
    a_.or_(kLimit, -1);
    if (program_.direction > 0) {
      a_.bzhi(r11, kLimit, r11);
    } else {
      a_.shrx(r11, kLimit, r11);
      a_.not_(r11);
      a_.shr(r11, 64 - program_.lanes);
    }
    a_.pop(kLimit);
    a_.kmovq(kActiveLanes, r11);
    run(program_.body, {.lanes = program_.lanes, .is_masked = true}, 1);
  }

  void emit_masked_tail() {
    const Label done = a_.new_label();
    test_room_for(0);
    a_.jump(When::kEqual, done);
    a_.mov(r11, program_.direction > 0 ? kLimit : kPosition);
    a_.sub(r11, program_.direction > 0 ? kPosition : kLimit);
    emit_masked_step();
    a_.mov(kPosition, kLimit);
    a_.bind(done);
  }

  // Makes the first 8 or 16 bytes of a reduction's operand a whole vector with the same effect.
  void complete(int reg, int from, int bytes, bool is_idempotent) {
    const Xbyak::Ymm whole(reg);
    if (!is_idempotent) return bytes == 8 ? a_.vmovq(Xmm(reg), Xmm(from)) : a_.vmovaps(Xmm(reg), Xmm(from));
    bytes == 8 ? a_.vpbroadcastq(whole, Xmm(from)) : a_.vinserti128(whole, Xbyak::Ymm(from), Xmm(from), 1);
  }

  void accumulate(const VectorInstruction& each, const Instance& at, int sets) {
    const int target = accumulator(each.number, sets == 1 ? sets_ - 1 : at.copy % sets);
    const VectorReduction& reduction = program_.reductions[each.number];
    const int bytes = at.lanes * each.size;
    // Where neighbours have been summed, kOnlyLanes has done the masking.
    if (!at.is_partial && (!at.is_masked || reduction.size != reduction.element_size))
      return combine(each.number, at.lanes, target, registers_[each.a], sets * at.lanes);
    const int operand = take();
    if (at.is_masked) {
      reduction.is_idempotent ? v_.copy(v_.sized(operand, bytes), v_.sized(target, bytes)) : v_.clear(operand);
      v_.move_lanes(v_.sized(operand, bytes) | kActiveLanes, v_.sized(registers_[each.a], bytes), each.size);
    } else {
      complete(operand, registers_[each.a], bytes, reduction.is_idempotent);
    }
    combine(each.number, program_.lanes, target, operand, 0);
    give_back(operand);
  }

  void emit_unrolled_stage() {
    const int lanes = program_.lanes;
    const Label done = a_.new_label();
    test_room_for(copies_ * lanes);
    a_.jump(negate(has_room()), done);
    for_each_earlier_set([&](int index, int set) {
      const int reg = accumulator(index, set);
      const int bytes = v_.vector_size();
      program_.reductions[index].is_idempotent ? v_.copy(v_.sized(reg, bytes), v_.sized(index, bytes)) : v_.clear(reg);
    });
    a_.align_code(16);
    const Label top = a_.here();
    // An exit must find the position of its own copy.
    for (int copy = 0; copy < copies_; ++copy) {
      run(program_.body, {lanes, program_.exits ? 0 : copy, done}, sets_);
      if (program_.exits) advance(lanes);
    }
    if (!program_.exits) advance(copies_ * lanes);
    repeat(top);
    for_each_earlier_set([&](int index, int set) {
      const int earlier = accumulator(index, set);
      const int later = accumulator(index, set + 1);
      combine(index, lanes, earlier, later, lanes);
      v_.copy(v_.sized(later, v_.vector_size()), v_.sized(earlier, v_.vector_size()));
    });
    a_.bind(done);
  }

  template <class Visit>
  void for_each_earlier_set(Visit visit) {
    for (int set = 0; set + 1 < sets_; ++set) {
      for (int index = 0; index < reduction_count(); ++index) visit(index, set);
    }
  }

  void emit_stage(int lanes) {
    const Label done = a_.new_label();
    test_room_for(lanes);
    a_.jump(negate(has_room()), done);
    const Label top = a_.here();
    run(program_.body, {lanes, 0, done}, 1);
    advance(lanes);
    if (lanes == program_.lanes) repeat(top);
    a_.bind(done);
  }

  // Into `left`. The iterations of `right` are `distance` later than those in the same lanes of `left`.
  void combine(int index, int lanes, int left, int right, int distance) {
    const VectorReduction& reduction = program_.reductions[index];
    const int elements = std::max(lanes * reduction.size / reduction.element_size, 1);
    run(reduction.code,
        {.lanes = elements, .left = left, .right = right, .factor = power(reduction.multiplier, distance)}, 0);
    const int result = registers_[reduction.code.end - 1];
    const int bytes = elements * reduction.element_size;
    v_.copy(v_.sized(left, bytes), v_.sized(result, bytes));
    give_back(result);
  }

  void halve_reductions(int lanes) {
    for (int index = 0; index < reduction_count(); ++index) {
      const int bytes = lanes * program_.reductions[index].size;
      if (bytes <= program_.reductions[index].element_size) continue;
      const int upper = take();
      v_.upper_half(upper, index, bytes);
      combine(index, lanes / 2, index, upper, lanes / 2);
      give_back(upper);
    }
  }

  // Instructions.

  int first_lane(const Instance& at) const {
    return program_.direction > 0 ? at.copy * at.lanes : 1 - (at.copy + 1) * at.lanes;
  }
  RegExp address_of(const VectorInstruction& access, const Instance& at) const {
    return kRegisters[1 + access.number] + kPosition * access.size + (access.offset + first_lane(at)) * access.size;
  }

  // Whether its one user reads a load's elements itself.
  bool is_folded(VectorValue value, const Instance& at) const {
    const VectorInstruction& load = code_[value];
    if (load.op != VectorOp::kLoad || load.use_count != 1 || at.is_masked) return false;
    const VectorInstruction& user = code_[load.last_use];
    const VectorForm form = form_of(user.op);
    const bool is_operand =
        form == VectorForm::kWidening ||
        (v_.has_avx() && (form == VectorForm::kUnary || (form != VectorForm::kSpecial && user.b == value)));
    const auto is_store = [](const VectorInstruction& each) {
      return each.op == VectorOp::kStore || each.op == VectorOp::kStoreIf;
    };
    return is_operand && at.lanes * user.size >= 16 && std::none_of(&load, &user, is_store);
  }

  void run(VectorSection section, const Instance& at, int sets) {
    for (VectorValue value = section.begin; value < section.end; ++value) {
      const VectorInstruction& each = code_[value];
      if (!each.is_needed() || each.is_invariant() || is_folded(value, at)) continue;
      if (each.op == VectorOp::kLeft || each.op == VectorOp::kRight) {
        registers_[value] = each.op == VectorOp::kLeft ? at.left : at.right;
        continue;
      }
      std::vector<VectorValue> reloaded;
      uint32_t dying = reload_invariants(each, reloaded);
      for (const VectorValue input : {each.a, each.b, each.c}) {
        if (input == kNoVector || code_[input].last_use != value || code_[input].is_invariant()) continue;
        if (code_[input].op != VectorOp::kRight && !is_folded(input, at)) dying |= 1U << registers_[input];
      }
      if (each.op == VectorOp::kAccumulate) {
        accumulate(each, at, sets);
      } else if (each.has_effect()) {
        emit_effect(each, at);
      } else {
        const bool overwrites = each.a != kNoVector && !is_folded(each.a, at) && (dying >> registers_[each.a] & 1) != 0;
        registers_[value] = overwrites ? registers_[each.a] : take();
        dying &= ~(1U << registers_[value]);
        emit_value(each, registers_[value], at);
      }
      free_ |= dying & pool_;
      for (const VectorValue input : reloaded) registers_[input] = kNowhere;
    }
  }

  // Returns the registers that it took.
  uint32_t reload_invariants(const VectorInstruction& user, std::vector<VectorValue>& reloaded) {
    const uint32_t before = free_;
    for (const VectorValue input : {user.a, user.b, user.c}) {
      if (input == kNoVector || !code_[input].is_invariant() || registers_[input] != kNowhere) continue;
      const int reg = registers_[input] = take();
      reloaded.push_back(input);
      cells_[input] == kNowhere ? load_literal(reg, program_.literals[code_[input].number])
                                : v_.load(reg, ptr[rsp + cells_[input] * v_.vector_size()], v_.vector_size());
    }
    return before & ~free_;
  }

  void emit_value(const VectorInstruction& each, int reg, const Instance& at) {
    const int bytes = at.lanes * each.size;
    const Xmm to = v_.sized(reg, bytes);
    const auto operand = [&](VectorValue input) {
      if (input == kNoVector || is_folded(input, at)) return to;
      return v_.sized(registers_[input], each.resizes() ? at.lanes * code_[input].size : bytes);
    };
    switch (each.op) {
      case VectorOp::kFactor: {
        VectorLiteral factor;
        for (size_t index = 0; index < factor.size(); ++index)
          factor[index] = static_cast<uint8_t>(at.factor >> 8 * (index % each.size));
        return load_literal(reg, factor);
      }
      case VectorOp::kPosition: a_.lea(r11d, ptr[kPosition + first_lane(at)]); return v_.broadcast(reg, r11, each.size);
      case VectorOp::kLoad:
        if (at.is_masked) return v_.move_lanes(to | kActiveLanes | a_.T_z, ptr[address_of(each, at)], each.size);
        return v_.load(reg, ptr[address_of(each, at)], bytes);
      case VectorOp::kOnlyLanes:
        if (at.is_masked) return v_.move_lanes(to | kActiveLanes | a_.T_z, operand(each.a), each.size);
        return bytes >= 8 ? v_.copy(to, operand(each.a))
                          : v_.shift(VectorOp::psllq, to, operand(each.a), 64 - 8 * bytes);
      default: break;
    }
    const VectorValue last = each.b != kNoVector ? each.b : each.a;
    if (is_folded(last, at)) return v_.operate(each, to, operand(each.a), ptr[address_of(code_[last], at)], to);
    v_.operate(each, to, operand(each.a), operand(last), operand(each.c));
  }

  void emit_effect(const VectorInstruction& each, const Instance& at) {
    const int bytes = at.lanes * each.size;
    if (each.op == VectorOp::kStoreIf)
      return v_.has_avx512() ? emit_store_by_opmask(each, at) : emit_store_by_sign_bits(each, at);
    if (each.op != VectorOp::kStore) return emit_exit(each, bytes, at.exit);
    if (!at.is_masked) return v_.store(ptr[address_of(each, at)], registers_[each.a], bytes);
    v_.store_lanes(ptr[address_of(each, at)] | kActiveLanes, v_.sized(registers_[each.a], bytes), each.size);
  }

  static uint32_t bits_for(int bytes) { return UINT32_MAX >> (32 - bytes); }

  void emit_exit(const VectorInstruction& exit, int bytes, Label target) {
    const Xmm condition = v_.sized(registers_[exit.a], bytes);
    if (condition.isZMM()) {
      v_.to_opmask(kScratchMask, condition, 1);
      a_.kortestq(kScratchMask, kScratchMask);  // Sets the zero flag for none, and the carry for all.
      return a_.jump(exit.op == VectorOp::kExitIfAny ? When::kNotEqual : When::kAboveOrEqual, target);
    }
    v_.sign_bits(r11d, condition);
    if (exit.op == VectorOp::kExitUnlessAll) a_.not_(r11d);
    bytes == 32 ? a_.test(r11d, r11d) : a_.test(r11d, bits_for(bytes));
    a_.jump(When::kNotEqual, target);
  }

  void emit_store_by_opmask(const VectorInstruction& store, const Instance& at) {
    const int bytes = at.lanes * store.size;
    v_.to_opmask(kScratchMask, v_.sized(registers_[store.b], bytes), store.size);
    if (at.is_masked) {
      a_.kandq(kScratchMask, kScratchMask, kActiveLanes);
    } else if (bytes < 16) {
      a_.kshiftlq(kScratchMask, kScratchMask, 64 - at.lanes);
      a_.kshiftrq(kScratchMask, kScratchMask, 64 - at.lanes);
    }
    v_.store_lanes(ptr[address_of(store, at)] | kScratchMask, v_.sized(registers_[store.a], bytes), store.size);
  }

  void emit_store_by_sign_bits(const VectorInstruction& store, const Instance& at) {
    const int bytes = at.lanes * store.size;
    const Xmm mask = v_.sized(registers_[store.b], bytes);
    const Label done = a_.new_label();
    v_.sign_bits(r11d, mask);
    a_.and_(r11d, bits_for(bytes) & UINT32_MAX / ((1U << store.size) - 1));
    a_.jump(When::kEqual, done);
    if (v_.has_avx() && store.size >= 4 && bytes >= 16) {
      a_.vmaskmovps(ptr[address_of(store, at)], mask, v_.sized(registers_[store.a], bytes));
      return a_.bind(done);
    }
    const Reg64 offset = kRegisters[1 + program_.stream_count];
    const Reg64 element = kRegisters[2 + program_.stream_count];
    const Reg part = element.changeBit(8 * store.size);
    v_.store(ptr[rsp], registers_[store.a], bytes);
    const Label next = a_.here();
    a_.db(0xF3);  // Makes it tzcnt where there is one, which is quicker and gives the same.
    a_.bsf(low32(offset), r11d);
    store.size < 4 ? a_.movzx(low32(element), (store.size == 1 ? byte : word)[rsp + offset])
                   : a_.mov(part, ptr[rsp + offset]);
    a_.add(offset, kRegisters[1 + store.number]);
    a_.mov(ptr[offset + kPosition * store.size + (store.offset + first_lane(at)) * store.size], part);
    a_.lea(low32(offset), ptr[r11 - 1]);
    a_.and_(r11d, low32(offset));
    a_.jump(When::kNotEqual, next);
    a_.bind(done);
  }

  MacroAssembler& a_;
  VectorAssembler v_;
  const VectorProgram& program_;
  std::span<const VectorInstruction> code_;
  const VectorLoopContext& context_;
  std::vector<int> registers_;  // By value.
  std::vector<int> cells_;      // Of invariants that wait on the stack. The first is for masked stores.
  std::map<VectorLiteral, Label> data_;
  int cell_count_ = 0;
  int copies_ = 1;  // Of the body, in the unrolled stage.
  int sets_ = 1;    // Of accumulators, which the copies use in turn.
  int reserved_ = 0;
  uint32_t pool_ = 0;
  uint32_t free_ = 0;
};

}  // namespace

void emit_vector_loop(MacroAssembler& a, const VectorProgram& program, const VectorLoopContext& context) {
  LoopEmitter(a, program, context).emit();
}

}  // namespace hearth::x64

namespace hearth::opt {

uint32_t general_registers_of(const VectorProgram& program) {
  uint32_t set = 0;
  for (const x64::Reg64& reg :
       std::span(x64::kRegisters).first(1 + program.stream_count + (program.stores_by_loop ? 2 : 0)))
    set |= 1U << reg.getIdx();
  return set;
}

}  // namespace hearth::opt
