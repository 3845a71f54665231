// The template compiler is the emitters, run once for each reachable instruction with its operands known. At every
// label and every call the frame is as the interpreter would have it.

#include "baseline/template_compiler.h"

#include <algorithm>
#include <bit>
#include <queue>

#include "baseline/x64/emitters.h"
#include "classfile/instruction.h"
#include "model/profile.h"
#include "runtime/debugging.h"
#include "runtime/linking.h"
#include "thread/baseline_slots.h"
#include "x64/parallel_move.h"
#include "x64/switch.h"

namespace hearth::x64 {
namespace {

constexpr uint16_t kFirstVersionWithoutSubroutines = 51;

class TemplateCompiler final : Emitters {
 public:
  TemplateCompiler(Method& method, bool profiles, std::string* trace)
      : Emitters(method.max_locals),
        method_(method),
        file_(method.version->file),
        profile_(profiles ? &Profile::of(method) : nullptr),
        trace_(trace),
        frame_size_(baseline_frame::kFixedSize + sizeof(Slot) * (method.max_locals + method.max_stack)),
        instruction_(method.code, 0),
        blocks_(method.code_length()) {
    sites_.reserve(blocks_.size() / 2);
    slow_paths_.reserve(blocks_.size() / 8);
    arguments_.reserve(kRegisterArguments);
  }

  CompiledMethod compile() {
    find_blocks();
    for (const Profile::Site& site : profile_ != nullptr ? profile_->sites : std::span<Profile::Site>())
      blocks_[site.bci].first_cell = site.first_cell;
    emit_prologue();
    stack_.reset(0);
    emit_from(0);
    emit_pending();
    for (const ExceptionHandler handler : file_.exception_table(*method_.info)) {
      // The old verifier does not check unreachable code, so that must not be compiled.
      if (file_.major_version() >= kFirstVersionWithoutSubroutines ||
          slot_maps_of(method_).is_reachable(handler.handler_bci)) {
        reach(handler.handler_bci, 1);
      }
    }
    emit_pending();
    for (const SlowPath& path : slow_paths_) emit_slow_path(path);
    return finish();
  }

 private:
  struct Block {
    enum Flag : uint8_t { kStart = 1, kLoopHeader = 2, kEntry = 4, kReached = 8, kEmitted = 16 };
    Label label;
    uint32_t first_cell;  // In the profile.
    uint16_t depth;
    uint8_t flags;
  };
  struct Site {
    Label label;
    uint16_t bci;
    bool is_monitorenter;
  };
  struct SlowPath {
    Label entry;
    Label resume;  // kNone if the stub throws.
    Stub stub;
    uint16_t bci;
    Value first;
    Value second;
    Value result;
  };

  void mark_block(uint32_t bci, uint8_t flags) {
    Block& block = blocks_[bci];
    if (block.flags == 0) block.label = a_.new_label();
    if ((flags & ~block.flags & Block::kEntry) != 0) entry_bcis_.push_back(bci);
    block.flags |= Block::kStart | flags;
  }

  void find_blocks() {
    for (Instruction at(method_.code, 0); at.bci() < blocks_.size(); at = Instruction(method_.code, at.next_bci())) {
      const Bytecode op = at.opcode();
      if (has_flag(op, kInvokes)) makes_calls_ = true;
      if (op == Bytecode::k_monitorenter) method_.set(Method::kUsesMonitors);
      if (!has_flag(op, kBranches | kSwitches)) continue;
      at.for_each_target(
          [&](uint32_t target) { mark_block(target, target <= at.bci() ? Block::kLoopHeader | Block::kEntry : 0); });
      if (is_jsr(op) && slot_maps_of(method_).is_reachable(at.next_bci())) {
        mark_block(at.next_bci(), 0);
        return_bcis_.push_back(at.next_bci());
      }
    }
    for (const ExceptionHandler handler : file_.exception_table(*method_.info))
      mark_block(handler.handler_bci, Block::kEntry);
  }

