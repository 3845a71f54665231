// The type rule of each instruction (JVMS 4.10.1.9). Branch targets are checked by the caller.
#include <fmt/core.h>

#include <algorithm>

#include "classfile/descriptor.h"
#include "classfile/stack_effect.h"
#include "classfile/verifier/method_verifier.h"

namespace hearth::verifier {
namespace {

using enum Bytecode;

constexpr std::string_view kBadOperand = "Bad type on operand stack";

// From a letter of a stack effect.
Type type_of(char letter, Type reference) {
  switch (letter) {
    case 'I': return Type::kInt;
    case 'J': return Type::kLong;
    case 'F': return Type::kFloat;
    case 'D': return Type::kDouble;
    default: return reference;
  }
}

}  // namespace

void MethodVerifier::check_instruction(const Instruction& instruction) {
  const Bytecode op = instruction.opcode();
  const uint32_t flags = bytecode_info(op).flags;
  if ((flags & kLoadsLocal) != 0) return check_load(instruction);
  if ((flags & kInvokes) != 0) return check_invoke(instruction);
  if ((flags & kStoresLocal) != 0) return check_store(instruction);
  if ((flags & kShuffles) != 0) return check_shuffle(op);
  if ((flags & kReturns) != 0) return check_return(op);
  if ((flags & (kLoadsElement | kStoresElement)) != 0) return check_element_access(op);
  switch (op) {
    case k_aconst_null: return push(Type::kNull);
    case k_ldc:
    case k_ldc_w:
    case k_ldc2_w: return check_constant(instruction);
    case k_iinc: return check_local(instruction.local_index(), Type::kInt);
    case k_tableswitch:
    case k_lookupswitch: return check_switch(instruction);
    case k_getstatic:
    case k_putstatic:
    case k_getfield:
    case k_putfield: return check_field_access(instruction);
    case k_new:
    case k_newarray:
    case k_anewarray:
    case k_multianewarray: return check_allocation(instruction);
    case k_arraylength:
      if (const Type array = pop(kAnyReference); array != Type::kNull && !array.is_array())
        fail(kBadOperand, "Not an array.");
      return push(Type::kInt);
    case k_athrow: pop(TypeSystem::kThrowable); return;
    case k_checkcast:
    case k_instanceof: {
      const Type target = class_operand(instruction);
      pop(TypeSystem::kObject);
      return push(op == k_checkcast ? target : Type::kInt);
    }
    case k_jsr:
    case k_jsr_w:
    case k_ret: return fail("Bad instruction", "Subroutines cannot be type checked.");
    default: return check_by_table(op);
  }
}

void MethodVerifier::check_by_table(Bytecode op) {
  const BytecodeInfo& info = bytecode_info(op);
  for (size_t i = info.popped_letters; i-- > 0;) pop(type_of(info.popped()[i], kAnyReference));
  for (const char letter : info.pushed()) push(type_of(letter, Type::kTop));
}

void MethodVerifier::check_load(const Instruction& instruction) {
  const uint32_t local = instruction.local_index();
  check_local(local, type_of(bytecode_info(instruction.opcode()).pushed()[0], kAnyReference));
  if (!failed()) push(locals_[local]);
}

void MethodVerifier::check_store(const Instruction& instruction) {
  set_local(instruction.local_index(), pop(type_of(bytecode_info(instruction.opcode()).popped()[0], kAnyReference)));
}

void MethodVerifier::check_local(uint32_t local, Type expected) {
  if (local >= method_->max_locals) return fail("Illegal local variable number");
  const Type found = local < locals_.size() ? locals_[local] : Type::kTop;
  if (expected == kAnyReference ? !found.is_reference() : found != expected) {
    fail_mismatch("Bad local variable type", found, expected);
  }
}

void MethodVerifier::check_element_access(Bytecode op) {
  const bool is_load = has_flag(op, kLoadsElement);
  const BytecodeInfo& info = bytecode_info(op);
  const Type value = type_of(is_load ? info.pushed()[0] : info.popped()[2], TypeSystem::kObject);
  if (!is_load) pop(value);
  pop(Type::kInt);

  Type element = value;
  if (op == k_baload || op == k_bastore) {
    const bool holds_booleans = !stack_.empty() && stack_.back() == Type(Type::kBoolean).array_of();
    element = holds_booleans ? Type::kBoolean : Type::kByte;
  }
  if (op == k_caload || op == k_castore) element = Type::kChar;
  if (op == k_saload || op == k_sastore) element = Type::kShort;
  const Type array = pop(element.array_of());
  if (op == k_aaload) return push(array.is_array() ? array.component() : Type::kNull);
  if (is_load) push(value);
}

// A shuffle moves one or two groups of slots, and must not split a long or a double between them.
void MethodVerifier::check_shuffle(Bytecode op) {
  const BytecodeInfo& info = bytecode_info(op);
  if (stack_.size() < info.popped_slots) return fail("Operand stack underflow");
  const std::span<const Type> operands = std::span(stack_).last(info.popped_slots);
  uint32_t top_group = info.pushed_slots == 0 ? info.popped_slots : info.pushed_slots - info.popped_slots;
  if (op == k_swap) top_group = 1;
  if (operands[0] == Type::kSecondHalf || operands[operands.size() - top_group] == Type::kSecondHalf) {
    return fail(kBadOperand, "The instruction would split a long or a double.");
  }
  if (std::ranges::contains(operands, Type(Type::kTop))) return fail(kBadOperand, "Type top has no value.");
  shuffle_slots(op, stack_);
  if (stack_.size() > method_->max_stack) fail("Operand stack overflow");
}

void MethodVerifier::check_switch(const Instruction& instruction) {
  const std::span<const uint8_t> padding = code_.subspan(bci_ + 1, instruction.switch_offset() - 1);
  if (file_.major_version() < 51 && std::ranges::any_of(padding, [](uint8_t byte) { return byte != 0; })) {
    return fail("Nonzero padding byte in lookupswitch or tableswitch");
  }
  for (uint32_t i = 1; i < instruction.switch_count(); ++i) {
    if (instruction.switch_key(i - 1) >= instruction.switch_key(i)) return fail("Bad lookupswitch instruction");
  }
  pop(Type::kInt);
}

void MethodVerifier::check_return(Bytecode op) {
  if (op == k_return) {
    if (return_type_ != Type::kTop) return fail("Method expects a return value");
    if (is_this_uninitialized_ && file_.name(*method_) == "<init>") {
      fail("Constructor must call super() or this() before return");
    }
    return;
  }
  const Type value = pop(type_of(bytecode_info(op).popped()[0], kAnyReference));
  if (return_type_ == Type::kTop) return fail("Method does not expect a return value");
  if (!failed() && !types_.is_assignable(value, return_type_)) fail_mismatch("Bad return type", value, return_type_);
}

void MethodVerifier::check_constant(const Instruction& instruction) {
  const uint16_t index = instruction.pool_index();
  const std::string_view descriptor = index < file_.pool_size() ? file_.constant_descriptor(index) : "";
  if (descriptor.empty() || is_wide(basic_type_of(descriptor[0])) != (instruction.opcode() == k_ldc2_w)) {
    return fail(fmt::format("Illegal type at constant pool entry {}", index));
  }
  push(types_.of_descriptor(descriptor));
}

void MethodVerifier::check_allocation(const Instruction& instruction) {
  const Bytecode op = instruction.opcode();
  if (op == k_newarray) {
    const auto element = static_cast<BasicType>(instruction.immediate());
    if (element < BasicType::kBoolean || element > BasicType::kLong) return fail("Illegal primitive array type");
    const std::array descriptor = {'[', descriptor_letter(element)};
    pop(Type::kInt);
    return push(types_.of_descriptor({descriptor.data(), descriptor.size()}));
  }
  const Type type = class_operand(instruction);
  if (op == k_new) {
    if (type.is_array()) return fail("Illegal new instruction");
    return push({Type::kUninitialized, bci_});
  }
  if (op == k_anewarray) {
    if (type.dimensions() == kMaxArrayDimensions) return fail("Array with too many dimensions");
    pop(Type::kInt);
    return push(type.array_of());
  }
  const auto dimensions = static_cast<uint32_t>(instruction.immediate());
  if (dimensions == 0 || dimensions > type.dimensions()) return fail("Illegal dimension in multianewarray instruction");
  for (uint32_t i = 0; i < dimensions; ++i) pop(Type::kInt);
  push(type);
}

void MethodVerifier::check_field_access(const Instruction& instruction) {
  const Bytecode op = instruction.opcode();
  const uint16_t index = instruction.pool_index();
  if (!expect_tag(index, PoolTag::kFieldref)) return;
  const MemberRef field = file_.member_ref(index);
  const Type holder = types_.class_constant(field.class_index);
  if (holder.is_array()) return fail("Expecting reference to class", "Arrays have no fields.");
  const Type value = types_.signature(field.descriptor_index).result;

  if (op == k_putstatic || op == k_putfield) pop(value);
  // A constructor may set its own class's fields before it calls another constructor.
  if (op == k_putfield && !stack_.empty() && stack_.back() == Type::kUninitializedThis &&
      holder == types_.this_class() && declares_field(field)) {
    stack_.back() = holder;
  }
  if (op == k_getfield || op == k_putfield) check_protected_receiver(index, pop(holder));
  if (op == k_getstatic || op == k_getfield) push(value);
}

void MethodVerifier::check_invoke(const Instruction& instruction) {
  if (!check_invoke_operands(instruction)) return;
  const Bytecode op = instruction.opcode();
  const uint16_t index = instruction.pool_index();
  const MemberRef method = file_.member_ref(index);
  const bool is_constructor = op == k_invokespecial && method.name == "<init>";
  if (method.name[0] == '<' && !is_constructor) return fail("Illegal call to internal method");

  const TypeSystem::Signature signature = types_.signature(method.descriptor_index);
  const size_t depth_before = stack_.size();
  for (size_t i = signature.parameters.size(); i-- > 0;) pop(signature.parameters[i]);
  if (failed()) return;
  if (op != k_invokestatic && op != k_invokedynamic) {
    const Type holder = types_.class_constant(method.class_index);
    if (is_constructor) return check_constructor_call(index, holder);
    if (op == k_invokespecial) check_special_holder(index, holder);
    const Type receiver = pop(op == k_invokespecial ? types_.this_class() : holder);
    const bool clones_array = receiver.is_array() && holder == TypeSystem::kObject && method.name == "clone";
    if (op == k_invokevirtual && !clones_array) check_protected_receiver(index, receiver);
  }
  if (op == k_invokeinterface && depth_before - stack_.size() != static_cast<size_t>(instruction.immediate())) {
    return fail("Inconsistent args count operand in invokeinterface");
  }
  if (signature.result != Type::kTop) push(signature.result);
}

bool MethodVerifier::check_invoke_operands(const Instruction& instruction) {
  const Bytecode op = instruction.opcode();
  const uint16_t index = instruction.pool_index();
  if (op == k_invokedynamic) {
    if (load_u2(&code_[bci_ + 3]) != 0) fail("Third and fourth operand bytes of invokedynamic must be zero");
    return expect_tag(index, PoolTag::kInvokeDynamic);
  }
  if (op == k_invokeinterface) {
    if (code_[bci_ + 4] != 0) fail("Fourth operand byte of invokeinterface must be zero");
    return expect_tag(index, PoolTag::kInterfaceMethodref);
  }
  const bool may_be_interface_method = op != k_invokevirtual && file_.major_version() >= 52;
  return (may_be_interface_method && file_.has_tag(index, PoolTag::kInterfaceMethodref)) ||
         expect_tag(index, PoolTag::kMethodref);
}

void MethodVerifier::check_special_holder(uint16_t member_index, Type holder) {
  if (holder == types_.this_class()) return;
  if (file_.super_index() != 0 && holder == types_.class_constant(file_.super_index())) return;
  for (const uint16_t direct_interface : file_.interfaces()) {
    if (holder == types_.class_constant(direct_interface)) return;
  }
  if (!types_.is_assignable(types_.this_class(), holder)) {
    fail("Bad invokespecial instruction: current class isn't assignable to reference class.");
  } else if (file_.tag(member_index) == PoolTag::kInterfaceMethodref) {
    fail("Bad invokespecial instruction: interface method reference is in an indirect superinterface.");
  }
}

void MethodVerifier::check_constructor_call(uint16_t member_index, Type holder) {
  const Type uninitialized = pop(kAnyReference);
  Type initialized = holder;
  if (uninitialized == Type::kUninitializedThis) {
    initialized = types_.this_class();
    if (holder != initialized && (file_.super_index() == 0 || holder != types_.class_constant(file_.super_index()))) {
      return fail("Bad <init> method call", "The constructor belongs to neither this class nor its superclass.");
    }
  } else if (uninitialized.kind() == Type::kUninitialized) {
    const Type allocated = class_operand(Instruction(code_.data(), uninitialized.payload()));
    if (allocated != holder) return fail_mismatch("Call to wrong <init> method", allocated, holder);
    check_protected_receiver(member_index, holder);
  } else {
    return fail("Bad operand type when invoking <init>");
  }
  std::ranges::replace(locals_, uninitialized, initialized);
  std::ranges::replace(stack_, uninitialized, initialized);
  // A constructor that throws may have run in part, so a handler must not see the object as fresh or as finished.
  check_handlers();
  if (uninitialized == Type::kUninitializedThis) is_this_uninitialized_ = false;
}

void MethodVerifier::check_protected_receiver(uint16_t member_index, Type receiver) {
  const Type this_class = types_.this_class();
  if (failed() || receiver == this_class || receiver == Type::kNull || !types_.is_protected_access(member_index))
    return;
  // Object passes for any interface elsewhere, but must not give an interface the use of clone() and finalize().
  if (!types_.is_assignable(receiver, this_class) || (file_.is_interface() && receiver == TypeSystem::kObject)) {
    fail_mismatch("Bad access to protected data", receiver, this_class);
  }
}

bool MethodVerifier::declares_field(const MemberRef& field) {
  if (declared_fields_.empty()) {
    for (const FieldInfo& own : file_.fields()) declared_fields_.emplace_back(file_.name(own), file_.descriptor(own));
    std::ranges::sort(declared_fields_);
  }
  return std::ranges::binary_search(declared_fields_, std::pair(field.name, field.descriptor));
}

bool MethodVerifier::expect_tag(uint16_t index, PoolTag tag) {
  if (!file_.has_tag(index, tag)) fail(fmt::format("Illegal type at constant pool entry {}", index));
  return !failed();
}

Type MethodVerifier::class_operand(const Instruction& instruction) {
  const uint16_t index = instruction.pool_index();
  return expect_tag(index, PoolTag::kClass) ? types_.class_constant(index) : TypeSystem::kObject;
}

void MethodVerifier::push(Type type) {
  stack_.push_back(type);
  if (type.is_wide()) stack_.emplace_back(Type::kSecondHalf);
  if (stack_.size() > method_->max_stack) fail("Operand stack overflow");
}

// A long or a double is always followed by its second half, on the stack as in the locals.
Type MethodVerifier::pop(Type expected) {
  const size_t slots = expected.is_wide() ? 2 : 1;
  if (stack_.size() < slots) fail("Operand stack underflow");
  if (failed()) return Type::kNull;
  const Type found = stack_[stack_.size() - slots];
  stack_.resize(stack_.size() - slots);
  if (expected == kAnyReference ? !found.is_reference() : !types_.is_assignable(found, expected)) {
    fail_mismatch(kBadOperand, found, expected);
  }
  return found;
}

void MethodVerifier::set_local(uint32_t local, Type type) {
  const uint32_t end = local + (type.is_wide() ? 2 : 1);
  if (end > method_->max_locals) return fail("Local index out of range");
  if (locals_.size() < end) locals_.resize(end);
  if (locals_[local] == type) return;
  if (locals_[local] == Type::kSecondHalf) locals_[local - 1] = Type::kTop;
  if (locals_[end - 1].is_wide()) locals_[end] = Type::kTop;
  locals_[local] = type;
  if (type.is_wide()) locals_[local + 1] = Type::kSecondHalf;
  locals_changed_ = true;
}

}  // namespace hearth::verifier
