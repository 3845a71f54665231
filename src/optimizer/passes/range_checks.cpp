// An index that moves by a constant in each iteration is in range throughout if it is in the first and in the last.
// Both are computed in 64 bits: an exact value that is in range equals the one that wrapped in 32.

#include "optimizer/builder/vm_view.h"
#include "optimizer/il/simplify.h"
#include "optimizer/passes/loops.h"
#include "optimizer/passes/passes.h"

namespace hearth::opt {
namespace {

constexpr int64_t kMaxStride = 1 << 16;
constexpr int kMaxIndexDepth = 4;
// With fewer iterations the check before the loop costs more than it saves.
constexpr float kLeastTripCount = 4;
constexpr float kLeastShare = 0.45F;

class RangeChecks {
 public:
  RangeChecks(Graph& graph, const Loop& loop, const CountedLoop& counted)
      : graph_(graph), loop_(loop), counted_(counted) {}

  void remove() {
    Node* guard = nullptr;
    if (trip_count(loop_) >= kLeastTripCount && !calls_often(graph_, loop_, 0.5F) &&
        std::abs(int64_t{counted_.step}) <= kMaxStride) {
      guard = make_entry_guard(graph_, loop_,
                               {Condition::kGreaterOrEqual, graph_.long_constant(0), graph_.long_constant(0)},
                               Trap::kLoopRange, 1);
    }
    // Masks and buffers are guesses about the data, and the first to be given up.
    const bool is_bold = guard != nullptr && VmView::trap_count(*guard->method, guard->bci, Trap::kLoopRange) == 0;
    for (Block* block : graph_.blocks_of(loop_)) {
      if (!counted_.body->dominates(block)) continue;
      const bool is_usual = block->frequency >= kLeastShare * counted_.body->frequency;
      for (Node* node : block->nodes) {
        if (node->op != Op::kGuard || node->type != Type::kI32) continue;
        const bool may_move = guard != nullptr && is_usual && !node->is(Node::kStaysInPlace);
        const bool is_of_index = node->condition == Condition::kBelow;
        if ((is_of_index && (is_implied(*node) || (may_move && predicate(*node)))) ||
            (may_move && is_bold && (is_of_index ? predicate_mask(*node) : predicate_room(*node)))) {
          node->replacement = node->input(0);
        }
      }
    }
    if (signs_ == nullptr) return;
    // The index must not wrap on its way past the limit.
    require_non_negative(counted_.step > 0 ? op(Op::kSub, graph_.long_constant(INT32_MAX), final_index())
                                           : op(Op::kSub, final_index(), graph_.long_constant(INT32_MIN)));
    const Test runs{Condition::kGreaterOrEqual, distance(), graph_.long_constant(0)};
    guard->input(0) = add(graph_.make(Op::kSelect, Type::kI64, runs, {signs_, graph_.long_constant(0)}));
    loop_.preheader()->insert_before_terminator(guard);
  }

 private:
  Node* add(Node* node) { return add_to_preheader(graph_, loop_, node); }
  Node* op(Op op, Node* x, Node* y) { return add(graph_.make(op, Type::kI64, {x, y})); }
  Node* widen(Node* value) { return add(graph_.make(Op::kConvert, Type::kI64, {value})); }

  // The plain loop over an array.
  bool is_implied(const Node& check) const {
    if (base_of(check.input(0)) != counted_.index) return false;
    Node* first = base_of(counted_.index->input(0));
    Node* length = base_of(check.input(1));
    if (counted_.step == 1) return !counted_.includes_limit && counted_.limit == length && range_of(first).low >= 0;
    const bool starts_inside =
        first->op == Op::kAdd && base_of(first->input(0)) == length && first->input(1)->is_constant(-1);
    return counted_.step == -1 && starts_inside && range_of(length).low >= 0 &&
           range_of(counted_.limit).low >= (counted_.includes_limit ? 0 : -1);
  }

  // How far the index may go from its first value; negative if the body never runs.
  Node* distance() {
    if (distance_ != nullptr) return distance_;
    Node* first = widen(counted_.index->input(0));
    Node* limit = widen(counted_.limit);
    Node* span = counted_.step > 0 ? op(Op::kSub, limit, first) : op(Op::kSub, first, limit);
    return distance_ = op(Op::kAdd, span, graph_.long_constant(counted_.includes_limit ? 0 : -1));
  }
  Node* last_iteration() {
    if (last_iteration_ == nullptr)
      last_iteration_ = op(Op::kDiv, distance(), graph_.long_constant(std::abs(counted_.step)));
    return last_iteration_;
  }
  Node* final_index() {
    if (std::abs(counted_.step) == 1 && !counted_.includes_limit) return graph_.long_constant(0);
    return op(Op::kAdd, widen(counted_.limit), graph_.long_constant(counted_.step));
  }

