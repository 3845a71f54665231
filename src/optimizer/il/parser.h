#pragma once

#include <string>
#include <string_view>

#include "optimizer/il/graph.h"
#include "optimizer/il/kernel.h"

namespace hearth::opt {

// What the names in a text stand for; null if nothing.
class Vocabulary {
 public:
  virtual const Class* find_class(std::string_view name) = 0;
  virtual Method* find_method(std::string_view name) = 0;
  virtual const Kernel* find_kernel(std::string_view name) = 0;

 protected:
  ~Vocabulary() = default;
};

// Fills an empty graph from the text form of printer.h, and orders it. Any word may name a value; a block's name starts
// with b and a digit. Predecessors that are not listed are taken in the order of the text. Returns what is wrong with
// the text; empty if nothing.
std::string parse_graph(std::string_view text, Vocabulary& vocabulary, Graph& graph);

}  // namespace hearth::opt
