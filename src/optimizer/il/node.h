#pragma once

// The IL is SSA on a control-flow graph. Nodes have no use lists: a pass replaces a node by setting its
// `replacement`, and inputs are redirected in a later sweep.

#include <cstdint>
#include <span>
#include <string_view>

#include "base/bits.h"
#include "classfile/descriptor.h"
#include "model/trap.h"
#include "thread/safepoint_table.h"

namespace hearth::opt {

struct Block;

enum class Type : uint8_t { kVoid, kI32, kI64, kF32, kF64, kRef };

constexpr Type type_of(BasicType type) {
  switch (type) {
    case BasicType::kLong: return Type::kI64;
    case BasicType::kFloat: return Type::kF32;
    case BasicType::kDouble: return Type::kF64;
    case BasicType::kReference: return Type::kRef;
    case BasicType::kVoid: return Type::kVoid;
    default: return Type::kI32;
  }
}
constexpr bool is_float(Type type) { return type == Type::kF32 || type == Type::kF64; }
constexpr bool is_integer(Type type) { return type == Type::kI32 || type == Type::kI64; }
constexpr bool is_wide(Type type) { return type == Type::kI64 || type == Type::kF64; }
using hearth::is_wide;

enum class Op : uint8_t {
#define IL_OP(name, ...) k##name,
#include "optimizer/il/ops.def"
#undef IL_OP
};

enum Trait : uint16_t {
  kFloating = 1 << 0,
  kPure = 1 << 1,    // A function of its inputs: it may be merged, moved, or dropped.
  kPinned = 1 << 2,  // It may be dropped, but not merged or moved.
  kCommutative = 1 << 3,
  kTests = 1 << 4,
  kRefines = 1 << 5,
  kRequired = 1 << 6,  // Kept even if unused.
  kReads = 1 << 7,     // Its `location`.
  kWritesLocation = 1 << 8,
  kWritesEverything = 1 << 9,
  kSafepoint = 1 << 10,
  kHasState = 1 << 11,
  kCalls = 1 << 12,  // Registers do not survive it.
  kTerminator = 1 << 13,
  kWrites = kWritesLocation | kRequired,
  kWritesAll = kWritesEverything | kRequired,
  kIsTerminator = kTerminator | kRequired,
  // After one of these, execution cannot start over from an earlier checkpoint.
  kHasEffect = kWritesLocation | kWritesEverything,
};

inline constexpr uint16_t kOpTraits[] = {
#define IL_OP(name, text, traits, meaning) traits,
#include "optimizer/il/ops.def"
#undef IL_OP
};

// A condition's negation is its neighbour. Of floats, the signed four are false if unordered, and the unsigned four,
// like kNotEqual, are true.
enum class Condition : uint8_t {
  kEqual,
  kNotEqual,
  kLess,
  kGreaterOrEqual,
  kGreater,
  kLessOrEqual,
  kBelow,
  kAboveOrEqual,
  kAbove,
  kBelowOrEqual,
  kNoCommonBits,
  kCommonBits,
  // Of (object, class).
  kExactClass,  // The object is not null.
  kNotExactClass,
  kInstance,
  kNotInstance,
  kInstanceOrNull,
  kNotInstanceOrNull,
  // Of (class, class).
  kSubtype,
  kNotSubtype,
};

enum class FenceKind : uint8_t { kCompiler, kFull, kSpinWait };

// Memory is divided into locations, and accesses to different ones never overlap. Fields share them by hash.
using LocationSet = uint32_t;
inline constexpr uint8_t kImmutableLocation = 0;
inline constexpr uint8_t kLocationCount = 32;
inline constexpr LocationSet kAllLocations = ~LocationSet{1};
constexpr uint8_t element_location(BasicType type) {
  return raw(type == BasicType::kBoolean ? BasicType::kByte : type) - raw(BasicType::kBoolean);
}
constexpr uint8_t field_location(uint32_t hash) {
  constexpr uint8_t kFirst = element_location(BasicType::kReference) + 1;
  return kFirst + hash % (kLocationCount - kFirst);
}

// What is known of a reference.
struct Facts {
  const Class* cls = nullptr;  // Unless null, the object is an instance of it.
  bool is_exact = false;
  bool non_null = false;
};

struct SwitchTable {
  struct Case {
    int32_t key;
    uint32_t successor;
  };
  std::span<const Case> cases;  // By key.
};

struct Node {
  enum Flag : uint8_t {
    kVolatile = 1,        // An access that is neither merged nor moved, and that no other crosses.
    kNeedsNoBarrier = 2,  // A store into an object allocated since the last safepoint.
    kChecksNull = 4,      // After lowering: a null first input faults, and deoptimizes at `state`.
    kLoadsLeft = 8,       // After lowering: the test reads its left operand at offset `value` of the first input.
    kStaysInPlace = 16,   // A guard that has failed before.
    kLeftNonNull = 32,    // After lowering: the object of a type test is not null.
  };

  Op op;
  Type type;
  Condition condition;
  BasicType memory_type;
  uint8_t location;
  uint8_t flags;
  Trap trap;      // Why it deoptimizes.
  Resume resume;  // Of a FrameState.
  uint32_t id;
  uint32_t input_count;
  Node** input_array;
  int64_t value;
  const void* subject;
  Node* state;
  // Of a FrameState, its position. Of a node that can deoptimize, where the trap is remembered.
  Method* method;
  uint16_t bci;
  Block* block;
  Node* replacement;
  Facts facts;

  std::span<Node*> inputs() const { return {input_array, input_count}; }
  Node*& input(size_t index) const { return input_array[index]; }
  bool has(uint16_t traits) const { return (kOpTraits[raw(op)] & traits) != 0; }
  bool is(Flag flag) const { return (flags & flag) != 0; }
  bool is_constant() const { return op == Op::kConstant; }
  bool is_constant(int64_t number) const { return is_constant() && !is_float(type) && integer() == number; }
  int64_t integer() const { return type == Type::kI64 ? value : static_cast<int32_t>(value); }
  const Class& subject_class() const { return *static_cast<const Class*>(subject); }
  LocationSet written() const {
    if (op == Op::kCallKernel) return static_cast<LocationSet>(value);
    if (op == Op::kStoreUnsafe && location != kImmutableLocation) return LocationSet{1} << location;
    if (has(kWritesEverything) || is(kVolatile)) return kAllLocations;
    return has(kWritesLocation) ? (LocationSet{1} << location) & kAllLocations : 0;
  }
};

// Following replacements.
inline Node* current(Node* node) {
  while (node->replacement != nullptr) node = node->replacement;
  return node;
}

// The value itself, behind any checks.
inline Node* base_of(Node* node) {
  for (node = current(node); node->has(kRefines);) node = current(node->input(0));
  return node;
}

inline bool has_given_class(const Node& node) { return node.op == Op::kNewArray && node.input_count == 2; }

inline bool is_type_test(const Node& node) {
  return node.has(kTests) && node.condition >= Condition::kExactClass && node.condition < Condition::kSubtype;
}
// Before the node loses the refinements of its inputs.
inline void note_non_null_operand(Node& node) {
  if (is_type_test(node) && node.input(0)->facts.non_null) node.flags |= Node::kLeftNonNull;
}

struct Test {
  Condition condition;
  Node* left;
  Node* right;

  static Test of(const Node& node) { return {node.condition, node.input(0), node.input(1)}; }
  Test negated() const;
  Test swapped() const;  // Of a comparison.
};

std::string_view name_of(Op op);
std::string_view name_of(Type type);
std::string_view name_of(Condition condition);

}  // namespace hearth::opt
