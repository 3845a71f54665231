#include "x64/assembler.h"

#include <cstdlib>
#include <cstring>

#include "codecache/code_cache.h"

namespace hearth::x64 {
namespace {

constexpr size_t kFirstBufferSize = 4000;
constexpr size_t kExpectedLabels = 64;
constexpr int kMaxSizingRounds = 8;

class BufferAllocator final : public Xbyak::Allocator {
 public:
  uint8_t* alloc(size_t size) override { return static_cast<uint8_t*>(std::malloc(size)); }
  void free(uint8_t* buffer) override { std::free(buffer); }
  bool useProtect() const override { return false; }
};

Xbyak::Allocator* buffer_allocator() {
  static auto* allocator = new BufferAllocator;
  return allocator;
}

// The sequences that the processor manuals recommend.
void fill_with_nops(uint8_t* out, uint32_t size) {
  static constexpr uint8_t kNops[8][8] = {{0x90},
                                          {0x66, 0x90},
                                          {0x0F, 0x1F, 0x00},
                                          {0x0F, 0x1F, 0x40, 0x00},
                                          {0x0F, 0x1F, 0x44, 0x00, 0x00},
                                          {0x66, 0x0F, 0x1F, 0x44, 0x00, 0x00},
                                          {0x0F, 0x1F, 0x80, 0x00, 0x00, 0x00, 0x00},
                                          {0x0F, 0x1F, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00}};
  while (size > 0) {
    const uint32_t piece = std::min(size, 8U);
    std::memcpy(out, kNops[piece - 1], piece);
    out += piece;
    size -= piece;
  }
}

}  // namespace

Assembler::Assembler() : CodeGenerator(kFirstBufferSize, Xbyak::AutoGrow, buffer_allocator()) {
  labels_.reserve(kExpectedLabels);
  splices_.reserve(kExpectedLabels / 2);
  relocations_.reserve(kExpectedLabels / 2);
}

void Assembler::load_address(const Reg64& destination, Label label) {
  lea(destination, ptr[rip]);
  point_displacement_at(label);
}

void Assembler::point_displacement_at(Label target) {
  Position field = position();
  field.raw_offset -= sizeof(int32_t);
  distances_.push_back({field, here(), target});
}

void Assembler::emit_distance(Label base, Label target) {
  distances_.push_back({position(), base, target});
  dd(0);
}

void Assembler::call_fixed(const uint8_t* target) {
  start_instruction(0xE8, 0, false, 0);
  put32(symbol(Symbol::Kind::kStub, symbol_of_fixed_code(target).value));
}

void Assembler::jump_fixed(When condition, const uint8_t* target) {
  if (condition == When::kAlways) {
    db(0xE9);
  } else {
    db(0x0F);
    db(0x80 | raw(condition));
  }
  dd(symbol(Symbol::Kind::kStub, symbol_of_fixed_code(target).value));
}

void Assembler::load_fixed_address(const Reg64& destination, const uint8_t* target) {
  lea(destination, ptr[rip + static_cast<int>(symbol(Symbol::Kind::kStub, symbol_of_fixed_code(target).value))]);
}

void Assembler::set_if(When condition, const Reg& destination) {
  if (destination.getIdx() >= 4) db(destination.isExtIdx() ? 0x41 : 0x40);
  db(0x0F);
  db(0x90 | raw(condition));
  db(0xC0 | (destination.getIdx() & 7));
}

void Assembler::move_if(When condition, const Reg32e& destination, const Reg32e& source) {
  cmovo(destination, source);
  top_[size_ - 2] |= raw(condition);
}

int32_t Assembler::displacement_of(const Splice& jump) const {
  HEARTH_CHECK(labels_[jump.operand].raw_offset != kUnbound);
  return static_cast<int32_t>(offset_of(labels_[jump.operand]) - (jump.raw_offset + jump.added_through));
}

// Jumps start short and only grow. Padding counts in full until they have settled, so it cannot put one out of reach.
void Assembler::size_splices() {
  const auto add_up = [this](bool exact_padding) {
    uint32_t added = 0;
    for (Splice& splice : splices_) {
      if (splice.kind == kAlign) {
        splice.size = (splice.operand - 1) & (exact_padding ? -(splice.raw_offset + added) : UINT32_MAX);
      }
      splice.added_through = added += splice.size;
    }
  };
  bool grew = true;
  for (int round = 0; grew; ++round) {
    add_up(false);
    grew = false;
    for (Splice& splice : splices_) {
      if (splice.kind == kAlign || splice.size != 2) continue;
      if (round < kMaxSizingRounds && fits_int8(displacement_of(splice))) continue;
      splice.size = splice.kind == raw(When::kAlways) ? 5 : 6;
      grew = true;
    }
  }
  add_up(true);
}

void Assembler::emit_splice(const Splice& splice, uint8_t* out) const {
  if (splice.kind == kAlign) return fill_with_nops(out, splice.size);
  const int32_t displacement = displacement_of(splice);
  const bool always = splice.kind == raw(When::kAlways);
  if (splice.size == 2) {
    out[0] = always ? 0xEB : 0x70 | splice.kind;
    out[1] = static_cast<uint8_t>(displacement);
    return;
  }
  if (!always) *out++ = 0x0F;
  *out++ = always ? 0xE9 : 0x80 | splice.kind;
  std::memcpy(out, &displacement, sizeof(displacement));
}

RelocatableCode Assembler::finish() {
  if (const int error = Xbyak::GetError(); error != 0) fatal("cannot encode: {}", Xbyak::ConvertErrorToString(error));
  size_splices();
  RelocatableCode code;
  code.bytes.resize(offset_of(position()));
  uint8_t* out = code.bytes.data();
  uint32_t copied = 0;
  for (const Splice& splice : splices_) {
    out = std::copy(top_ + copied, top_ + splice.raw_offset, out);
    copied = splice.raw_offset;
    emit_splice(splice, out);
    out += splice.size;
  }
  std::copy(top_ + copied, top_ + size_, out);

  for (const Distance& distance : distances_) {
    const uint32_t value = offset_of(distance.target) - offset_of(distance.base);
    std::memcpy(&code.bytes[offset_of(distance.field)], &value, sizeof(value));
  }
  code.relocations.reserve(relocations_.size());
  for (const PendingRelocation& pending : relocations_) {
    uint32_t offset = offset_of(pending.from);
    while (std::memcmp(&code.bytes[offset], &kPlaceholder, sizeof(kPlaceholder)) != 0) ++offset;
    HEARTH_DCHECK(offset - offset_of(pending.from) < 12);
    code.relocations.push_back({offset, pending.symbol});
  }
  return code;
}

}  // namespace hearth::x64
