#include <bit>

#include "heap/fast_paths.h"
#include "heap/heap.h"
#include "model/known.h"
#include "optimizer/x64/code_generator.h"
#include "runtime/boxing.h"

namespace hearth::x64 {

// For the next instruction only.
RegExp CodeGenerator::field_address(const Place& object, int64_t offset) {
  if (object.in_register()) return in_object(gpr(object), static_cast<int32_t>(offset));
  return RegExp(a_.symbol(Symbol::Kind::kStaticField, object.value->subject_class().mirror.address() + offset));
}

// May use r11.
RegExp CodeGenerator::element_address(const Step& step) {
  const Reg64 array = gpr(step.inputs[0]);
  const Place& index = step.inputs[1];
  const auto size = static_cast<int32_t>(size_of(step.node->memory_type));
  const auto start = static_cast<int32_t>(kArrayElementsOffset + step.node->value);
  if (index.is_constant()) return in_object(array, start + size * static_cast<int32_t>(index.value->value));
  if (size == 1) return gpr(index) + in_object(array, start);
  a_.lea(r11, ptr[gpr(index) + array * (kObjectAlignment / size)]);
  return size == 2 ? r11 + r11 + start : r11 * size + start;
}

RegExp CodeGenerator::unsafe_address(const Step& step) {
  const Place& object = step.inputs[0];
  const Place& offset = step.inputs[1];
  const RegExp from_object = offset.in_register() ? RegExp(gpr(offset)) : RegExp(offset.value->value);
  return object.in_register() ? from_object + in_object(gpr(object), 0) : from_object;
}

void CodeGenerator::emit_load(const Step& step, BasicType type, const RegExp& address) {
  if (!is_float(step.node->type)) return a_.load_value(type, gpr(step.result), address);
  is_wide(type) ? a_.movsd(xmm(step.result), ptr[address]) : a_.movss(xmm(step.result), ptr[address]);
}

void CodeGenerator::emit_store(const Step& step, FunctionRef<RegExp()> address) {
  const Node& node = *step.node;
  const Place& value = step.inputs.back();
  const uint32_t size = size_of(node.memory_type);
  if (value.is_constant()) {
    const auto& frame = size == 1 ? byte : size == 2 ? word : sized_memory(size == 8);
    a_.mov(frame[address()], size >= 4 ? value.value->value : value.value->value & ((1 << 8 * size) - 1));
  } else if (is_float(value.value->type)) {
    size == 8 ? a_.movsd(ptr[address()], xmm(value)) : a_.movss(ptr[address()], xmm(value));
  } else {
    a_.store_value(node.memory_type, address(), gpr(value));
  }
  if (node.memory_type == BasicType::kReference && !node.is(Node::kNeedsNoBarrier) && !value.value->is_constant()) {
    const Place& object = step.inputs[0];
    const bool is_static = node.op == Op::kStoreField && object.is_constant();
    is_static ? a_.mark_static_card(object.value->subject_class().mirror.address() + node.value)
              : a_.mark_card(address(), synchronizes_);
  }
  if (node.is(Node::kVolatile)) a_.full_fence();
}

void CodeGenerator::emit_atomic(const Step& step) {
  const Node& node = *step.node;
  const bool wide = is_wide(node.memory_type);
  const Reg32e operand = sized(r10, wide);
  a_.lea(r11, ptr[unsafe_address(step)]);
  load(r10, step.inputs.back());
  if (node.op == Op::kCompareExchange) load(rax, step.inputs[2]);
  if (node.op != Op::kExchange) a_.lock();
  switch (node.op) {
    case Op::kCompareExchange: a_.cmpxchg(ptr[r11], operand); break;
    case Op::kExchange: a_.xchg(ptr[r11], operand); break;
    default: a_.xadd(ptr[r11], operand); break;
  }
  if (node.op != Op::kCompareExchange) {
    a_.mov(gpr(step.result), r10);
  } else if (node.value != 0) {
    a_.set_if(When::kEqual, rax);
    a_.movzx(eax, al);
  }
  if (node.memory_type == BasicType::kReference) a_.mark_card(r11, true);
}

void CodeGenerator::emit_allocation(const Step& step) {
  const Node& node = *step.node;
  const Class& cls = node.subject_class();
  const Reg64 result = gpr(step.result);
  const Label done = a_.new_label();
  const Label slow = defer([this, &step, &cls, result, done] {
    const Op op = step.node->op;
    has_given_class(*step.node) ? a_.mov(r10d, low32(gpr(step.inputs[1]))) : a_.mov(r10d, a_.class_symbol(cls));
    const bool is_instance = !cls.is_array();
    if (!is_instance) load(r11, step.inputs[0]);
    a_.call_stub(is_instance           ? Stub::kAllocateInstance
                 : op == Op::kNewArray ? Stub::kAllocateArray
                                       : Stub::kAllocateMultiArray);
    record_safepoint(step);
    a_.mov(low32(result), r10d);
    a_.jump(done);
  });
  const Place length = node.op == Op::kNewArray ? step.inputs[0] : Place{};
  const bool is_fixed = node.op == Op::kNewArray && length.is_constant();
  if (node.op == Op::kNewMultiArray || (is_fixed && length.value->value > GcFastPaths::kMaxInlineArrayLength)) {
    a_.jump(slow);
    return a_.bind(done);
  }
  if (node.op == Op::kNewArray && !is_fixed) {
    a_.array_words(gpr(length), cls.element_shift, slow);
    a_.bump_allocate(result, slow);
  } else {
    a_.bump_allocate(
        result,
        (is_fixed ? cls.array_size(static_cast<int32_t>(length.value->value)) : cls.instance_size) >> kReferenceShift,
        slow);
  }
  // By the time the next buffer is zeroed, it is in the cache.
  if (request_.level >= OptLevel::kHot && !request_.saves_space) a_.prefetcht1(ptr[in_object(result, kLargestTlab)]);
  const Address class_word = dword[in_object(result, kClassOffset)];
  has_given_class(node) ? a_.mov(class_word, low32(gpr(step.inputs[1]))) : a_.mov(class_word, a_.class_symbol(cls));
  if (node.op == Op::kNewArray) {
    const Address field = dword[in_object(result, kArrayLengthOffset)];
    is_fixed ? a_.mov(field, length.value->value) : a_.mov(field, low32(gpr(length)));
  }
  a_.bind(done);
}

void CodeGenerator::emit_box(const Step& step) {
  const Reg64 result = gpr(step.result);
  const Reg64 cache = gpr(step.inputs[1]);
  const bool wide = is_wide(step.node->input(0)->type);
  const Label uncached = a_.new_label();
  const Label done = a_.new_label();
  a_.lea(sized(r10, wide), ptr[gpr(step.inputs[0]) + kNegativeCachedBoxes]);
  a_.mov(r11d, dword[in_object(cache, kArrayLengthOffset)]);
  a_.cmp(r10, r11);
  a_.jump(When::kAboveOrEqual, uncached);
  a_.lea(r10, ptr[r10 + cache * 2]);
  a_.mov(low32(result), dword[r10 * sizeof(Ref) + kArrayElementsOffset]);
  a_.jump(done);
  a_.bind(uncached);
  emit_allocation(step);
  a_.mov(ptr[in_object(result, static_cast<int32_t>(step.node->value))], sized(gpr(step.inputs[0]), wide));
  a_.bind(done);
}

bool CodeGenerator::emit_memory_access(const Step& step) {
  const Node& node = *step.node;
  const auto load_int = [&](const RegExp& address) { emit_load(step, BasicType::kInt, address); };
  if (!node.has(kTests)) expect_null(step);
  switch (node.op) {
    case Op::kArrayLength: load_int(field_address(step.inputs[0], kArrayLengthOffset)); break;
    case Op::kClassOf: load_int(field_address(step.inputs[0], kClassOffset)); break;
    case Op::kDescribedClass: load_int(field_address(step.inputs[0], field::Class_described.offset)); break;
    case Op::kMirrorOf: load_int(gpr(step.inputs[0]) + offsetof(Class, mirror)); break;
    case Op::kClassField: emit_load(step, node.memory_type, gpr(step.inputs[0]) + node.value); break;
    case Op::kCurrentThread: load_int(THREAD_FIELD(java_thread)); break;
    case Op::kTopLock:
      a_.mov(r10, qword[THREAD_FIELD(lock_top)]);
      load_int(r10 - sizeof(LockRecord));
      break;
    case Op::kMayUseClass:
      a_.mov(r10d, a_.class_symbol(node.subject_class()));
      a_.cmp(byte[r10 + offsetof(Class, state)], raw(ClassState::kInitialized));
      a_.set_if(When::kEqual, r11);
      a_.cmp(qword[r10 + offsetof(Class, initializing_thread)], r15);
      a_.set_if(When::kEqual, r10);
      a_.or_(r10b, r11b);
      a_.movzx(low32(gpr(step.result)), r10b);
      break;
    case Op::kLoadField: emit_load(step, node.memory_type, field_address(step.inputs[0], node.value)); break;
    case Op::kLoadElement: emit_load(step, node.memory_type, element_address(step)); break;
    case Op::kLoadUnsafe: emit_load(step, node.memory_type, unsafe_address(step) + node.value); break;
    case Op::kElementAddress: a_.lea(gpr(step.result), ptr[element_address(step)]); break;
    case Op::kStoreField: emit_store(step, [&] { return field_address(step.inputs[0], node.value); }); break;
    case Op::kStoreElement:
    case Op::kStoreUnsafe: {
      const RegExp address = node.op == Op::kStoreElement ? element_address(step) : unsafe_address(step) + node.value;
      emit_store(step, [&] { return address; });
      break;
    }
    case Op::kCompareExchange:
    case Op::kExchange:
    case Op::kFetchAdd: emit_atomic(step); break;
    case Op::kFence:
      if (node.value == raw(FenceKind::kFull)) a_.full_fence();
      if (node.value == raw(FenceKind::kSpinWait)) a_.pause();
      break;
    case Op::kBox: emit_box(step); break;
    case Op::kNewInstance:
    case Op::kNewArray:
    case Op::kNewMultiArray: emit_allocation(step); break;
    default: return false;
  }
  return true;
}

}  // namespace hearth::x64
