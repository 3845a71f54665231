#include "codecache/body.h"

#include <algorithm>

namespace hearth {

size_t Body::side_table_bytes() const {
  return sizeof(Body) + description_.sites.capacity() * sizeof(CodeSite) +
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