  void emit_prologue() {
    if (makes_calls_ || is_debuggable || frame_size_ > kSmallFrameSize)
      a_.check_entry(frame_size_ + method_.reserved_stack());
    if (profile_ != nullptr) {
      a_.count_entry();
      count(profile_->entries);
    }
    a_.push(rbp);
    a_.mov(rbp, rsp);
    a_.push(rbx);
    a_.sub(rsp, frame_size_ - sizeof(Slot));
    for (int index = 0; index < method_.argument_count; ++index) {
      const Argument& argument = method_.arguments.get()[index];
      const Reg64 source = index < kRegisterArguments ? kArgumentRegisters[index] : rax;
      if (index >= kRegisterArguments)
        a_.mov(rax, qword[rbp + sizeof(FrameLink) + sizeof(Slot) * (index - kRegisterArguments)]);
      a_.on_frame(Assembler::kStore, source.getIdx(), baseline_frame::kFirstSlot + argument.slot_offset,
                  is_wide(argument.type));
      if (profile_ != nullptr && profile_->argument_types != nullptr && argument.type == BasicType::kReference) {
        record_type(source, profile_->argument_types + index);
      }
    }
    if (!method_.is_synchronized()) return;
    method_.is_static() ? a_.mov(r10d, a_.symbol(Symbol::Kind::kMirror, method_.holder->mirror.bits()))
                        : a_.mov(r10d, esi);
    call_stub(Stub::kEnterMonitor);
  }

  Label reach(uint32_t bci, uint32_t depth) {
    Block& block = blocks_[bci];
    if ((block.flags & Block::kReached) == 0) {
      block.flags |= Block::kReached;
      block.depth = depth;
      pending_.push(bci);
    }
    return block.label;
  }
  Label reach(uint32_t bci) { return reach(bci, stack_.depth()); }

  void emit_pending() {
    while (!pending_.empty()) {
      const uint32_t bci = pending_.top();
      pending_.pop();
      if ((blocks_[bci].flags & Block::kEmitted) != 0) continue;
      stack_.reset(blocks_[bci].depth);
      emit_from(bci);
    }
  }

  // Up to where control no longer falls through.
  void emit_from(uint32_t bci) {
    for (;; bci = instruction_.next_bci()) {
      instruction_ = Instruction(method_.code, bci);
      if (blocks_[bci].flags != 0 && !start_block(blocks_[bci])) return;
      if (trace_ != nullptr) {
        *trace_ += fmt::format("{:6} {:<16} [{}]\n", bci, bytecode_name(instruction_.opcode()), stack_.describe());
      }
      emit(instruction_.opcode());
      stack_.release_temporaries();
      if (has_flag(instruction_.opcode(), kNoFallThrough)) return;
    }
  }

  bool start_block(Block& block) {
    stack_.sync();
    if ((block.flags & Block::kEmitted) != 0) {
      a_.jump(block.label);
      return false;
    }
    block.flags |= Block::kReached | Block::kEmitted;
    a_.bind(block.label);
    if ((block.flags & Block::kLoopHeader) == 0) return true;
    const Label resume = a_.new_label();
    const Label event = add_slow_path(Stub::kLoopEvent, {}, {}, {}, resume);
    if (profile_ != nullptr) {
      a_.dec(dword[a_.at(Symbol::Kind::kMethod, &method_.counter)]);
      a_.jump(When::kSign, event);
    }
    a_.poll(event);
    a_.bind(resume);
    return true;
  }

  void mark_site(uint16_t bci, bool is_monitorenter) {
    if (!sites_.empty() && sites_.back().bci == bci && sites_.back().is_monitorenter == is_monitorenter) return;
    sites_.push_back({a_.here(), bci, is_monitorenter});
  }

  Label add_slow_path(Stub stub, const Value& first, const Value& second, const Value& result, Label resume) {
    const Label entry = a_.new_label();
    slow_paths_.push_back({entry, resume, stub, static_cast<uint16_t>(instruction_.bci()), first, second, result});
    return entry;
  }

  void emit_slow_path(const SlowPath& path) {
    a_.bind(path.entry);
    mark_site(path.bci, false);
    stack_.load(r10, path.first);
    stack_.load(r11, path.second);
    a_.call_stub(path.stub);
    if (path.result.kind == Value::Kind::kGpr) stack_.load(path.result.gpr(), Value::of(rax));
    if (path.resume != Label::kNone) a_.jump(path.resume);
  }

  CompiledMethod finish() {
    CompiledMethod compiled{a_.finish(),
                            {.method = &method_, .is_profiling = profile_ != nullptr, .frame_size = frame_size_}};
    Body::Description& description = compiled.description;
    description.sites.reserve(sites_.size());
    for (const Site& site : sites_)
      description.sites.push_back({a_.offset_of(site.label), site.is_monitorenter, site.bci});
    std::ranges::sort(entry_bcis_);
    for (const uint16_t bci : entry_bcis_) {
      if ((blocks_[bci].flags & Block::kEmitted) != 0)
        description.entries.push_back({a_.offset_of(blocks_[bci].label), bci});
    }
    return compiled;
  }

