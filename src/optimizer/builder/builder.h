#pragma once

// Bytecode to IL by abstract interpretation, a region at a time in reverse postorder, with callees built in place.
//
// A failed check does not throw: it deoptimizes, and the interpreter runs the instruction again. Checks share the
// latest *checkpoint*, a state from which nothing with an effect has happened, even if that lies before an inlined
// call. Only calls and athrow have edges to handlers, and only to those that have run.

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "classfile/instruction.h"
#include "optimizer/builder/build_graph.h"
#include "optimizer/builder/method_shape.h"
#include "optimizer/il/reducer.h"

namespace hearth::opt {

// An unfinished block, on its way to a region or out of a method.
struct Edge {
  Block* block;
  Node* checkpoint;
  std::span<Node*> values;  // Locals and operand stack; or, out of a method, its result if it has one.
  std::span<Node*> locks;
};

// One activation: the compiled method, or a call that is inlined.
struct Scope {
  struct OpenLoop {
    Block* header;
    std::span<Node*> phis;  // By slot; null where there is none.
    size_t lock_count;
  };

  Method& method;
  const MethodShape& shape;
  const Profile* profile;
  Scope* caller;
  int depth;  // Not counting the methods that must be inlined.
  float entry_frequency;
  Node* caller_state = nullptr;  // Made on first use.

  // As in a baseline frame: a long or double is a null and then the value.
  std::span<Node*> values = {};
  uint32_t top = 0;
  uint32_t top_before = 0;  // Pops leave the values in place, so the frame before the instruction is still there.
  std::vector<Node*> locks = {};
  Instruction at = {nullptr, 0};
  const MethodShape::Region* region = nullptr;
  uint32_t call_top = 0;  // During a call: `top` without the arguments.

  std::vector<std::vector<Edge>> incoming = {};  // By region.
  std::map<uint32_t, OpenLoop> loops = {};
  std::vector<Edge> returns = {};

  LiveSet live_before(uint32_t bci) const { return shape.live_before(*region, bci); }
};

// A call that is being built. Its arguments are one node each.
struct CallSite {
  Method* method;
  bool dispatches;
  std::vector<Node*> arguments;
  bool has_type_profile = false;
};

class Builder {
 public:
  Builder(const OptimizationRequest& request, VmView& vm, Graph& graph);
  OptimizationResult build();

  // What intrinsics are written with.
  Graph& graph() const { return graph_; }
  VmView& vm() const { return vm_; }
  const Scope& scope() const { return *scope_; }
  Node* add(Node* node);
  Node* add(Op op, Type type, std::initializer_list<Node*> inputs) { return add(graph_.make(op, type, inputs)); }
  Node* add_memory(Op op, BasicType memory_type, int64_t offset, uint8_t location, std::initializer_list<Node*> inputs,
                   uint8_t flags = 0);
  Node* as_boolean(const Test& test);
  Node* best(Node* value) const { return reducer_.best(value); }
  // Deoptimizes unless the test holds; returns its left operand, checked.
  Node* guard(const Test& test, Trap trap);
  // At an earlier checkpoint, for a test that fails only if nothing has happened since.
  void guard_at(Node* state, const Test& test, Trap trap);
  Node* checkpoint();
  Node* null_check(Node* object);
  Node* array_length(Node* array);
  bool has_trapped(Trap trap) const { return VmView::trap_count(scope_->method, scope_->at.bci(), trap) != 0; }
  Node* add_allocation(Op op, const Class& cls, std::initializer_list<Node*> inputs);
  Node* new_instance(const Class& cls) { return add_allocation(Op::kNewInstance, cls, {}); }
  Node* new_array(const Class& cls, Node* length) { return add_allocation(Op::kNewArray, cls, {length}); }
  void fence(FenceKind kind);
  // Builds each value on a path of its own: the first where the test holds.
  Node* choose(Test test, float probability, FunctionRef<Node*()> chosen, FunctionRef<Node*()> otherwise);

 private:
  // builder.cpp: frames and states.
  const MethodShape& shape_of(const Method& method);
  void enter_at_top();
  void enter_at_loop();
  void fail(std::string_view reason);
  void push(Node* value);
  Node* pop();
  Node* state_of(Scope& scope, uint32_t bci, uint32_t top, Resume resume);
  Node* caller_state(Scope& scope);
  void set_checkpoint(Node* state);
  void prepare_for_escape();
  Node* with_trap(Node* node, Trap trap, Node* state);
  void deoptimize(Trap trap);

  // control.cpp
  Scope open_scope(Method& method, const MethodShape& shape, int depth);
  void build_regions();
  void build_region();
  void go_to_instruction(uint32_t bci);
  Edge leave_block(std::span<Node* const> values);
  void resume(const Edge& edge);
  Edge merge(std::span<const Edge> edges);
  void open_loop(uint32_t region_index);
  void close_loops();
  float loop_frequency() const;
  void jump(uint32_t bci);
  bool is_worth_threading(Instruction next, const Node* top) const;
  std::pair<Block*, Block*> split(const Test& test, float probability);
  void branch(Test test);
  void return_from_subroutine();
  void select_case();
  void return_value(Node* result);
  void lock(Node* object, uint32_t resume_bci);
  void unlock(Node* object);
  bool has_live_handler() const;
  void throw_exception(Node* exception);
  bool try_handlers(Node* exception);

  // bytecodes.cpp
  void build_instruction();
  void build_arithmetic(Bytecode op);
  void store_local(Node* value);
  void shuffle(Bytecode op);
  bool may_use(const Class& cls);
  Node* checked_index(Node* array, Node* index);
  void load_element(BasicType type);
  void store_element(BasicType type);
  void check_array_store(Node* array, Node* value);
  void access_field(Bytecode op);
  void allocate(Bytecode op);
  Node* speculate_on_type(Node* object, const Class& wanted);
  void test_type(bool is_cast);

  // calls.cpp
  void invoke();
  void speculate_on_value(uint32_t slot, const TypeProfile& types);
  void speculate_on_arguments();
  void speculate_on_result();
  void see_through_handles(CallSite& call);
  void build_call(CallSite& call, std::vector<Edge>& exits);
  bool call_by_profile(const CallSite& call, std::vector<Edge>& exits);
  void call_directly(const CallSite& call, Method& target, std::vector<Edge>& exits);
  std::string_view reason_not_to_inline(const CallSite& call, Method& target);
  void report_inlining(const Method& callee, bool is_inlined, std::string_view reason) const;
  void inline_call(const CallSite& call, Method& target, std::vector<Edge>& exits);
  void emit_call(const CallSite& call, Method& target, bool dispatches, std::vector<Edge>& exits);
  void leave_with_result(Node* result, std::vector<Edge>& exits);
  void continue_after_call(std::vector<Edge>& exits);
  void reweigh_constant_exits(std::span<Edge> exits, Instruction branch) const;

  const OptimizationRequest& request_;
  VmView& vm_;
  Graph& graph_;
  Reducer reducer_;
  std::map<const Method*, std::unique_ptr<MethodShape>> shapes_;
  Scope* scope_ = nullptr;
  bool reachable_ = true;
  Node* checkpoint_ = nullptr;
  bool has_allocated_ = false;
  uint32_t inlined_size_ = 0;
  OptimizationResult result_;
};

// Builds a call of a library method that the compiler knows, if it can. The result is null for a void method.
std::optional<Node*> build_intrinsic(Builder& builder, Method& method, std::span<Node* const> arguments);

}  // namespace hearth::opt
