#include "runtime/calls.h"

#include <algorithm>

#include "thread/frame.h"

namespace hearth {

Result<Slot> call_with_slots(Mutator& m, Method& method, std::span<const Slot> arguments) {
  HEARTH_DCHECK(m.pending_exception.is_null() && arguments.size() >= method.argument_count);
  std::array<Slot, kRegisterArguments> padded{};
  if (arguments.size() < padded.size()) {
    std::copy(arguments.begin(), arguments.end(), padded.begin());
    arguments = padded;
  }
  const Slot result = entry_stub(&m, &method, arguments.data(), arguments.size());
  if (m.pending_exception) return Raised{};
  return result;
}

}  // namespace hearth