  Value immediate() override { return Value::of_int(instruction_.immediate()); }
  Value local_index() override { return Value::constant(instruction_.local_index()); }

  const PoolEntry& pool_entry() const {
    if (instruction_.opcode() == Bytecode::k_invokedynamic) return dynamic_site(method_, instruction_.bci()).entry;
    return method_.pool.get()[instruction_.pool_index()];
  }
  void load_from_entry(const Reg64& destination, const uint32_t& word) {
    const bool is_dynamic = instruction_.opcode() == Bytecode::k_invokedynamic;
    a_.on_address(Assembler::kLoad, destination.getIdx(),
                  a_.symbol(is_dynamic ? Symbol::Kind::kDynamicSite : Symbol::Kind::kPoolEntry, low_address(&word)));
  }
  uint32_t allowed(uint32_t permissions) const {
    const bool is_put = instruction_.opcode() == Bytecode::k_putfield || instruction_.opcode() == Bytecode::k_putstatic;
    return is_put ? permissions & method_.put_permissions : permissions;
  }

  std::optional<Value> known_constant() override {
    const uint16_t index = instruction_.pool_index();
    switch (file_.tag(index)) {
      case PoolTag::kInteger:
      case PoolTag::kFloat: return Value::of_int(file_.int_at(index));
      case PoolTag::kLong:
      case PoolTag::kDouble: return Value::constant(file_.long_at(index));
      default: break;
    }
    if (instruction_.opcode() == Bytecode::k_ldc2_w || load_acquire(pool_entry().link) == 0) return std::nullopt;
    const Reg64 result = stack_.new_gpr();
    load_from_entry(result, pool_entry().value);
    return Value::of(result);
  }

  std::optional<PoolEntry> known_entry(uint32_t permissions) override {
    const PoolEntry entry = load_acquire(pool_entry());
    if ((entry.link & allowed(permissions)) != 0) return entry;
    const uint16_t index = instruction_.pool_index();
    const Bytecode op = instruction_.opcode();
    if (op == Bytecode::k_invokestatic) {
      const Method* callee = method_.version->resolved_method(index);
      if (callee == nullptr || !callee->is_static()) return std::nullopt;
      check_initialization(*callee->holder);
      return PoolEntry{low_address(callee), permissions};
    }
    if (op != Bytecode::k_getstatic && op != Bytecode::k_putstatic) return std::nullopt;
    const Field* field = method_.version->resolved_field(index);
    if (field == nullptr || !field->is_static() || (op == Bytecode::k_putstatic && field->is_final()))
      return std::nullopt;
    check_initialization(*field->holder);
    return PoolEntry{static_cast<uint32_t>(field->holder->mirror.address() + field->offset),
                     permissions | (field->is_volatile() ? PoolEntry::kVolatile : 0U)};
  }

  // Whole programs run inside a static initializer, so its own thread must not go through the linker each time.
  void check_initialization(const Class& cls) {
    if (cls.is_initialized()) return;
    stack_.sync();
    const Label ready = a_.new_label();
    a_.mov(r10d, a_.class_symbol(cls));
    a_.cmp(byte[r10 + offsetof(Class, state)], raw(ClassState::kInitialized));
    a_.jump(When::kEqual, ready);
    a_.cmp(qword[r10 + offsetof(Class, initializing_thread)], r15);
    a_.jump(When::kEqual, ready);
    call_stub(Stub::kLink);
    a_.bind(ready);
  }

  void load_entry() override {
    const PoolEntry& entry = pool_entry();
    load_from_entry(r10, entry.link);
    load_from_entry(r11, entry.value);
  }

  void link(uint32_t permissions) override {
    stack_.sync();
    const Label linked = a_.new_label();
    load_entry();
    permissions <= UINT8_MAX ? a_.test(r10b, allowed(permissions)) : a_.test(r10d, permissions);
    a_.jump(When::kNotEqual, linked);
    call_stub(Stub::kLink);
    a_.bind(linked);
  }

  std::string_view descriptor() const { return file_.referenced_descriptor(instruction_.pool_index()); }
  void for_field_type(FunctionRef<void(BasicType)> access) override {
    const uint32_t link = load_acquire(pool_entry().link);
    access(link != 0 ? static_cast<BasicType>(link >> PoolEntry::kTypeShift) : basic_type_of(descriptor()[0]));
  }

