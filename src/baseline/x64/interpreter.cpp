// The interpreter is the emitters, run once for each opcode with operands that are read at run time. Between two
// instructions the top slot may be in rax instead of on the machine stack, so each opcode has two handlers.

#include "baseline/interpreter.h"

#include <functional>
#include <vector>

#include "baseline/x64/emitters.h"
#include "classfile/instruction.h"
#include "model/loader_data.h"
#include "model/profile.h"
#include "runtime/debugging.h"
#include "thread/physical_frame.h"

namespace hearth::x64 {
namespace {

enum Table { kTopInMemory, kTopInRegister, kAfterWide, kTableCount };
constexpr uint32_t kTableSize = 256;

struct Entries {
  const uint8_t* plain;
  const uint8_t* general;
  const uint8_t* synchronized;
} entries;

RegExp frame_field(int32_t offset) { return rbp + offset; }
#define METHOD_FIELD(method, name) ((method) + offsetof(Method, name))

// The handlers of these begin by putting the top slot in memory anyway.
bool starts_synced(Bytecode op) {
  using enum Bytecode;
  const bool only_pushes = bytecode_info(op).popped_slots == 0 && bytecode_info(op).pushed_slots != 0;
  return only_pushes || has_flag(op, kInvokes) || (op >= k_ldc && op <= k_ldc2_w) || op == k_getstatic ||
         op == k_goto || op == k_newarray || op == k_anewarray || (op >= k_checkcast && op <= k_multianewarray) ||
         op == k_goto_w;
}

class InterpreterGenerator final : Emitters {
 public:
  explicit InterpreterGenerator(bool counts)
      : Emitters(OperandStack::kUnknownDepth),
        counts_(counts),
        tables_(LoaderData::boot().make_array<const uint8_t*>(size_t{kTableCount} * kTableSize).data()) {}

  void generate() {
    const Label plain = generate_plain_entry();
    const Label traced[] = {a_.new_label(), a_.new_label()};
    const Label general = generate_general_entry(false, traced[0]);
    const Label synchronized = generate_general_entry(true, traced[1]);
    if (is_debuggable) generate_traced_entry(traced[0], traced[1]);
    generate_resume_entries();
    for (uint32_t opcode = 0; opcode < kBytecodeCount; ++opcode) generate_handlers(static_cast<Bytecode>(opcode));
    const Label end = a_.here();
    a_.ud2();

    const uint8_t* code = a_.install();
    for (const auto& [cell, label] : addresses_) *cell = code + a_.offset_of(label);
    entries = {code + a_.offset_of(plain), code + a_.offset_of(general), code + a_.offset_of(synchronized)};
    code_map.interpreter_start = code;
    code_map.interpreter_end = code + a_.offset_of(end) + 1;
  }

 private:
  void publish_here(const uint8_t*& cell) { addresses_.emplace_back(&cell, a_.here()); }
  void start_handler(Table table) {
    publish_here(tables_[table * kTableSize + raw(op_)]);
    stack_.reset(0);
    if (table == kTopInRegister) stack_.push(rax);
  }

  void generate_handlers(Bytecode op) {
    op_ = op;
    is_wide_ = false;
    length_ = fixed_length(op);
    a_.align_code(16);
    start_handler(kTopInRegister);
    if (is_debuggable || starts_synced(op)) {
      stack_.sync();
    } else {
      emit_handler();
      a_.align_code(16);
    }
    start_handler(kTopInMemory);
    if (is_debuggable) check_for_stop();
    emit_handler();
    const Operands operands = bytecode_info(op).operands;
    if (operands != Operands::kLocal && operands != Operands::kIncrement) return;
    is_wide_ = true;
    length_ = operands == Operands::kLocal ? 4 : 6;
    start_handler(kAfterWide);
    emit_handler();
  }

