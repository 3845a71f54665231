#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "model/object.h"
#include "thread/thread.h"

namespace hearth {

struct YoungOutcome {
  size_t promoted_bytes = 0;
  std::array<size_t, status::kMaxAge + 1> survivor_bytes_by_age{};
  std::vector<uint32_t> cleaned_cards;  // If `lists_cards`.
};

// Empties eden and the survivor space in use. Objects that have survived `tenuring_age` collections already, and
// those for which the other survivor space has no room, go to the old space. The world is stopped, with no buffers.
YoungOutcome collect_young(std::span<Thread* const> threads, uint32_t tenuring_age, bool lists_cards, int workers);

}  // namespace hearth
