#pragma once

// Library methods that the compiler knows better than their bytecode, or that have none. Each file of this folder adds
// those of one subject to the table.

#include <initializer_list>
#include <optional>
#include <string>

#include "optimizer/builder/builder.h"
#include "optimizer/il/kernel.h"

namespace hearth::opt {

struct IntrinsicCall {
  Builder& builder;
  Graph& graph;
  Method& method;
  std::span<Node* const> arguments;

  Node* operator[](size_t index) const { return arguments[index]; }
  Type result_type() const { return type_of(method.result); }
  Node* number(int32_t value) const { return graph.int_constant(value); }
  Node* boolean(bool value) const { return number(value ? 1 : 0); }
  Node* op(Op op, Node* x, Node* y) const { return builder.add(op, x->type, {x, y}); }

  // For a call that needs a guard. Where one has failed, the method's own code deals with the unusual.
  bool may_speculate() const { return !builder.has_trapped(Trap::kIntrinsic); }
  Node* guard(Condition condition, Node* left, Node* right) const {
    return builder.guard({condition, left, right}, Trap::kIntrinsic);
  }
  Node* non_null(size_t index) const { return guard(Condition::kNotEqual, arguments[index], graph.null()); }
  // Guards that there are `count` elements from `start`.
  void check_range(Node* length, Node* start, Node* count) const;
  // No allocation may come between an address and its kernel, and escape analysis delays each to its first use.
  Node* allocated(Node* array) const;
  // For the kernel that follows, of an array that is `allocated`.
  Node* address(Node* array, BasicType type, Node* index) const;

  // Has the method's result type, unless another is given.
  template <auto kFunction>
  Node* kernel(const char* name, LocationSet written, std::initializer_list<Node*> inputs,
               std::optional<Type> type = {}) const {
    static const Kernel kKernel(name, kFunction);
    return call_kernel(kKernel, written, inputs, type.value_or(result_type()));
  }

 private:
  Node* call_kernel(const Kernel& function, LocationSet written, std::initializer_list<Node*> inputs, Type type) const;
};

constexpr LocationSet kWritesNothing = 0;
constexpr LocationSet elements_of(BasicType type) { return LocationSet{1} << element_location(type); }

// Nothing, to have the method called after all; null for a void method.
using Built = std::optional<Node*>;
constexpr Node* kNoResult = nullptr;

class IntrinsicTable {
 public:
  using Build = Built (*)(const IntrinsicCall& call);

  // Without a descriptor, for every method of the name.
  virtual void add(std::initializer_list<std::string_view> classes, std::string name, Build build,
                   std::string_view descriptor = {}) = 0;

 protected:
  ~IntrinsicTable() = default;
};

void add_arithmetic_intrinsics(IntrinsicTable& table);
void add_array_intrinsics(IntrinsicTable& table);
void add_object_intrinsics(IntrinsicTable& table);
void add_string_intrinsics(IntrinsicTable& table);
void add_unsafe_intrinsics(IntrinsicTable& table);

}  // namespace hearth::opt
