#include "codecache/body.h"

#include <algorithm>
#include <cstring>

#include "heap/access.h"

namespace hearth {

void SafepointTableDeleter::operator()(SafepointTable* table) const {
  for (const SafepointTable::Constant& constant : table->constants) {
    if (constant.root != nullptr) delete_loader_root(*constant.owner, constant.root);
  }
  delete table;
}

Body::Body(Description description, const RelocatableCode& source, uint8_t* code)
    : description_(std::move(description)), code_(code), size_(static_cast<uint32_t>(source.bytes.size())) {
  uint32_t previous = 0;
  stub_displacements_.reserve(std::ranges::count(source.relocations, Symbol::Kind::kStub,
                                                 [](const Relocation& each) { return each.symbol.kind; }));
  for (const Relocation& relocation : source.relocations) {
    if (relocation.symbol.kind != Symbol::Kind::kStub) continue;
    const uint32_t gap = relocation.offset - previous;
    previous = relocation.offset;
    stub_displacements_.insert(stub_displacements_.end(), gap / UINT8_MAX, UINT8_MAX);
    stub_displacements_.push_back(gap % UINT8_MAX);
  }
}

void Body::move_to(uint8_t* code) {
  const auto distance = static_cast<uint32_t>(code - code_);
  std::memmove(code, code_, size_);
  code_ = code;
  for (const uint8_t gap : stub_displacements_) {
    code += gap;
    if (gap == UINT8_MAX) continue;
    uint32_t displacement = 0;
    std::memcpy(&displacement, code, sizeof(displacement));
    displacement -= distance;
    std::memcpy(code, &displacement, sizeof(displacement));
  }
}

size_t Body::side_table_bytes() const {
  size_t optimized = 0;
  if (const Speculation* tables = speculation()) {
    optimized = sizeof(Speculation) + tables->safepoints->size_in_bytes() +
                tables->assumptions.capacity() * sizeof(Assumption) +
                tables->inlined.capacity() * sizeof(LowPtr<Method>);
  }
  return optimized + sizeof(Body) + stub_displacements_.capacity() + description_.sites.capacity() * sizeof(CodeSite) +
         description_.entries.capacity() * sizeof(CodeEntry);
}

const CodeSite& Body::site_returning_to(const uint8_t* return_address) const {
  const auto offset = static_cast<uint32_t>(return_address - code_);
  return *--std::ranges::partition_point(description_.sites,
                                         [&](const CodeSite& site) { return site.offset < offset; });
}

const uint8_t* Body::entry_at(uint32_t bci) const {
  const auto& entries = description_.entries;
  const auto found = std::ranges::partition_point(entries, [&](const CodeEntry& entry) { return entry.bci < bci; });
  return found != entries.end() && found->bci == bci ? code_ + found->offset : nullptr;
}

}  // namespace hearth