  void expect_trap() override { mark_site(instruction_.bci(), false); }

  void call_stub(Stub stub) override {
    mark_site(instruction_.bci(), stub == Stub::kEnterMonitor && instruction_.opcode() == Bytecode::k_monitorenter);
    a_.call_stub(stub);
  }

  Label throw_path(Stub stub, const Value& first, const Value& second) override {
    return add_slow_path(stub, first, second, {}, Label::kNone);
  }

  Label allocation_path(Stub stub, const Value& operand, const Reg64& result, Label resume) override {
    return add_slow_path(stub, operand, {}, Value::of(result), resume);
  }

  const uint32_t* cells() const { return profile_->cells + blocks_[instruction_.bci()].first_cell; }

  void record_type(const Reg64& object, const void* types) {
    a_.on_registers(Assembler::kLoad, r10.getIdx(), object.getIdx(), false);
    a_.load_immediate(r11, a_.symbol(Symbol::Kind::kProfileCell, low_address(types)));
    a_.call_stub(Stub::kRecordType);
  }
  void record_type(const Reg64& object) override {
    if (profile_ != nullptr) record_type(object, cells());
  }

  void count(const uint32_t& cell) {
    a_.on_address(Assembler::kIncrement, 0, a_.symbol(Symbol::Kind::kProfileCell, low_address(&cell)));
  }

  void branch(When condition) override {
    if (!has_flag(instruction_.opcode(), kBranches)) instruction_ = Instruction(method_.code, instruction_.next_bci());
    const Label target = reach(instruction_.branch_target());
    if (profile_ == nullptr || condition == When::kAlways) return a_.jump(condition, target);
    const BranchProfile& counts = *reinterpret_cast<const BranchProfile*>(cells());
    const Label not_taken = a_.new_label();
    a_.jump(negate(condition), not_taken);
    count(counts.taken);
    a_.jump(target);
    a_.bind(not_taken);
    count(counts.not_taken);
  }

  std::optional<When> following_branch() override {
    const Instruction next(method_.code, instruction_.next_bci());
    const bool fuses =
        blocks_[next.bci()].flags == 0 && next.opcode() >= Bytecode::k_ifeq && next.opcode() <= Bytecode::k_ifle;
    return fuses ? std::optional(condition_of(next.opcode())) : std::nullopt;
  }

  void jump_to_subroutine() override {
    stack_.push(Value::constant(instruction_.next_bci()));
    stack_.sync();
    branch(When::kAlways);
  }

  void return_from_subroutine(const Reg64& bci) override {
    for (const uint16_t return_bci : return_bcis_) {
      if (slot_maps_of(method_).stack_depth_at(return_bci) != stack_.depth()) continue;
      a_.cmp(low32(bci), return_bci);
      a_.jump(When::kEqual, reach(return_bci));
    }
    a_.ud2();
  }

  void select_case(const Reg64& key) override {
    const uint32_t case_count = instruction_.switch_count();
    const auto target_of = [&](uint32_t index) {
      return reach(index < case_count ? instruction_.switch_target(index) : instruction_.switch_default());
    };
    std::vector<SwitchCase> cases;
    for (uint32_t index = 0; index <= case_count; ++index) {
      cases.push_back({index < case_count ? instruction_.switch_key(index) : 0,
                       profile_ != nullptr ? a_.new_label() : target_of(index)});
    }
    emit_switch(a_, key, std::span(cases).first(case_count), cases.back().target);
    if (profile_ == nullptr) return;
    const uint32_t* counts = cells();
    for (uint32_t index = 0; index <= case_count; ++index) {
      a_.bind(cases[index].target);
      count(counts[index]);
      a_.jump(target_of(index));
    }
  }

  void prepare_return(bool narrows) override {
    if (narrows) a_.narrow(method_.result, rax);
    if (!method_.has(Method::kUsesMonitors)) return;
    a_.mov(r10d, a_.method_symbol(method_));
    call_stub(method_.is_synchronized() ? Stub::kExitSynchronizedMethod : Stub::kCheckNoMonitorsHeld);
  }

  // `find_blocks` has.
  void note_monitor_use() override {}

