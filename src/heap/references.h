#pragma once

// java.lang.ref: what a collection does with the references that it has discovered.

#include <cstdint>
#include <span>

#include "heap/reference_fields.h"

namespace hearth {

// A collection that has traced all that is strongly reachable.
class Tracer {
 public:
  // The object's address from now on, or null if it has not been reached.
  virtual Ref survivor_of(Ref object) = 0;
  // Traces from the references' referents, taking every reference found on the way as strong.
  virtual void revive_referents(std::span<const Ref> references) = 0;

 protected:
  ~Tracer() = default;
};

// A FinalReference keeps its referent when it is queued, and from then on holds it strongly.
inline bool is_discoverable(Ref reference, ClassKind kind) {
  return kind != ClassKind::kFinalReference || get(reference, field::Reference_next).is_null();
}

// Clears, or for finalization revives, the referents that were not reached, and makes their references pending.
void process_references(std::span<const Ref> discovered, Tracer& tracer);

// The head of the pending list, which is a root.
Ref* pending_list_root();
// Wakes the Reference Handler if it has work.
void announce_pending_references();

// SoftReference.clock, in milliseconds. The VM advances it at each collection.
int64_t soft_reference_clock();
void advance_soft_reference_clock();

}  // namespace hearth
