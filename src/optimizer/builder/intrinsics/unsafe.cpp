#include "model/class.h"
#include "optimizer/builder/intrinsics/table.h"
#include "runtime/fault_guard.h"
#include "runtime/kernels/copy.h"

namespace hearth::opt {
namespace {

using Call = IntrinsicCall;

bool is_accessor(const Call& call, size_t values) {
  return call.arguments.size() == 3 + values && call.method.descriptor().starts_with("(Ljava/lang/Object;J");
}
BasicType value_type(const Call& call) { return call.method.arguments.get()[3].type; }
uint8_t volatility(const Call& call) { return call.method.name().ends_with("Volatile") ? Node::kVolatile : 0; }

Built unsafe_get(const Call& call) {
  if (!is_accessor(call, 0)) return std::nullopt;
  Node* value =
      call.builder.add_memory(Op::kLoadUnsafe, call.method.result, 0, 0, {call[1], call[2]}, volatility(call));
  return call.method.result == BasicType::kBoolean
             ? call.builder.as_boolean({Condition::kNotEqual, value, call.boolean(false)})
             : value;
}

// The one location that a plain store can reach; kImmutableLocation if it may be any. Every load from outside the
// heap is pinned, so a store there has no location of its own.
uint8_t location_written(const Call& call) {
  const std::string_view name = call.method.name();
  if (name.ends_with("Volatile") || name.ends_with("Release") || name.ends_with("Opaque")) return kImmutableLocation;
  if (base_of(call[1])->is_constant()) return element_location(BasicType::kByte);
  const Class* cls = call[1]->facts.cls;
  return cls != nullptr && cls->kind == ClassKind::kPrimitiveArray ? element_location(cls->element_type)
                                                                   : kImmutableLocation;
}

// On x86 a release store is a plain one.
Built unsafe_put(const Call& call) {
  if (!is_accessor(call, 1)) return std::nullopt;
  call.builder.add_memory(Op::kStoreUnsafe, value_type(call), 0, location_written(call), {call[1], call[2], call[3]},
                          volatility(call));
  return kNoResult;
}

Built unsafe_compare_and_exchange(const Call& call) {
  Node* node =
      call.builder.add_memory(Op::kCompareExchange, value_type(call), call.method.result == BasicType::kBoolean ? 1 : 0,
                              0, {call[1], call[2], call[3], call[4]});
  node->type = call.result_type();
  return node;
}

template <Op kOp>
Built unsafe_update(const Call& call) {
  return call.builder.add_memory(kOp, value_type(call), 0, 0, {call[1], call[2], call[3]});
}

int32_t copy_unless_it_faults(Ref from, int64_t from_offset, Ref to, int64_t to_offset, size_t bytes) {
  char* target = &to.field<char>(to_offset);
  const char* source = &from.field<char>(from_offset);
  if (bytes > kernels::kFewBytes)
    return survives_faults([=] { kernels::move_elements(target, source, bytes); }) ? 1 : 0;
  kernels::move_few(target, source, bytes);
  return 1;
}

// The caller has checked that neither side is an object with references. After a fault the interpreter starts over.
Built copy_memory(const Call& call) {
  if (!call.may_speculate()) return std::nullopt;
  constexpr LocationSet kPrimitiveElements = (elements_of(BasicType::kReference) - 1) & kAllLocations;
  Node* before = call.builder.checkpoint();
  Node* copied = call.kernel<copy_unless_it_faults>("copy_memory", kPrimitiveElements,
                                                    {call[1], call[2], call[3], call[4], call[5]}, Type::kI32);
  call.builder.guard_at(before, {Condition::kNotEqual, copied, call.boolean(false)}, Trap::kIntrinsic);
  return kNoResult;
}

template <FenceKind kKind>
Built fence(const Call& call) {
  call.builder.fence(kKind);
  return kNoResult;
}

}  // namespace

void add_unsafe_intrinsics(IntrinsicTable& table) {
  const auto add = [&](std::string name, IntrinsicTable::Build build) {
    table.add({"jdk/internal/misc/Unsafe"}, std::move(name), build);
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
  add("copyMemory0", copy_memory);
  add("loadFence", fence<FenceKind::kCompiler>);
  add("storeFence", fence<FenceKind::kCompiler>);
  add("fullFence", fence<FenceKind::kFull>);
  table.add({"java/lang/Thread"}, "onSpinWait", fence<FenceKind::kSpinWait>);
}

}  // namespace hearth::opt
