#include "optimizer/builder/intrinsics/table.h"

#include <deque>
#include <unordered_map>

#include "model/class.h"
#include "model/loader_data.h"
#include "optimizer/intrinsics.h"

namespace hearth::opt {
namespace {

class Table final : public IntrinsicTable {
 public:
  Table() {
    for (const auto add_subject : {add_arithmetic_intrinsics, add_array_intrinsics, add_object_intrinsics,
                                   add_string_intrinsics, add_unsafe_intrinsics}) {
      add_subject(*this);
    }
  }

  void add(std::initializer_list<std::string_view> classes, std::string name, Build build,
           std::string_view descriptor) override {
    const std::string_view kept = names_.emplace_back(std::move(name));
    for (const std::string_view cls : classes) rows_.emplace(kept, Row{cls, descriptor, build});
  }

  Build find(const Method& method) const {
    for (auto [entry, end] = rows_.equal_range(method.name()); entry != end; ++entry) {
      const Row& row = entry->second;
      if (row.class_name == method.holder->name && (row.descriptor.empty() || row.descriptor == method.descriptor()))
        return row.build;
    }
    return nullptr;
  }

 private:
  struct Row {
    std::string_view class_name;
    std::string_view descriptor;
    Build build;
  };

  std::deque<std::string> names_;
  std::unordered_multimap<std::string_view, Row> rows_;
};

const Table& table() {
  static const Table& rows = *new Table;
  return rows;
}

}  // namespace

// Two ints that are not negative have a sum that fits in 32 unsigned bits.
void IntrinsicCall::check_range(Node* length, Node* start, Node* count) const {
  guard(Condition::kGreaterOrEqual, op(Op::kOr, start, count), number(0));
  guard(Condition::kBelowOrEqual, op(Op::kAdd, start, count), length);
}

Node* IntrinsicCall::allocated(Node* array) const {
  builder.add(Op::kKeepAlive, Type::kVoid, {array});
  return array;
}

Node* IntrinsicCall::address(Node* array, BasicType type, Node* index) const {
  Node* node = graph.make(Op::kElementAddress, Type::kI64, {array, index});
  node->memory_type = type;
  return builder.add(node);
}

Node* IntrinsicCall::call_kernel(const Kernel& function, LocationSet written, std::initializer_list<Node*> inputs,
                                 Type type) const {
  Node* node = graph.make(Op::kCallKernel, type, inputs);
  node->subject = &function;
  node->value = written;
  builder.add(node);
  return type != Type::kVoid ? node : kNoResult;
}

std::optional<Node*> build_intrinsic(Builder& builder, Method& method, std::span<Node* const> arguments) {
  const IntrinsicTable::Build build = table().find(method);
  return build != nullptr ? build({builder, builder.graph(), method, arguments}) : std::nullopt;
}

}  // namespace hearth::opt

bool hearth::has_optimized_intrinsic(const Method& method) {
  return method.holder->loader->is_boot() && opt::table().find(method) != nullptr;
}
