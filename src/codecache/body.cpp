#include "codecache/body.h"

#include <algorithm>

#include "heap/access.h"

namespace hearth {

void SafepointTableDeleter::operator()(SafepointTable* table) const {
  for (const SafepointTable::Constant& constant : table->constants) {
    if (constant.root != nullptr) delete_loader_root(*constant.owner, constant.root);
  }
  delete table;
}

size_t Body::side_table_bytes() const {
  size_t optimized = 0;
  if (const Speculation* tables = speculation()) {
    optimized = sizeof(Speculation) + tables->safepoints->size_in_bytes() + tables->assumptions.capacity() * sizeof(Assumption) +
                tables->inlined.capacity() * sizeof(LowPtr<Method>);
  }
  return optimized + sizeof(Body) + description_.sites.capacity() * sizeof(CodeSite) +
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
