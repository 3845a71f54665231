#pragma once

// What has been recorded and is not yet in a file. The VM writes its events straight into the store. Java code writes
// into a buffer for each thread, which is drained into the store when it is full and whenever a chunk is published.
//
// One lock guards it all. It is the innermost one, so that a sink of any event may take it.

#include <tsl/robin_set.h>

#include <array>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "base/bits.h"
#include "base/lock.h"
#include "observe/jfr/constants.h"

namespace hearth::jfr {

struct ThreadBuffer {
  const Thread& thread;
  Ref* writer = nullptr;  // A root of the jdk.jfr.internal.EventWriter that fills it.
  std::vector<char> memory = {};
  const char* committed = nullptr;  // The end of the whole events. Java stores it, without the lock.
  const char* drained = nullptr;

  // Spares the thread the lock for most events.
  struct RecentStack {
    uint64_t tag;
    Key key;
  };
  std::array<RecentStack, 32> recent_stacks = {};
};

class Store {
 public:
  static constexpr size_t kBlockSize = 256 * kKiB;

  // Where the next records go.
  std::string& open_block() {
    return blocks_.empty() || blocks_.back().size() >= kBlockSize ? new_block() : blocks_.back();
  }
  void drain(ThreadBuffer& buffer);
  void drain_all();
  size_t size() const { return blocks_.empty() ? 0 : closed_bytes_ + blocks_.back().size(); }
  std::deque<std::string> take_blocks();
  // Tells of lost bytes with an event.
  void note_loss(size_t bytes);

  bool is_excluded(const Thread& thread) const;

  bool is_recording = false;
  bool has_file = false;
  size_t capacity = 10 * kMiB;
  Constants constants;
  std::vector<ThreadBuffer*> buffers;
  tsl::robin_set<int64_t> excluded_threads;  // By Thread.getId.

 private:
  std::string& new_block();

  std::deque<std::string> blocks_;
  size_t closed_bytes_ = 0;  // Of all blocks but the last.
  size_t lost_bytes_ = 0;
};

using GuardedStore = Guarded<Store, Rank::kLog>;
// Made at the first call.
GuardedStore::Access lock_store();

}  // namespace hearth::jfr
