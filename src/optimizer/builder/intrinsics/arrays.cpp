#include "heap/access.h"
#include "model/known.h"
#include "optimizer/builder/intrinsics/table.h"
#include "runtime/copying.h"
#include "runtime/kernels/checksum.h"
#include "runtime/kernels/copy.h"
#include "runtime/kernels/text.h"

namespace hearth::opt {
namespace {

using Call = IntrinsicCall;

Built check_index(const Call& call) {
  if (!call.may_speculate()) return std::nullopt;
  call.guard(Condition::kGreaterOrEqual, call[1], call.graph.constant(call[1]->type, 0));
  return call.guard(Condition::kBelow, call[0], call[1]);
}

const Class* array_class_of(const Node* object) {
  const Class* cls = object->facts.cls;
  return cls != nullptr && cls->is_array() ? cls : nullptr;
}

BasicType element_type_of(const Class& array) {
  return array.kind == ClassKind::kReferenceArray ? BasicType::kReference : array.element_type;
}

void move_references(Ref* to, const Ref* from, size_t count) {
  kernels::move_elements(to, from, count * sizeof(Ref));
  mark_cards(to, count);
}

// The ranges have been checked, and the target can hold what the source does.
void move(const Call& call, BasicType type, Node* source, Node* source_index, Node* target, Node* target_index,
          Node* count) {
  const bool holds_references = type == BasicType::kReference;
  Node* size = call.builder.add(Op::kBitcast, Type::kI64, {count});
  if (!holds_references && size_of(type) > 1) size = call.op(Op::kMul, size, call.graph.long_constant(size_of(type)));
  call.allocated(target);
  Node* from = call.address(call.allocated(source), type, source_index);
  Node* to = call.address(target, type, target_index);
  holds_references
      ? call.kernel<move_references>("move_references", elements_of(type), {to, from, size}, Type::kVoid)
      : call.kernel<kernels::move_elements>("move_elements", elements_of(type), {to, from, size}, Type::kVoid);
}

// Whether every element of one array is sure to fit in the other.
bool are_compatible(Node* source, Node* target) {
  const Class* from = array_class_of(source);
  const Class* to = array_class_of(target);
  if (from == nullptr || to == nullptr) return false;
  return base_of(source) == base_of(target) || ((target->facts.is_exact || to->is_leaf()) && from->is_subtype_of(*to));
}

int32_t copy_if_plain(Ref source, int32_t source_index, Ref target, int32_t target_index, int32_t length) {
  return try_copy_array(source, source_index, target, target_index, length) ? 1 : 0;
}

// Where the kernel declines it has done nothing, so the interpreter can start over.
void copy_any_array(const Call& call) {
  const Class* known = array_class_of(call[2]) != nullptr ? array_class_of(call[2]) : array_class_of(call[0]);
  const LocationSet written = known != nullptr ? elements_of(element_type_of(*known))
                                               : (elements_of(BasicType::kReference) * 2 - 1) & kAllLocations;
  Node* before = call.builder.checkpoint();
  Node* copied =
      call.kernel<copy_if_plain>("arraycopy", written, {call[0], call[1], call[2], call[3], call[4]}, Type::kI32);
  call.builder.guard_at(before, {Condition::kNotEqual, copied, call.boolean(false)}, Trap::kIntrinsic);
}

Built copy_array(const Call& call) {
  if (!call.may_speculate()) return std::nullopt;
  Node* arrays[] = {call[0], call[2]};
  // An array of primitives says what the other must be.
  for (const size_t side : {0, 1}) {
    const Class* cls = array_class_of(arrays[1 - side]);
    if (cls == nullptr || cls->kind != ClassKind::kPrimitiveArray || array_class_of(arrays[side]) != nullptr) continue;
    arrays[side] = call.guard(Condition::kExactClass, call.non_null(2 * side), call.graph.class_constant(*cls));
  }
  if (!are_compatible(arrays[0], arrays[1])) {
    copy_any_array(call);
    return kNoResult;
  }
  const BasicType type = element_type_of(*array_class_of(arrays[0]));
  for (const size_t side : {0, 1}) {
    arrays[side] = call.guard(Condition::kNotEqual, arrays[side], call.graph.null());
    call.check_range(call.builder.array_length(arrays[side]), call[2 * side + 1], call[4]);
  }
  move(call, type, arrays[0], call[1], arrays[1], call[3], call[4]);
  return kNoResult;
}

// Most arrays are of the class that they are declared with.
Built clone_array(const Call& call) {
  Node* original = call[0];
  const Class* cls = array_class_of(original);
  if (cls == nullptr) return std::nullopt;
  if (!original->facts.is_exact && !cls->is_leaf()) {
    if (!call.may_speculate()) return std::nullopt;
    original = call.guard(Condition::kExactClass, original, call.graph.class_constant(*cls));
  }
  Node* length = call.builder.array_length(original);
  Node* copy = call.builder.new_array(*cls, length);
  move(call, element_type_of(*cls), original, call.number(0), copy, call.number(0), length);
  return copy;
}

int32_t mismatch_in_heap(Ref one, int64_t one_offset, Ref other, int64_t other_offset, int32_t length,
                         int32_t element_shift) {
  return kernels::mismatch_of_elements(&one.field<uint8_t>(one_offset), &other.field<uint8_t>(other_offset), length,
                                       element_shift);
}

// Memory outside the heap may fault.
Built mismatch(const Call& call) {
  if (!call.may_speculate()) return std::nullopt;
  Node* one = call.non_null(0);
  return call.kernel<mismatch_in_heap>("mismatch", kWritesNothing,
                                       {one, call[1], call.non_null(2), call[3], call[4], call[5]});
}

template <uint32_t (*kChecksum)(uint32_t, std::span<const uint8_t>)>
uint32_t checksum_of(uint32_t sum, const uint8_t* bytes, uint32_t count) {
  return kChecksum(sum, {bytes, count});
}

// Of (sum, array, start, count), or with an end for the count.
template <auto kChecksum, bool kTakesEnd>
Built checksum(const Call& call) {
  if (!call.may_speculate()) return std::nullopt;
  Node* array = call.allocated(call.non_null(1));
  Node* count = kTakesEnd ? call.op(Op::kSub, call[3], call[2]) : call[3];
  call.check_range(call.builder.array_length(array), call[2], count);
  return call.kernel<checksum_of<kChecksum>>("checksum", kWritesNothing,
                                             {call[0], call.address(array, BasicType::kByte, call[2]), count});
}

}  // namespace

void add_array_intrinsics(IntrinsicTable& table) {
  table.add({"jdk/internal/util/Preconditions"}, "checkIndex", check_index);
  table.add({"java/lang/System"}, "arraycopy", copy_array);
  table.add({"java/lang/Object"}, "clone", clone_array);
  table.add({"jdk/internal/util/ArraysSupport"}, "vectorizedMismatch", mismatch);
  table.add({"java/util/zip/CRC32"}, "updateBytes0", checksum<kernels::crc32, false>);
  table.add({"java/util/zip/CRC32C"}, "updateBytes", checksum<kernels::crc32c, true>);
}

}  // namespace hearth::opt