  void check_for_stop() {
    const Label go_on = a_.new_label();
    const Label stop = defer([this, go_on] {
      call_stub(Stub::kDebuggerStop);
      a_.jump(go_on);
    });
    a_.test(byte[THREAD_FIELD(debugger_stops)],
            kStopAtNextInstruction | (has_flag(op_, kReturns) ? kStopAtReturns : 0));
    a_.jump(When::kNotEqual, stop);
    load_method(r10);
    a_.test(byte[METHOD_FIELD(r10, flags) + 1], Method::kDebugged >> 8);
    a_.jump(When::kNotEqual, defer([this, stop, go_on] {
              a_.mov(r10d, dword[METHOD_FIELD(r10, lazy_state)]);
              a_.mov(r10, qword[r10 + offsetof(MethodState, stops)]);
              a_.cmp(byte[r10 + r13], 0);
              a_.jump(When::kNotEqual, stop);
              a_.jump(go_on);
            }));
    a_.bind(go_on);
  }

  void emit_handler() {
    if (op_ == Bytecode::k_wide) {
      a_.movzx(ecx, byte[r13 + 1]);
      jump_through(kAfterWide);
      return;
    }
    emit(op_);
    if (!has_flag(op_, kNoFallThrough | kInvokes)) dispatch(length_);
    while (!out_of_line_.empty()) {
      for (const auto& emit_path : std::exchange(out_of_line_, {})) emit_path();
    }
  }

  Label defer(std::function<void()> emit_path) {
    const Label entry = a_.new_label();
    out_of_line_.emplace_back([this, entry, emit_path = std::move(emit_path)] {
      a_.bind(entry);
      emit_path();
    });
    return entry;
  }

  void jump_through(Table table) { a_.jmp(qword[rcx * 8 + low_address(tables_ + size_t{table} * kTableSize)]); }

  void dispatch(uint32_t advance) {
    stack_.sync(1);
    const bool has_top = stack_.depth() != 0;
    if (has_top) stack_.load(rax, stack_.pop());
    a_.movzx(ecx, byte[r13 + advance]);
    if (advance != 0) a_.add(r13, advance);
    jump_through(has_top ? kTopInRegister : kTopInMemory);
  }

  void save_instruction() { a_.mov(qword[frame_field(baseline_frame::kInstruction)], r13); }
  void load_method(const Reg64& reg) { a_.mov(low32(reg), dword[frame_field(baseline_frame::kMethod)]); }

  void start_frame(Label counted = Label::kNone) {
    if (counts_) a_.count_entry();
    if (counted != Label::kNone) a_.bind(counted);
    a_.push(rbp);
    a_.mov(rbp, rsp);
    a_.push(rbx);
    a_.movzx(eax, word[METHOD_FIELD(rbx, max_locals)]);
    a_.neg(rax);
    a_.lea(rsp, ptr[rbp + rax * 8 - baseline_frame::kFixedSize]);
    a_.mov(r13, qword[METHOD_FIELD(rbx, code)]);
    a_.mov(r14d, dword[METHOD_FIELD(rbx, pool)]);
    with_profile([&] { a_.inc(dword[r11 + offsetof(Profile, entries)]); });
  }

  // Stores all the argument registers: a surplus one lands in a local that is not yet live, or in the red zone.
  Label generate_plain_entry() {
    const Label entry = a_.here();
    a_.check_entry(0);
    start_frame();
    for (int index = 0; index < kRegisterArguments; ++index) {
      a_.mov(qword[frame_field(baseline_frame::slot_offset(index))], kArgumentRegisters[index]);
    }
    dispatch(0);
    return entry;
  }

  void generate_traced_entry(Label general, Label synchronized) {
    publish_here(traced_entry);
    a_.mov(ebx, dword[THREAD_FIELD(traced_callee)]);
    a_.test(byte[METHOD_FIELD(rbx, access_flags)], kAccSynchronized);
    a_.jump(When::kEqual, general);
    a_.jump(synchronized);
    publish_here(skipping_entry);
    a_.xor_(eax, eax);
    a_.ret();
  }

