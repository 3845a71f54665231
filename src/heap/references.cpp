#include "heap/references.h"

#include <vector>

#include "base/os.h"
#include "heap/access.h"
#include "heap/heap.h"

namespace hearth {
namespace {

constinit Ref pending_list;
constinit std::atomic<uint32_t> announcements = 0;
constinit int64_t clock_millis = 0;

void make_pending(Ref reference) {
  store_reference(discovered_slot(reference), std::exchange(pending_list, reference));
}

// Updates the referent if it has been reached.
bool referent_survives(Ref reference, Tracer& tracer) {
  const Ref survivor = tracer.survivor_of(referent_slot(reference));
  if (survivor.is_null()) return false;
  store_reference(referent_slot(reference), survivor);
  return true;
}

void clear_unless_reached(Ref reference, Tracer& tracer) {
  if (referent_survives(reference, tracer)) return;
  referent_slot(reference) = Ref();
  make_pending(reference);
}

}  // namespace

void process_references(std::span<const Ref> discovered, Tracer& tracer) {
  std::vector<Ref> finalizable;
  std::vector<Ref> phantoms;
  for (const Ref reference : discovered) {
    const ClassKind kind = reference.cls().kind;
    if (kind == ClassKind::kPhantomReference) {
      phantoms.push_back(reference);
    } else if (kind != ClassKind::kFinalReference) {
      clear_unless_reached(reference, tracer);
    } else if (!referent_survives(reference, tracer)) {
      finalizable.push_back(reference);
    }
  }
  if (!finalizable.empty()) tracer.revive_referents(finalizable);
  for (const Ref reference : finalizable) {
    set(reference, field::Reference_next, reference);
    make_pending(reference);
  }
  for (const Ref reference : phantoms) clear_unless_reached(reference, tracer);
}

Ref* pending_list_root() { return &pending_list; }

void announce_pending_references() {
  if (!has_pending_references()) return;
  ++announcements;
  futex_wake_all(announcements);
}

bool has_pending_references() { return !load_acquire(pending_list).is_null(); }

Ref take_pending_references() { return std::atomic_ref(pending_list).exchange(Ref()); }

void wait_for_pending_references(Mutator& m) {
  for (uint32_t seen = announcements; !has_pending_references(); seen = announcements) {
    const Blocked blocked(m);
    futex_wait(announcements, seen);
  }
}

int64_t soft_reference_clock() { return clock_millis; }

void advance_soft_reference_clock() {
  const Class* soft_reference = known(Known::kSoftReference);
  if (soft_reference == nullptr || soft_reference->mirror.is_null()) return;
  clock_millis = uptime_nanos() / 1'000'000;
  set(soft_reference->mirror, field::SoftReference_clock, clock_millis);
}

}  // namespace hearth
