#include "classfile/method_equivalence.h"

#include <algorithm>

#include "classfile/instruction.h"

namespace hearth {
namespace {

// Dynamic constants may form a cycle or a huge tree. Past this many steps for one operand they count as different.
constexpr int kMaxSteps = 1000;

class Comparison {
 public:
  Comparison(const ClassFile& one, const ClassFile& other) : one_(one), other_(other) {}

  bool same_code(std::span<const uint8_t> one, std::span<const uint8_t> other) {
    if (one.size() != other.size()) return false;
    for (uint32_t bci = 0; bci < one.size(); bci = Instruction(one.data(), bci).next_bci()) {
      if (one[bci] != other[bci] || !Instruction::is_well_formed(one, bci)) return false;
      const Instruction left(one.data(), bci);
      uint32_t compared = 1;
      if (const uint32_t size = left.is_wide() ? 0 : pool_index_size(left.opcode()); size != 0) {
        if (!same_operand(left.pool_index(), Instruction(other.data(), bci).pool_index())) return false;
        compared += size;
      }
      if (!std::equal(one.data() + bci + compared, one.data() + left.next_bci(), other.data() + bci + compared))
        return false;
    }
    return true;
  }

  bool same_handlers(PackedTable<ExceptionHandler> one, PackedTable<ExceptionHandler> other) {
    for (uint32_t row = 0; row < one.size() && one.size() == other.size(); ++row) {
      const ExceptionHandler left = one[row];
      const ExceptionHandler right = other[row];
      if (left.start_bci != right.start_bci || left.end_bci != right.end_bci || left.handler_bci != right.handler_bci ||
          !same_operand(left.catch_type_index, right.catch_type_index)) {
        return false;
      }
    }
    return one.size() == other.size();
  }

 private:
  static uint32_t pool_index_size(Bytecode op) {
    switch (bytecode_info(op).operands) {
      case Operands::kPool8: return 1;
      case Operands::kPool16:
      case Operands::kPool16Padded:
      case Operands::kPoolDimensions: return 2;
      default: return 0;
    }
  }

  bool same_operand(uint16_t left, uint16_t right) {
    steps_ = 0;
    return same_constant(left, right);
  }

  static bool same_signature(const NameAndType& left, const NameAndType& right) {
    return left.name == right.name && left.descriptor == right.descriptor;
  }

  bool same_dynamic(const DynamicRef& left, const DynamicRef& right) {
    const BootstrapMethod first = one_.bootstrap_method(left.bootstrap_index);
    const BootstrapMethod second = other_.bootstrap_method(right.bootstrap_index);
    bool is_same = same_signature(left, right) && first.arguments.size() == second.arguments.size() &&
                   same_constant(first.handle_index, second.handle_index);
    for (uint32_t i = 0; is_same && i < first.arguments.size(); ++i)
      is_same = same_constant(first.arguments[i], second.arguments[i]);
    return is_same;
  }

  bool same_constant(uint16_t left, uint16_t right) {
    using enum PoolTag;
    if (left == 0 || right == 0) return left == right;
    if (++steps_ > kMaxSteps || left >= one_.pool_size() || !other_.has_tag(right, one_.tag(left))) return false;
    switch (one_.tag(left)) {
      case kInteger:
      case kFloat: return one_.int_at(left) == other_.int_at(right);
      case kLong:
      case kDouble: return one_.long_at(left) == other_.long_at(right);
      case kClass:
      case kString:
      case kMethodType: return one_.string(left) == other_.string(right);
      case kFieldref:
      case kMethodref:
      case kInterfaceMethodref:
        return same_signature(one_.member_ref(left), other_.member_ref(right)) &&
               same_constant(one_.member_ref(left).class_index, other_.member_ref(right).class_index);
      case kMethodHandle:
        return one_.method_handle(left).kind == other_.method_handle(right).kind &&
               same_constant(one_.method_handle(left).member_index, other_.method_handle(right).member_index);
      case kDynamic:
      case kInvokeDynamic: return same_dynamic(one_.dynamic(left), other_.dynamic(right));
      default: return false;
    }
  }

  const ClassFile& one_;
  const ClassFile& other_;
  int steps_ = 0;
};

bool is_same_line(const LineNumber& one, const LineNumber& other) {
  return one.start_bci == other.start_bci && one.line == other.line;
}

}  // namespace

bool are_equivalent(const ClassFile& one_file, const MethodInfo& one, const ClassFile& other_file,
                    const MethodInfo& other) {
  if (one.flags != other.flags || one.vm_annotations != other.vm_annotations) return false;
  if (!one.has_code()) return true;
  Comparison comparison(one_file, other_file);
  return one.max_locals == other.max_locals && comparison.same_code(one_file.code(one), other_file.code(other)) &&
         comparison.same_handlers(one_file.exception_table(one), other_file.exception_table(other)) &&
         one_file.source_file() == other_file.source_file() &&
         std::ranges::equal(one_file.line_numbers(one), other_file.line_numbers(other), is_same_line);
}

}  // namespace hearth
