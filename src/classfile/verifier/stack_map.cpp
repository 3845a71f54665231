// Decodes the StackMapTable attribute (JVMS 4.7.4).
#include <fmt/format.h>

#include "classfile/verifier/method_verifier.h"

namespace hearth::verifier {
namespace {

// The first frame_type of each form.
constexpr uint8_t kSameLocalsOneOperand = 64;
constexpr uint8_t kReserved = 128;
constexpr uint8_t kSameLocalsOneOperandExtended = 247;
constexpr uint8_t kSameExtended = 251;  // Those just below chop, and those just above append.
constexpr uint8_t kFull = 255;

enum class Item : uint8_t {
  kTop,
  kInteger,
  kFloat,
  kDouble,
  kLong,
  kNull,
  kUninitializedThis,
  kObject,
  kUninitialized
};

bool is_reserved(uint8_t frame_type) { return frame_type >= kReserved && frame_type < kSameLocalsOneOperandExtended; }

uint32_t read_offset_delta(ByteReader& in, uint8_t frame_type) {
  return frame_type < kReserved ? frame_type % kSameLocalsOneOperand : in.u2();
}

// `count` verification types as the file has them, sound or not.
std::string describe_items(ByteReader& in, uint32_t count) {
  constexpr const char* kNames[] = {"Top",  "Integer",           "Float",  "Double",       "Long",
                                    "Null", "UninitializedThis", "Object", "Uninitialized"};
  std::string text;
  for (; count > 0 && !in.overran(); --count) {
    const uint8_t tag = in.u1();
    text += tag < std::size(kNames) ? kNames[tag] : fmt::format("BAD:{}", tag);
    if (Item{tag} == Item::kObject || Item{tag} == Item::kUninitialized) text += fmt::format("[#{}]", in.u2());
    if (count > 1) text += ',';
  }
  return text;
}

std::string describe_frame(ByteReader& in, uint8_t frame_type, uint32_t bci) {
  if (frame_type < kSameLocalsOneOperand) return fmt::format("same_frame(@{})", bci);
  if (frame_type <= kSameLocalsOneOperandExtended) {
    return fmt::format("same_locals_1_stack_item_{}(@{},{})", frame_type < kReserved ? "frame" : "extended", bci,
                       describe_items(in, 1));
  }
  if (frame_type < kSameExtended) return fmt::format("chop_frame(@{},{})", bci, kSameExtended - frame_type);
  if (frame_type == kSameExtended) return fmt::format("same_frame_extended(@{})", bci);
  if (frame_type < kFull)
    return fmt::format("append_frame(@{},{})", bci, describe_items(in, frame_type - kSameExtended));
  const std::string locals = describe_items(in, in.u2());
  return fmt::format("full_frame(@{},{{{}}},{{{}}})", bci, locals, describe_items(in, in.u2()));
}

}  // namespace

MethodVerifier::DeclaredFrame MethodVerifier::entry_frame() {
  frames_.clear();
  declared_stacks_.clear();
  declared_locals_.assign(1, {});
  DeclaredFrame frame{};
  if (!method_->is_static()) {
    const bool must_initialize = file_.name(*method_) == "<init>" && types_.this_class() != TypeSystem::kObject;
    declare_local(frame, must_initialize ? Type::kUninitializedThis : types_.this_class());
  }
  const TypeSystem::Signature signature = types_.signature(method_->descriptor_index);
  for (const Type parameter : signature.parameters) declare_local(frame, parameter);
  return_type_ = signature.result;
  return frame;
}

void MethodVerifier::read_stack_map(DeclaredFrame frame) {
  const std::span<const uint8_t> body = file_.find_attribute(file_.code_attributes(*method_), "StackMapTable");
  if (body.empty()) return;
  ByteReader in(body);
  uint32_t next_bci = 0;
  for (uint32_t count = in.u2(); count > 0; --count) {
    const uint8_t frame_type = in.u1();
    if (is_reserved(frame_type)) return fail_format("StackMapTable format error: reserved frame type");
    const uint32_t bci = next_bci + read_offset_delta(in, frame_type);
    read_frame(in, frame_type, frame);
    if (in.overran() || failed()) break;
    if (!is_instruction(bci)) return fail("StackMapTable error: bad offset");
    frames_.push_back(frame);
    positions_[bci].frame_number = static_cast<uint16_t>(frames_.size());
    next_bci = bci + 1;
  }
  if (in.overran() || !in.at_end()) fail_format("StackMapTable format error: wrong attribute size");
}

std::string MethodVerifier::describe_stack_map() const {
  const std::span<const uint8_t> body = file_.find_attribute(file_.code_attributes(*method_), "StackMapTable");
  if (body.empty()) return {};
  std::string text = "  Stackmap Table:\n";
  ByteReader in(body);
  for (uint32_t count = in.u2(), next_bci = 0; count > 0 && !in.overran(); --count) {
    const uint8_t frame_type = in.u1();
    if (is_reserved(frame_type)) break;
    const uint32_t bci = next_bci + read_offset_delta(in, frame_type);
    text += fmt::format("    {}\n", describe_frame(in, frame_type, bci));
    next_bci = bci + 1;
  }
  return text;
}

// Turns the previous frame into the next.
void MethodVerifier::read_frame(ByteReader& in, uint8_t frame_type, DeclaredFrame& frame) {
  uint32_t new_locals = 0;
  if (frame_type == kFull) {
    frame.last_local = 0;
    new_locals = in.u2();
  } else if (frame_type >= kSameExtended) {
    new_locals = frame_type - kSameExtended;
  } else if (frame_type > kSameLocalsOneOperandExtended) {
    for (uint32_t i = frame_type; i < kSameExtended; ++i) {
      if (frame.last_local == 0) return fail_format("StackMapTable format error: bad chop");
      frame.last_local = declared_locals_[frame.last_local].previous;
    }
  }
  frame.is_this_uninitialized = declared_locals_[frame.last_local].has_uninitialized_this;
  for (; new_locals > 0 && !in.overran(); --new_locals) declare_local(frame, read_type(in));

  frame.first_stack_slot = static_cast<uint32_t>(declared_stacks_.size());
  frame.stack_depth = 0;
  uint32_t operands = frame_type >= kSameLocalsOneOperand && frame_type <= kSameLocalsOneOperandExtended ? 1 : 0;
  if (frame_type == kFull) operands = in.u2();
  for (; operands > 0 && !in.overran(); --operands) declare_operand(frame, read_type(in));
}

Type MethodVerifier::read_type(ByteReader& in) {
  switch (static_cast<Item>(in.u1())) {
    case Item::kTop: return Type::kTop;
    case Item::kInteger: return Type::kInt;
    case Item::kFloat: return Type::kFloat;
    case Item::kDouble: return Type::kDouble;
    case Item::kLong: return Type::kLong;
    case Item::kNull: return Type::kNull;
    case Item::kUninitializedThis: return Type::kUninitializedThis;
    case Item::kObject: {
      const uint16_t index = in.u2();
      if (file_.has_tag(index, PoolTag::kClass)) return types_.class_constant(index);
      fail_format("StackMapTable format error: bad class index");
      break;
    }
    case Item::kUninitialized: {
      const uint16_t bci = in.u2();
      if (is_instruction(bci) && static_cast<Bytecode>(code_[bci]) == Bytecode::k_new)
        return {Type::kUninitialized, bci};
      fail_format("StackMapTable format error: bad offset for Uninitialized");
      break;
    }
    default: fail_format("StackMapTable format error: bad verification type");
  }
  return Type::kTop;
}

void MethodVerifier::declare_local(DeclaredFrame& frame, Type type) {
  const DeclaredLocal previous = declared_locals_[frame.last_local];
  const uint32_t end_slot = previous.end_slot + (type.is_wide() ? 2 : 1);
  if (end_slot > method_->max_locals) return fail_format("StackMapTable format error: bad type array size");
  frame.is_this_uninitialized = previous.has_uninitialized_this || type == Type::kUninitializedThis;
  declared_locals_.push_back({type, frame.last_local, end_slot, frame.is_this_uninitialized});
  frame.last_local = static_cast<uint32_t>(declared_locals_.size() - 1);
}

void MethodVerifier::declare_operand(DeclaredFrame& frame, Type type) {
  declared_stacks_.push_back(type);
  if (type.is_wide()) declared_stacks_.emplace_back(Type::kSecondHalf);
  frame.stack_depth = static_cast<uint32_t>(declared_stacks_.size() - frame.first_stack_slot);
  frame.is_this_uninitialized |= type == Type::kUninitializedThis;
  if (frame.stack_depth > method_->max_stack) fail_format("StackMapTable format error: bad type array size");
}

}  // namespace hearth::verifier
