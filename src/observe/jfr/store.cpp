#include "observe/jfr/store.h"

#include "base/os.h"
#include "model/known.h"
#include "observe/jfr/encoder.h"

namespace hearth::jfr {
namespace {

// Java threads wait for the file before the store is over its capacity. The VM's events cannot wait, and get this much.
constexpr size_t kOverdraft = 128 * kMiB;

}  // namespace

GuardedStore::Access lock_store() {
  static Immortal<GuardedStore> store;
  return store->lock();
}

// Without a file the store is a ring, which keeps the latest events.
std::string& Store::new_block() {
  closed_bytes_ = size();
  blocks_.emplace_back().reserve(kBlockSize + kBlockSize / 8);
  while (closed_bytes_ > capacity + (has_file ? kOverdraft : 0) && blocks_.size() > 2) {
    const size_t oldest = blocks_.front().size();
    blocks_.pop_front();
    closed_bytes_ -= oldest;
    if (has_file) note_loss(oldest);
  }
  return blocks_.back();
}

void Store::note_loss(size_t bytes) {
  Encoder out(open_block());
  out.begin_record(info_of(Type::kDataLoss).id);
  out.put_all(monotonic_nanos(), bytes, lost_bytes_ += bytes);
  out.end_record();
}

bool Store::is_excluded(const Thread& thread) const {
  return !excluded_threads.empty() && thread.java_thread &&
         excluded_threads.contains(get(thread.java_thread, field::Thread_tid));
}

void Store::drain(ThreadBuffer& buffer) {
  const char* end = load_acquire(buffer.committed);
  const char* start = std::exchange(buffer.drained, end);
  if (start == end || !is_recording || is_excluded(buffer.thread)) return;
  constants.thread(buffer.thread);
  open_block().append(start, end);
}

void Store::drain_all() {
  for (ThreadBuffer* buffer : buffers) drain(*buffer);
}

std::deque<std::string> Store::take_blocks() {
  closed_bytes_ = 0;
  return std::exchange(blocks_, {});
}

}  // namespace hearth::jfr