  // `checked` lies past the poll and the count.
  Label generate_general_entry(bool is_synchronized, Label checked) {
    a_.align_code(16);
    const Label entry = a_.here();
    a_.movzx(eax, word[METHOD_FIELD(rbx, max_locals)]);
    a_.movzx(r10d, word[METHOD_FIELD(rbx, max_stack)]);
    a_.add(eax, r10d);
    a_.lea(r10d, ptr[rax + Method::kReservedStack / sizeof(Slot)]);
    a_.test(word[METHOD_FIELD(rbx, flags)], Method::kReservedStackAccess);
    a_.cmovnz(eax, r10d);
    a_.neg(rax);
    a_.lea(rax, ptr[rsp + rax * 8]);
    a_.cmp(rax, qword[THREAD_FIELD(poll_limit)]);
    a_.jump_stub(Stub::kEntryEventAt, When::kBelow);
    start_frame(checked);
    a_.mov(r11d, dword[METHOD_FIELD(rbx, arguments)]);
    // Last to first, because the surplus ones all go to the first local.
    for (int index = kRegisterArguments - 1; index >= 0; --index) {
      a_.movsx(rax, word[r11 + sizeof(Argument) * index]);
      a_.mov(qword[rbp + rax + baseline_frame::kFirstSlot], kArgumentRegisters[index]);
    }
    for_each_stack_argument(rcx, [&] {
      a_.mov(rdx, qword[rbp + rcx * 8 + (static_cast<int32_t>(sizeof(FrameLink)) - 8 * kRegisterArguments)]);
      a_.mov(qword[rbp + r10 + baseline_frame::kFirstSlot], rdx);
    });
    if (is_synchronized) {
      const Label lock = a_.new_label();
      a_.mov(r10d, esi);
      a_.test(byte[METHOD_FIELD(rbx, access_flags)], kAccStatic);
      a_.jump(When::kEqual, lock);
      a_.mov(r10d, dword[METHOD_FIELD(rbx, holder)]);
      a_.mov(r10d, dword[r10 + offsetof(Class, mirror)]);
      a_.bind(lock);
      call_stub(Stub::kEnterMonitor);
    }
    dispatch(0);
    return entry;
  }

  // From the last down, with the shape in r11; r10 gets each one's slot offset.
  void for_each_stack_argument(const Reg64& index, FunctionRef<void()> emit_move) {
    const Label done = a_.new_label();
    a_.movzx(low32(index), byte[METHOD_FIELD(rbx, argument_count)]);
    const Label next = a_.here();
    a_.cmp(low32(index), kRegisterArguments);
    a_.jump(When::kBelowOrEqual, done);
    a_.dec(low32(index));
    a_.movsx(r10, word[r11 + index * sizeof(Argument)]);
    emit_move();
    a_.jump(next);
    a_.bind(done);
  }

  void restore_registers() {
    a_.movsxd(r10, dword[frame_field(baseline_frame::kResumeOffset)]);
    a_.lea(rsp, ptr[rbp + r10]);
    a_.mov(r13, qword[frame_field(baseline_frame::kInstruction)]);
    load_method(r14);
    a_.mov(r14d, dword[METHOD_FIELD(r14, pool)]);
    stack_.reset(0);
  }

  void generate_resume_entries() {
    publish_here(code_map.resume);
    restore_registers();
    dispatch(0);
    publish_here(code_map.resume_handler);
    restore_registers();
    stack_.push(rax);
    dispatch(0);
    publish_here(code_map.resume_throwing);
    restore_registers();
    a_.mov(r10d, eax);
    call_stub(Stub::kThrow);
    publish_here(code_map.resume_after_monitorenter);
    restore_registers();
    stack_.drop(1);
    dispatch(fixed_length(Bytecode::k_monitorenter));
  }

  // A big-endian operand of `size` bytes at `offset`.
  void read_operand(const Reg64& reg, uint32_t offset, uint32_t size, bool is_signed) {
    if (size == 1)
      return is_signed ? a_.movsx(low32(reg), byte[r13 + offset]) : a_.movzx(low32(reg), byte[r13 + offset]);
    size == 2 ? a_.movzx(low32(reg), word[r13 + offset]) : a_.mov(low32(reg), dword[r13 + offset]);
    a_.bswap(low32(reg));
    if (size == 2) is_signed ? a_.sar(low32(reg), 16) : a_.shr(low32(reg), 16);
  }
  Value operand(uint32_t offset, uint32_t size, bool is_signed) {
    const Reg64 reg = stack_.new_gpr();
    read_operand(reg, offset, size, is_signed);
    return Value::of(reg);
  }

