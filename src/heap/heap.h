#pragma once

// A generational, moving heap.
//
// Objects start in eden. A young collection stops the world and copies the live ones to a survivor space or the old
// space; it finds the old objects' references to them through dirty cards and a bitmap of the words that hold
// references, so it never parses the old space. A full collection first promotes everything, then marks the old space
// and slides it down, computing new addresses from side tables. Where that would take long, the old space is marked
// and swept beside the program instead (heap/old_collection.h). Mirrors lie apart and never move.

#include <cstddef>
#include <span>

#include "model/class.h"
#include "model/loader_data.h"
#include "model/object.h"
#include "thread/thread.h"

namespace hearth {

// How the collector reaches up. Called in a stopped world.
class HeapClient {
 public:
  // These loaders are dead. Drop everything that names them or their classes; the collector then destroys them.
  // A LoaderData is dead exactly if its `marked` is false.
  virtual void unload(std::span<LoaderData* const> dead) = 0;

 protected:
  ~HeapClient() = default;
};

// Reserves the heap as the options and the container's limits say. On failure says why on stderr and returns false.
bool initialize_heap();
void add_heap_client(HeapClient& client);

// These return zeroed memory with the class set, or null if even a full collection finds no room.
Ref allocate_slowly(Mutator& m, Class& cls, size_t bytes);
inline Ref try_allocate(Mutator& m, Class& cls, size_t bytes) {
  const size_t words = bytes >> kReferenceShift;
  if (words > m.tlab.end - m.tlab.top) return allocate_slowly(m, cls, bytes);
  const Ref object = Ref::from_bits(m.tlab.top);
  m.tlab.top += static_cast<uint32_t>(words);
  object.field<LowPtr<Class>>(kClassOffset) = &cls;
  return object;
}
// A mirror, with `Class_described` set, in a space below 2 GB where objects never move. `mirror_class` is
// java.lang.Class.
Ref try_allocate_mirror(Mutator& m, Class& mirror_class, Class& described);

// A buffer is zeroed when it is handed out, so it must still be in the cache when the thread reaches its end.
inline constexpr size_t kLargestTlab = 64 * kKiB;

// Gives up the thread's buffer; before it detaches.
inline void retire_tlab(Thread& thread) {
  thread.allocated_bytes -= size_t{thread.tlab.end - thread.tlab.top} * kObjectAlignment;
  thread.tlab = {};
}

enum class GcCause { kAllocation, kExplicit, kMetadata, kDiagnostic };
// Collects the whole heap, processes references and unloads classes.
void collect_all(Mutator& m, GcCause cause);

// For the class definer: collects once the metadata that could be unloaded has grown enough.
// Returns false if metadata exceeds -XX:MaxMetaspaceSize even so.
bool note_metadata_growth(Mutator& m);

// No object moves between the two. They nest. The outermost entry may collect.
void enter_critical(Mutator& m);
void leave_critical(Mutator& m);

struct HeapUsage {
  size_t initial;
  size_t used;
  size_t committed;
  size_t max;
};
HeapUsage heap_usage();
uintptr_t heap_end_address();

// Collects, then shows every live object to `visit` while the world is still stopped. Not in a critical region.
void for_each_live_object(Mutator& m, FunctionRef<void(Ref)> visit);

// The list of cleared references, linked through Reference.discovered, that Java has yet to enqueue.
bool has_pending_references();
Ref take_pending_references();
void wait_for_pending_references(Mutator& m);

}  // namespace hearth
