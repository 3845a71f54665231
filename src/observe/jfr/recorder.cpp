#include "observe/jfr/recorder.h"

#include <cstring>
#include <memory>

#include "base/os.h"
#include "observe/jfr/chunk_file.h"
#include "observe/jfr/sinks.h"
#include "observe/jfr/store.h"
#include "observe/log_outputs.h"
#include "thread/safepoint.h"

namespace hearth::jfr {
namespace {

struct Output {
  std::unique_ptr<ChunkFile> file;
  std::string path;  // Of the file, or of the one that the next recording starts with; may be empty.
  Metadata metadata;
  Stamp chunk_start;  // Also while the chunk is in memory.
  bool is_final = false;
  bool has_reported_error = false;
};

constinit Guarded<bool, Rank::kService> is_output_taken;
constinit Condition output_released;
constinit std::atomic<ChunkFile*> open_chunk = nullptr;
constinit std::atomic<int64_t> last_change_nanos = 0;

// The right to use the output, which unlike a Mutex may be held across a safepoint.
class Turn {
 public:
  explicit Turn(Mutator& m) {
    const Blocked blocked(m);
    auto is_taken = is_output_taken.lock();
    while (*is_taken) is_taken.wait(output_released);
    *is_taken = true;
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    *is_output_taken.lock() = false;
    output_released.notify_all();
  }

  Output* operator->() const {
    static Immortal<Output> output;
    return &*output;
  }
};

// Events, and the constants that they need.
struct Segment {
  std::deque<std::string> blocks;
  std::string pools;
};

Segment take_segment(Store& store) {
  store.drain_all();
  return {store.take_blocks(), store.constants.take_pools()};
}

Stamp stamp() { return {std::max(wall_clock_nanos(), last_change_nanos + 1), monotonic_nanos()}; }

Stamp note_change() {
  const Stamp now = stamp();
  last_change_nanos = now.epoch_nanos;
  return now;
}

// Takes all that belongs to the chunk so far. With the world stopped no thread is using a key unawares: one that is in
// the middle of an event will write it again.
Segment start_chunk(Mutator& m, const Turn& output, WriterNotice notify) {
  const StoppedWorld stopped(m);
  auto store = lock_store();
  for (ThreadBuffer* buffer : store->buffers) notify(*buffer);
  Segment segment = take_segment(*store);
  store->constants.start_chunk();
  store->is_recording = true;
  output->chunk_start = note_change();
  return segment;
}

void report_error(const Turn& output) {
  if (output->file->error() == 0 || std::exchange(output->has_reported_error, true)) return;
  write_log("jfr", LogLevel::kError,
            fmt::format("Events are being lost, since {} cannot be written: {}", output->path,
                        std::strerror(output->file->error())));
}

void publish(Mutator& m, const Turn& output, const Segment& segment, Stamp now, ChunkFile::Stage stage) {
  const Blocked blocked(m);
  for (const std::string& block : segment.blocks) output->file->append(block);
  output->file->publish(segment.pools, output->metadata, now, stage);
  report_error(output);
}

void finish_file(Mutator& m, const Turn& output, const Segment& segment, Stamp now) {
  using enum ChunkFile::Stage;
  publish(m, output, segment, now, std::exchange(output->is_final, false) ? kLastOfAll : kFinished);
  output->has_reported_error = output->file->error() != 0;
  open_chunk = nullptr;
  output->file.reset();
  output->path.clear();
}

void open_file(Mutator& m, const Turn& output) {
  lock_store()->has_file = !output->path.empty();
  if (output->path.empty()) return;
  const Blocked blocked(m);
  output->file = std::make_unique<ChunkFile>(output->path, output->chunk_start);
  open_chunk = output->file.get();
  report_error(output);
}

}  // namespace

void begin_recording(Mutator& m, WriterNotice notify) {
  const Turn output(m);
  if (is_recording()) return;
  follow_threads_and_loaders();
  start_chunk(m, output, notify);
  open_file(m, output);
}

void end_recording(Mutator& m) {
  const Turn output(m);
  Segment segment;
  {
    auto store = lock_store();
    segment = take_segment(*store);
    store->is_recording = store->has_file = false;
  }
  if (output->file != nullptr) finish_file(m, output, segment, note_change());
}

bool is_recording() { return last_change_nanos != 0 && lock_store()->is_recording; }

void set_output(Mutator& m, std::string path, WriterNotice notify) {
  const Turn output(m);
  if (output->file != nullptr) {
    const Segment segment = start_chunk(m, output, notify);
    finish_file(m, output, segment, output->chunk_start);
  } else {
    note_change();
  }
  output->path = std::move(path);
  if (is_recording()) open_file(m, output);
}

void mark_chunk_final(Mutator& m) { Turn(m)->is_final = true; }

void set_metadata(Mutator& m, std::string bytes) {
  const Turn output(m);
  output->metadata = {output->metadata.id + 1, std::move(bytes)};
}

void flush(Mutator& m) {
  const Turn output(m);
  if (output->file == nullptr) return;
  const Segment segment = take_segment(*lock_store());
  publish(m, output, segment, stamp(), ChunkFile::Stage::kFlushed);
}

int64_t write_backlog(Mutator& m) {
  const Turn output(m);
  if (output->file == nullptr) return 0;
  const Blocked blocked(m);
  const std::deque<std::string> blocks = lock_store()->take_blocks();
  for (const std::string& block : blocks) output->file->append(block);
  return output->file->size();
}

void finish_chunk_after_crash() {
  if (ChunkFile* file = open_chunk) file->finish_after_crash();
}

int64_t chunk_start_nanos() { return last_change_nanos; }

}  // namespace hearth::jfr