  Value immediate() override {
    switch (bytecode_info(op_).operands) {
      case Operands::kByte: return operand(1, 1, true);
      case Operands::kShort: return operand(1, 2, true);
      case Operands::kIncrement: return is_wide_ ? operand(4, 2, true) : operand(2, 1, true);
      case Operands::kArrayType: return operand(1, 1, false);
      default: return operand(3, 1, false);
    }
  }

  Value local_index() override {
    if (length_ > 1) return is_wide_ ? operand(2, 2, false) : operand(1, 1, false);
    const uint8_t code[4] = {raw(op_)};
    return Value::constant(Instruction(code, 0).local_index());
  }

  std::optional<Value> known_constant() override { return std::nullopt; }
  std::optional<PoolEntry> known_entry(uint32_t /*permissions*/) override { return std::nullopt; }

  void load_entry() override {
    read_operand(r11, 1, op_ == Bytecode::k_ldc ? 1 : 2, false);
    a_.mov(r10d, dword[r14 + r11 * 8 + offsetof(PoolEntry, link)]);
    a_.mov(r11d, dword[r14 + r11 * 8 + offsetof(PoolEntry, value)]);
  }

  void find_dynamic_site(Label unlinked) {
    const Label search = a_.here();
    a_.test(r11d, r11d);
    a_.jump(When::kEqual, unlinked);
    a_.cmp(r13, qword[r11 + offsetof(DynamicSite, instruction)]);
    a_.jump(When::kNotEqual, defer([this, search] {
              a_.mov(r11d, dword[r11 + offsetof(DynamicSite, next)]);
              a_.jump(search);
            }));
    a_.mov(r10d, dword[r11 + offsetof(DynamicSite, entry.link)]);
    a_.mov(r11d, dword[r11 + offsetof(DynamicSite, entry.value)]);
  }

  void link(uint32_t permissions) override {
    constexpr uint32_t kFinalPuts = PoolEntry::kPutFinalField | PoolEntry::kPutFinalStatic;
    const bool is_put = op_ == Bytecode::k_putfield || op_ == Bytecode::k_putstatic;
    const Label linked = a_.new_label();
    const Label slow = defer([this, is_put, permissions, linked, has_top = stack_.depth() != 0] {
      if (is_put) {
        load_method(rcx);
        a_.movzx(ecx, byte[METHOD_FIELD(rcx, put_permissions)]);
        a_.and_(ecx, permissions);
        a_.test(ecx, r10d);
        a_.jump(When::kNotEqual, linked);
      }
      if (has_top) a_.push(rax);
      call_stub(Stub::kLink);
      if (has_top) a_.pop(rax);
      a_.jump(linked);
    });
    load_entry();
    if (op_ == Bytecode::k_invokedynamic) find_dynamic_site(slow);
    a_.test(r10d, is_put ? permissions & ~kFinalPuts : permissions);
    a_.jump(When::kEqual, slow);
    a_.bind(linked);
  }

  void for_field_type(FunctionRef<void(BasicType)> access) override {
    using enum BasicType;
    const auto set_of = [](auto... types) { return (... | (1U << raw(types))); };
    const bool is_get = op_ == Bytecode::k_getfield || op_ == Bytecode::k_getstatic;
    const std::pair<BasicType, uint32_t> groups[] = {
        {kReference, is_get ? set_of(kReference, kInt, kFloat) : set_of(kReference)},
        {kInt, is_get ? 0 : set_of(kInt, kFloat)},
        {kLong, set_of(kLong, kDouble)},
        {kBoolean, set_of(kBoolean)},
        {kByte, set_of(kByte)},
        {kChar, set_of(kChar)}};
    const Reg64 type = stack_.new_gpr();
    const Reg64 members = stack_.new_gpr();
    a_.mov(low32(type), r10d);
    a_.shr(low32(type), PoolEntry::kTypeShift);
    const OperandStack before = stack_;
    for (const auto& [representative, set] : groups) {
      if (set == 0) continue;
      const Label other = a_.new_label();
      a_.mov(low32(members), set);
      a_.bt(low32(members), low32(type));
      a_.jump(When::kAboveOrEqual, other);
      access(representative);
      dispatch(length_);
      a_.bind(other);
      stack_ = before;
    }
    access(kShort);
  }

  // The signal handler saves the instruction's address.
  void expect_trap() override {}

