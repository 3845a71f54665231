#include "classfile/null_message.h"

#include <fmt/core.h>

#include <map>
#include <optional>
#include <vector>

#include "classfile/descriptor.h"
#include "classfile/instruction.h"
#include "classfile/stack_effect.h"

namespace hearth {
namespace {

using enum Bytecode;

// The bci of the instruction that pushed a stack slot.
using Source = uint16_t;
constexpr Source kSeveralSources = 0xffff;

constexpr uint32_t kTrackedLocals = 64;
// How many fields and arrays of an access path are shown, and how many parts of a whole expression.
constexpr uint32_t kMaxPathLength = 5;
constexpr uint32_t kMaxParts = 256;

// What an instruction finds when it starts.
struct Inputs {
  Source deepest_operand = kSeveralSources;  // The object or array that it dereferences, if it does.
  Source top_operand = kSeveralSources;
  uint64_t written_locals = 0;
};

// Finds the sources of operands by sweeping over the code until it has reached a given instruction. Loops need no
// second visit, since compilers leave the operands below them alone.
class SourceAnalysis {
 public:
  SourceAnalysis(const ClassFile& file, const MethodInfo& method, uint32_t goal)
      : file_(file), code_(file.code(method)), inputs_(code_.size()) {
    joins_[0] = {};
    for (const ExceptionHandler handler : file.exception_table(method)) {
      joins_[handler.handler_bci] = {{kSeveralSources}, 0};
    }
    for (size_t known_joins = 0; known_joins != joins_.size() && !inputs_[goal];) {
      known_joins = joins_.size();
      sweep(goal);
    }
  }

  Inputs inputs_of(uint32_t bci) const { return inputs_[bci].value_or(Inputs{}); }

 private:
  struct State {
    std::vector<Source> stack;
    uint64_t written_locals = 0;
  };

  void sweep(uint32_t goal) {
    std::optional<State> state;
    for (uint32_t bci = 0; bci < code_.size() && !inputs_[goal];) {
      const Instruction instruction(code_.data(), bci);
      if (const auto join = joins_.find(bci); join != joins_.end()) {
        if (state) flow_to(bci, *state);
        state = join->second;
      }
      if (state) step(instruction, *state);
      if (has_flag(instruction.opcode(), kNoFallThrough)) state.reset();
      bci = instruction.next_bci();
    }
  }

  void step(const Instruction& instruction, State& state) {
    const Bytecode op = instruction.opcode();
    const StackEffect effect = stack_effect(file_, instruction);
    std::vector<Source>& stack = state.stack;
    Inputs inputs{.written_locals = state.written_locals};
    if (effect.popped > 0) {
      inputs.deepest_operand = stack[stack.size() - effect.popped];
      inputs.top_operand = stack.back();
    }
    inputs_[instruction.bci()] = inputs;

    if (is_jsr(op)) flow_to(instruction.next_bci(), state);
    if (has_flag(op, kStoresLocal) && instruction.local_index() < kTrackedLocals) {
      state.written_locals |= uint64_t{effect.popped == 2 ? 3U : 1U} << instruction.local_index();
    }
    if (has_flag(op, kShuffles)) {
      shuffle_slots(op, stack);
    } else if (op != k_checkcast) {
      stack.resize(stack.size() - effect.popped);
      stack.insert(stack.end(), effect.pushed, static_cast<Source>(instruction.bci()));
    }
    instruction.for_each_target([&](uint32_t target) { flow_to(target, state); });
  }

  // The latest path decides which parameters count as overwritten, which gives the names that HotSpot prints.
  void flow_to(uint32_t bci, const State& state) {
    State& join = joins_.try_emplace(bci, state).first->second;
    join.written_locals = state.written_locals;
    for (size_t i = 0; i < join.stack.size() && i < state.stack.size(); ++i) {
      if (join.stack[i] != state.stack[i]) join.stack[i] = kSeveralSources;
    }
  }

