#include "optimizer/passes/vectorize_reductions.h"

#include <algorithm>
#include <limits>
#include <map>

#include "model/slot.h"

namespace hearth::opt {
namespace {

constexpr int kMaxSteps = 200;

class Matcher {
 public:
  Matcher(Graph& graph, FlatBody& body, Node* phi) : graph_(graph), body_(body), phi_(phi) {}

  std::optional<Reduction> match() {
    Node* next = body_.flat(phi_->input(1));
    if (!depends(next)) return std::nullopt;
    for (const Op op : {Op::kAdd, Op::kMin, Op::kMax, Op::kAnd, Op::kOr, Op::kXor}) {
      // The order of floating-point additions shows in the result.
      if (is_float(phi_->type) && op != Op::kMin && op != Op::kMax) continue;
      op_ = op;
      steps_ = 0;
      if (const std::optional<Form> form = form_of(next)) {
        return Reduction{phi_, op, is_wide(phi_->type) ? form->multiplier : static_cast<uint32_t>(form->multiplier),
                         form->operand};
      }
    }
    return std::nullopt;
  }

 private:
  struct Form {
    uint64_t multiplier;  // Zero where the phi has no part.
    Node* operand;
  };

  bool depends(Node* node) {
    if (node->block != nullptr || node->has(kFloating)) return node == phi_;
    const auto [entry, is_new] = dependent_.try_emplace(node);
    if (is_new) entry->second = std::ranges::any_of(node->inputs(), [&](Node* input) { return depends(input); });
    return entry->second;
  }

  Node* neutral() const {
    const Type type = phi_->type;
    if (op_ != Op::kMin && op_ != Op::kMax) return graph_.constant(type, op_ == Op::kAnd ? -1 : 0);
    const double infinity = std::numeric_limits<double>::infinity() * (op_ == Op::kMin ? 1 : -1);
    if (is_float(type))
      return graph_.constant(
          type, static_cast<int64_t>(is_wide(type) ? to_slot(infinity) : to_slot(static_cast<float>(infinity))));
    const int64_t greatest = is_wide(type) ? INT64_MAX : INT32_MAX;
    return graph_.constant(type, op_ == Op::kMin ? greatest : ~greatest);
  }

  std::optional<Form> form_of(Node* node) {
    if (!depends(node)) return Form{0, node};
    if (node == phi_) return Form{1, neutral()};
    if (++steps_ > kMaxSteps) return std::nullopt;
    if (node->op == Op::kSelect) return form_of_choice(node);
    const bool scales =
        op_ == Op::kAdd && (node->op == Op::kMul || node->op == Op::kShl) && node->input(1)->is_constant();
    const bool subtracts = op_ == Op::kAdd && node->op == Op::kSub;
    const std::optional<Form> x = node->op == op_ || scales || subtracts ? form_of(node->input(0)) : std::nullopt;
    const std::optional<Form> y = x ? form_of(node->input(1)) : std::nullopt;
    if (!y || (op_ != Op::kAdd && x->multiplier + y->multiplier != 1)) return std::nullopt;
    if (scales) {
      const auto constant = static_cast<uint64_t>(node->input(1)->integer());
      return Form{node->op == Op::kMul ? x->multiplier * constant : x->multiplier << constant,
                  body_.make(node->op, x->operand, y->operand)};
    }
    if (subtracts) return Form{x->multiplier - y->multiplier, body_.make(Op::kSub, x->operand, y->operand)};
    Node* operand = x->operand == neutral()   ? y->operand
                    : y->operand == neutral() ? x->operand
                                              : body_.make(op_, x->operand, y->operand);
    return Form{x->multiplier + y->multiplier, operand};
  }

  std::optional<Form> form_of_choice(Node* select) {
    if (depends(select->input(0)) || depends(select->input(1))) return std::nullopt;
    const std::optional<Form> x = form_of(select->input(2));
    const std::optional<Form> y = form_of(select->input(3));
    if (!x || !y || x->multiplier != y->multiplier) return std::nullopt;
    return Form{x->multiplier, body_.choose(Test::of(*select), x->operand, y->operand)};
  }

  Graph& graph_;
  FlatBody& body_;
  Node* phi_;
  Op op_ = Op::kAdd;
  int steps_ = 0;
  std::map<const Node*, bool> dependent_;
};

}  // namespace

std::optional<Reduction> as_reduction(Graph& graph, FlatBody& body, Node* phi) {
  return phi->type != Type::kRef ? Matcher(graph, body, phi).match() : std::nullopt;
}

}  // namespace hearth::opt
