#include "optimizer/il/printer.h"

#include <bit>

#include "model/class.h"

namespace hearth::opt {
namespace {

class Printer {
 public:
  explicit Printer(const Graph& graph) : printed_(graph.arena, graph.node_count()) {
    for (const Block* block : graph.blocks) print_block(*block);
  }
  std::string text() && { return std::move(text_); }

 private:
  static std::string operand(const Node* node) {
    if (node == nullptr) return "_";
    switch (node->op) {
      case Op::kObjectConstant: return fmt::format("object#{}", node->value);
      case Op::kMirrorConstant:
      case Op::kClassConstant: return fmt::format("{}<{}>", name_of(node->op), node->subject_class().name);
      case Op::kConstant: break;
      default: return fmt::format("v{}", node->id);
    }
    switch (node->type) {
      case Type::kRef: return "null";
      case Type::kF32: return fmt::format("{}f", std::bit_cast<float>(static_cast<uint32_t>(node->value)));
      case Type::kF64: return fmt::format("{}d", std::bit_cast<double>(node->value));
      default: return fmt::format("{}{}", node->integer(), node->type == Type::kI64 ? "L" : "");
    }
  }

  static std::string attributes(const Node& node) {
    std::string text;
    if (node.value != 0) text += fmt::format(" value={}", node.value);
    if (raw(node.memory_type) != 0) text += fmt::format(" of={}", descriptor_letter(node.memory_type));
    if (node.flags != 0) text += fmt::format(" flags={}", node.flags);
    if (node.op == Op::kCall || node.op == Op::kInvoke) {
      const auto& callee = *static_cast<const Method*>(node.subject);
      text += fmt::format(" method={}.{}{}", callee.holder->name, callee.name(), callee.descriptor());
    }
    if (node.op == Op::kFrameState) text += fmt::format(" at={}.{}@{} resume={}", node.method->holder->name, node.method->name(), node.bci, raw(node.resume));
    if (node.facts.cls != nullptr) text += fmt::format(" {}={}", node.facts.is_exact ? "exact" : "is", node.facts.cls->name);
    if (node.state != nullptr) text += fmt::format(" state=v{}", node.state->id);
    return text;
  }

  void print_floating(const Node* node) {
    if (node == nullptr || node->op < Op::kFrameState || !node->has(kFloating) || std::exchange(printed_[node], true)) return;
    print_node(*node);
  }

  void print_node(const Node& node) {
    print_floating(node.state);
    for (const Node* input : node.inputs()) print_floating(input);
    text_ += "  ";
    if (node.type != Type::kVoid || node.has(kFloating)) text_ += fmt::format("v{}:{} = ", node.id, name_of(node.type));
    text_ += name_of(node.op);
    if (node.has(kTests)) text_ += fmt::format(".{}", name_of(node.condition));
    for (size_t index = 0; index < node.input_count; ++index) text_ += (index == 0 ? " " : ", ") + operand(node.input(index));
    text_ += attributes(node);
    if (node.has(kTerminator)) {
      for (const Block* successor : node.block->successors) text_ += fmt::format(" b{}", successor->id);
    }
    text_ += '\n';
  }

  void print_block(const Block& block) {
    text_ += fmt::format("b{}: frequency={:.3g}", block.id, block.frequency);
    for (const Block* predecessor : block.predecessors) text_ += fmt::format(" b{}", predecessor->id);
    text_ += '\n';
    for (const Node* phi : block.phis) print_node(*phi);
    for (const Node* node : block.nodes) print_node(*node);
  }

  SideTable<bool> printed_;
  std::string text_;
};

}  // namespace

std::string to_text(const Graph& graph) { return Printer(graph).text(); }

}  // namespace hearth::opt
