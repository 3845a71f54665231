#pragma once

// Turns flat expressions into vector code. Java computes in ints, but most operations give the right low bits from
// the low bits of their operands, so each value is asked for in lanes no wider than its user needs.

#include <map>
#include <vector>

#include "optimizer/passes/vectorize_body.h"
#include "optimizer/x64/vector_builder.h"

namespace hearth::opt {

class VectorValues {
 public:
  // What the values need to know of the loop.
  class Source {
   public:
    virtual VectorValue loaded(Node* load) = 0;
    // As ints.
    virtual VectorValue induction(Node* phi) = 0;
    // The vector code may run only if this holds of invariants.
    virtual void require(const Test& test) = 0;

   protected:
    ~Source() = default;
  };

  VectorValues(Graph& graph, FlatBody& body, VectorBuilder& builder, Source& source)
      : graph_(graph), body_(body), v_(builder), source_(source) {}

  // The low `size` bytes of each iteration's value.
  VectorValue low_bytes(Node* value, int size);
  VectorValue whole(Node* value) { return low_bytes(value, is_wide(value->type) ? 8 : 4); }
  VectorMask holds(const Test& test);
  // Lanes, perhaps fewer, that add up to the same as the value's.
  VectorValue summands(Node* value);
  // As integers, in the order of their numbers.
  const std::vector<Node*>& invariants() const { return invariants_; }

 private:
  struct Fit {
    int size;
    bool is_signed;
  };

  VectorValue translate(Node* node, int size);
  VectorValue invariant(Node* node, int size);
  VectorValue extended(Node* node, int from, bool is_signed, int size);
  VectorValue translate_float(Node* node);
  VectorValue translate_conversion(Node* node, int size);
  VectorValue translate_product(Node* node, int size);
  VectorValue translate_shift(Node* node, int size);
  VectorMask compare_integers(const Test& test);
  int natural_size(Node* node);
  Fit fit(std::initializer_list<Node*> values, int least_size);

  Graph& graph_;
  FlatBody& body_;
  VectorBuilder& v_;
  Source& source_;
  std::map<std::pair<const Node*, int>, VectorValue> translated_;
  std::map<const Node*, int> natural_sizes_;
  std::vector<Node*> invariants_;
};

}  // namespace hearth::opt
