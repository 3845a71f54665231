// IL from text, with made-up classes and methods, for tests that need no running VM.
#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <map>
#include <memory>
#include <string>

#include "base/text.h"
#include "model/class.h"
#include "optimizer/il/parser.h"
#include "optimizer/il/printer.h"
#include "optimizer/il/verifier.h"

namespace hearth::opt {

// A class is an array of ints if its name is [I, and otherwise unrelated to every other. A method has no locals.
class MadeUpNames final : public Vocabulary {
 public:
  const Class* find_class(std::string_view name) override { return class_named(name); }

  Method* find_method(std::string_view name) override {
    Method*& method = methods_[std::string(name)];
    if (method != nullptr) return method;
    const auto [holder, member] = cut(name, '.');
    std::string text(member);
    method = new (take(sizeof(Method))) Method{};
    method->holder = class_named(holder);
    method->name_text = copy(text.insert(text.find('('), 1, '\0'));
    method->max_stack = 8;
    return method;
  }

  const Kernel* find_kernel(std::string_view name) override { return name == kernel_.name ? &kernel_ : nullptr; }

 private:
  static void* take(size_t bytes) {
    static char* next = static_cast<char*>(reserve_low(16 * kMiB));
    return std::exchange(next, next + align_up(bytes, 8));
  }
  static const char* copy(std::string_view text) {
    return static_cast<char*>(std::memcpy(take(text.size() + 1), text.data(), text.size()));
  }

  Class* class_named(std::string_view name) {
    Class*& cls = classes_[std::string(name)];
    if (cls != nullptr) return cls;
    cls = new (take(sizeof(Class))) Class{};
    cls->name = copy(name);
    cls->super = name == "Object" ? nullptr : class_named("Object");
    cls->check_offset = cls->super != nullptr ? sizeof(LowPtr<Class>) : 0;
    cls->display[0] = class_named("Object");
    cls->display[cls->super != nullptr ? 1 : 0] = cls;
    cls->kind = name == "[I" ? ClassKind::kPrimitiveArray : ClassKind::kInstance;
    cls->element_type = BasicType::kInt;
    cls->instance_size = 64;
    return cls;
  }

  std::map<std::string, Class*> classes_;
  std::map<std::string, Method*> methods_;
  Kernel kernel_{"sweep", &take};
};

// Lines may also be ended by " | ". In a line, AT stands for a position in a method.
struct ParsedGraph {
  explicit ParsedGraph(std::string text) {
    for (const auto& [from, to] :
         {std::pair<std::string_view, std::string_view>(" | ", "\n"), {" AT", " at=T.m()V@0"}}) {
      for (size_t at = 0; (at = text.find(from, at)) != std::string::npos;) text.replace(at, from.size(), to);
    }
    problem = parse_graph(text, names, graph);
  }
  std::string text() const { return to_text(graph, Numbering::kInOrder); }

  MadeUpNames names;
  Arena arena;
  Graph graph{arena};
  std::string problem;
};

// Both texts are verified, and so is the pass's result.
inline void expect_pass(void (*pass)(Graph&), const std::string& before, const std::string& after) {
  ParsedGraph given(before);
  const ParsedGraph wanted(after);
  ASSERT_EQ(given.problem + wanted.problem, "");
  ASSERT_EQ(find_flaw(given.graph), "");
  ASSERT_EQ(find_flaw(wanted.graph), "");
  pass(given.graph);
  EXPECT_EQ(find_flaw(given.graph), "");
  EXPECT_EQ(given.text(), wanted.text());
}

inline void expect_unchanged(void (*pass)(Graph&), const std::string& text) { expect_pass(pass, text, text); }

}  // namespace hearth::opt
