#pragma once

// A stored body: its rank, its symbols, the optimizer's findings, then its code and side tables.

#include <compare>
#include <optional>
#include <string_view>

#include "optimizer/builder/vm_view.h"
#include "optimizer/x64/generate_code.h"
#include "store/bytes.h"

namespace hearth::store {

// Of two bodies for one method, the one that relies on more has seen more of the program.
struct BodyRank {
  OptLevel level;
  uint32_t findings;

  auto operator<=>(const BodyRank&) const = default;
};

struct EncodedBody {
  BodyRank rank;
  Writer bytes;
};

// Nothing if the code names something that another run could not find.
std::optional<EncodedBody> encode_body(const OptimizationRequest& request, const opt::VmView& vm,
                                       const opt::GeneratedCode& code);

BodyRank rank_of(Bytes body);

struct Refusal {
  std::string_view reason;  // With {} for the place.
  opt::Subject place = {};
};
// Asks the body's questions again, and offers it to `install` if the answers are the same.
std::optional<Refusal> decode_body(Mutator& m, Bytes body, OptimizationRequest request,
                                   FunctionRef<bool(CompiledMethod&)> install);

}  // namespace hearth::store
