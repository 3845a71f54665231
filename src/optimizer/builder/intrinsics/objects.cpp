#include "model/known.h"
#include "optimizer/builder/intrinsics/table.h"
#include "runtime/class_loading.h"
#include "runtime/monitors.h"
#include "runtime/reflection.h"
#include "runtime/stack_trace.h"

namespace hearth::opt {
namespace {

using Call = IntrinsicCall;

const Class* constant_class(const Call& call, size_t index) {
  const Node* mirror = base_of(call[index]);
  return mirror->op == Op::kMirrorConstant ? &mirror->subject_class() : nullptr;
}

Node* described(const Call& call, Node* mirror) { return call.builder.add(Op::kDescribedClass, Type::kI32, {mirror}); }

Node* class_field(const Call& call, Node* cls, BasicType type, size_t offset) {
  return call.builder.add_memory(Op::kClassField, type, static_cast<int64_t>(offset), 0, {cls});
}

Built construct_object(const Call& call) {
  const Facts& facts = call[0]->facts;
  if (facts.is_exact) return facts.cls->has(Class::kFinalizable) ? std::nullopt : Built(kNoResult);
  if (!call.may_speculate()) return std::nullopt;
  Node* flags =
      class_field(call, call.builder.add(Op::kClassOf, Type::kI32, {call[0]}), BasicType::kInt, offsetof(Class, flags));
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

Built is_instance(const Call& call) {
  return call.builder.as_boolean({Condition::kInstance, call[1], described(call, call[0])});
}

Built cast(const Call& call) {
  if (!call.may_speculate()) return std::nullopt;
  return call.guard(Condition::kInstanceOrNull, call[1], described(call, call[0]));
}

Built is_assignable_from(const Call& call) {
  if (!call.may_speculate()) return std::nullopt;
  return call.builder.as_boolean({Condition::kSubtype, described(call, call.non_null(1)), described(call, call[0])});
}

Built is_of_kind(const Call& call, ClassKind first, ClassKind last) {
  if (const Class* cls = constant_class(call, 0)) return call.boolean(cls->kind >= first && cls->kind <= last);
  Node* kind = class_field(call, described(call, call[0]), BasicType::kByte, offsetof(Class, kind));
  Node* offset = call.builder.add(Op::kSub, Type::kI32, {kind, call.graph.int_constant(raw(first))});
  return call.builder.as_boolean({Condition::kBelowOrEqual, offset, call.graph.int_constant(raw(last) - raw(first))});
}
Built is_array(const Call& call) { return is_of_kind(call, ClassKind::kReferenceArray, ClassKind::kPrimitiveArray); }
Built is_primitive(const Call& call) { return is_of_kind(call, ClassKind::kPrimitive, ClassKind::kPrimitive); }

Built is_interface(const Call& call) {
  if (const Class* cls = constant_class(call, 0)) return call.boolean(cls->is_interface());
  static_assert(Class::kInterface == 1);
  return call.builder.add(
      Op::kAnd, Type::kI32,
      {class_field(call, described(call, call[0]), BasicType::kInt, offsetof(Class, flags)), call.boolean(true)});
}

int32_t find_modifiers(Ref mirror) { return modifiers_of(class_of_mirror(mirror)); }

Built modifiers(const Call& call) {
  constexpr float kShareKnown = 0.99F;
  if (const Class* cls = constant_class(call, 0)) return call.number(modifiers_of(*cls));
  Node* known = class_field(call, described(call, call[0]), BasicType::kChar, offsetof(Class, modifiers));
  return call.builder.choose(
      {Condition::kNotEqual, known, call.number(0)}, kShareKnown,
      [&] { return call.op(Op::kXor, known, call.number(Class::kModifiersKnown)); },
      [&] { return call.kernel<find_modifiers>("find_modifiers", kWritesNothing, {call[0]}); });
}

// Only an array or a primitive has other flags than its record says.
Built header_flags(const Call& call) {
  if (const Class* cls = constant_class(call, 0)) return call.number(header_flags_of(*cls));
  if (!call.may_speculate()) return std::nullopt;
  Node* cls = described(call, call.non_null(0));
  call.guard(Condition::kBelow, class_field(call, cls, BasicType::kByte, offsetof(Class, kind)),
             call.number(raw(ClassKind::kReferenceArray)));
  return class_field(call, cls, BasicType::kChar, offsetof(Class, access_flags));
}

Built new_array(const Call& call) {
  const Class* component = constant_class(call, call.arguments.size() - 2);
  const Class* array_class = component != nullptr ? component->array_class.acquire() : nullptr;
  return array_class != nullptr ? Built(call.builder.new_array(*array_class, call.arguments.back())) : std::nullopt;
}

// Arrays.copyOf and toArray come here with the class of another array of references.
Built new_reflected_array(const Call& call) {
  if (constant_class(call, 0) != nullptr) return new_array(call);
  const Class* objects = known(Known::kObject)->array_class.acquire();
  if (!call.may_speculate() || objects == nullptr) return std::nullopt;
  Node* cls = class_field(call, described(call, call.non_null(0)), BasicType::kInt, offsetof(Class, array_class));
  cls = call.guard(Condition::kNotEqual, cls, call.number(0));
  call.guard(Condition::kEqual, class_field(call, cls, BasicType::kByte, offsetof(Class, kind)),
             call.number(raw(ClassKind::kReferenceArray)));
  Node* array = call.builder.add_allocation(Op::kNewArray, *objects, {call[1], cls});
  array->facts.is_exact = false;
  return array;
}

Built allocate_instance(const Call& call) {
  const Class* cls = constant_class(call, 1);
  return cls != nullptr && load_acquire(cls->allocation_words) != 0 && call.builder.vm().is_initialized(*cls)
             ? Built(call.builder.new_instance(*cls))
             : std::nullopt;
}

// As one node, which escape analysis can remove; the library's code merges a cached box with a new one.
Built box_from(const Call& call, std::string_view cache_class, std::string_view descriptor, int32_t value_offset) {
  const Class* holder = find_loaded_class(LoaderData::boot(), cache_class);
  const Field* field = holder != nullptr ? holder->find_declared_field({"cache", descriptor}) : nullptr;
  Node* cache =
      field != nullptr ? call.builder.vm().constant_field(mirror_constant(call.graph, *holder), *field) : nullptr;
  if (cache == nullptr) return std::nullopt;
  Node* box = call.builder.add_allocation(Op::kBox, *call.method.holder, {call[0], cache});
  box->value = value_offset;
  return box;
}
Built box_integer(const Call& call) {
  return box_from(call, "java/lang/Integer$IntegerCache", "[Ljava/lang/Integer;", field::Integer_value.offset);
}
Built box_long(const Call& call) {
  return box_from(call, "java/lang/Long$LongCache", "[Ljava/lang/Long;", field::Long_value.offset);
}

Built refers_to(const Call& call) {
  Node* referent = call.builder.add_memory(Op::kLoadField, BasicType::kReference, field::Reference_referent.offset,
                                           field_location(0), {call[0]}, Node::kVolatile);
  return call.builder.as_boolean({Condition::kEqual, referent, call[1]});
}

Built is_compile_constant(const Call& call) { return call.boolean(base_of(call[0])->has(kFloating)); }
Built first_argument(const Call& call) { return call[0]; }

int32_t assign_hash(Ref object) { return identity_hash(*Thread::current(), object); }

Node* hash_of(const Call& call, Node* object) {
  constexpr float kShareAssigned = 0.99F;
  Node* word = call.builder.add_memory(Op::kLoadUnsafe, BasicType::kInt, 0, 0,
                                       {object, call.graph.long_constant(kStatusOffset)});
  Node* hash = call.op(Op::kShr, word, call.number(status::kHashShift));
  return call.builder.choose(
      {Condition::kNotEqual, hash, call.number(0)}, kShareAssigned, [&] { return hash; },
      [&] { return call.kernel<assign_hash>("assign_hash", kWritesNothing, {object}); });
}

Built hash_code(const Call& call) { return hash_of(call, call[0]); }
Built identity_hash_code(const Call& call) {
  return call.may_speculate() ? Built(hash_of(call, call.non_null(0))) : std::nullopt;
}

Built caller_class(const Call& call) {
  const Scope& asking = call.builder.scope();
  const Scope* caller = asking.method.has(Method::kCallerSensitive) ? asking.caller : nullptr;
  while (caller != nullptr && is_reflection_frame(caller->method)) caller = caller->caller;
  return caller != nullptr ? Built(mirror_constant(call.graph, *caller->method.holder)) : std::nullopt;
}

}  // namespace

void add_object_intrinsics(IntrinsicTable& table) {
  table.add({"java/lang/Object"}, "<init>", construct_object);
  table.add({"java/lang/Object"}, "getClass", get_class);
  table.add({"java/lang/Thread"}, "currentThread", current_thread);
  table.add({"java/lang/Class"}, "isInstance", is_instance);
  table.add({"java/lang/Class"}, "cast", cast);
  table.add({"java/lang/Class"}, "isAssignableFrom", is_assignable_from);
  table.add({"java/lang/Class"}, "isArray", is_array);
  table.add({"java/lang/Class"}, "isPrimitive", is_primitive);
  table.add({"java/lang/Class"}, "isInterface", is_interface);
  table.add({"java/lang/Class"}, "getModifiers", modifiers);
  table.add({"jdk/internal/reflect/Reflection"}, "getClassAccessFlags", header_flags);
  table.add({"java/lang/Integer"}, "valueOf", box_integer, "(I)Ljava/lang/Integer;");
  table.add({"java/lang/Long"}, "valueOf", box_long, "(J)Ljava/lang/Long;");
  table.add({"java/lang/reflect/Array"}, "newArray", new_reflected_array);
  table.add({"java/lang/ref/Reference"}, "reachabilityFence", keep_alive);
  table.add({"java/lang/ref/Reference", "java/lang/ref/PhantomReference"}, "refersTo0", refers_to);
  table.add({"java/security/AccessController"}, "ensureMaterializedForStackWalk", keep_alive);
  table.add({"java/lang/invoke/MethodHandleImpl"}, "isCompileConstant", is_compile_constant);
  table.add({"java/lang/invoke/MethodHandleImpl"}, "profileBoolean", first_argument);
  table.add({"java/lang/Object"}, "hashCode", hash_code);
  table.add({"java/lang/System"}, "identityHashCode", identity_hash_code);
  table.add({"jdk/internal/reflect/Reflection"}, "getCallerClass", caller_class);
  table.add({"jdk/internal/misc/Unsafe"}, "allocateInstance", allocate_instance);
  table.add({"jdk/internal/misc/Unsafe"}, "allocateUninitializedArray0", new_array);
}

}  // namespace hearth::opt