  // A linked method's shape is at hand, where the descriptor is three cache misses away.
  const Method* linked_callee() const {
    const PoolEntry entry = load_acquire(pool_entry());
    if (instruction_.opcode() == Bytecode::k_invokestatic || instruction_.opcode() == Bytecode::k_invokespecial) {
      const uint32_t permission =
          instruction_.opcode() == Bytecode::k_invokestatic ? PoolEntry::kInvokeStatic : PoolEntry::kInvokeSpecial;
      return (entry.link & permission) != 0 ? from_low_address<const Method>(entry.value) : nullptr;
    }
    return (entry.link & PoolEntry::kAppendix) == 0
               ? from_low_address<const Method>(entry.link & ~PoolEntry::kMethodBits)
               : nullptr;
  }

  void check_special_receiver() override {
    if (!method_.holder->is_interface() || file_.member_ref(instruction_.pool_index()).name == "<init>") return;
    a_.mov(r10d, eax);
    a_.test_subtype(*method_.holder);
    a_.jump(When::kNotEqual, throw_path(Stub::kThrowForeignReceiver, Value::of(rsi), {}));
  }

  void pass_arguments(bool may_have_appendix) override {
    const bool is_dynamic = instruction_.opcode() == Bytecode::k_invokedynamic;
    const Method* callee = may_have_appendix ? nullptr : linked_callee();
    const uint32_t all_slots =
        callee != nullptr ? callee->argument_slots : argument_slots_at(method_, instruction_.bci());
    stack_.sync(all_slots);
    arguments_.clear();
    uint32_t slots = all_slots;
    const auto take = [&](uint32_t size) { arguments_.push_back(stack_.peek(slots -= size)); };
    if (callee != nullptr) {
      for (int index = 0; index < callee->argument_count; ++index) {
        take(callee->has(Method::kPlainShape) ? 1 : slot_count(callee->arguments.get()[index].type));
      }
    } else {
      if (!is_dynamic && instruction_.opcode() != Bytecode::k_invokestatic) take(1);
      for (const std::string_view parameter : Parameters(descriptor())) take(slot_count(basic_type_of(parameter[0])));
    }
    call_result_ = callee != nullptr ? callee->result : result_type_at(method_, instruction_.bci());
    // A callee that takes no appendix ignores it. Only classes of java.lang.invoke have methods that take one.
    if (may_have_appendix &&
        (is_dynamic ||
         file_.class_name(file_.member_ref(instruction_.pool_index()).class_index).starts_with("java/lang/invoke/"))) {
      arguments_.push_back(Value::of(r11));
    }
    move_arguments();
    stack_.drop(all_slots);
  }

  void move_arguments() {
    for (size_t index = arguments_.size(); index-- > kRegisterArguments;) {
      stack_.load(r10, arguments_[index]);
      a_.push(r10);
    }
    const size_t in_registers = std::min<size_t>(arguments_.size(), kRegisterArguments);
    RegisterShuffle shuffle;
    for (size_t index = 0; index < in_registers; ++index) {
      if (arguments_[index].kind == Value::Kind::kGpr) shuffle.add(kArgumentRegisters[index], arguments_[index].gpr());
    }
    shuffle.emit(a_);
    for (size_t index = 0; index < in_registers; ++index) {
      if (arguments_[index].kind != Value::Kind::kGpr) stack_.load(kArgumentRegisters[index], arguments_[index]);
    }
  }

  void call_method(std::optional<Stub> through) override {
    mark_site(instruction_.bci(), false);
    through ? a_.call_stub(*through) : a_.call_through_rbx();
    if (arguments_.size() > kRegisterArguments) a_.add(rsp, sizeof(Slot) * (arguments_.size() - kRegisterArguments));
    if (profile_ != nullptr && Profile::profiles_result(method_, instruction_))
      record_type(rax, &profile_->result_types_at(instruction_));
    if (call_result_ != BasicType::kVoid) stack_.push(rax, is_wide(call_result_));
  }

  Method& method_;
  const ClassFile& file_;
  const Profile* profile_;
  std::string* trace_;
  uint32_t frame_size_;
  bool makes_calls_ = false;
  Instruction instruction_;
  std::vector<Block> blocks_;  // By bci.
  std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> pending_;
  std::vector<uint16_t> entry_bcis_;
  std::vector<uint16_t> return_bcis_;  // Of subroutine calls.
  std::vector<Site> sites_;
  std::vector<SlowPath> slow_paths_;
  std::vector<Value> arguments_;
  BasicType call_result_ = BasicType::kVoid;
};

}  // namespace
}  // namespace hearth::x64

namespace hearth {

CompiledMethod compile_cold(Method& method, bool profiles, std::string* trace) {
  return x64::TemplateCompiler(method, profiles, trace).compile();
}

}  // namespace hearth
