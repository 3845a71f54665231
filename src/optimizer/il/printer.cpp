#include "optimizer/il/printer.h"

#include <bit>
#include <cmath>

#include "model/class.h"
#include "optimizer/il/kernel.h"
#include "optimizer/il/trap_names.h"
#include "optimizer/x64/vector_text.h"

namespace hearth::opt {
namespace {

std::string text_of(const Method& method) {
  return fmt::format("{}.{}{}", method.holder->name, method.name(), method.descriptor());
}

template <class Float>
std::string text_of(Float number, int64_t bits, char letter) {
  return std::isnan(number) ? fmt::format("{}#{:x}", letter, static_cast<uint64_t>(bits))
                            : fmt::format("{}{}", number, letter);
}

std::string subject_of(const Node& node) {
  switch (node.op) {
    case Op::kCall:
    case Op::kInvoke: return " method=" + text_of(*static_cast<const Method*>(node.subject));
    case Op::kCallKernel: return fmt::format(" kernel={}", static_cast<const Kernel*>(node.subject)->name);
    case Op::kVectorLoop: return " program=" + to_text(*static_cast<const VectorProgram*>(node.subject));
    case Op::kVirtualObject:
    case Op::kMayUseClass:
    case Op::kBox:
    case Op::kNewInstance:
    case Op::kNewArray:
    case Op::kNewMultiArray: return fmt::format(" class={}", node.subject_class().name);
    case Op::kSwitch: {
      std::string text = " cases=";
      for (const auto& [key, successor] : static_cast<const SwitchTable*>(node.subject)->cases)
        text += fmt::format("{}:{};", key, successor);
      return text;
    }
    default: return {};
  }
}

class Printer {
 public:
  Printer(const Graph& graph, Numbering numbering)
      : numbering_(numbering), printed_(graph.node_count()), numbers_(graph.node_count()) {
    for (const Block* block : graph.blocks) print_block(*block);
  }
  std::string text() && { return std::move(text_); }

 private:
  std::string name(const Node* node) {
    if (numbers_[node->id] == 0) numbers_[node->id] = ++last_number_;
    return fmt::format("v{}", numbering_ == Numbering::kById ? node->id : numbers_[node->id]);
  }
  std::string name(const Block* block) const {
    return fmt::format("b{}", numbering_ == Numbering::kById ? block->id : block->index);
  }

  std::string operand(const Node* node) {
    if (node == nullptr) return "_";
    switch (node->op) {
      case Op::kObjectConstant: return fmt::format("object#{}<{}>", node->value, node->facts.cls->name);
      case Op::kMirrorConstant:
      case Op::kClassConstant: return fmt::format("{}<{}>", name_of(node->op), node->subject_class().name);
      case Op::kConstant: break;
      default: return name(node);
    }
    switch (node->type) {
      case Type::kRef: return "null";
      case Type::kF32: return text_of(std::bit_cast<float>(static_cast<uint32_t>(node->value)), node->value, 'f');
      case Type::kF64: return text_of(std::bit_cast<double>(node->value), node->value, 'd');
      default: return fmt::format("{}{}", node->integer(), node->type == Type::kI64 ? "L" : "");
    }
  }

  std::string attributes(const Node& node) {
    std::string text = subject_of(node);
    if (node.value != 0) text += fmt::format(" value={}", node.value);
    if (raw(node.memory_type) != 0) text += fmt::format(" of={}", descriptor_letter(node.memory_type));
    if (node.location != 0) text += fmt::format(" location={}", node.location);
    if (node.flags != 0) text += fmt::format(" flags={}", node.flags);
    if (node.facts.cls != nullptr)
      text += fmt::format(" {}={}", node.facts.is_exact ? "exact" : "is", node.facts.cls->name);
    if (node.facts.non_null) text += " null=never";
    if (node.trap != Trap::kNone) text += fmt::format(" trap={}", name_of(node.trap));
    if (raw(node.resume) != 0) text += fmt::format(" resume={}", raw(node.resume));
    if (node.state != nullptr) text += " state=" + name(node.state);
    if (node.method != nullptr) text += fmt::format(" at={}@{}", text_of(*node.method), node.bci);
    return text;
  }

  void print_floating(const Node* node) {
    if (node == nullptr || node->op < Op::kFrameState || !node->has(kFloating) || printed_[node->id]) return;
    printed_[node->id] = true;
    print_node(*node);
  }

  void print_node(const Node& node) {
    print_floating(node.state);
    for (const Node* input : node.inputs()) print_floating(input);
    text_ += "  ";
    if (node.type != Type::kVoid) text_ += fmt::format("{}:{} = ", name(&node), name_of(node.type));
    if (node.type == Type::kVoid && node.has(kFloating)) text_ += name(&node) + " = ";
    text_ += name_of(node.op);
    if (node.has(kTests)) text_ += fmt::format(".{}", name_of(node.condition));
    for (size_t index = 0; index < node.input_count; ++index)
      text_ += (index == 0 ? " " : ", ") + operand(node.input(index));
    text_ += attributes(node);
    if (node.has(kTerminator)) {
      for (const Block* successor : node.block->successors) text_ += " " + name(successor);
    }
    text_ += '\n';
  }

  void print_block(const Block& block) {
    text_ += name(&block) + ":";
    if (block.frequency != 1) text_ += fmt::format(" frequency={:.3g}", block.frequency);
    for (const Block* predecessor : block.predecessors) text_ += " " + name(predecessor);
    text_ += '\n';
    for (const Node* phi : block.phis) print_node(*phi);
    for (const Node* node : block.nodes) print_node(*node);
  }

  Numbering numbering_;
  std::vector<bool> printed_;
  std::vector<uint32_t> numbers_;
  uint32_t last_number_ = 0;
  std::string text_;
};

}  // namespace

std::string to_text(const Graph& graph, Numbering numbering) { return Printer(graph, numbering).text(); }

}  // namespace hearth::opt
