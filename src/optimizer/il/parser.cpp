#include "optimizer/il/parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <map>

#include "base/text.h"
#include "optimizer/il/trap_names.h"
#include "optimizer/x64/vector_text.h"

namespace hearth::opt {
namespace {

using Words = std::span<const std::string_view>;

template <class Number>
std::optional<Number> as_number(std::string_view text, auto... base) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base...);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

bool is_block_name(std::string_view word) {
  return word.size() > 1 && word[0] == 'b' && word[1] >= '0' && word[1] <= '9';
}
bool is_operand(std::string_view word) { return !is_block_name(word) && !word.contains('='); }

class Parser {
 public:
  Parser(Vocabulary& vocabulary, Graph& graph) : vocabulary_(vocabulary), graph_(graph) {}

  std::string parse(std::string_view text) && {
    while (!text.empty() && problem_.empty()) {
      const auto [line, rest] = cut(text, '\n');
      text = rest;
      ++line_;
      std::vector<std::string_view> words = split(cut(line, '\r').first, ' ');
      if (words.empty()) continue;
      is_block_name(words[0]) ? parse_block(words) : parse_node(words);
    }
    resolve();
    if (problem_.empty()) order_blocks(graph_);
    return std::move(problem_);
  }

 private:
  struct Use {
    Node** place;
    std::string_view name;
    int line;
  };

  void fail(std::string_view what, std::string_view word) {
    if (problem_.empty()) problem_ = fmt::format("line {}: {} '{}'", line_, what, word);
  }
  template <class T>
  T* required(T* found, std::string_view word) {
    if (found == nullptr) fail("nothing is called", word);
    return found;
  }
  template <class Number>
  Number number(std::string_view word) {
    const std::optional<Number> parsed = as_number<Number>(word);
    if (!parsed) fail("expected a number, not", word);
    return parsed.value_or(0);
  }
  template <class Enum>
  Enum named(std::string_view word, size_t count) {
    for (size_t index = 0; index < count; ++index) {
      if (name_of(static_cast<Enum>(index)) == word) return static_cast<Enum>(index);
    }
    fail("unknown word", word);
    return {};
  }
  Block* block_named(std::string_view name) {
    Block*& block = blocks_[name];
    return block != nullptr ? block : block = graph_.new_block(1);
  }

  void parse_block(Words words) {
    block_ = block_named(cut(words[0], ':').first);
    graph_.blocks.push_back(block_);
    for (std::string_view word : words.subspan(1)) {
      if (consume_prefix(word, "frequency=")) {
        block_->frequency = number<float>(word);
      } else {
        block_->predecessors.push_back(block_named(word));
      }
    }
  }

  Node* symbolic_constant(std::string_view word) {
    auto [kind, name] = cut(word.substr(0, word.size() - 1), '<');
    const Class* cls = required(vocabulary_.find_class(name), name);
    if (consume_prefix(kind, "object#")) {
      Node* node = graph_.floating(Op::kObjectConstant, Type::kRef, number<int64_t>(kind), nullptr);
      node->facts = {cls, true, true};
      return node;
    }
    if (kind == "class") return graph_.floating(Op::kClassConstant, Type::kI32, 0, cls);
    Node* node = graph_.floating(Op::kMirrorConstant, Type::kRef, 0, cls);
    node->facts = {vocabulary_.find_class("java/lang/Class"), true, true};
    return node;
  }

  // Null if the word is a name.
  Node* constant(std::string_view word) {
    if (word == "null") return graph_.null();
    if (word.ends_with('>')) return symbolic_constant(word);
    if (const auto whole = as_number<int32_t>(word)) return graph_.int_constant(*whole);
    if (const auto bits = as_number<uint64_t>(cut(word, '#').second, 16)) {
      return graph_.constant(word[0] == 'f' ? Type::kF32 : Type::kF64, static_cast<int64_t>(*bits));
    }
    const std::string_view digits = word.substr(0, word.size() - 1);
    if (const auto whole = as_number<int64_t>(digits); whole && word.ends_with('L'))
      return graph_.long_constant(*whole);
    if (const auto real = as_number<float>(digits); real && word.ends_with('f'))
      return graph_.constant(Type::kF32, std::bit_cast<int32_t>(*real));
    if (const auto real = as_number<double>(digits); real && word.ends_with('d'))
      return graph_.constant(Type::kF64, std::bit_cast<int64_t>(*real));
    return nullptr;
  }

