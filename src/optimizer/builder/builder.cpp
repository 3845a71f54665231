#include "optimizer/builder/builder.h"

#include "model/class.h"
#include "optimizer/builder/ignored_exceptions.h"

namespace hearth::opt {
namespace {

// An old checkpoint keeps values alive that are otherwise dead.
constexpr uint32_t kMaxCheckpointAge = 48;

}  // namespace

OptimizationResult build_graph(const OptimizationRequest& request, VmView& vm, Graph& graph) {
  return Builder(request, vm, graph).build();
}

Builder::Builder(const OptimizationRequest& request, VmView& vm, Graph& graph)
    : request_(request), vm_(vm), graph_(graph), reducer_(graph) {}

OptimizationResult Builder::build() {
  Method& method = *request_.method;
  const MethodShape shape(method, request_.entry_bci);
  if (!shape.obstacle().empty()) return {std::string(shape.obstacle())};
  graph_.blocks.push_back(graph_.new_block(1));
  reducer_.enter(graph_.blocks[0]);
  Scope scope = open_scope(method, shape, 0);
  scope_ = &scope;
  request_.entry_bci ? enter_at_loop() : enter_at_top();
  build_regions();
  if (!result_.failure.empty()) return result_;
  order_blocks(graph_);
  apply_replacements(graph_);
  return result_;
}

const MethodShape& Builder::shape_of(const Method& method) {
  std::unique_ptr<MethodShape>& shape = shapes_[&method];
  if (shape == nullptr) shape = std::make_unique<MethodShape>(method, std::nullopt);
  return *shape;
}

void Builder::enter_at_top() {
  const Method& method = scope_->method;
  Parameters::Iterator parameter = Parameters(method.descriptor()).begin();
  for (int index = 0; index < method.argument_count; ++index) {
    const Argument& argument = method.arguments.get()[index];
    Node* node = add(Op::kParameter, type_of(argument.type), {});
    node->value = index;
    if (index == 0 && !method.is_static()) {
      node->facts = {method.holder, method.holder->is_leaf(), true};
    } else {
      node->facts = vm_.declared_facts(*method.holder, *parameter);
      ++parameter;
    }
    scope_->values[argument.slot_offset / -8] = node;
  }
  if (method.is_synchronized())
    lock(method.is_static() ? mirror_constant(graph_, *method.holder) : scope_->values[0], 0);
  speculate_on_arguments();
}

void Builder::enter_at_loop() {
  const uint32_t bci = *request_.entry_bci;
  scope_->at = Instruction(scope_->method.code, bci);
  for (uint32_t local = 0; local < scope_->method.max_locals; ++local) {
    if (!scope_->live_before(bci).contains(local)) continue;
    scope_->values[local] = add(Op::kLoopEntryLocal, scope_->shape.type_of_live_local_at_entry(local), {});
    scope_->values[local]->value = local;
  }
  scope_->locks.resize(request_.locks_at_entry);
}

void Builder::fail(std::string_view reason) {
  if (result_.failure.empty()) result_.failure = reason;
  reachable_ = false;
}

void Builder::push(Node* value) {
  if (is_wide(value->type)) scope_->values[scope_->top++] = nullptr;
  scope_->values[scope_->top++] = value;
}

Node* Builder::pop() {
  Node* value = scope_->values[scope_->top - 1];
  scope_->top -= is_wide(value->type) ? 2 : 1;
  return value;
}

Node* Builder::caller_state(Scope& scope) {
  Scope* caller = scope.caller;
  if (caller != nullptr && scope.caller_state == nullptr) {
    scope.caller_state = state_of(*caller, caller->at.bci(), caller->call_top, Resume::kInCall);
  }
  return scope.caller_state;
}

Node* Builder::state_of(Scope& scope, uint32_t bci, uint32_t top, Resume resume) {
  Node* state = graph_.make_with_inputs(Op::kFrameState, Type::kVoid, top + scope.locks.size());
  const LiveSet live = scope.live_before(bci);
  for (uint32_t slot = 0; slot < top; ++slot) {
    if (slot >= scope.method.max_locals || live.contains(slot)) state->input(slot) = scope.values[slot];
  }
  std::ranges::copy(scope.locks, state->input_array + top);
  state->value = std::ssize(scope.locks);
  state->method = &scope.method;
  state->bci = bci;
  state->resume = resume;
  state->state = caller_state(scope);
  return state;
}

void Builder::set_checkpoint(Node* state) {
  Node* marker = graph_.make(Op::kCheckpoint, Type::kVoid);
  marker->state = checkpoint_ = state;
  reducer_.add(marker);
}

Node* Builder::checkpoint() {
  const bool is_stale = checkpoint_ != nullptr && graph_.node_count() - checkpoint_->id > kMaxCheckpointAge &&
                        checkpoint_->resume != Resume::kThrowing;
  if (checkpoint_ == nullptr || is_stale)
    set_checkpoint(state_of(*scope_, scope_->at.bci(), scope_->top_before, Resume::kAtInstruction));
  return checkpoint_;
}

// Escape analysis may move an allocation to here, and that needs a state.
void Builder::prepare_for_escape() {
  if (has_allocated_ && checkpoint_ == nullptr) checkpoint();
}

Node* Builder::add(Node* node) {
  if (node->has(kHasEffect) || node->op == Op::kKeepAlive || node->op == Op::kLoadUnsafe) prepare_for_escape();
  Node* result = reducer_.add(node);
  if (node->has(kHasEffect)) checkpoint_ = nullptr;
  return result;
}

Node* Builder::add_memory(Op op, BasicType memory_type, int64_t offset, uint8_t location,
                          std::initializer_list<Node*> inputs, uint8_t flags) {
  const bool stores = op == Op::kStoreField || op == Op::kStoreElement || op == Op::kStoreUnsafe;
  Node* node = graph_.make(op, stores ? Type::kVoid : type_of(memory_type), inputs);
  node->memory_type = memory_type;
  node->value = offset;
  node->location = location;
  node->flags = flags;
  return add(node);
}

Node* Builder::as_boolean(const Test& test) {
  return add(graph_.make(Op::kSelect, Type::kI32, test, {graph_.int_constant(1), graph_.int_constant(0)}));
}

void Builder::fence(FenceKind kind) { add(Op::kFence, Type::kVoid, {})->value = raw(kind); }

Node* Builder::with_trap(Node* node, Trap trap, Node* state) {
  node->trap = trap;
  node->method = &scope_->method;
  node->bci = scope_->at.bci();
  node->state = state;
  return node;
}

Node* Builder::guard(const Test& test, Trap trap) {
  Test decided = test;
  const bool holds = reducer_.decide(decided) == true;
  if (const std::optional<uint32_t> handler_bci =
          holds ? std::nullopt : handler_that_ignores(vm_, *scope_, test, trap)) {
    Node* before = checkpoint_;
    const auto [passed, failed] = split(decided, 0.5F);
    resume({failed, before, {}, {}});
    const uint32_t first = scope_->method.max_locals;
    const uint32_t top = std::exchange(scope_->top, first + 1);
    Node* overwritten = std::exchange(scope_->values[first], graph_.null());
    jump(*handler_bci);
    scope_->values[first] = overwritten;
    scope_->top = top;
    resume({passed, before, {}, {}});
  }
  Node* node = with_trap(graph_.make(Op::kGuard, test.left->type, test), trap, holds ? nullptr : checkpoint());
  if (!holds && has_trapped(trap)) node->flags |= Node::kStaysInPlace;
  return add(node);
}

void Builder::guard_at(Node* state, const Test& test, Trap trap) {
  Node* node = with_trap(graph_.make(Op::kGuard, test.left->type, test), trap, state);
  node->flags |= Node::kStaysInPlace;
  add(node);
}

Node* Builder::null_check(Node* object) {
  object = best(object);
  return object->facts.non_null ? object : guard({Condition::kNotEqual, object, graph_.null()}, Trap::kNullCheck);
}

void Builder::deoptimize(Trap trap) {
  add(with_trap(graph_.make(Op::kDeoptimize, Type::kVoid), trap, checkpoint()));
  reachable_ = false;
}

}  // namespace hearth::opt