  void call_stub(Stub stub) override {
    save_instruction();
    a_.call_stub(stub);
  }

  Label throw_path(Stub stub, const Value& first, const Value& second) override {
    return defer([=, this] {
      stack_.load(r10, first);
      stack_.load(r11, second);
      call_stub(stub);
    });
  }

  Label allocation_path(Stub stub, const Value& operand, const Reg64& result, Label resume) override {
    return defer([=, this] {
      stack_.load(r10, operand);
      call_stub(stub);
      a_.mov(result, rax);
      a_.jump(resume);
    });
  }

  // Runs `update` with the method's Profile in r11, if the interpreter profiles. Uses r10.
  void with_profile(FunctionRef<void()> update) {
    if (!Profile::is_kept_by_interpreter) return;
    const Label done = a_.new_label();
    load_method(r10);
    a_.mov(r11d, dword[METHOD_FIELD(r10, lazy_state)]);
    a_.test(r11d, r11d);
    a_.jump(When::kEqual, done);
    a_.mov(r11, qword[r11 + offsetof(MethodState, profile)]);
    a_.test(r11, r11);
    a_.jump(When::kEqual, done);
    update();
    a_.bind(done);
  }
  // Likewise with the instruction's cells.
  void with_cells(FunctionRef<void()> update) {
    with_profile([&] {
      a_.mov(r10, qword[METHOD_FIELD(r10, code)]);
      a_.neg(r10);
      a_.add(r10, r13);
      a_.mov(r11d, dword[r11 + offsetof(Profile, cells_by_bci)]);
      a_.mov(r11d, dword[r11 + r10 * 4]);
      update();
    });
  }

  void record_type(const Reg64& object) override {
    with_cells([&] {
      a_.mov(r10d, low32(object));
      a_.call_stub(Stub::kRecordType);
    });
  }

  // By the signed 32-bit offset in `offset`.
  void advance_and_dispatch(const Reg64& offset) {
    const Label backward = a_.new_label();
    const Label event = a_.new_label();
    a_.movsxd(offset, low32(offset));
    a_.add(r13, offset);
    a_.test(offset, offset);
    a_.jump(When::kLessOrEqual, backward);
    const Label go_on = a_.here();
    dispatch(0);
    a_.bind(backward);
    if (counts_) {
      load_method(r10);
      a_.dec(dword[METHOD_FIELD(r10, counter)]);
      a_.jump(When::kSign, event);
    }
    a_.poll(event);
    dispatch(0);
    a_.bind(event);
    call_stub(Stub::kLoopEvent);
    a_.jump(go_on);
  }

  void branch(When condition) override {
    const Label not_taken = a_.new_label();
    const auto count = [&](size_t offset) {
      if (condition != When::kAlways) with_cells([&] { a_.inc(dword[r11 + offset]); });
    };
    if (condition != When::kAlways) a_.jump(negate(condition), not_taken);
    count(offsetof(BranchProfile, taken));
    read_operand(rdx, 1, length_ - 1, true);
    advance_and_dispatch(rdx);
    a_.bind(not_taken);
    count(offsetof(BranchProfile, not_taken));
  }

  std::optional<When> following_branch() override { return std::nullopt; }

  void jump_to_subroutine() override {
    load_method(r10);
    a_.lea(rax, ptr[r13 + length_]);
    a_.sub(rax, qword[METHOD_FIELD(r10, code)]);
    a_.push(rax);
    branch(When::kAlways);
  }

  void return_from_subroutine(const Reg64& bci) override {
    load_method(r10);
    a_.mov(r13, qword[METHOD_FIELD(r10, code)]);
    a_.add(r13, bci);
    dispatch(0);
  }

  void load_big_endian(const Reg32& reg, const RegExp& source) {
    a_.mov(reg, dword[source]);
    a_.bswap(reg);
  }