  const SwitchTable* switch_table(std::string_view text) {
    std::vector<SwitchTable::Case> cases;
    for (const std::string_view each : split(text, ';')) {
      cases.push_back({number<int32_t>(cut(each, ':').first), number<uint32_t>(cut(each, ':').second)});
    }
    return graph_.arena.make<SwitchTable>(SwitchTable{graph_.arena.copy<SwitchTable::Case>(cases)});
  }

  void parse_attribute(Node& node, std::string_view key, std::string_view text) {
    if (key == "value") {
      node.value = number<int64_t>(text);
    } else if (key == "of" && text.size() == 1) {
      node.memory_type = basic_type_of(text[0]);
    } else if (key == "location" || key == "flags") {
      (key == "flags" ? node.flags : node.location) = number<uint8_t>(text);
    } else if (key == "is" || key == "exact") {
      node.facts = {required(vocabulary_.find_class(text), text), key == "exact", node.facts.non_null};
    } else if (key == "null" && text == "never") {
      node.facts.non_null = true;
    } else if (key == "trap") {
      node.trap = named<Trap>(text, std::size(kTrapNames));
    } else if (key == "resume") {
      node.resume = static_cast<Resume>(number<uint8_t>(text));
    } else if (key == "state") {
      uses_.push_back({&node.state, text, line_});
    } else if (key == "at") {
      node.method = required(vocabulary_.find_method(cut(text, '@').first), text);
      node.bci = number<uint16_t>(cut(text, '@').second);
    } else {
      node.subject = required(subject(key, text), text);
    }
  }

  const void* subject(std::string_view key, std::string_view text) {
    if (key == "class") return vocabulary_.find_class(text);
    if (key == "method") return vocabulary_.find_method(text);
    if (key == "kernel") return vocabulary_.find_kernel(text);
    if (key == "program") return parse_vector_program(text, graph_.arena);
    if (key == "cases") return switch_table(text);
    fail("unknown attribute", key);
    return nullptr;
  }

  void parse_node(Words words) {
    if (block_ == nullptr) return fail("expected a block, not", words[0]);
    const bool is_named = words.size() > 2 && words[1] == "=";
    const auto [name, type] = cut(is_named ? words[0] : "", ':');
    const auto [op, condition] = cut(words[is_named ? 2 : 0], '.');
    words = words.subspan(is_named ? 3 : 1);
    const size_t count = std::ranges::find_if_not(words, is_operand) - words.begin();
    Node* node = graph_.make_with_inputs(named<Op>(op, std::size(kOpTraits)),
                                         type.empty() ? Type::kVoid : named<Type>(type, raw(Type::kRef) + 1), count);
    if (node->has(kTests)) node->condition = named<Condition>(condition, raw(Condition::kNotSubtype) + 1);
    if (is_named && !values_.emplace(name, node).second) fail("there are two of", name);
    for (size_t index = 0; index < count; ++index) {
      const std::string_view word = cut(words[index], ',').first;
      node->input(index) = constant(word);
      if (node->input(index) == nullptr && word != "_") uses_.push_back({&node->input(index), word, line_});
    }
    for (const std::string_view word : words.subspan(count)) {
      is_block_name(word) ? block_->successors.push_back(block_named(word))
                          : parse_attribute(*node, cut(word, '=').first, cut(word, '=').second);
    }
    if (node->has(kFloating)) return;
    node->block = block_;
    (node->op == Op::kPhi ? block_->phis : block_->nodes).push_back(node);
  }

  void resolve() {
    if (blocks_.empty()) fail("expected a block, not", "");
    for (const auto& [name, block] : blocks_) {
      if (block->nodes.empty() || !block->terminator()->has(kTerminator)) fail("there is no terminator in", name);
    }
    for (const Use& use : uses_) {
      line_ = use.line;
      *use.place = required(values_[use.name], use.name);
    }
    for (Block* block : graph_.blocks) {
      for (Block* successor : block->successors) {
        if (std::ranges::count(successor->predecessors, block) == 0) successor->predecessors.push_back(block);
      }
    }
  }

  Vocabulary& vocabulary_;
  Graph& graph_;
  std::map<std::string_view, Block*> blocks_;
  std::map<std::string_view, Node*> values_;
  std::vector<Use> uses_;
  Block* block_ = nullptr;
  int line_ = 0;
  std::string problem_;
};

}  // namespace

std::string parse_graph(std::string_view text, Vocabulary& vocabulary, Graph& graph) {
  return Parser(vocabulary, graph).parse(text);
}

}  // namespace hearth::opt
