// Calls: finding the target, and inlining it.

#include <algorithm>

#include "base/compiler_control.h"
#include "model/known.h"
#include "model/loader_data.h"
#include "model/method_label.h"
#include "optimizer/builder/builder.h"

namespace hearth::opt {
namespace {

// Sizes are bytes of bytecode that the profile does not rule out.
struct InliningLimits {
  uint32_t small_callee;  // At any site that runs.
  uint32_t hot_callee;    // At a site that runs about as often as the compiled method.
  uint32_t total;
  int depth;
};
constexpr InliningLimits kWarmLimits{30, 50, 400, 5};
constexpr InliningLimits kHotLimits{40, 330, 2400, 14};
constexpr InliningLimits kFrugalLimits{16, 40, 200, 4};
constexpr InliningLimits kFrugalHotLimits{30, 100, 800, 8};
constexpr uint32_t kTrivialSize = 10;  // No larger than the call.
constexpr uint32_t kMaxForcedTotal = 20'000;
constexpr uint32_t kMaxNesting = 100;
constexpr uint32_t kLargeCompiledSize = 2200;
constexpr float kRareFrequency = 0.005F;
constexpr float kHotFrequency = 0.2F;
constexpr float kDominantShare = 0.5F;
constexpr float kExceptionProbability = 0.002F;

const InliningLimits& limits_for(const OptimizationRequest& request) {
  if (request.saves_space) return request.level >= OptLevel::kHot ? kFrugalHotLimits : kFrugalLimits;
  return request.level >= OptLevel::kHot ? kHotLimits : kWarmLimits;
}

bool must_inline(const Method& method) { return method.has(Method::kForceInline) || method.has(Method::kLambdaForm); }

// One that inlining could fold, or keep from escaping.
bool is_telling_argument(Node* argument) {
  const Op op = base_of(argument)->op;
  return op == Op::kNewInstance || op == Op::kObjectConstant || op == Op::kMirrorConstant;
}

// Nothing has verified that a method handle's target fits the call.
bool takes(const Method& method, std::span<Node* const> arguments) {
  const std::span<const Argument> wanted(method.arguments.get(), method.argument_count);
  return std::ranges::equal(
      wanted, arguments, {}, [](const Argument& argument) { return type_of(argument.type); }, &Node::type);
}

// The bytecode of a method that the VM replaces with its own function is the slow way.
bool has_vm_native(const Method& method) {
  const MethodState* state = method.lazy_state.acquire();
  return state != nullptr && state->vm_native != nullptr;
}

}  // namespace

void Builder::invoke() {
  Scope& scope = *scope_;
  const Bytecode op = scope.at.opcode();
  const LinkedCall linked = vm_.linked_call(scope.method, scope.at);
  if (linked.method == nullptr) return deoptimize(Trap::kUnlinked);
  if (op == Bytecode::k_invokestatic && !may_use(*linked.method->holder)) return;
  const bool dispatches = op == Bytecode::k_invokevirtual || op == Bytecode::k_invokeinterface;
  CallSite call{linked.method, dispatches, std::vector<Node*>(linked.method->argument_count), dispatches};
  auto argument = call.arguments.rbegin();
  if (linked.appendix != nullptr) *argument++ = linked.appendix;
  for (; argument != call.arguments.rend(); ++argument) *argument = best(pop());
  scope.call_top = scope.top;
  if (dispatches || op == Bytecode::k_invokespecial) call.arguments[0] = null_check(call.arguments[0]);
  if (op == Bytecode::k_invokespecial && scope.method.holder->is_interface() && !linked.method->is_constructor()) {
    call.arguments[0] =
        guard({Condition::kInstance, call.arguments[0], graph_.class_constant(*scope.method.holder)}, Trap::kException);
  }
  see_through_handles(call);
  std::vector<Edge> exits;
  build_call(call, exits);
  continue_after_call(exits);
  if (reachable_) speculate_on_result();
}

void Builder::speculate_on_value(uint32_t slot, const TypeProfile& types) {
  Node*& value = scope_->values[slot];
  if (best(value)->facts.is_exact || has_trapped(Trap::kValueClass)) return;
  const SeenTypes seen = vm_.seen_types(types);
  if (seen.row_count != 1 || seen.other_count != 0 || seen.saw_null) return;
  Node* object = guard({Condition::kNotEqual, value, graph_.null()}, Trap::kValueClass);
  value = guard({Condition::kExactClass, object, graph_.class_constant(*seen.rows[0].cls)}, Trap::kValueClass);
}

void Builder::speculate_on_arguments() {
  const Method& method = scope_->method;
  if (scope_->profile == nullptr || scope_->profile->argument_types == nullptr) return;
  for (int index = method.is_static() ? 0 : 1; index < method.argument_count; ++index) {
    const Argument& argument = method.arguments.get()[index];
    if (argument.type == BasicType::kReference)
      speculate_on_value(argument.slot_offset / -8, scope_->profile->argument_types.get()[index]);
  }
}

// The call is over, so the guard belongs to the next instruction.
void Builder::speculate_on_result() {
  const Instruction call = scope_->at;
  if (scope_->profile == nullptr || !Profile::profiles_result(scope_->method, call)) return;
  go_to_instruction(call.next_bci());
  speculate_on_value(scope_->top - 1, scope_->profile->result_types_at(call));
}

void Builder::see_through_handles(CallSite& call) {
  const Method& primitive = *call.method;
  const bool is_basic = primitive.has(Method::kInvokeBasic);
  if (!is_basic && !primitive.has(Method::kLinkToDirect) && !primitive.has(Method::kLinkToDispatch)) return;
  Method* target = is_basic ? vm_.target_of_handle(call.arguments[0]) : vm_.target_of_member(call.arguments.back());
  if (target == nullptr || !takes(*target, std::span(call.arguments).first(call.arguments.size() - (is_basic ? 0 : 1))))
    return;
  if (primitive.result != BasicType::kVoid && type_of(primitive.result) != type_of(target->result)) return;
  if (!is_basic) call.arguments.pop_back();
  call.method = target;
  call.dispatches = primitive.has(Method::kLinkToDispatch);
  call.has_type_profile = false;
  if (!target->is_static()) {
    // The lambda form has cast the receiver, but in a way that the graph may not show.
    Node* receiver = graph_.make(Op::kRefine, Type::kRef, {null_check(call.arguments[0])});
    if (!target->holder->is_interface()) receiver->facts = {target->holder, target->holder->is_leaf(), true};
    call.arguments[0] = add(receiver);
  }
  see_through_handles(call);
}

void Builder::build_call(CallSite& call, std::vector<Edge>& exits) {
  Method* target = call.dispatches ? vm_.devirtualize(*call.method, call.arguments[0]->facts) : call.method;
  if (target != nullptr) {
    if (call.dispatches && target != call.method && !call.arguments[0]->facts.is_exact) {
      Node* receiver = graph_.make(Op::kRefine, Type::kRef, {call.arguments[0]});
      receiver->facts.cls = target->holder;
      call.arguments[0] = add(receiver);
    }
    return call_directly(call, *target, exits);
  }
  if (!call.has_type_profile || !call_by_profile(call, exits)) emit_call(call, *call.method, true, exits);
}

bool Builder::call_by_profile(const CallSite& call, std::vector<Edge>& exits) {
  const SeenTypes seen = vm_.seen_types(scope_->method, scope_->at.bci());
  struct Case {
    Test test;
    Method* target;
    float share;
  };
  std::vector<Case> cases;
  float covered = 0;
  for (const SeenTypes::Row& row : std::span(seen.rows, seen.row_count)) {
    const Test test{Condition::kExactClass, call.arguments[0], graph_.class_constant(*row.cls)};
    Method* target = vm_.selection(*row.cls, *call.method);
    if (target == nullptr || evaluate(test, call.arguments[0]->facts) == false) continue;
    cases.push_back({test, target, static_cast<float>(row.count) / static_cast<float>(seen.total)});
    covered += cases.back().share;
  }
  // Each class that the profile has gained allows one more try.
  const uint32_t failures = VmView::trap_count(scope_->method, scope_->at.bci(), Trap::kClassCheck);
  const bool is_complete = seen.other_count == 0 && cases.size() == seen.row_count && failures < seen.row_count;
  if (!is_complete) {
    if (covered < kDominantShare || reducer_.block()->frequency < kRareFrequency) return false;
    std::erase_if(cases, [&](const Case& each) {
      return each.share < kDominantShare / 2 || !reason_not_to_inline(call, vm_.current_version(*each.target)).empty();
    });
  }
  if (cases.empty()) return false;

  // The callees may have effects, so every path starts from this one.
  Node* before = checkpoint();
  float remaining = 1;
  for (Case& each : cases) {
    CallSite refined = call;
    Block* other = nullptr;
    if (is_complete && &each == &cases.back()) {
      refined.arguments[0] = guard(each.test, Trap::kClassCheck);
    } else {
      const auto successors = split(each.test, std::min(each.share / remaining, 1 - kRareFrequency / 2));
      remaining = std::max(remaining - each.share, kRareFrequency);
      resume({successors.first, before, {}, {}});
      refined.arguments[0] = best(call.arguments[0]);
      other = successors.second;
    }
    call_directly(refined, *each.target, exits);
    if (other == nullptr) return true;
    resume({other, before, {}, {}});
  }
  emit_call(call, *call.method, true, exits);
  return true;
}

void Builder::call_directly(const CallSite& call, Method& callee, std::vector<Edge>& exits) {
  if (!reachable_) return;
  Method& target = vm_.current_version(callee);
  if (&target == &callee && target.info != nullptr && target.holder->loader->is_boot() &&
      !target.has(Method::kDebugged)) {
    if (const std::optional<Node*> result = build_intrinsic(*this, target, call.arguments)) {
      if (!target.is_native()) vm_.note_compiled(target);
      report_inlining(target, true, "intrinsic");
      return leave_with_result(*result, exits);
    }
  }
  const std::string_view objection = reason_not_to_inline(call, target);
  report_inlining(target, objection.empty(),
                  !objection.empty()    ? objection
                  : must_inline(target) ? "always inlined"
                                        : "worth its size");
  objection.empty() ? inline_call(call, target, exits) : emit_call(call, callee, false, exits);
}

void Builder::report_inlining(const Method& callee, bool is_inlined, std::string_view reason) const {
  const uint32_t bci = scope_->at.bci();
  if (request_.trace != nullptr) {
    *request_.trace += fmt::format("{:{}}@{} {}.{}{}: {}\n", "", 2 * scope_->depth + 2, bci, callee.holder->name,
                                   callee.name(), callee.descriptor(), is_inlined ? "inlined" : reason);
  }
  if (!event_enabled<InliningDecided>()) return;
  uint32_t depth = 0;
  for (const Scope* scope = scope_->caller; scope != nullptr; scope = scope->caller) ++depth;
  emit(InliningDecided{request_.compile_id, label_of(scope_->method), bci, scope_->method.line_at(bci), depth,
                       label_of(callee), is_inlined, reason});
}

std::string_view Builder::reason_not_to_inline(const CallSite& call, Method& target) {
  if (target.code == nullptr || has_vm_native(target)) return "no bytecode";
  if (target.has(Method::kDebugged)) return "a debugger is watching it";
  if (target.has(Method::kDontInline) || target.has(Method::kReservedStackAccess)) return "marked not to be inlined";
  const InliningAdvice advice =
      has_method_rules() ? inlining_advice(label_of(*request_.method), label_of(target)) : InliningAdvice::kNone;
  if (advice == InliningAdvice::kNever) return "excluded";
  if (load_acquire(target.holder->state) == ClassState::kLoaded) return "not verified yet";
  const InliningLimits& limits = limits_for(request_);
  const bool is_forced = must_inline(target);
  uint32_t nesting = 0;
  uint32_t recursion = 0;
  for (const Scope* scope = scope_; scope != nullptr; scope = scope->caller) {
    ++nesting;
    if (&scope->method == &target) ++recursion;
  }
  if (nesting > kMaxNesting || (recursion > (request_.level >= OptLevel::kHot ? 1 : 0) && !is_forced))
    return "too recursive";
  if (is_forced || advice == InliningAdvice::kAlways)
    return inlined_size_ > kMaxForcedTotal ? "the budget is spent" : shape_of(target).obstacle();
  if (!VmView::has_run(target)) return "never called";
  if (target.code_length() > 8 * limits.hot_callee) return "too large";

  const MethodShape& shape = shape_of(target);
  const uint32_t size = shape.reached_size();
  if (!shape.obstacle().empty() || (size <= kTrivialSize && scope_->depth < 2 * limits.depth)) return shape.obstacle();
  const float frequency = reducer_.block()->frequency;
  if (frequency < kRareFrequency || target.holder->is_subtype_of(*known(Known::kThrowable))) return "rarely called";
  if (scope_->depth >= limits.depth) return "too deep";
  if (inlined_size_ + size > (size <= limits.small_callee ? limits.total + limits.total / 2 : limits.total))
    return "the budget is spent";
  if (size <= limits.small_callee) return {};
  const bool is_telling = std::ranges::any_of(call.arguments, is_telling_argument);
  if (size > limits.hot_callee || frequency < (is_telling ? kHotFrequency / 4 : kHotFrequency)) return "too large";
  if (VmView::optimized_size(target) > (is_telling ? 2 : 1) * kLargeCompiledSize)
    return "already compiled into much code";
  return {};
}

void Builder::inline_call(const CallSite& call, Method& target, std::vector<Edge>& exits) {
  const bool is_forced = must_inline(target);
  const MethodShape& shape = shape_of(target);
  if (shape.reached_size() > kTrivialSize) inlined_size_ += is_forced ? shape.reached_size() / 8 : shape.reached_size();
  vm_.note_compiled(target);
  // The callee has no state before it holds its monitor.
  if (target.is_synchronized()) prepare_for_escape();
  Scope* caller = scope_;
  Scope scope = open_scope(target, shape, caller->depth + (is_forced ? 0 : 1));
  for (size_t index = 0; index < call.arguments.size(); ++index) {
    scope.values[target.arguments.get()[index].slot_offset / -8] = call.arguments[index];
  }
  scope_ = &scope;
  if (target.is_synchronized())
    lock(target.is_static() ? mirror_constant(graph_, *target.holder) : call.arguments[0], 0);
  speculate_on_arguments();
  prepare_for_escape();
  build_regions();
  if (target.is_synchronized() && result_.failure.empty()) {
    // Each return has a checkpoint if one is needed, so each unlocks for itself. The scope no longer has its frame.
    for (Edge& edge : scope.returns) {
      resume(edge);
      reducer_.add(graph_.make(Op::kUnlock, Type::kVoid, {edge.locks[0]}));
      edge.checkpoint = nullptr;
    }
  }
  scope_ = caller;
  for (Edge& edge : scope.returns) {
    edge.locks = {};
    exits.push_back(edge);
  }
  reachable_ = false;
}

void Builder::leave_with_result(Node* result, std::vector<Edge>& exits) {
  exits.push_back(leave_block({&result, result != nullptr ? 1U : 0U}));
  exits.back().locks = {};
}

void Builder::emit_call(const CallSite& call, Method& target, bool dispatches, std::vector<Edge>& exits) {
  if (!reachable_) return;
  if (dispatches) report_inlining(target, false, "the receiver's class is not known");
  const Type type = type_of(target.result);
  const bool catches = has_live_handler();
  Node* node = graph_.make(catches ? Op::kInvoke : Op::kCall, catches ? Type::kVoid : type, call.arguments);
  node->subject = &target;
  node->value = dispatches ? 1 : 0;
  Block* block = reducer_.block();
  Node* result =
      add(with_trap(node, Trap::kNone, state_of(*scope_, scope_->at.bci(), scope_->call_top, Resume::kInCall)));
  if (catches) {
    Graph::link(block, graph_.new_block(block->frequency));
    Graph::link(block, graph_.new_block(block->frequency * kExceptionProbability));
    reducer_.enter(block->successors[1]);
    Node* exception = add(Op::kInvokeResult, Type::kRef, {});
    exception->facts = {known(Known::kThrowable), false, true};
    throw_exception(exception);
    reducer_.enter(block->successors[0]);
    resume({block->successors[0], nullptr, {}, {}});
    if (type != Type::kVoid) result = add(Op::kInvokeResult, type, {});
  }
  if (type == Type::kRef) result->facts = vm_.declared_facts(*target.holder, return_descriptor(target.descriptor()));
  leave_with_result(type != Type::kVoid ? result : nullptr, exits);
}

// The callee's profile mixes all its callers; the branch on its result knows this one.
void Builder::reweigh_constant_exits(std::span<Edge> exits, Instruction branch) const {
  if (scope_->profile == nullptr || !has_flag(branch.opcode(), kBranches)) return;
  const BranchProfile counts = scope_->profile->branch_at(branch.bci());
  const auto is_taken = [&](const Edge& exit) {
    return exit.values[0]->is_constant(0) == (branch.opcode() == Bytecode::k_ifeq);
  };
  float by_callee[2] = {};
  for (const Edge& exit : exits) by_callee[is_taken(exit) ? 1 : 0] += exit.block->frequency;
  if (by_callee[0] <= 0 || by_callee[1] <= 0) return;
  const float total = static_cast<float>(counts.taken) + static_cast<float>(counts.not_taken) + 1;
  for (const Edge& exit : exits) {
    const float share = (static_cast<float>(is_taken(exit) ? counts.taken : counts.not_taken) + 0.5F) / total;
    if (total > 1) exit.block->frequency *= (by_callee[0] + by_callee[1]) * share / by_callee[is_taken(exit) ? 1 : 0];
  }
}

void Builder::continue_after_call(std::vector<Edge>& exits) {
  Scope& scope = *scope_;
  const Instruction call = scope.at;
  const Instruction next(scope.method.code, call.next_bci());
  const bool has_result = return_descriptor(scope.method.version->file.referenced_descriptor(call.pool_index())) != "V";
  const auto take = [&](const Edge& exit) {
    resume(exit);
    scope.top = scope.call_top;
    if (has_result) push(exit.values[0]);
  };
  for (Edge& exit : exits) {
    if (!has_result) exit.values = {};  // A method handle's target may return what its caller drops.
  }
  reachable_ = false;
  if (exits.size() > 1) {
    const auto stays = [&](const Edge& exit) {
      return !is_worth_threading(next, has_result ? exit.values[0] : nullptr);
    };
    const auto threaded = std::stable_partition(exits.begin(), exits.end(), stays);
    reweigh_constant_exits({threaded, exits.end()}, next);
    for (auto exit = exits.begin(); exit != exits.end() && result_.failure.empty(); ++exit) {
      take(*exit);
      go_to_instruction(next.bci());
      if (exit < threaded) {
        prepare_for_escape();
        exit->checkpoint = checkpoint_;
      } else if (next.bci() == scope.shape.end_of(*scope.region)) {
        jump(next.bci());
      } else {
        build_instruction();
        if (reachable_) jump(next.next_bci());
      }
      reachable_ = false;
    }
    exits.erase(threaded, exits.end());
    scope.at = call;
  }
  if (!exits.empty() && result_.failure.empty()) take(merge(exits));
}

}  // namespace hearth::opt