  // The operands are aligned relative to the start of the code. Leaves the chosen offset's address in r11, and the
  // number of its case in r9; the default's is the last.
  void select_case(const Reg64& key) override {
    const Label chosen = a_.new_label();
    a_.mov(esi, low32(key));
    load_method(r10);
    a_.mov(r10, qword[METHOD_FIELD(r10, code)]);
    a_.lea(r11, ptr[r13 + 4]);
    a_.sub(r11, r10);
    a_.and_(r11, ~3U);
    a_.add(r11, r10);
    load_big_endian(ecx, r11 + 4);
    if (op_ == Bytecode::k_tableswitch) {
      load_big_endian(edx, r11 + 8);
      a_.sub(esi, ecx);
      a_.sub(edx, ecx);
      a_.lea(r9d, ptr[rdx + 1]);
      a_.cmp(esi, edx);
      a_.jump(When::kAbove, chosen);
      a_.lea(r11, ptr[r11 + rsi * 4 + 12]);
      a_.mov(r9d, esi);
    } else {
      search_pairs(chosen);
    }
    a_.bind(chosen);
    load_big_endian(edx, r11);
    with_cells([&] { a_.inc(dword[r11 + r9 * 4]); });
    advance_and_dispatch(rdx);
  }

  // A binary search for esi among the pairs from edi up to ecx.
  void search_pairs(Label chosen) {
    const Label found = a_.new_label();
    a_.xor_(edi, edi);
    a_.mov(r9d, ecx);
    const Label next = a_.here();
    a_.cmp(edi, ecx);
    a_.jump(When::kAboveOrEqual, chosen);
    a_.lea(eax, ptr[rdi + rcx]);
    a_.shr(eax, 1);
    load_big_endian(edx, r11 + rax * 8 + 8);
    a_.lea(r8d, ptr[rax + 1]);
    a_.cmp(esi, edx);
    a_.jump(When::kEqual, found);
    a_.move_if(When::kLess, ecx, eax);
    a_.move_if(When::kGreater, edi, r8d);
    a_.jump(next);
    a_.bind(found);
    a_.lea(r11, ptr[r11 + rax * 8 + 12]);
    a_.mov(r9d, eax);
  }

  void prepare_return(bool narrows) override {
    load_method(r10);
    if (narrows) {
      const Label done = a_.new_label();
      a_.cmp(byte[METHOD_FIELD(r10, result)], raw(BasicType::kInt));
      a_.jump(When::kNotEqual, defer([this, done] { narrow_result(done); }));
      a_.bind(done);
    }
    const Label released = a_.new_label();
    a_.test(byte[METHOD_FIELD(r10, flags)], Method::kUsesMonitors);
    a_.jump(When::kNotEqual, defer([this, released] {
              const Label unsynchronized = a_.new_label();
              a_.test(byte[METHOD_FIELD(r10, access_flags)], kAccSynchronized);
              a_.jump(When::kEqual, unsynchronized);
              call_stub(Stub::kExitSynchronizedMethod);
              a_.jump(released);
              a_.bind(unsynchronized);
              call_stub(Stub::kCheckNoMonitorsHeld);
              a_.jump(released);
            }));
    a_.bind(released);
  }

  void narrow_result(Label done) {
    for (const BasicType type : {BasicType::kBoolean, BasicType::kChar, BasicType::kByte, BasicType::kShort}) {
      const Label other = a_.new_label();
      a_.cmp(byte[METHOD_FIELD(r10, result)], raw(type));
      a_.jump(When::kNotEqual, other);
      a_.narrow(type, rax);
      a_.jump(done);
      a_.bind(other);
    }
    a_.jump(done);
  }

  void note_monitor_use() override {
    const Label noted = a_.new_label();
    load_method(r10);
    a_.test(byte[METHOD_FIELD(r10, flags)], Method::kUsesMonitors);
    a_.jump(When::kNotEqual, noted);
    a_.lock();
    a_.or_(byte[METHOD_FIELD(r10, flags)], Method::kUsesMonitors);
    a_.bind(noted);
  }

