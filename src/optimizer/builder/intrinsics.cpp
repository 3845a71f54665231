// Library methods that the compiler knows better than their bytecode, or that have none.

#include <deque>
#include <unordered_map>

#include "model/known.h"
#include "optimizer/builder/builder.h"
#include "optimizer/il/kernel.h"
#include "runtime/copying.h"
#include "x64/cpu.h"

namespace hearth::opt {
namespace {

struct Call {
  Builder& builder;
  Graph& graph;
  Method& method;
  std::span<Node* const> arguments;

  Node* operator[](size_t index) const { return arguments[index]; }
  Type result_type() const { return type_of(method.result); }
  // For a call that needs a guard.
  bool may_speculate() const { return !builder.has_trapped(Trap::kIntrinsic); }
  Node* guard(Condition condition, Node* left, Node* right) const { return builder.guard({condition, left, right}, Trap::kIntrinsic); }
  Node* non_null(size_t index) const { return guard(Condition::kNotEqual, arguments[index], graph.null()); }
  Node* kernel(const Kernel& function, Type type, std::initializer_list<Node*> inputs) const {
    Node* node = graph.make(Op::kCallKernel, type, inputs);
    node->subject = &function;
    return builder.add(node);
  }
  const Class* constant_class(size_t index) const {
    const Node* mirror = base_of(arguments[index]);
    return mirror->op == Op::kMirrorConstant ? &mirror->subject_class() : nullptr;
  }
  Node* described(Node* mirror) const { return builder.add(Op::kDescribedClass, Type::kI32, {mirror}); }
  Node* class_field(Node* cls, BasicType type, size_t offset) const {
    return builder.add_memory(Op::kClassField, type, static_cast<int64_t>(offset), 0, {cls});
  }
  Node* boolean(bool value) const { return graph.int_constant(value ? 1 : 0); }
};

using Built = std::optional<Node*>;
constexpr Node* kNoResult = nullptr;

// Arithmetic.

template <Op kOp, bool x64::CpuFeatures::*kFeature = nullptr, int kValue = 0>
Built operation(const Call& call) {
  if (kFeature != nullptr && !(x64::cpu().*kFeature)) return std::nullopt;
  Node* node = call.graph.make(kOp, call.result_type(), call.arguments);
  node->value = kValue;
  return call.builder.add(node);
}

// Objects and classes.

Built construct_object(const Call& call) {
  const Facts& facts = call[0]->facts;
  if (facts.is_exact) return facts.cls->has(Class::kFinalizable) ? std::nullopt : Built(kNoResult);
  if (!call.may_speculate()) return std::nullopt;
  Node* flags = call.class_field(call.builder.add(Op::kClassOf, Type::kI32, {call[0]}), BasicType::kInt, offsetof(Class, flags));
  call.guard(Condition::kNoCommonBits, flags, call.graph.int_constant(Class::kFinalizable));
  return kNoResult;
}

Node* mirror_of(const Call& call, Node* cls) {
  Node* node = call.graph.make(Op::kMirrorOf, Type::kRef, {cls});
  node->facts = {known(Known::kClass), true, true};
  return call.builder.add(node);
}

Built get_class(const Call& call) { return mirror_of(call, call.builder.add(Op::kClassOf, Type::kI32, {call[0]})); }

Built current_thread(const Call& call) {
  Node* thread = call.builder.add(Op::kCurrentThread, Type::kRef, {});
  thread->facts = {known(Known::kThread), false, true};
  return thread;
}

Built keep_alive(const Call& call) {
  call.builder.add(Op::kKeepAlive, Type::kVoid, {call[0]});
  return kNoResult;
}

Built is_instance(const Call& call) { return call.builder.as_boolean({Condition::kInstance, call[1], call.described(call[0])}); }

Built cast(const Call& call) {
  if (!call.may_speculate()) return std::nullopt;
  return call.guard(Condition::kInstanceOrNull, call[1], call.described(call[0]));
}

Built is_assignable_from(const Call& call) {
  if (!call.may_speculate()) return std::nullopt;
  return call.builder.as_boolean({Condition::kSubtype, call.described(call.non_null(1)), call.described(call[0])});
}

Built is_of_kind(const Call& call, ClassKind first, ClassKind last) {
  if (const Class* cls = call.constant_class(0)) return call.boolean(cls->kind >= first && cls->kind <= last);
  Node* kind = call.class_field(call.described(call[0]), BasicType::kByte, offsetof(Class, kind));
  Node* offset = call.builder.add(Op::kSub, Type::kI32, {kind, call.graph.int_constant(raw(first))});
  return call.builder.as_boolean({Condition::kBelowOrEqual, offset, call.graph.int_constant(raw(last) - raw(first))});
}
Built is_array(const Call& call) { return is_of_kind(call, ClassKind::kReferenceArray, ClassKind::kPrimitiveArray); }
Built is_primitive(const Call& call) { return is_of_kind(call, ClassKind::kPrimitive, ClassKind::kPrimitive); }

Built is_interface(const Call& call) {
  if (const Class* cls = call.constant_class(0)) return call.boolean(cls->is_interface());
  static_assert(Class::kInterface == 1);
  return call.builder.add(Op::kAnd, Type::kI32, {call.class_field(call.described(call[0]), BasicType::kInt, offsetof(Class, flags)), call.boolean(true)});
}

Built new_array(const Call& call) {
  const Class* component = call.constant_class(call.arguments.size() - 2);
  const Class* array_class = component != nullptr ? component->array_class.acquire() : nullptr;
  return array_class != nullptr ? Built(call.builder.new_array(*array_class, call.arguments.back())) : std::nullopt;
}

Built allocate_instance(const Call& call) {
  const Class* cls = call.constant_class(1);
  return cls != nullptr && load_acquire(cls->allocation_words) != 0 ? Built(call.builder.new_instance(*cls)) : std::nullopt;
}

Built refers_to(const Call& call) {
  Node* referent = call.builder.add_memory(Op::kLoadField, BasicType::kReference, field::Reference_referent.offset, field_location(0), {call[0]}, Node::kVolatile);
  return call.builder.as_boolean({Condition::kEqual, referent, call[1]});
}

Built is_compile_constant(const Call& call) { return call.boolean(base_of(call[0])->has(kFloating)); }
Built first_argument(const Call& call) { return call[0]; }

// Arrays and strings.

Built check_index(const Call& call) {
  if (!call.may_speculate()) return std::nullopt;
  call.guard(Condition::kGreaterOrEqual, call[1], call.graph.constant(call[1]->type, 0));
  return call.guard(Condition::kBelow, call[0], call[1]);
}

// The callers of these two have checked the index. A char of a byte[] is an access like Unsafe's.
Node* char_offset(const Call& call) {
  Node* index = call.builder.add(Op::kConvert, Type::kI64, {call[1]});
  return call.builder.add(Op::kAdd, Type::kI64, {call.builder.add(Op::kAdd, Type::kI64, {index, index}), call.graph.long_constant(kArrayElementsOffset)});
}
Built get_char(const Call& call) { return call.builder.add_memory(Op::kLoadUnsafe, BasicType::kChar, 0, 0, {call[0], char_offset(call)}); }
Built put_char(const Call& call) {
  call.builder.add_memory(Op::kStoreUnsafe, BasicType::kChar, 0, 0, {call[0], char_offset(call), call[2]});
  return kNoResult;
}

int32_t copy_if_plain(Ref source, int32_t source_index, Ref target, int32_t target_index, int32_t length) {
  return try_copy_array(source, source_index, target, target_index, length) ? 1 : 0;
}

// Where the kernel declines it has done nothing, so the interpreter can start over.
Built copy_array(const Call& call) {
  static const Kernel kCopy("arraycopy", &copy_if_plain);
  if (!call.may_speculate()) return std::nullopt;
  Node* before = call.builder.checkpoint();
  call.builder.guard_at(before, {Condition::kNotEqual, call.kernel(kCopy, Type::kI32, {call[0], call[1], call[2], call[3], call[4]}), call.boolean(false)}, Trap::kIntrinsic);
  return kNoResult;
}

// Unsafe.

bool is_accessor(const Call& call, size_t values) {
  return call.arguments.size() == 3 + values && call.method.descriptor().starts_with("(Ljava/lang/Object;J");
}
BasicType value_type(const Call& call) { return call.method.arguments.get()[3].type; }
uint8_t volatility(const Call& call) { return call.method.name().ends_with("Volatile") ? Node::kVolatile : 0; }

Built unsafe_get(const Call& call) {
  if (!is_accessor(call, 0)) return std::nullopt;
  Node* value = call.builder.add_memory(Op::kLoadUnsafe, call.method.result, 0, 0, {call[1], call[2]}, volatility(call));
  return call.method.result == BasicType::kBoolean ? call.builder.as_boolean({Condition::kNotEqual, value, call.boolean(false)}) : value;
}

// On x86 a release store is a plain one.
Built unsafe_put(const Call& call) {
  if (!is_accessor(call, 1)) return std::nullopt;
  call.builder.add_memory(Op::kStoreUnsafe, value_type(call), 0, 0, {call[1], call[2], call[3]}, volatility(call));
  return kNoResult;
}

Built unsafe_compare_and_exchange(const Call& call) {
  Node* node = call.builder.add_memory(Op::kCompareExchange, value_type(call), call.method.result == BasicType::kBoolean ? 1 : 0, 0, {call[1], call[2], call[3], call[4]});
  node->type = call.result_type();
  return node;
}

template <Op kOp>
Built unsafe_update(const Call& call) {
  return call.builder.add_memory(kOp, value_type(call), 0, 0, {call[1], call[2], call[3]});
}

template <FenceKind kKind>
Built fence(const Call& call) {
  call.builder.fence(kKind);
  return kNoResult;
}

struct Intrinsic {
  std::string_view class_name;
  std::string_view name;
  Built (*build)(const Call& call);
};

using Table = std::unordered_multimap<std::string_view, Intrinsic>;

void add_unsafe(Table& table) {
  constexpr std::string_view kUnsafe = "jdk/internal/misc/Unsafe";
  static auto* const kNames = new std::deque<std::string>;
  const auto add = [&](std::string name, Built (*build)(const Call&)) {
    const std::string_view kept = kNames->emplace_back(std::move(name));
    table.emplace(kept, Intrinsic{kUnsafe, kept, build});
  };
  for (const std::string type : {"Boolean", "Byte", "Short", "Char", "Int", "Long", "Float", "Double", "Reference"}) {
    for (const char* suffix : {"", "Volatile", "Unaligned"}) {
      add("get" + type + suffix, unsafe_get);
      add("put" + type + suffix, unsafe_put);
    }
    for (const char* suffix : {"Release", "Opaque"}) add("put" + type + suffix, unsafe_put);
  }
  for (const std::string type : {"Int", "Long", "Reference"}) {
    add("compareAndSet" + type, unsafe_compare_and_exchange);
    add("compareAndExchange" + type, unsafe_compare_and_exchange);
    add("getAndSet" + type, unsafe_update<Op::kExchange>);
    add("getAndAdd" + type, unsafe_update<Op::kFetchAdd>);
  }
  add("loadFence", fence<FenceKind::kCompiler>);
  add("storeFence", fence<FenceKind::kCompiler>);
  add("fullFence", fence<FenceKind::kFull>);
  add("allocateInstance", allocate_instance);
  add("allocateUninitializedArray0", new_array);
}

Table make_table() {
  using Cpu = x64::CpuFeatures;
  Table table;
  const auto add = [&](std::initializer_list<std::string_view> classes, std::string_view name, Built (*build)(const Call&)) {
    for (const std::string_view cls : classes) table.emplace(name, Intrinsic{cls, name, build});
  };
  const auto math = {std::string_view("java/lang/Math"), std::string_view("java/lang/StrictMath")};
  add(math, "min", operation<Op::kMin>);
  add(math, "max", operation<Op::kMax>);
  add(math, "abs", operation<Op::kAbs>);
  add(math, "sqrt", operation<Op::kSqrt>);
  add(math, "rint", operation<Op::kRound, &Cpu::sse41, 0>);
  add(math, "floor", operation<Op::kRound, &Cpu::sse41, 1>);
  add(math, "ceil", operation<Op::kRound, &Cpu::sse41, 2>);
  add(math, "fma", operation<Op::kFma, &Cpu::fma>);
  add(math, "multiplyHigh", operation<Op::kMulHigh>);
  const auto integers = {std::string_view("java/lang/Integer"), std::string_view("java/lang/Long")};
  add(integers, "bitCount", operation<Op::kBitCount, &Cpu::popcnt>);
  add(integers, "numberOfLeadingZeros", operation<Op::kLeadingZeros, &Cpu::lzcnt>);
  add(integers, "numberOfTrailingZeros", operation<Op::kTrailingZeros, &Cpu::bmi>);
  add(integers, "reverseBytes", operation<Op::kReverseBytes>);
  add({"java/lang/Float"}, "floatToRawIntBits", operation<Op::kBitcast>);
  add({"java/lang/Float"}, "intBitsToFloat", operation<Op::kBitcast>);
  add({"java/lang/Double"}, "doubleToRawLongBits", operation<Op::kBitcast>);
  add({"java/lang/Double"}, "longBitsToDouble", operation<Op::kBitcast>);
  add({"java/lang/Object"}, "<init>", construct_object);
  add({"java/lang/Object"}, "getClass", get_class);
  add({"java/lang/Thread"}, "currentThread", current_thread);
  add({"java/lang/Thread"}, "onSpinWait", fence<FenceKind::kSpinWait>);
  add({"java/lang/Class"}, "isInstance", is_instance);
  add({"java/lang/Class"}, "cast", cast);
  add({"java/lang/Class"}, "isAssignableFrom", is_assignable_from);
  add({"java/lang/Class"}, "isArray", is_array);
  add({"java/lang/Class"}, "isPrimitive", is_primitive);
  add({"java/lang/Class"}, "isInterface", is_interface);
  add({"java/lang/reflect/Array"}, "newArray", new_array);
  add({"java/lang/ref/Reference"}, "reachabilityFence", keep_alive);
  add({"java/lang/ref/Reference", "java/lang/ref/PhantomReference"}, "refersTo0", refers_to);
  add({"java/security/AccessController"}, "ensureMaterializedForStackWalk", keep_alive);
  add({"java/lang/invoke/MethodHandleImpl"}, "isCompileConstant", is_compile_constant);
  add({"java/lang/invoke/MethodHandleImpl"}, "profileBoolean", first_argument);
  add({"jdk/internal/util/Preconditions"}, "checkIndex", check_index);
  add({"java/lang/StringUTF16"}, "getChar", get_char);
  add({"java/lang/StringUTF16"}, "putChar", put_char);
  add({"java/lang/System"}, "arraycopy", copy_array);
  add_unsafe(table);
  return table;
}

}  // namespace

std::optional<Node*> build_intrinsic(Builder& builder, Method& method, std::span<Node* const> arguments) {
  static const Table& table = *new Table(make_table());
  for (auto [entry, end] = table.equal_range(method.name()); entry != end; ++entry) {
    if (entry->second.class_name == method.holder->name) return entry->second.build({builder, builder.graph(), method, arguments});
  }
  return std::nullopt;
}

}  // namespace hearth::opt
