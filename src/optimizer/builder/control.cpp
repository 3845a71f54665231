// Merges, loops, branches, monitors and exceptions.

#include <algorithm>

#include "model/class.h"
#include "optimizer/builder/builder.h"

namespace hearth::opt {
namespace {

// With fewer samples than this, a path that has not run says little.
constexpr uint32_t kMinSamplesToPrune = 24;
constexpr float kLeastProbability = 1e-4F;
constexpr float kUnknownTripCount = 10;
constexpr float kMaxTripCount = 1e4F;
constexpr float kMaxFrequency = 1e12F;
constexpr uint32_t kMaxNodes = 400'000;

float probability_of(uint32_t count, uint64_t total, size_t ways) {
  if (total == 0) return 1.0F / static_cast<float>(ways);
  // A path that has not run in n samples may well run once in 2n.
  return std::max((static_cast<float>(count) + 0.5F / static_cast<float>(ways)) / (static_cast<float>(total) + 0.5F),
                  kLeastProbability);
}

}  // namespace

Scope Builder::open_scope(Method& method, const MethodShape& shape, int depth) {
  Scope scope{method, shape, VmView::profile_of(method), scope_, depth, reducer_.block()->frequency};
  scope.values = graph_.arena.make_array<Node*>(method.max_locals + method.max_stack + 1);
  scope.top = scope.top_before = method.max_locals;
  scope.at = Instruction(method.code, 0);
  scope.region = shape.regions().data();
  scope.incoming.resize(shape.regions().size());
  result_.bytecode_size += method.code_length();
  return scope;
}

Edge Builder::leave_block(std::span<Node* const> values) {
  reachable_ = false;
  return {reducer_.block(), checkpoint_, graph_.arena.copy(values), graph_.arena.copy<Node*>(scope_->locks)};
}

void Builder::resume(const Edge& edge) {
  reducer_.resume(edge.block);
  checkpoint_ = edge.checkpoint;
  reachable_ = result_.failure.empty();
}

Edge Builder::merge(std::span<const Edge> edges) {
  if (edges.size() == 1) return edges[0];
  Edge merged = edges[0];
  merged.block = graph_.new_block(0);
  for (const Edge& edge : edges) {
    graph_.end_with_goto(edge.block, merged.block);
    merged.block->frequency += edge.block->frequency;
    if (edge.checkpoint != merged.checkpoint) merged.checkpoint = nullptr;
    if (edge.locks.size() != merged.locks.size()) fail("unbalanced monitors");
  }
  reducer_.enter(merged.block);
  if (!result_.failure.empty()) return merged;
  for (const auto member : {&Edge::values, &Edge::locks}) {
    for (size_t slot = 0; slot < (merged.*member).size(); ++slot) {
      Node*& value = (merged.*member)[slot];
      const auto differs = [&](const Edge& edge) { return (edge.*member)[slot] != value; };
      if (value == nullptr || std::ranges::none_of(edges, differs)) continue;
      Node* phi = graph_.add_phi(merged.block, value->type, edges.size());
      for (size_t index = 0; index < edges.size(); ++index) phi->input(index) = (edges[index].*member)[slot];
      value = reducer_.reduce_phi(phi);
      if (value != phi) merged.block->phis.pop_back();
    }
  }
  return merged;
}

void Builder::go_to_instruction(uint32_t bci) {
  scope_->at = Instruction(scope_->method.code, bci);
  scope_->top_before = scope_->top;
}

void Builder::build_regions() {
  Scope& scope = *scope_;
  scope.incoming[0].push_back(leave_block(scope.values.first(scope.top)));
  for (uint32_t index = 0; index < scope.incoming.size() && result_.failure.empty(); ++index) {
    if (scope.incoming[index].empty()) continue;
    const Edge edge = merge(std::exchange(scope.incoming[index], {}));
    resume(edge);
    std::ranges::copy(edge.values, scope.values.begin());
    scope.top = edge.values.size();
    scope.locks.assign(edge.locks.begin(), edge.locks.end());
    scope.region = &scope.shape.regions()[index];
    go_to_instruction(scope.shape.start_of(*scope.region));
    if (reachable_ && scope.region->is_loop_header()) open_loop(index);
    build_region();
    if (graph_.node_count() > kMaxNodes) fail("too many nodes");
    vm_.poll();
  }
  if (result_.failure.empty()) close_loops();
}

void Builder::build_region() {
  const uint32_t end = scope_->shape.end_of(*scope_->region);
  while (reachable_) {
    const uint32_t next = scope_->at.next_bci();
    build_instruction();
    if (!reachable_) return;
    if (next == end) return jump(next);
    go_to_instruction(next);
  }
}

// The first branch in a loop counts its iterations.
float Builder::loop_frequency() const {
  const float entering = reducer_.block()->frequency;
  Instruction at = scope_->at;
  while (!has_flag(at.opcode(), kEndsBlock)) at = Instruction(scope_->method.code, at.next_bci());
  const Profile* profile = scope_->profile;
  if (profile == nullptr || has_flag(at.opcode(), kNoFallThrough))
    return std::min(entering * kUnknownTripCount, kMaxFrequency);
  const BranchProfile counts = profile->branch_at(at.bci());
  const float per_call = (static_cast<float>(counts.taken) + static_cast<float>(counts.not_taken)) /
                         std::max(static_cast<float>(profile->entries), 1.0F);
  const bool is_entry = request_.entry_bci && scope_->caller == nullptr;
  return std::min(
      std::clamp(scope_->entry_frequency * per_call, entering * (is_entry ? 2 : 1), entering * kMaxTripCount),
      kMaxFrequency);
}

void Builder::open_loop(uint32_t region_index) {
  Scope& scope = *scope_;
  const uint32_t bci = scope.at.bci();
  set_checkpoint(state_of(scope, bci, scope.top, Resume::kAtInstruction));
  Block* header = graph_.new_block(loop_frequency());
  graph_.end_with_goto(reducer_.block(), header);
  reducer_.enter(header, kAllLocations);
  const std::vector<bool> assigned = scope.shape.assigned_in_loop(*scope.region);
  const std::span<Node*> phis = graph_.arena.make_array<Node*>(scope.top);
  for (uint32_t slot = 0; slot < scope.top; ++slot) {
    const bool varies = slot >= scope.method.max_locals || (assigned[slot] && scope.live_before(bci).contains(slot));
    if (!varies || scope.values[slot] == nullptr) continue;
    phis[slot] = graph_.add_phi(header, scope.values[slot]->type, 2);
    phis[slot]->input(0) = std::exchange(scope.values[slot], phis[slot]);
    phis[slot]->input_count = 1;
  }
  scope.loops.emplace(region_index, Scope::OpenLoop{header, phis, scope.locks.size()});
  set_checkpoint(state_of(scope, bci, scope.top, Resume::kAtInstruction));
  add(with_trap(graph_.make(Op::kPoll, Type::kVoid), Trap::kNone, checkpoint_));
}

void Builder::close_loops() {
  for (const auto& [region_index, loop] : scope_->loops) {
    std::vector<Edge>& back_edges = scope_->incoming[region_index];
    if (back_edges.empty()) {
      std::erase_if(loop.header->nodes, [](const Node* node) { return node->op == Op::kPoll; });
      continue;
    }
    for (const Edge& edge : back_edges) {
      for (size_t slot = 0; slot < edge.values.size(); ++slot) {
        if (loop.phis[slot] == nullptr) edge.values[slot] = nullptr;
      }
    }
    const Edge latch = merge(back_edges);
    if (latch.locks.size() != loop.lock_count) fail("unbalanced monitors");
    if (!result_.failure.empty()) return;
    graph_.end_with_goto(latch.block, loop.header);
    for (size_t slot = 0; slot < loop.phis.size(); ++slot) {
      if (Node* phi = loop.phis[slot]) phi->input(phi->input_count++) = latch.values[slot];
    }
  }
}

// A merge just before a return, or before a test of the constant that it merges, only loses knowledge.
bool Builder::is_worth_threading(Instruction next, const Node* top) const {
  if (has_flag(next.opcode(), kReturns))
    return !scope_->method.is_synchronized() && (scope_->caller != nullptr || has_allocated_);
  return (next.opcode() == Bytecode::k_ifeq || next.opcode() == Bytecode::k_ifne) && top != nullptr &&
         top->is_constant();
}

void Builder::jump(uint32_t bci) {
  Scope& scope = *scope_;
  const MethodShape::Region* from = scope.region;
  const Instruction origin = scope.at;
  const uint32_t top = scope.top;
  const uint32_t top_before = scope.top_before;
  const std::optional<uint32_t> found = scope.shape.region_at(*from, bci);
  if (!found) return fail("irregular subroutines");
  const uint32_t target = *found;
  go_to_instruction(bci);
  scope.region = &scope.shape.regions()[target];
  if (!scope.region->is_loop_header() && is_worth_threading(scope.at, top > 0 ? scope.values[top - 1] : nullptr)) {
    build_instruction();
    if (reachable_) jump(scope.at.next_bci());
  } else {
    prepare_for_escape();
    const Edge edge = leave_block(scope.values.first(top));
    const LiveSet live = scope.live_before(bci);
    for (uint32_t local = 0; local < scope.method.max_locals; ++local) {
      if (!live.contains(local)) edge.values[local] = nullptr;
    }
    scope.incoming[target].push_back(edge);
  }
  scope.region = from;
  scope.at = origin;
  scope.top = top;
  scope.top_before = top_before;
}

std::pair<Block*, Block*> Builder::split(const Test& test, float probability) {
  Block* block = reducer_.block();
  add(graph_.make(Op::kBranch, Type::kVoid, test));
  for (const float share : {probability, 1 - probability})
    Graph::link(block, graph_.new_block(block->frequency * share));
  for (Block* successor : block->successors) reducer_.enter(successor);
  return {block->successors[0], block->successors[1]};
}

Node* Builder::choose(Test test, float probability, FunctionRef<Node*()> chosen, FunctionRef<Node*()> otherwise) {
  if (const std::optional<bool> decided = reducer_.decide(test)) return *decided ? chosen() : otherwise();
  prepare_for_escape();
  Node* before = checkpoint_;
  const auto build_path = [&](Block* block, FunctionRef<Node*()> build_value) {
    resume({block, before, {}, {}});
    Node* value = build_value();
    prepare_for_escape();
    return leave_block({&value, 1});
  };
  const auto [holds, fails] = split(test, probability);
  const Edge paths[] = {build_path(holds, chosen), build_path(fails, otherwise)};
  const Edge merged = merge(paths);
  resume(merged);
  return merged.values[0];
}

// Leaves the path that falls through as the current one.
void Builder::branch(Test test) {
  const Scope& scope = *scope_;
  const uint32_t target = scope.at.branch_target();
  const bool is_shared = scope.method.info->has(VmAnnotation::kInjectedProfile);
  const BranchProfile counts =
      scope.profile != nullptr && !is_shared ? scope.profile->branch_at(scope.at.bci()) : BranchProfile{};
  const uint64_t total = uint64_t{counts.taken} + counts.not_taken;
  const std::optional<bool> decided = reducer_.decide(test);
  const bool is_one_sided =
      total >= kMinSamplesToPrune && (counts.taken == 0 || counts.not_taken == 0) && !has_trapped(Trap::kUnreached);
  const bool usually_taken = counts.taken != 0;
  if (decided) {
    if (is_one_sided && *decided != usually_taken && !scope.method.has(Method::kForceInline))
      return deoptimize(Trap::kUnreached);
    if (*decided) jump(target);
    return;
  }
  // A loop's own test stays a branch, for the loop passes to see.
  if (is_one_sided && !scope.region->is_loop_header() && target > scope.at.bci()) {
    guard(usually_taken ? test : test.negated(), Trap::kUnreached);
    if (usually_taken) jump(target);
    return;
  }
  if (is_one_sided) checkpoint();
  Node* before = checkpoint_;
  const auto [taken, not_taken] =
      split(test, probability_of(counts.taken, total, 2) /
                      (probability_of(counts.taken, total, 2) + probability_of(counts.not_taken, total, 2)));
  resume({taken, before, {}, {}});
  is_one_sided && !usually_taken ? deoptimize(Trap::kUnreached) : jump(target);
  resume({not_taken, before, {}, {}});
  if (is_one_sided && usually_taken) deoptimize(Trap::kUnreached);
}

void Builder::return_from_subroutine() {
  const Node* address = scope_->values[scope_->at.local_index()];
  address->is_constant() ? jump(address->integer()) : fail("irregular subroutines");
}

void Builder::select_case() {
  Node* key = pop();
  const Instruction at = scope_->at;
  const uint32_t case_count = at.switch_count();
  if (base_of(key)->is_constant()) {
    uint32_t index = 0;
    while (index < case_count && at.switch_key(index) != base_of(key)->integer()) ++index;
    return jump(index < case_count ? at.switch_target(index) : at.switch_default());
  }
  // Counts by target, the default's last.
  const uint32_t* cells = scope_->profile != nullptr ? scope_->profile->cells_at(at.bci()) : nullptr;
  std::map<uint32_t, uint32_t> counts;
  uint64_t total = 0;
  for (uint32_t index = 0; index <= case_count; ++index) {
    const uint32_t count = cells != nullptr ? cells[index] : 0;
    counts[index < case_count ? at.switch_target(index) : at.switch_default()] += count;
    total += count;
  }
  const bool prunes = total >= kMinSamplesToPrune * counts.size() && !has_trapped(Trap::kUnreached);
  constexpr uint32_t kPruned = UINT32_MAX;
  const auto destination = [&](uint32_t bci) { return prunes && counts[bci] == 0 ? kPruned : bci; };
  std::vector<uint32_t> targets;
  std::map<uint32_t, uint32_t> successor_of;
  List<SwitchTable::Case> cases(graph_.arena);
  const uint32_t otherwise = destination(at.switch_default());
  for (uint32_t index = 0; index < case_count; ++index) {
    const uint32_t target = destination(at.switch_target(index));
    if (target == otherwise) continue;
    const auto [entry, is_new] = successor_of.emplace(target, targets.size());
    if (is_new) targets.push_back(target);
    cases.push_back({at.switch_key(index), entry->second});
  }
  targets.push_back(otherwise);
  if (targets.size() == 1) return jump(otherwise);

  Node* before = prunes ? checkpoint() : checkpoint_;
  Block* block = reducer_.block();
  add(Op::kSwitch, Type::kVoid, {key})->subject = graph_.arena.make<SwitchTable>(SwitchTable{cases});
  for (const uint32_t target : targets) {
    Block* successor = graph_.new_block(block->frequency * probability_of(counts[target], total, targets.size()));
    Graph::link(block, successor);
    reducer_.enter(successor);
    resume({successor, before, {}, {}});
    target == kPruned ? deoptimize(Trap::kUnreached) : jump(target);
  }
}

void Builder::return_value(Node* result) {
  const Method& method = scope_->method;
  if (scope_->locks.size() != (method.is_synchronized() ? 1 : 0)) return fail("unbalanced monitors");
  if (result != nullptr && size_of(method.result) < sizeof(int32_t))
    result = add_memory(Op::kNarrow, method.result, 0, 0, {result});
  prepare_for_escape();
  const std::span<Node* const> results(&result, result != nullptr ? 1 : 0);
  if (scope_->caller != nullptr) {
    if (result != nullptr) result = best(result);
    return scope_->returns.push_back(leave_block(results));
  }
  add(graph_.make(Op::kReturn, Type::kVoid, results))->value = method.is_synchronized() ? 1 : 0;
  reachable_ = false;
}

void Builder::lock(Node* object, uint32_t resume_bci) {
  Node* node = add(with_trap(graph_.make(Op::kLock, Type::kVoid, {object}), Trap::kNone, nullptr));
  scope_->locks.push_back(object);
  node->state = state_of(*scope_, resume_bci, scope_->top, Resume::kAtInstruction);
}

void Builder::unlock(Node* object) {
  if (scope_->locks.size() <= (scope_->method.is_synchronized() ? 1 : 0)) return fail("unbalanced monitors");
  if (scope_->locks.back() == nullptr || base_of(scope_->locks.back()) != base_of(object)) {
    Node* held = scope_->locks.back() != nullptr ? scope_->locks.back() : add(Op::kTopLock, Type::kRef, {});
    object = guard({Condition::kEqual, held, object}, Trap::kException);
  }
  add(Op::kUnlock, Type::kVoid, {object});
  scope_->locks.pop_back();
}

bool Builder::has_live_handler() const {
  for (const Scope* scope = scope_; scope != nullptr; scope = scope->caller) {
    for (const MethodShape::Handler& handler : scope->shape.handlers()) {
      if (handler.has_run && handler.covers(scope->at.bci())) return true;
    }
  }
  return false;
}

// With the exception alone on the operand stack. Says whether some path is still uncaught.
bool Builder::try_handlers(Node* exception) {
  Scope& scope = *scope_;
  for (const MethodShape::Handler& handler : scope.shape.handlers()) {
    if (!handler.covers(scope.at.bci())) continue;
    const auto deoptimize_for_handler = [&] {
      deoptimize(Trap::kHandlerEntered);
      reducer_.block()->terminator()->bci = handler.handler_bci;
    };
    std::optional<bool> catches = true;
    Test test{};
    if (handler.catch_type_index != 0) {
      const Class* type = vm_.linked_class(scope.method, handler.catch_type_index);
      if (type == nullptr) {
        deoptimize(Trap::kUnlinked);
        return false;
      }
      test = {Condition::kInstance, exception, graph_.class_constant(*type)};
      catches = reducer_.decide(test);
    }
    if (catches == false) continue;
    Node* before = checkpoint_;
    Block* uncaught = nullptr;
    if (!catches) {
      const auto successors = split(test, handler.has_run ? 0.9F : kLeastProbability);
      resume({successors.first, before, {}, {}});
      uncaught = successors.second;
    }
    scope.values[scope.top - 1] = best(exception);
    handler.has_run ? jump(handler.handler_bci) : deoptimize_for_handler();
    if (uncaught == nullptr) return false;
    resume({uncaught, before, {}, {}});
  }
  return true;
}

// Leaves the frames as it found them: the path on which a call returns is still to be built.
void Builder::throw_exception(Node* exception) {
  Scope& scope = *scope_;
  const uint32_t first = scope.method.max_locals;
  const uint32_t top = std::exchange(scope.top, first + 1);
  Node* overwritten = std::exchange(scope.values[first], exception);
  set_checkpoint(state_of(scope, scope.at.bci(), scope.top, Resume::kThrowing));
  if (try_handlers(exception) && reachable_) {
    if (scope.locks.size() != (scope.method.is_synchronized() ? 1 : 0)) {
      deoptimize(Trap::kException);
    } else if (scope.caller != nullptr) {
      if (scope.method.is_synchronized()) add(Op::kUnlock, Type::kVoid, {scope.locks[0]});
      scope_ = scope.caller;
      throw_exception(exception);
      scope_ = &scope;
    } else {
      Node* leaving = graph_.make(Op::kFrameState, Type::kVoid);
      leaving->method = &scope.method;
      leaving->bci = scope.at.bci();
      leaving->resume = Resume::kLeaving;
      add(with_trap(graph_.make(Op::kThrow, Type::kVoid, {exception}), Trap::kNone, leaving));
    }
  }
  reachable_ = false;
  scope.values[first] = overwritten;
  scope.top = top;
}

}  // namespace hearth::opt