  const ClassFile& file_;
  std::span<const uint8_t> code_;
  std::map<uint32_t, State> joins_;
  std::vector<std::optional<Inputs>> inputs_;
};

constexpr std::string_view kLangPackage = "java.lang.";

std::string holder_text(const ClassFile& file, const MemberRef& member) {
  const std::string name = external_name(file.class_name(member.class_index));
  return name == "java.lang.Object" || name == "java.lang.String" ? name.substr(kLangPackage.size()) : name;
}

std::string method_text(const ClassFile& file, const Instruction& call) {
  const MemberRef method = file.member_ref(call.pool_index());
  std::string parameters;
  for (const std::string_view parameter : Parameters(method.descriptor)) {
    const std::string type = external_type_name(parameter);
    const bool is_abbreviated = type.starts_with("java.lang.Object") || type.starts_with("java.lang.String");
    if (!parameters.empty()) parameters += ", ";
    parameters.append(type, is_abbreviated ? kLangPackage.size() : 0);
  }
  return fmt::format("{}.{}({})", holder_text(file, method), method.name, parameters);
}

std::string_view element_text(Bytecode op) {
  const Bytecode first = has_flag(op, kLoadsElement) ? k_iaload : k_iastore;
  const char letter = "IJFDLBCS"[static_cast<uint8_t>(op) - static_cast<uint8_t>(first)];
  return letter == 'B' ? "byte/boolean" : type_name(basic_type_of(letter));
}

std::string failed_action(const ClassFile& file, const Instruction& instruction) {
  const Bytecode op = instruction.opcode();
  if (has_flag(op, kLoadsElement)) return fmt::format("Cannot load from {} array", element_text(op));
  if (has_flag(op, kStoresElement)) return fmt::format("Cannot store to {} array", element_text(op));
  switch (op) {
    case k_arraylength: return "Cannot read the array length";
    case k_athrow: return "Cannot throw exception";
    case k_monitorenter: return "Cannot enter synchronized block";
    case k_monitorexit: return "Cannot exit synchronized block";
    case k_getfield: return fmt::format("Cannot read field \"{}\"", file.member_ref(instruction.pool_index()).name);
    case k_putfield: return fmt::format("Cannot assign field \"{}\"", file.member_ref(instruction.pool_index()).name);
    case k_invokevirtual:
    case k_invokespecial:
    case k_invokeinterface:
      if (file.member_ref(instruction.pool_index()).name == "<init>") return {};
      return fmt::format("Cannot invoke \"{}\"", method_text(file, instruction));
    default: return {};
  }
}

// Writes the expression that computed an operand as Java source. What cannot be written comes out empty.
class ExpressionWriter {
 public:
  ExpressionWriter(const ClassFile& file, const MethodInfo& method, const SourceAnalysis& sources)
      : file_(file), method_(method), sources_(sources) {}

  // `written_locals` are those of the instruction that consumes the value.
  std::string write(Source source, uint64_t written_locals, uint32_t path_length) {
    if (source == kSeveralSources || path_length == kMaxPathLength || ++parts_ > kMaxParts) return {};
    const Instruction instruction(file_.code(method_).data(), source);
    const Bytecode op = instruction.opcode();
    const Inputs inputs = sources_.inputs_of(source);
    if (has_flag(op, kLoadsLocal)) return local_text(instruction, written_locals);
    if (has_flag(op, kInvokes) && op != k_invokedynamic) return method_text(file_, instruction);
    if ((op >= k_iconst_m1 && op <= k_iconst_5) || op == k_bipush || op == k_sipush) {
      return std::to_string(instruction.immediate());
    }
    switch (op) {
      case k_aconst_null: return "null";
      case k_iaload:
      case k_aaload: {
        const std::string array = write(inputs.deepest_operand, inputs.written_locals, path_length + 1);
        const std::string index = write(inputs.top_operand, inputs.written_locals, path_length);
        return fmt::format("{}[{}]", array.empty() ? "<array>" : array, index.empty() ? "..." : index);
      }
      case k_getstatic: {
        const MemberRef field = file_.member_ref(instruction.pool_index());
        return fmt::format("{}.{}", holder_text(file_, field), field.name);
      }
      case k_getfield: {
        const std::string object = write(inputs.deepest_operand, inputs.written_locals, path_length + 1);
        return fmt::format("{}{}{}", object, object.empty() ? "" : ".",
                           file_.member_ref(instruction.pool_index()).name);
      }
      default: return {};
    }
  }

 private:
  std::string local_text(const Instruction& load, uint64_t written_locals) const {
    const uint32_t local = load.local_index();
    const std::string_view name = file_.local_variable_name(method_, local, load.bci());
    if (!name.empty()) return std::string(name);
    if (local < kTrackedLocals && (written_locals >> local & 1) == 0) {
      uint32_t end = method_.is_static() ? 0 : 1;
      if (local < end) return "this";
      uint32_t ordinal = 0;
      for (const std::string_view parameter : Parameters(file_.descriptor(method_))) {
        ++ordinal;
        end += slot_count(basic_type_of(parameter[0]));
        if (local < end) return fmt::format("<parameter{}>", ordinal);
      }
    }
    return fmt::format("<local{}>", local);
  }

  const ClassFile& file_;
  const MethodInfo& method_;
  const SourceAnalysis& sources_;
  uint32_t parts_ = 0;
};

}  // namespace

std::string null_pointer_message(const ClassFile& file, const MethodInfo& method, uint32_t bci) {
  if (bci >= method.code_length) return {};
  const uint8_t* code = file.code(method).data();
  std::string action = failed_action(file, Instruction(code, bci));
  if (action.empty()) return action;

  const SourceAnalysis sources(file, method, bci);
  const Inputs inputs = sources.inputs_of(bci);
  const std::string cause =
      ExpressionWriter(file, method, sources).write(inputs.deepest_operand, inputs.written_locals, 0);
  if (cause.empty()) return action;
  const bool is_call = has_flag(Instruction(code, inputs.deepest_operand).opcode(), kInvokes);
  return fmt::format("{} because {}\"{}\" is null", action, is_call ? "the return value of " : "", cause);
}

}  // namespace hearth