  std::optional<int64_t> stride_of(Node* value, int depth) const {
    value = base_of(value);
    if (!loop_.contains(value)) return 0;
    if (const std::optional<int32_t> step = step_of(loop_, value))
      return std::abs(int64_t{*step}) <= kMaxStride ? step : std::nullopt;
    const bool is_sum = value->op == Op::kAdd || value->op == Op::kSub;
    const bool is_scaled = (value->op == Op::kMul || value->op == Op::kShl) && value->input(1)->is_constant();
    const std::optional<int64_t> left =
        depth > 0 && (is_sum || is_scaled) ? stride_of(value->input(0), depth - 1) : std::nullopt;
    if (!left) return std::nullopt;
    if (is_scaled) {
      const int64_t factor =
          value->op == Op::kMul ? value->input(1)->integer() : int64_t{1} << value->input(1)->integer();
      return std::abs(*left * factor) <= kMaxStride ? std::optional(*left * factor) : std::nullopt;
    }
    const std::optional<int64_t> right = stride_of(value->input(1), depth - 1);
    return right ? std::optional(value->op == Op::kAdd ? *left + *right : *left - *right) : std::nullopt;
  }

  // In 32 bits: modulo 2^32 the later values follow from this one just as well.
  Node* first_value(Node* value) {
    value = base_of(value);
    if (!loop_.contains(value)) return value;
    if (value->op == Op::kPhi) return value->input(0);
    return add(graph_.make(value->op, Type::kI32, {first_value(value->input(0)), first_value(value->input(1))}));
  }

  void require_non_negative(Node* value) {
    if (signs_ == nullptr) signs_ = graph_.long_constant(0);
    if (range_of(value).low < 0) signs_ = op(Op::kOr, signs_, value);
  }

  bool predicate(const Node& check) {
    const std::optional<int64_t> stride = stride_of(check.input(0), kMaxIndexDepth);
    if (!stride || *stride == 0 || loop_.contains(base_of(check.input(1)))) return false;
    Node* first = widen(first_value(check.input(0)));
    Node* last = op(Op::kAdd, first, op(Op::kMul, last_iteration(), graph_.long_constant(*stride)));
    Node* highest_allowed = op(Op::kAdd, widen(base_of(check.input(1))), graph_.long_constant(-1));
    require_non_negative(*stride > 0 ? first : last);
    require_non_negative(op(Op::kSub, highest_allowed, *stride > 0 ? last : first));
    return true;
  }

  bool predicate_mask(const Node& check) {
    const Node* index = base_of(check.input(0));
    Node* length = base_of(check.input(1));
    if (index->op != Op::kAnd || loop_.contains(length)) return false;
    Node* mask = base_of(index->input(loop_.contains(base_of(index->input(1))) ? 0 : 1));
    if (loop_.contains(mask)) return false;
    require_non_negative(widen(mask));
    require_non_negative(op(Op::kSub, op(Op::kAdd, widen(length), graph_.long_constant(-1)), widen(mask)));
    return true;
  }

  // A buffer's check that a whole step remains before the loop's own limit.
  bool predicate_room(const Node& check) {
    const Node* room = base_of(check.input(0));
    if (check.condition != Condition::kGreaterOrEqual || !check.input(1)->is_constant(counted_.step) ||
        counted_.step < 0 || room->op != Op::kSub || base_of(room->input(0)) != counted_.limit ||
        base_of(room->input(1)) != counted_.index) {
      return false;
    }
    Node* step = graph_.long_constant(counted_.step);
    Node* first = op(Op::kSub, widen(counted_.limit), widen(counted_.index->input(0)));
    require_non_negative(op(Op::kSub, graph_.long_constant(INT32_MAX), first));
    require_non_negative(op(Op::kSub, op(Op::kSub, first, op(Op::kMul, last_iteration(), step)), step));
    return true;
  }

  Graph& graph_;
  const Loop& loop_;
  const CountedLoop& counted_;
  Node* signs_ = nullptr;  // The bitwise or of all that must not be negative.
  Node* distance_ = nullptr;
  Node* last_iteration_ = nullptr;
};

}  // namespace

void remove_range_checks(Graph& graph) {
  for (auto loop = graph.loops.rbegin(); loop != graph.loops.rend(); ++loop) {
    if (const std::optional<CountedLoop> counted = as_counted(**loop)) RangeChecks(graph, **loop, *counted).remove();
  }
  apply_replacements(graph);
}

}  // namespace hearth::opt
