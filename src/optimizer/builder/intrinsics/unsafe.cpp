#include "optimizer/builder/intrinsics/table.h"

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

// On x86 a release store is a plain one.
Built unsafe_put(const Call& call) {
  if (!is_accessor(call, 1)) return std::nullopt;
  call.builder.add_memory(Op::kStoreUnsafe, value_type(call), 0, 0, {call[1], call[2], call[3]}, volatility(call));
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
  add("loadFence", fence<FenceKind::kCompiler>);
  add("storeFence", fence<FenceKind::kCompiler>);
  add("fullFence", fence<FenceKind::kFull>);
  table.add({"java/lang/Thread"}, "onSpinWait", fence<FenceKind::kSpinWait>);
}

}  // namespace hearth::opt
