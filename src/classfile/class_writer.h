#pragma once

// Writes the small classes that the VM makes for itself. They have no StackMapTable, and are not verified.

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "classfile/bytecodes.h"
#include "classfile/class_file.h"

namespace hearth {

class ClassWriter {
 public:
  // A final class that extends Object.
  explicit ClassWriter(std::string_view name, std::span<const std::string_view> interfaces = {});

  const std::string& name() const { return name_; }
  uint16_t class_constant(std::string_view name) { return constant(PoolTag::kClass, {utf8(name)}); }
  uint16_t string_constant(std::string_view text) { return constant(PoolTag::kString, {utf8(text)}); }
  uint16_t int_constant(uint32_t value) { return constant(PoolTag::kInteger, {value >> 16, value & UINT16_MAX}); }
  uint16_t member_constant(PoolTag tag, std::string_view holder, std::string_view name, std::string_view descriptor);
  void add_field(uint16_t flags, std::string_view name, std::string_view descriptor);

  // These gather the code of the next method.
  void emit(Bytecode op) { code_ += static_cast<char>(op); }
  void emit(Bytecode op, uint16_t operand);
  // They return the next local.
  uint32_t load(BasicType type, uint32_t local) { return access_local(Bytecode::k_iload, type, local); }
  uint32_t store(BasicType type, uint32_t local) { return access_local(Bytecode::k_istore, type, local); }
  void return_value(BasicType type);
  void access_field(Bytecode op, std::string_view holder, std::string_view name, std::string_view descriptor) {
    emit(op, member_constant(PoolTag::kFieldref, holder, name, descriptor));
  }
  void call(Bytecode op, std::string_view holder, std::string_view name, std::string_view descriptor,
            PoolTag tag = PoolTag::kMethodref);
  void add_method(uint16_t flags, std::string_view name, std::string_view descriptor, uint16_t max_stack);

  std::vector<uint8_t> finish() const;

 private:
  uint16_t utf8(std::string_view text);
  uint16_t constant(PoolTag tag, std::initializer_list<uint32_t> halves);
  uint16_t share(std::string entry);
  uint32_t access_local(Bytecode of_int, BasicType type, uint32_t local);

  std::string name_;
  std::map<std::string, uint16_t> indices_;
  std::string pool_;
  std::string head_;
  std::string fields_;
  std::string methods_;
  std::string code_;
  uint16_t field_count_ = 0;
  uint16_t method_count_ = 0;
  uint32_t max_locals_ = 0;
};

// "java/lang/Integer" for int.
std::string_view box_class_name(BasicType primitive);

}  // namespace hearth
