// Everything but control and calls.

#include "model/known.h"
#include "optimizer/builder/builder.h"
#include "runtime/debugging.h"

namespace hearth::opt {
namespace {

Condition condition_of(Bytecode op) {
  if (op == Bytecode::k_ifnull || op == Bytecode::k_ifnonnull)
    return static_cast<Condition>(raw(op) - raw(Bytecode::k_ifnull));
  return static_cast<Condition>((raw(op) - raw(Bytecode::k_ifeq)) % (raw(Condition::kLessOrEqual) + 1));
}

Op operation_of(Bytecode op) {
  using enum Bytecode;
  constexpr Op kByFours[] = {Op::kAdd, Op::kSub, Op::kMul, Op::kDiv, Op::kRem, Op::kNeg};
  constexpr Op kByTwos[] = {Op::kShl, Op::kSar, Op::kShr, Op::kAnd, Op::kOr, Op::kXor};
  if (op <= k_dneg) return kByFours[(raw(op) - raw(k_iadd)) / 4];
  if (op <= k_lxor) return kByTwos[(raw(op) - raw(k_ishl)) / 2];
  return op <= k_d2f ? Op::kConvert : Op::kCompare;
}

}  // namespace

void Builder::build_instruction() {
  using enum Bytecode;
  const Instruction at = scope_->at;
  const Bytecode op = at.opcode();
  if (has_flag(op, kLoadsLocal)) return push(scope_->values[at.local_index() + bytecode_info(op).pushed_slots - 1]);
  if (has_flag(op, kStoresLocal)) return store_local(pop());
  if (has_flag(op, kShuffles)) return shuffle(op);
  if (has_flag(op, kInvokes)) return invoke();
  if (has_flag(op, kReturns)) return return_value(op == k_return ? nullptr : pop());
  if (has_flag(op, kLoadsElement)) return load_element(element_type_of(op));
  if (has_flag(op, kStoresElement)) return store_element(element_type_of(op));
  switch (op) {
    case k_nop: return;
    case k_aconst_null: return push(graph_.null());
    case k_iconst_m1 ... k_iconst_5:
    case k_bipush:
    case k_sipush: return push(graph_.int_constant(at.immediate()));
    case k_lconst_0:
    case k_lconst_1: return push(graph_.long_constant(raw(op) - raw(k_lconst_0)));
    case k_fconst_0 ... k_fconst_2:
      return push(add(Op::kConvert, Type::kF32, {graph_.int_constant(raw(op) - raw(k_fconst_0))}));
    case k_dconst_0:
    case k_dconst_1: return push(add(Op::kConvert, Type::kF64, {graph_.int_constant(raw(op) - raw(k_dconst_0))}));
    case k_ldc ... k_ldc2_w: {
      Node* constant = vm_.linked_constant(scope_->method, at);
      return constant != nullptr ? push(constant) : deoptimize(Trap::kUnlinked);
    }
    case k_iinc:
      return store_local(
          add(Op::kAdd, Type::kI32, {scope_->values[at.local_index()], graph_.int_constant(at.immediate())}));
    case k_ifeq ... k_ifle:
    case k_ifnull:
    case k_ifnonnull: {
      Node* value = pop();
      return branch({condition_of(op), value, graph_.constant(value->type, 0)});
    }
    case k_if_icmpeq ... k_if_acmpne: {
      Node* right = pop();
      return branch({condition_of(op), pop(), right});
    }
    case k_goto:
    case k_goto_w: return jump(at.branch_target());
    case k_jsr:
    case k_jsr_w: push(graph_.int_constant(static_cast<int32_t>(at.next_bci()))); return jump(at.branch_target());
    case k_ret: return return_from_subroutine();
    case k_tableswitch:
    case k_lookupswitch: return select_case();
    case k_getstatic ... k_putfield: return access_field(op);
    case k_new:
    case k_newarray:
    case k_anewarray:
    case k_multianewarray: return allocate(op);
    case k_arraylength: return push(array_length(null_check(pop())));
    case k_athrow: return is_debuggable ? deoptimize(Trap::kNone) : throw_exception(null_check(pop()));
    case k_checkcast:
    case k_instanceof: return test_type(op == k_checkcast);
    case k_monitorenter: vm_.note_uses_monitors(scope_->method); return lock(null_check(pop()), at.next_bci());
    case k_monitorexit: return unlock(null_check(pop()));
    default: return build_arithmetic(op);
  }
}

void Builder::build_arithmetic(Bytecode op) {
  using enum Bytecode;
  if (op >= k_i2b && op <= k_i2s) {
    const BasicType to = op == k_i2b ? BasicType::kByte : op == k_i2c ? BasicType::kChar : BasicType::kShort;
    return push(add_memory(Op::kNarrow, to, 0, 0, {pop()}));
  }
  const BytecodeInfo& info = bytecode_info(op);
  const Type type = type_of(basic_type_of(info.pushed()[0]));
  const Op operation = operation_of(op);
  if (info.popped_letters == 1) return push(add(operation, type, {pop()}));
  Node* right = pop();
  Node* left = pop();
  if ((operation == Op::kDiv || operation == Op::kRem) && is_integer(type)) {
    right = guard({Condition::kNotEqual, right, graph_.constant(type, 0)}, Trap::kException);
  }
  // If the branch that follows leaves compiled code, it starts again from here, or the -1, 0 or 1 would have to be
  // made.
  if (operation == Op::kCompare) checkpoint();
  Node* node = graph_.make(operation, type, {left, right});
  if (operation == Op::kCompare && op != k_lcmp) node->value = op == k_fcmpg || op == k_dcmpg ? 1 : -1;
  push(add(node));
}

void Builder::store_local(Node* value) {
  uint32_t slot = scope_->at.local_index();
  if (is_wide(value->type)) scope_->values[slot++] = nullptr;
  scope_->values[slot] = value;
}

void Builder::shuffle(Bytecode op) {
  const BytecodeInfo& info = bytecode_info(op);
  Node* popped[4];
  scope_->top -= info.popped_slots;
  std::copy_n(scope_->values.data() + scope_->top, info.popped_slots, popped);
  for (const char letter : info.pushed()) scope_->values[scope_->top++] = popped[letter - 'a'];
}

// Otherwise deoptimizes.
bool Builder::may_use(const Class& cls) {
  if (vm_.is_initialized(cls)) return reachable_;
  if (const ClassState state = load_acquire(cls.state);
      state == ClassState::kInitializing || state == ClassState::kInitialized) {
    Node* allowed = graph_.make(Op::kMayUseClass, Type::kI32);
    allowed->subject = &cls;
    guard({Condition::kNotEqual, add(allowed), graph_.int_constant(0)}, Trap::kUnlinked);
  } else {
    deoptimize(Trap::kUnlinked);
  }
  return reachable_;
}

Node* Builder::array_length(Node* array) {
  Node* length = vm_.constant_length(array);
  return length != nullptr ? length : add(Op::kArrayLength, Type::kI32, {array});
}

Node* Builder::checked_index(Node* array, Node* index) {
  return guard({Condition::kBelow, index, array_length(array)}, Trap::kException);
}

void Builder::load_element(BasicType type) {
  Node* index = pop();
  Node* array = null_check(pop());
  if (Node* constant =
          base_of(index)->is_constant() ? vm_.constant_element(array, type, base_of(index)->integer()) : nullptr)
    return push(constant);
  Node* element = add_memory(Op::kLoadElement, type, 0, element_location(type), {array, checked_index(array, index)});
  const Class* component = array->facts.cls != nullptr ? array->facts.cls->component.get() : nullptr;
  if (element->op == Op::kLoadElement && type == BasicType::kReference && component != nullptr &&
      element->input(0) == array) {
    element->facts = {component, component->is_leaf(), false};
  }
  push(element);
}

void Builder::check_array_store(Node* array, Node* value) {
  if (value->is_constant()) return;
  const SeenTypes seen = array->facts.is_exact ? SeenTypes{} : vm_.seen_types(scope_->method, scope_->at.bci());
  if (seen.row_count == 1 && seen.other_count == 0 && !has_trapped(Trap::kClassCheck)) {
    array = guard({Condition::kExactClass, array, graph_.class_constant(*seen.rows[0].cls)}, Trap::kClassCheck);
  }
  const Class* exact = array->facts.is_exact ? array->facts.cls->component.get() : nullptr;
  Node* component = exact != nullptr ? graph_.class_constant(*exact)
                                     : add_memory(Op::kClassField, BasicType::kInt, offsetof(Class, component), 0,
                                                  {add(Op::kClassOf, Type::kI32, {array})});
  guard({Condition::kInstanceOrNull, value, component}, Trap::kException);
}

void Builder::store_element(BasicType type) {
  Node* value = pop();
  Node* index = pop();
  Node* array = null_check(pop());
  index = checked_index(array, index);
  if (type == BasicType::kReference) check_array_store(array, value);
  if (type == BasicType::kByte && (range_of(value).low < 0 || range_of(value).high > 1)) {
    const Test is_boolean{Condition::kExactClass, array,
                          graph_.class_constant(primitive_array_class(BasicType::kBoolean))};
    Node* mask =
        add(graph_.make(Op::kSelect, Type::kI32, is_boolean, {graph_.int_constant(1), graph_.int_constant(-1)}));
    value = add(Op::kAnd, Type::kI32, {value, mask});
  }
  add_memory(Op::kStoreElement, type, 0, element_location(type), {array, index, value});
}

void Builder::access_field(Bytecode op) {
  const Field* field = vm_.linked_field(scope_->method, scope_->at);
  if (field == nullptr) return deoptimize(Trap::kUnlinked);
  if (field->is_static() && !may_use(*field->holder)) return;
  const bool is_put = op == Bytecode::k_putfield || op == Bytecode::k_putstatic;
  Node* value = is_put ? pop() : nullptr;
  Node* holder = field->is_static() ? mirror_constant(graph_, *field->holder) : null_check(pop());
  const uint8_t location = is_immutable(*field) ? kImmutableLocation : field_location(field->signature_hash);
  if (is_put) {
    if (field->type == BasicType::kBoolean) value = add_memory(Op::kNarrow, field->type, 0, 0, {value});
    add_memory(Op::kStoreField, field->type, field->offset, location, {holder, best(value)},
               field->is_volatile() ? Node::kVolatile : 0);
    return;
  }
  if (Node* constant = vm_.constant_field(holder, *field)) return push(constant);
  // The collector may clear a referent at any safepoint.
  const bool is_volatile = field->is_volatile() || field->holder == known(Known::kReference);
  const uint32_t first_new_id = graph_.node_count();
  Node* loaded =
      add_memory(Op::kLoadField, field->type, field->offset, location, {holder}, is_volatile ? Node::kVolatile : 0);
  if (loaded->id >= first_new_id && field->type == BasicType::kReference)
    loaded->facts = vm_.declared_facts(*field->holder, field->descriptor());
  push(loaded);
}

Node* Builder::add_allocation(Op op, const Class& cls, std::initializer_list<Node*> inputs) {
  Node* node = with_trap(graph_.make(op, Type::kRef, inputs), Trap::kNone, checkpoint());
  node->subject = &cls;
  node->facts = {&cls, true, true};
  has_allocated_ = request_.level >= OptLevel::kHot;
  return add(node);
}

void Builder::allocate(Bytecode op) {
  const Instruction at = scope_->at;
  if (op == Bytecode::k_newarray)
    return push(new_array(primitive_array_class(static_cast<BasicType>(at.immediate())), pop()));
  const Class* cls = vm_.linked_class(scope_->method, at.pool_index());
  if (cls != nullptr && op == Bytecode::k_anewarray) cls = cls->array_class.acquire();
  if (cls == nullptr || (op == Bytecode::k_new && (cls->is_abstract() || cls->is_array())))
    return deoptimize(Trap::kUnlinked);
  if (op == Bytecode::k_anewarray) return push(new_array(*cls, pop()));
  if (op == Bytecode::k_new) {
    if (may_use(*cls)) push(new_instance(*cls));
    return;
  }
  // Filling a fresh array is no effect that the checkpoint need mind.
  Node* before = checkpoint();
  Node* lengths = new_array(primitive_array_class(BasicType::kInt), graph_.int_constant(at.immediate()));
  for (int32_t index = at.immediate() - 1; index >= 0; --index) {
    add_memory(Op::kStoreElement, BasicType::kInt, 0, element_location(BasicType::kInt),
               {lengths, graph_.int_constant(index), pop()});
    set_checkpoint(before);
  }
  Node* node = with_trap(graph_.make(Op::kNewMultiArray, Type::kRef, {lengths}), Trap::kNone, before);
  node->subject = cls;
  node->facts = {cls, true, true};
  push(add(node));
}

// An exact class is quicker to test than a supertype, and says more.
Node* Builder::speculate_on_type(Node* object, const Class& wanted) {
  const SeenTypes seen = vm_.seen_types(scope_->method, scope_->at.bci());
  if (seen.total == 0) return object;
  if (!seen.saw_null && !object->facts.non_null && !has_trapped(Trap::kNullCheck)) {
    object = guard({Condition::kNotEqual, object, graph_.null()}, Trap::kNullCheck);
  }
  const bool is_monomorphic = seen.row_count == 1 && seen.other_count == 0 && !has_trapped(Trap::kClassCheck);
  if (!is_monomorphic || !object->facts.non_null || wanted.is_leaf()) return object;
  const Test is_seen_class{Condition::kExactClass, object, graph_.class_constant(*seen.rows[0].cls)};
  return evaluate(is_seen_class, object->facts) == false ? object : guard(is_seen_class, Trap::kClassCheck);
}

void Builder::test_type(bool is_cast) {
  Node* object = best(pop());
  const Class* cls = vm_.linked_class(scope_->method, scope_->at.pool_index());
  if (cls == nullptr) {
    guard({Condition::kEqual, object, graph_.null()}, Trap::kUnlinked);
    return push(is_cast ? graph_.null() : graph_.int_constant(0));
  }
  Test test{is_cast ? Condition::kInstanceOrNull : Condition::kInstance, object, graph_.class_constant(*cls)};
  if (Test decided = test; !reducer_.decide(decided)) test.left = speculate_on_type(object, *cls);
  push(is_cast ? guard(test, Trap::kException) : as_boolean(test));
}

}  // namespace hearth::opt