  void pass_arguments(bool may_have_appendix) override {
    const Label passed = a_.new_label();
    if (may_have_appendix) {
      const Label pushed = a_.new_label();
      a_.test(r10b, PoolEntry::kAppendix);
      a_.jump(When::kNotEqual, defer([this, pushed] {
                a_.push(r11);
                a_.jump(pushed);
              }));
      a_.bind(pushed);
    }
    save_instruction();
    a_.movzx(eax, byte[METHOD_FIELD(rbx, argument_slots)]);
    a_.lea(rax, ptr[rsp + rax * 8]);
    a_.mov(r10d, eax);
    a_.sub(r10d, ebp);
    a_.mov(dword[frame_field(baseline_frame::kResumeOffset)], r10d);
    a_.test(byte[METHOD_FIELD(rbx, flags)], Method::kPlainShape);
    a_.jump(When::kEqual, defer([this, passed] {
              a_.mov(r11d, dword[METHOD_FIELD(rbx, arguments)]);
              for_each_stack_argument(rcx, [&] { a_.push(qword[rax + r10 - 8]); });
              for (int index = 0; index < kRegisterArguments; ++index) {
                a_.movsx(r10, word[r11 + sizeof(Argument) * index]);
                a_.mov(kArgumentRegisters[index], qword[rax + r10 - 8]);
              }
              a_.jump(passed);
            }));
    for (int index = 0; index < kRegisterArguments; ++index)
      a_.mov(kArgumentRegisters[index], qword[rax - 8 - 8 * index]);
    a_.bind(passed);
  }

  void check_special_receiver() override {
    const Label checked = a_.new_label();
    load_method(r11);
    a_.mov(r11d, dword[METHOD_FIELD(r11, holder)]);
    a_.test(byte[r11 + offsetof(Class, flags)], Class::kInterface);
    a_.jump(When::kNotEqual, defer([this, checked] {
              // An interface may name its interfaces' methods, Object's methods and any class's constructors.
              const Label is_method = a_.new_label();
              a_.mov(r10d, dword[METHOD_FIELD(rbx, holder)]);
              a_.test(byte[r10 + offsetof(Class, flags)], Class::kInterface);
              a_.jump(When::kNotEqual, is_method);
              a_.cmp(dword[r10 + offsetof(Class, super)], 0);
              a_.jump(When::kNotEqual, checked);
              a_.cmp(dword[METHOD_FIELD(rbx, signature_hash)], Signature("<init>", "()V").hash);
              a_.jump(When::kEqual, checked);
              a_.bind(is_method);
              a_.mov(r10d, eax);
              a_.call_stub(Stub::kIsSubtype);
              a_.jump(When::kEqual, checked);
              a_.mov(r10, rsi);
              call_stub(Stub::kThrowForeignReceiver);
            }));
    a_.bind(checked);
  }

  // The result's size is chosen before the call, so that the return address says how to go on.
  void call_method(std::optional<Stub> through) override {
    const Label calls[] = {a_.new_label(), a_.new_label(), a_.new_label()};
    a_.movzx(r10d, byte[METHOD_FIELD(rbx, result)]);
    a_.cmp(r10d, raw(BasicType::kVoid));
    a_.jump(When::kEqual, calls[0]);
    a_.or_(r10d, 12);
    static_assert((raw(BasicType::kLong) | 12) == 15 && (raw(BasicType::kDouble) | 12) == 15);
    a_.cmp(r10d, 15);
    a_.jump(When::kEqual, calls[2]);
    for (const int result_slots : {1, 0, 2}) {
      a_.bind(calls[result_slots]);
      through ? a_.call_stub(*through) : a_.call(qword[rbx]);
      publish_here(code_map.resume_after_call[length_ == 5 ? 1 : 0][result_slots]);
      restore_registers();
      if (result_slots != 0) stack_.push(rax, result_slots == 2);
      dispatch(length_);
    }
  }

  bool counts_;
  const uint8_t** tables_;
  Bytecode op_ = Bytecode::k_nop;
  bool is_wide_ = false;
  uint32_t length_ = 0;
  std::vector<std::function<void()>> out_of_line_;
  std::vector<std::pair<const uint8_t**, Label>> addresses_;
};

}  // namespace
}  // namespace hearth::x64

namespace hearth {

void generate_interpreter(bool counts) { x64::InterpreterGenerator(counts).generate(); }

const uint8_t* interpreter_entry(const Method& method) {
  if (method.is_synchronized()) return x64::entries.synchronized;
  const bool is_small =
      sizeof(Slot) * (method.max_locals + method.max_stack) + method.reserved_stack() <= x64::kSmallFrameSize;
  return method.has(Method::kPlainShape) && is_small ? x64::entries.plain : x64::entries.general;
}

}  // namespace hearth
