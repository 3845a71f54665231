#include "codecache/body.h"

#include <algorithm>
#include <cstring>

#include "heap/access.h"

#include "model/method_label.h"

namespace hearth {

void SafepointTableDeleter::operator()(SafepointTable* table) const {
  for (const ObjectConstant& constant : table->constants()) {
    if (constant.root() != nullptr) delete_loader_root(*constant.owner, constant.root());
  }
  delete table;
}

Body::Body(Description& description, uint8_t* code, uint32_t size)
    : safepoints_(std::move(description.safepoints)),
      code_(code),
      method_(description.method),
      size_(size),
      frame_size_(description.frame_size),
      compile_id_(description.compile_id),
      level_(description.level),
      is_profiling_(description.is_profiling),
      is_loop_body_(description.is_loop_body),
      locks_at_entry_(description.locks_at_entry) {}

Body* Body::create(Description& description, const RelocatableCode& source, uint8_t* code) {
  uint32_t previous = 0;
  std::vector<uint8_t> stub_gaps;
  stub_gaps.reserve(source.relocations.size());
  for (const Relocation& relocation : source.relocations) {
    if (relocation.symbol.kind != Symbol::Kind::kStub) continue;
    const uint32_t gap = relocation.offset - previous;
    previous = relocation.offset;
    stub_gaps.insert(stub_gaps.end(), gap / UINT8_MAX, UINT8_MAX);
    stub_gaps.push_back(gap % UINT8_MAX);
  }
  return make(description.assumptions, description.sites, description.entries, stub_gaps, description, code,
              static_cast<uint32_t>(source.bytes.size()));
}

void Body::move_to(uint8_t* code) {
  const auto distance = static_cast<uint32_t>(code - code_);
  std::memmove(code, code_, size_);
  code_ = code;
  for (const uint8_t gap : stub_gaps()) {
    code += gap;
    if (gap == UINT8_MAX) continue;
    uint32_t displacement = 0;
    std::memcpy(&displacement, code, sizeof(displacement));
    displacement -= distance;
    std::memcpy(code, &displacement, sizeof(displacement));
  }
}

BodyLabel Body::label() const {
  return {.method = label_of(method()),
          .level = level(),
          .profiled = is_profiling(),
          .loop_entry_bci = is_loop_body() ? first_entry_bci() : std::nullopt,
          .compile_id = compile_id_,
          .start = address_of(code_),
          .size = size_};
}

size_t Body::side_table_bytes() const { return size_in_bytes() + (is_optimized() ? safepoints_->size_in_bytes() : 0); }

bool Body::has_code_of(const Method& method) const {
  return method_ == &method ||
         (is_optimized() && std::ranges::count(safepoints_->methods(), &method, &LowPtr<Method>::get) != 0);
}

const CodeSite& Body::site_returning_to(const uint8_t* return_address) const {
  const auto offset = static_cast<uint32_t>(return_address - code_);
  return *--std::ranges::partition_point(array<CodeSite>(), [&](const CodeSite& site) { return site.offset < offset; });
}

const uint8_t* Body::entry_at(uint32_t bci) const {
  const std::span entries = array<CodeEntry>();
  const auto found = std::ranges::partition_point(entries, [&](const CodeEntry& entry) { return entry.bci < bci; });
  return found != entries.end() && found->bci == bci ? code_ + found->offset : nullptr;
}

}  // namespace hearth
