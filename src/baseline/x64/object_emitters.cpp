#include <bit>

#include "baseline/x64/emitters.h"
#include "heap/fast_paths.h"
#include "model/known.h"

namespace hearth::x64 {
namespace {

int shift_of(BasicType type) { return std::countr_zero(size_of(type)); }
const Class& class_in(const PoolEntry& entry) { return *from_low_address<const Class>(entry.link); }

}  // namespace

bool Emitters::emit_object_access(Bytecode op) {
  using enum Bytecode;
  switch (op) {
    case k_iaload ... k_saload: load_element(element_type_of(op)); break;
    case k_iastore ... k_sastore: store_element(element_type_of(op)); break;
    case k_getstatic:
    case k_getfield: get_field(op == k_getstatic); break;
    case k_putstatic:
    case k_putfield: put_field(op == k_putstatic); break;
    case k_new: new_instance(); break;
    case k_newarray:
    case k_anewarray: new_array(op == k_anewarray); break;
    case k_multianewarray: new_multi_array(); break;
    case k_checkcast:
    case k_instanceof: test_type(op == k_checkcast); break;
    case k_monitorenter:
    case k_monitorexit: monitor(op == k_monitorenter); break;
    case k_arraylength: {
      const Reg64 array = stack_.pop_gpr();
      expect_trap();
      push_loaded(BasicType::kInt, in_object(array, kArrayLengthOffset), array);
      break;
    }
    default: return false;
  }
  return true;
}

void Emitters::check_index(const Reg64& array, const Value& index) {
  const Address length = dword[in_object(array, kArrayLengthOffset)];
  expect_trap();
  index.is_constant() ? a_.cmp(length, static_cast<uint32_t>(index.bits)) : a_.cmp(length, low32(index.gpr()));
  a_.jump(When::kBelowOrEqual, throw_path(Stub::kThrowIndexOutOfBounds, index, Value::of(array)));
}

// A small constant, or a register.
Value Emitters::pop_index() {
  const Value index = stack_.pop();
  return index.is_constant() && index.bits <= UINT16_MAX ? index : Value::of(stack_.to_gpr(index));
}

// Overwrites `array`.
RegExp Emitters::element_address(BasicType type, const Reg64& array, const Value& index) {
  const auto size = static_cast<int32_t>(size_of(type));
  if (index.is_constant()) return in_object(array, kArrayElementsOffset + static_cast<int32_t>(index.bits) * size);
  if (size == 1) return index.gpr() + in_object(array, kArrayElementsOffset);
  a_.shl(array, kReferenceShift);
  return array + index.gpr() * size + kArrayElementsOffset;
}

void Emitters::push_loaded(BasicType type, const RegExp& source, const Reg64& spare) {
  a_.load_value(type, spare, source);
  stack_.push(spare, is_wide(type));
}

void Emitters::load_element(BasicType type) {
  const Value index = pop_index();
  const Reg64 array = stack_.pop_gpr();
  check_index(array, index);
  push_loaded(type, element_address(type, array, index), index.is_constant() ? array : index.gpr());
}

void Emitters::check_array_store(const Reg64& array, const Reg64& value) {
  const Label allowed = a_.new_label();
  record_type(array);
  a_.test(low32(value), low32(value));
  a_.jump(When::kEqual, allowed);
  a_.load_class(r11, array);
  a_.mov(r11d, dword[r11 + offsetof(Class, component)]);
  a_.load_class(r10, value);
  a_.cmp(r10d, r11d);
  a_.jump(When::kEqual, allowed);
  a_.call_stub(Stub::kIsSubtype);
  a_.jump(When::kNotEqual, throw_path(Stub::kThrowArrayStore, Value::of(value)));
  a_.bind(allowed);
}

void Emitters::store_element(BasicType type) {
  const Value operand = stack_.pop(is_wide(type));
  const Reg64 value = stack_.to_gpr(operand);
  const Value index = pop_index();
  const Reg64 array = stack_.pop_gpr();
  check_index(array, index);
  const bool is_reference = type == BasicType::kReference && !operand.is_constant();
  if (is_reference) check_array_store(array, value);
  if (type == BasicType::kByte && (!operand.is_constant() || operand.bits > 1)) {
    const Label store = a_.new_label();
    a_.load_class(r10, array);
    a_.cmp(byte[r10 + offsetof(Class, element_type)], raw(BasicType::kBoolean));
    a_.jump(When::kNotEqual, store);
    a_.narrow(BasicType::kBoolean, value);
    a_.bind(store);
  }
  const RegExp element = element_address(type, array, index);
  a_.store_value(type, element, value);
  if (is_reference) a_.mark_card(element);
}

// If the entry is not known, its value is in r11. Valid for the next instruction only.
RegExp Emitters::field_address(const std::optional<PoolEntry>& entry, const std::optional<Reg64>& object) {
  if (!object) return entry ? RegExp(a_.symbol(Symbol::Kind::kStaticField, entry->value)) : RegExp(r11);
  return entry ? in_object(*object, static_cast<int32_t>(entry->value)) : r11 + in_object(*object, 0);
}

void Emitters::get_field(bool is_static) {
  const uint32_t permission = is_static ? PoolEntry::kGetStatic : PoolEntry::kGetField;
  const std::optional<PoolEntry> entry = known_entry(permission);
  if (!entry) link(permission);
  const Reg64 reg = is_static ? stack_.new_gpr() : stack_.pop_gpr();
  if (!is_static) expect_trap();
  for_field_type([&](BasicType type) {
    if (entry && !is_static && size_of(type) >= sizeof(int32_t)) {
      a_.on_field(Assembler::kLoad, reg.getIdx(), reg.getIdx(), entry->value, is_wide(type));
      return stack_.push(reg, is_wide(type));
    }
    push_loaded(type, field_address(entry, is_static ? std::nullopt : std::optional(reg)), reg);
  });
}

void Emitters::put_field(bool is_static) {
  const uint32_t permissions =
      is_static ? PoolEntry::kPutStatic | PoolEntry::kPutFinalStatic : PoolEntry::kPutField | PoolEntry::kPutFinalField;
  const std::optional<PoolEntry> entry = known_entry(permissions);
  if (!entry) link(permissions);
  for_field_type([&](BasicType type) { store_field(type, is_static, entry); });
}

void Emitters::store_field(BasicType type, bool is_static, const std::optional<PoolEntry>& entry) {
  const Value operand = stack_.pop(is_wide(type));
  const Reg64 value = stack_.to_gpr(operand);
  const std::optional<Reg64> object = is_static ? std::nullopt : std::optional(stack_.pop_gpr());
  if (type == BasicType::kBoolean && (!operand.is_constant() || operand.bits > 1)) a_.narrow(type, value);
  if (object) expect_trap();
  a_.store_value(type, field_address(entry, object), value);
  if (!entry) {
    const Label plain = a_.new_label();
    a_.test(r10b, PoolEntry::kVolatile);
    a_.jump(When::kEqual, plain);
    a_.full_fence();
    a_.bind(plain);
  } else if ((entry->link & PoolEntry::kVolatile) != 0) {
    a_.full_fence();
  }
  if (type != BasicType::kReference || operand.is_constant()) return;
  entry&& is_static ? a_.mark_static_card(entry->value) : a_.mark_card(field_address(entry, object));
}

void Emitters::new_instance() {
  stack_.sync();
  const Reg64 result = stack_.new_gpr();
  const Label done = a_.new_label();
  const Label slow = allocation_path(Stub::kNewInstance, {}, result, done);
  const std::optional<PoolEntry> entry = known_entry(kAnyLink);
  if (const uint32_t words = entry ? load_acquire(class_in(*entry).allocation_words) : 0; words != 0) {
    a_.bump_allocate(result, words, slow);
    a_.mov(dword[in_object(result, kClassOffset)], a_.class_symbol(class_in(*entry)));
  } else {
    load_entry();
    a_.mov(r11d, r10d);
    a_.test(r10d, r10d);
    a_.jump(When::kEqual, slow);
    a_.mov(r10d, dword[r11 + offsetof(Class, allocation_words)]);
    a_.test(r10d, r10d);
    a_.jump(When::kEqual, slow);
    a_.bump_allocate(result, slow);
    a_.mov(dword[in_object(result, kClassOffset)], r11d);
  }
  a_.bind(done);
  stack_.push(result);
}

// Loads the array class to r11, and returns its element shift, or -1 if that is in cl.
int Emitters::load_array_class(bool of_references, Label slow) {
  if (of_references) {
    const std::optional<PoolEntry> entry = known_entry(kAnyLink);
    if (const Class* array_class = entry ? class_in(*entry).array_class.acquire() : nullptr) {
      a_.mov(r11d, a_.class_symbol(*array_class));
    } else {
      load_entry();
      a_.test(r10d, r10d);
      a_.jump(When::kEqual, slow);
      a_.mov(r11d, dword[r10 + offsetof(Class, array_class)]);
      a_.test(r11d, r11d);
      a_.jump(When::kEqual, slow);
    }
    return shift_of(BasicType::kReference);
  }
  const Value type = immediate();
  if (type.is_constant()) {
    a_.mov(r11d, a_.class_symbol(primitive_array_class(static_cast<BasicType>(type.bits))));
    return shift_of(static_cast<BasicType>(type.bits));
  }
  a_.mov(r11, address_of(primitive_classes));
  a_.mov(r11, qword[r11 + type.gpr() * 8]);
  a_.mov(r11d, dword[r11 + offsetof(Class, array_class)]);
  a_.movzx(ecx, byte[r11 + offsetof(Class, element_shift)]);
  return -1;
}

void Emitters::new_array(bool of_references) {
  stack_.sync();
  stack_.claim(rcx);
  const Reg64 length = stack_.new_gpr();
  const Reg64 result = stack_.new_gpr();
  stack_.load_synced_top(length);
  const Label done = a_.new_label();
  const Label slow = allocation_path(Stub::kNewArray, Value::of(length), result, done);
  a_.array_words(length, load_array_class(of_references, slow), slow);
  a_.bump_allocate(result, slow);
  a_.mov(dword[in_object(result, kClassOffset)], r11d);
  a_.mov(dword[in_object(result, kArrayLengthOffset)], low32(length));
  a_.bind(done);
  stack_.drop(1);
  stack_.push(result);
}

void Emitters::new_multi_array() {
  stack_.sync();
  stack_.claim(rax);
  call_stub(Stub::kNewMultiArray);
  const Value dimensions = immediate();
  dimensions.is_constant() ? stack_.drop(dimensions.bits) : a_.lea(rsp, ptr[rsp + dimensions.gpr() * 8]);
  stack_.push(rax);
}

// A null operand does not resolve the class (JVMS 6.5).
void Emitters::test_type(bool is_cast) {
  const std::optional<PoolEntry> entry = known_entry(kAnyLink);
  if (!entry) stack_.sync();
  const Reg64 object = entry ? stack_.pop_gpr() : stack_.new_gpr();
  if (!entry) stack_.load_synced_top(object);
  const Label done = a_.new_label();
  record_type(object);
  a_.test(low32(object), low32(object));
  a_.jump(When::kEqual, done);
  if (entry) {
    a_.load_class(r10, object);
    a_.test_subtype(class_in(*entry));
  } else {
    link(kAnyLink);
    stack_.load_synced_top(object);
    const Label decided = a_.new_label();
    a_.mov(r11d, r10d);
    a_.load_class(r10, object);
    a_.cmp(r10d, r11d);
    a_.jump(When::kEqual, decided);
    a_.call_stub(Stub::kIsSubtype);
    a_.bind(decided);
  }
  if (is_cast) {
    a_.jump(When::kNotEqual, throw_path(Stub::kThrowClassCast, Value::of(object)));
  } else {
    a_.set_if(When::kEqual, object);
    a_.movzx(low32(object), object.cvt8());
  }
  a_.bind(done);
  if (!entry) stack_.drop(1);
  stack_.push(object);
}

void Emitters::monitor(bool enters) {
  stack_.sync();
  if (enters) note_monitor_use();
  stack_.load_synced_top(r10);
  expect_trap();
  a_.cmp(r10d, dword[in_object(r10, kClassOffset)]);
  call_stub(enters ? Stub::kEnterMonitor : Stub::kExitMonitor);
  stack_.drop(1);
}

}  // namespace hearth::x64
