#include "classfile/class_writer.h"

#include <algorithm>
#include <utility>

#include "base/bits.h"

namespace hearth {
namespace {

void append_halves(std::string& out, std::initializer_list<uint32_t> halves) {
  for (const uint32_t half : halves) out.append({static_cast<char>(half >> 8), static_cast<char>(half)});
}

// Each family of instructions has its variants in this order.
Bytecode variant_for(Bytecode of_int, BasicType type) {
  const size_t variant = std::string_view("IJFDLV").find(descriptor_letter(type));
  return static_cast<Bytecode>(raw(of_int) + (variant != std::string_view::npos ? variant : 0));
}

}  // namespace

ClassWriter::ClassWriter(std::string_view name, std::span<const std::string_view> interfaces) : name_(name) {
  append_halves(head_, {kAccSuper | kAccFinal | kAccSynthetic, class_constant(name), class_constant("java/lang/Object"),
                        static_cast<uint32_t>(interfaces.size())});
  for (const std::string_view interface : interfaces) append_halves(head_, {class_constant(interface)});
}

uint16_t ClassWriter::share(std::string entry) {
  const auto [found, is_new] = indices_.try_emplace(std::move(entry), indices_.size() + 1);
  if (is_new) pool_ += found->first;
  return found->second;
}

uint16_t ClassWriter::utf8(std::string_view text) {
  std::string entry(1, static_cast<char>(PoolTag::kUtf8));
  append_halves(entry, {static_cast<uint32_t>(text.size())});
  return share(std::move(entry += text));
}

uint16_t ClassWriter::constant(PoolTag tag, std::initializer_list<uint32_t> halves) {
  std::string entry(1, static_cast<char>(tag));
  append_halves(entry, halves);
  return share(std::move(entry));
}

uint16_t ClassWriter::member_constant(PoolTag tag, std::string_view holder, std::string_view name,
                                      std::string_view descriptor) {
  return constant(tag, {class_constant(holder), constant(PoolTag::kNameAndType, {utf8(name), utf8(descriptor)})});
}

void ClassWriter::add_field(uint16_t flags, std::string_view name, std::string_view descriptor) {
  append_halves(fields_, {flags, utf8(name), utf8(descriptor), 0});
  ++field_count_;
}

void ClassWriter::emit(Bytecode op, uint16_t operand) {
  emit(op);
  append_halves(code_, {operand});
}

uint32_t ClassWriter::access_local(Bytecode of_int, BasicType type, uint32_t local) {
  if (local > UINT8_MAX) {
    emit(Bytecode::k_wide);
    emit(variant_for(of_int, type), local);
  } else {
    emit(variant_for(of_int, type));
    code_ += static_cast<char>(local);
  }
  max_locals_ = std::max(max_locals_, local + slot_count(type));
  return local + slot_count(type);
}

void ClassWriter::return_value(BasicType type) { emit(variant_for(Bytecode::k_ireturn, type)); }

void ClassWriter::call(Bytecode op, std::string_view holder, std::string_view name, std::string_view descriptor,
                       PoolTag tag) {
  emit(op, member_constant(tag, holder, name, descriptor));
  if (op == Bytecode::k_invokeinterface) append_halves(code_, {(parameter_slot_count(descriptor) + 1) << 8});
}

void ClassWriter::add_method(uint16_t flags, std::string_view name, std::string_view descriptor, uint16_t max_stack) {
  constexpr uint32_t kCodeAttributeOverhead = 12;
  const auto length = static_cast<uint32_t>(code_.size());
  const uint32_t max_locals = std::max(std::exchange(max_locals_, 0), parameter_slot_count(descriptor) + 1);
  append_halves(methods_, {flags, utf8(name), utf8(descriptor), 1, utf8("Code"), 0, length + kCodeAttributeOverhead,
                           max_stack, max_locals, 0, length});
  methods_ += std::exchange(code_, {});
  append_halves(methods_, {0, 0});
  ++method_count_;
}

std::vector<uint8_t> ClassWriter::finish() const {
  std::string bytes;
  append_halves(bytes, {0xCAFE, 0xBABE, 0, kMaxMajorVersion, static_cast<uint32_t>(indices_.size() + 1)});
  append_halves(bytes.append(pool_).append(head_), {field_count_});
  append_halves(bytes.append(fields_), {method_count_});
  append_halves(bytes.append(methods_), {0});
  return {bytes.begin(), bytes.end()};
}

std::string_view box_class_name(BasicType primitive) {
  static constexpr char kNames[][20] = {"java/lang/Boolean", "java/lang/Character", "java/lang/Float",
                                        "java/lang/Double",  "java/lang/Byte",      "java/lang/Short",
                                        "java/lang/Integer", "java/lang/Long"};
  return kNames[raw(primitive) - raw(BasicType::kBoolean)];
}

}  // namespace hearth
