#pragma once

// Xbyak encodes instructions; this adds labels, symbols and the choice between short and long jumps. A jump takes no
// room in the buffer: `finish` sizes all jumps together and splices them in.

#include <cstdint>
#include <cstring>
#include <vector>

#include "codecache/relocatable_code.h"
#include "x64/registers.h"

namespace hearth::x64 {

enum class Label : uint32_t { kNone = UINT32_MAX };

class Assembler : public Xbyak::CodeGenerator {
 public:
  Assembler();

  Label new_label() {
    labels_.push_back({kUnbound, 0});
    return static_cast<Label>(labels_.size() - 1);
  }
  void bind(Label label) { labels_[raw(label)] = position(); }
  Label here() {
    labels_.push_back(position());
    return static_cast<Label>(labels_.size() - 1);
  }
  void jump(When condition, Label target) { splices_.push_back({raw_size(), raw(target), raw(condition)}); }
  void jump(Label target) { jump(When::kAlways, target); }
  // Pads with no-ops; `alignment` is at most 16.
  void align_code(uint32_t alignment) { splices_.push_back({raw_size(), alignment, kAlign}); }

  void load_address(const Reg64& destination, Label label);
  // After an instruction that ends in a displacement from the instruction pointer: points that at `target`.
  void point_displacement_at(Label target);
  // Emits the 32-bit distance from `base` to `target`.
  void emit_distance(Label base, Label target);

  void call_fixed(const uint8_t* target);
  void jump_fixed(When condition, const uint8_t* target);
  void load_fixed_address(const Reg64& destination, const uint8_t* target);

  // A stand-in for the symbol, as the displacement or immediate of the very next instruction, which names no other.
  uint32_t symbol(Symbol::Kind kind, uint32_t value) {
    relocations_.push_back({position(), {kind, value}});
    return kPlaceholder;
  }
  RegExp at(Symbol::Kind kind, const void* address) { return RegExp(symbol(kind, low_address(address))); }

  // The forms that make up most of cold code, without the cost of general operands.
  enum Opcode : uint8_t { kStore = 0x89, kLoad = 0x8B, kCompare = 0x3B, kTest = 0x85, kIncrement = 0xFF };
  void on_registers(Opcode opcode, int reg, int other, bool is_wide) {
    start_instruction(opcode, reg, is_wide, other >> 3);
    put(0xC0 | (reg & 7) << 3 | (other & 7));
  }
  void on_frame(Opcode opcode, int reg, int32_t offset, bool is_wide) {
    start_instruction(opcode, reg, is_wide, 0);
    put((fits_int8(offset) ? 0x45 : 0x85) | (reg & 7) << 3);
    fits_int8(offset) ? put(offset) : put32(offset);
  }
  void on_field(Opcode opcode, int reg, int object, uint32_t offset, bool is_wide) {
    start_instruction(opcode, reg, is_wide, object >> 3 << 1);
    put(0x04 | (reg & 7) << 3);
    put(0xC5 | (object & 7) << 3);
    put32(offset);
  }
  void on_address(Opcode opcode, int reg, uint32_t address) {
    start_instruction(opcode, reg, false, 0);
    put(0x04 | (reg & 7) << 3);
    put(0x25);
    put32(address);
  }
  void load_immediate(const Reg& destination, uint32_t value) {
    start_instruction(0xB8 | (destination.getIdx() & 7), 0, false, destination.getIdx() >> 3);
    put32(value);
  }
  void call_through_rbx() {
    start_instruction(0xFF, 0, false, 0);
    put(0x13);
  }

  void set_if(When condition, const Reg& destination);  // Writes the low byte.
  void move_if(When condition, const Reg32e& destination, const Reg32e& source);

  RelocatableCode finish();
  // After `finish`.
  uint32_t offset_of(Label label) const { return offset_of(labels_[raw(label)]); }

 private:
  static constexpr uint32_t kUnbound = UINT32_MAX;
  static constexpr uint32_t kPlaceholder = 0x7F5AC3E1;
  static constexpr uint8_t kAlign = 0xFF;

  struct Position {
    uint32_t raw_offset;
    uint32_t splices_before;
  };
  struct Splice {
    uint32_t raw_offset;
    uint32_t operand;  // A label, or an alignment.
    uint8_t kind;      // A When, or kAlign.
    uint8_t size = 2;
    uint32_t added_through = 0;  // The size of this splice and all before it.
  };
  struct PendingRelocation {
    Position from;  // The field is the first placeholder from here on.
    Symbol symbol;
  };
  struct Distance {
    Position field;
    Label base;
    Label target;
  };

  void put(int byte_value) { top_[size_++] = static_cast<uint8_t>(byte_value); }
  void put32(uint32_t value) {
    std::memcpy(top_ + size_, &value, sizeof(value));
    size_ += sizeof(value);
  }
  // Makes room for all of it.
  void start_instruction(int opcode, int reg, bool is_wide, int index_and_base_extensions) {
    constexpr size_t kLongestInstruction = 15;
    if (size_ + kLongestInstruction > maxSize_) growMemory();
    const int extensions = (is_wide ? 8 : 0) | reg >> 3 << 2 | index_and_base_extensions;
    if (extensions != 0) put(0x40 | extensions);
    put(opcode);
  }

  uint32_t raw_size() const { return static_cast<uint32_t>(getSize()); }
  Position position() const { return {raw_size(), static_cast<uint32_t>(splices_.size())}; }
  uint32_t offset_of(Position at) const {
    return at.raw_offset + (at.splices_before == 0 ? 0 : splices_[at.splices_before - 1].added_through);
  }
  int32_t displacement_of(const Splice& jump) const;
  void size_splices();
  void emit_splice(const Splice& splice, uint8_t* out) const;

  std::vector<Position> labels_;
  std::vector<Splice> splices_;
  std::vector<PendingRelocation> relocations_;
  std::vector<Distance> distances_;
};

}  // namespace hearth::x64
