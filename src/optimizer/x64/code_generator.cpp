#include "optimizer/x64/code_generator.h"

#include <algorithm>

#include "base/options.h"
#include "optimizer/il/kernel.h"
#include "optimizer/passes/loops.h"
#include "optimizer/passes/pipeline.h"
#include "optimizer/x64/vector_loop.h"
#include "x64/kernel_stubs.h"
#include "x64/switch.h"

namespace hearth::opt {

std::optional<GeneratedCode> generate_code(const OptimizationRequest& request, Graph& graph, const Layout& layout,
                                           const Allocation& allocation) {
  return x64::CodeGenerator(request, graph, layout, allocation).generate();
}

}  // namespace hearth::opt

namespace hearth::x64 {
namespace {

constexpr Reg64 kKernelArgumentRegisters[] = {rdi, rsi, rdx, rcx, r8, r9};
constexpr float kLeastTripsToRotate = 2;
constexpr float kLeastFrequencyToAlign = 8;
// Deoptimization may overrun the stack limit by this much; the reserve below the limit has room.
constexpr uint32_t kUncheckedDeoptimizedSize = 8 * kKiB;

bool synchronizes(const Node* node) {
  return node->op == Op::kLock || node->op == Op::kCompareExchange ||
         (node->op == Op::kStoreField && node->is(Node::kVolatile));
}

uint32_t deoptimized_size(const Node* state) {
  uint32_t size = 0;
  for (; state != nullptr; state = state->state) {
    size += sizeof(FrameLink) + baseline_frame::kFixedSize +
            sizeof(Slot) * (state->method->max_locals + state->method->max_stack);
  }
  return size;
}

}  // namespace

CodeGenerator::CodeGenerator(const OptimizationRequest& request, Graph& graph, const Layout& layout,
                             const Allocation& allocation)
    : request_(request),
      graph_(graph),
      layout_(layout),
      allocation_(allocation),
      first_slot_(request.entry_bci ? request.method->max_locals : 0) {
  for (size_t index = 0; index < graph.blocks.size(); ++index) labels_.push_back(a_.new_label());
  synchronizes_ = !request.saves_space && std::ranges::any_of(graph.blocks, [](const Block* block) {
    return std::ranges::any_of(block->nodes, synchronizes);
  });
}

// Past blocks that have no code.
const Block* CodeGenerator::final_target(const Block* block) const {
  const auto is_empty = [&](const Block* candidate) {
    const std::span<const Step> steps = allocation_.steps[candidate->index];
    const auto is_no_move = [](const Move& move) { return move.to.in_register() && move.to.reg == move.from.reg; };
    return steps.size() == 1 && steps[0].node->op == Op::kGoto && std::ranges::all_of(steps[0].moves, is_no_move);
  };
  while (is_empty(block)) block = block->successors[0];
  return block;
}

// A loop's test goes to its end, where it is the only jump in an iteration.
std::vector<const Block*> CodeGenerator::emission_order() const {
  std::vector<const Block*> order;
  for (const Block* block : layout_.blocks) {
    if (block->index == 0 || final_target(block) == block) order.push_back(block);
  }
  for (const Loop* loop : graph_.loops) {
    const Block* header = loop->header;
    if (header->terminator()->op != Op::kBranch || trip_count(*loop) < kLeastTripsToRotate ||
        (loop->contains(header->successors[0]) && loop->contains(header->successors[1]))) {
      continue;
    }
    const auto first = std::ranges::find(order, header);
    const auto end = std::find_if(first, order.end(), [&](const Block* block) {
      return !loop->contains(block) || layout_.remoteness[block->index] != layout_.remoteness[header->index];
    });
    std::rotate(first, first + 1, end);
  }
  return order;
}

void CodeGenerator::emit_prologue() {
  size_t stack_arguments = 0;
  uint32_t deepest = 0;
  for (const Block* block : graph_.blocks) {
    for (const Node* node : block->nodes) {
      if (node->has(kCalls) && node->input_count > kRegisterArguments)
        stack_arguments = std::max<size_t>(stack_arguments, node->input_count - kRegisterArguments);
      deepest = std::max(deepest, deoptimized_size(node->state));
    }
  }
  frame_size_ = baseline_frame::kFixedSize + sizeof(Slot) * (first_slot_ + allocation_.slot_count + stack_arguments);
  if (request_.entry_bci) return;
  a_.check_entry(std::max(frame_size_, deepest > kUncheckedDeoptimizedSize ? deepest : 0) +
                 request_.method->reserved_stack());
  a_.push(rbp);
  a_.mov(rbp, rsp);
  a_.sub(rsp, frame_size_);
}

std::optional<GeneratedCode> CodeGenerator::generate() && {
  emit_prologue();
  const std::vector<const Block*> order = emission_order();
  for (size_t index = 0; index < order.size(); ++index) {
    const Block* block = order[index];
    next_block_ = index + 1 < order.size() ? order[index + 1] : nullptr;
    const Loop* loop = block->loop;
    if (loop != nullptr && loop->is_innermost && !request_.saves_space && !loop->contains(order[index - 1]) &&
        layout_.remoteness[block->index] == layout_.remoteness[loop->header->index] &&
        loop->header->frequency >= kLeastFrequencyToAlign) {
      a_.align_code(16);
    }
    a_.bind(labels_[block->index]);
    for (const Step& step : allocation_.steps[block->index]) emit_step(step);
  }
  for (const auto& [entry, emit_path] : slow_paths_) {
    a_.bind(entry);
    emit_path();
  }
  for (const ExitPath& exit : exits_) {
    a_.bind(exit.entry);
    emit_exit(*exit.step);
  }
  emit_literals();
  if (Xbyak::GetError() != 0 && !verifies_itself()) {
    Xbyak::ClearError();
    return std::nullopt;
  }

  RelocatableCode code = a_.finish();
  std::vector<SafepointTableWriter::Entry> entries;
  entries.reserve(safepoints_.size());
  for (PendingSafepoint& pending : safepoints_) {
    pending.entry.return_offset = a_.offset_of(pending.address) + pending.past_address;
    if (pending.handler != Label::kNone) pending.entry.catch_offset = a_.offset_of(pending.handler);
    entries.push_back(std::move(pending.entry));
  }
  return GeneratedCode{std::move(code), std::move(table_).finish(std::move(entries)), frame_size_,
                       std::move(needed_constants_)};
}

Label CodeGenerator::defer(std::function<void()> emit_path) {
  return slow_paths_.emplace_back(a_.new_label(), std::move(emit_path)).first;
}

void CodeGenerator::emit_step(const Step& step) {
  const Node& node = *step.node;
  if (node.op == Op::kGoto) {
    move_all(step.moves);
    return jump_to(node.block->successors[0]);
  }
  for (const Move& each : step.moves) move(each.to, each.from);
  switch (node.op) {
    case Op::kParameter:
    case Op::kLoopEntryLocal:
    case Op::kInvokeResult: return emit_incoming(step);
    case Op::kGuard: {
      const When holds = emit_test(step);
      return a_.jump(negate(holds), exit_path(step));
    }
    case Op::kPoll: {
      const Label resume = a_.new_label();
      a_.poll(defer([this, &step, resume] {
        a_.call_stub(Stub::kPoll);
        record_safepoint(step);
        a_.jump(resume);
      }));
      return a_.bind(resume);
    }
    case Op::kLock:
      load(r10, step.inputs[0]);
      a_.call_stub(Stub::kLock);
      record_safepoint(step);
      return;
    case Op::kUnlock: load(r10, step.inputs[0]); return a_.call_stub(Stub::kExitMonitor);
    case Op::kCall:
    case Op::kInvoke: return emit_call(step);
    case Op::kCallKernel: return emit_kernel_call(step);
    case Op::kVectorLoop: return emit_vector_loop(step);
    case Op::kVectorResult: {
      const Xmm source(static_cast<int>(node.value));
      return is_wide(node.type) ? a_.movq(gpr(step.result), source) : a_.movd(low32(gpr(step.result)), source);
    }
    case Op::kKeepAlive: return;
    case Op::kBranch: return emit_branch(step);
    case Op::kSwitch: return emit_switch(step);
    case Op::kReturn: return emit_return(step);
    case Op::kThrow:
      load(r10, step.inputs[0]);
      a_.call_stub(Stub::kThrow);
      record_safepoint(step);
      return;
    case Op::kDeoptimize: return emit_exit(step);
    default:
      if (!emit_memory_access(step)) emit_arithmetic(step);
  }
}

void CodeGenerator::jump_to(const Block* block) {
  block = final_target(block);
  if (block != next_block_) a_.jump(labels_[block->index]);
}

void CodeGenerator::emit_branch(const Step& step) {
  When condition = emit_test(step);
  const Block* taken = step.node->block->successors[0];
  const Block* other = step.node->block->successors[1];
  if (final_target(taken) == next_block_ ||
      (final_target(other) != next_block_ && other->frequency > taken->frequency)) {
    std::swap(taken, other);
    condition = negate(condition);
  }
  a_.jump(condition, labels_[final_target(taken)->index]);
  jump_to(other);
}

void CodeGenerator::emit_switch(const Step& step) {
  constexpr float kShareWorthItsOwnTest = 0.4F;
  const Block& block = *step.node->block;
  const auto label_of = [&](size_t successor) { return labels_[final_target(block.successors[successor])->index]; };
  const auto table = static_cast<const SwitchTable*>(step.node->subject)->cases;
  std::vector<SwitchCase> cases;
  for (const SwitchTable::Case& each : table) {
    const bool is_usual = block.successors[each.successor]->frequency > kShareWorthItsOwnTest * block.frequency;
    if (is_usual && std::ranges::count(table, each.successor, &SwitchTable::Case::successor) == 1) {
      a_.cmp(low32(gpr(step.inputs[0])), each.key);
      a_.jump(When::kEqual, label_of(each.successor));
    } else {
      cases.push_back({each.key, label_of(each.successor)});
    }
  }
  x64::emit_switch(a_, gpr(step.inputs[0]), cases, label_of(block.successors.size() - 1));
}

void CodeGenerator::emit_return(const Step& step) {
  if (!step.inputs.empty()) load(rax, step.inputs[0]);
  if (step.node->value != 0) {
    a_.mov(r10d, a_.method_symbol(*request_.method));
    a_.call_stub(Stub::kExitSynchronizedMethod);
  }
  a_.leave();
  a_.ret();
}

void CodeGenerator::emit_incoming(const Step& step) {
  const Node& node = *step.node;
  const auto index = static_cast<int32_t>(node.value);
  if (node.op == Op::kInvokeResult || (node.op == Op::kParameter && index < kRegisterArguments)) {
    if (is_float(node.type)) a_.movq(xmm(step.result), node.op == Op::kParameter ? kArgumentRegisters[index] : rax);
    return;
  }
  const RegExp place = node.op == Op::kParameter ? rbp + sizeof(FrameLink) + sizeof(Slot) * (index - kRegisterArguments)
                                                 : rbp + baseline_frame::slot_offset(index);
  emit_load(step, is_wide(node.type) ? BasicType::kLong : BasicType::kInt, place);
}

void CodeGenerator::pass_arguments(const Step& step, std::span<const Reg64> registers) {
  std::vector<Move> moves;
  for (size_t index = 0; index < step.inputs.size(); ++index) {
    const Place& argument = step.inputs[index];
    if (index < registers.size()) {
      moves.push_back({{argument.value, static_cast<int8_t>(registers[index].getIdx())}, argument});
      continue;
    }
    const Reg64 source = argument.in_register() && !is_float(argument.value->type) ? gpr(argument) : r10;
    load(source, argument);
    a_.mov(qword[rsp + sizeof(Slot) * (index - registers.size())], source);
  }
  move_all(moves);
}

void CodeGenerator::emit_call(const Step& step) {
  const Node& node = *step.node;
  const auto& callee = *static_cast<const Method*>(node.subject);
  const int32_t dispatch = node.value != 0 ? callee.dispatch : 0;
  pass_arguments(step, kArgumentRegisters);
  if (dispatch != 0) a_.load_class(rax, rsi);
  dispatch > 0 ? a_.mov(ebx, dword[rax + dispatch]) : a_.mov(ebx, a_.method_symbol(callee));
  if (dispatch >= 0) {
    a_.call(qword[rbx]);
  } else if (request_.level < OptLevel::kHot || request_.saves_space || layout_.remoteness[node.block->index] > 1) {
    a_.call_stub(Stub::kCallSelector);
  } else {
    // A jump of its own is predicted better than the stub's.
    const Label enter = a_.new_label();
    a_.mov(r10d, dword[rax + offsetof(Class, selector_mask)]);
    a_.and_(r10d, dispatch);
    a_.add(r10d, dword[rax + offsetof(Class, selectors)]);
    a_.mov(r10, qword[r10]);
    a_.cmp(r10d, ebx);
    a_.jump(When::kNotEqual, defer([this, enter] {
              a_.load_fixed_address(r10, address_of(Stub::kCallSelector));
              a_.jump(enter);
            }));
    a_.shr(r10, 32);
    a_.mov(ebx, r10d);
    a_.mov(r10, qword[r10]);
    a_.bind(enter);
    a_.call(r10);
  }
  PendingSafepoint& safepoint = record_safepoint(step);
  if (is_float(node.type)) a_.movq(xmm(step.result), rax);
  if (node.op != Op::kInvoke) return;
  safepoint.handler = labels_[final_target(node.block->successors[1])->index];
  jump_to(node.block->successors[0]);
}

void CodeGenerator::emit_vector_loop(const Step& step) {
  const auto read_input = [&](size_t index) {
    const Reg64 reg = step.inputs[index].in_register() ? gpr(step.inputs[index]) : r10;
    load(reg, step.inputs[index]);
    return reg;
  };
  const auto move_inputs = [&](std::span<const Reg64> registers) {
    pass_arguments({step.node, {}, step.inputs.first(registers.size())}, registers);
  };
  const auto place_data = [&](std::span<const uint8_t> bytes) {
    return defer([this, data = std::vector(bytes.begin(), bytes.end())] { a_.db(data.data(), data.size()); });
  };
  x64::emit_vector_loop(a_, *static_cast<const VectorProgram*>(step.node->subject),
                        {read_input, move_inputs, place_data, step.inputs.size(), request_.saves_space});
}

void CodeGenerator::emit_kernel_call(const Step& step) {
  pass_arguments(step, kKernelArgumentRegisters);
  a_.call_fixed(stub_for_kernel(static_cast<const Kernel*>(step.node->subject)->function));
  if (is_float(step.node->type)) a_.movq(xmm(step.result), rax);
  if (step.node->type == Type::kI32 || step.node->type == Type::kRef) a_.mov(eax, eax);
}

}  // namespace hearth::x64
