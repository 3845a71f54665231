#include "api/jfr/event_writer.h"

#include <cstring>

#include "api/jfr/library.h"
#include "api/natives/library_fields.h"
#include "heap/global_refs.h"
#include "observe/jfr/recorder.h"
#include "observe/jfr/sinks.h"
#include "observe/jfr/store.h"
#include "runtime/allocation.h"
#include "runtime/monitors.h"

namespace hearth::jfr {
namespace {

constexpr size_t kLargestEvent = (1 << 28) - 1;  // Its size has four bytes.

constinit thread_local ThreadBuffer* own_buffer = nullptr;
constinit thread_local int64_t ended_thread_id = 0;

struct WriterFields {
  explicit WriterFields(Class& cls)
      : start{library_field(cls, "startPosition").offset},
        current{library_field(cls, "currentPosition").offset},
        max{library_field(cls, "maxPosition").offset},
        valid{library_field(cls, "valid").offset},
        notified{library_field(cls, "notified").offset} {}

  KnownField<uintptr_t> start;
  KnownField<uintptr_t> current;
  KnownField<uintptr_t> max;
  KnownField<bool> valid;
  KnownField<bool> notified;
};

const WriterFields& fields_of(Ref writer) {
  static const WriterFields fields(writer.cls());
  return fields;
}

template <class T>
void assign(Ref writer, KnownField<T> member, std::type_identity_t<T> value) {
  writer.field<T>(member.offset) = value;
}

void on_thread_ending(const ThreadEnding& /*event*/) {
  ended_thread_id = get(Thread::current()->java_thread, field::Thread_tid);
  const std::unique_ptr<ThreadBuffer> buffer(std::exchange(own_buffer, nullptr));
  if (buffer == nullptr) return;
  {
    auto store = lock_store();
    store->drain(*buffer);
    std::erase(store->buffers, buffer.get());
  }
  delete_global_root(buffer->writer);
}

// The periodic thread sleeps on this monitor, and when it wakes writes the store to the file.
Result<void> wake_periodic_thread(Mutator& m) {
  Class* jvm = TRY(library_class(m, "jdk/jfr/internal/JVM"));
  const Rooted monitor(m, jvm->mirror.field<Ref>(library_field(*jvm, "CHUNK_ROTATION_MONITOR").offset));
  const Synchronized lock(m, monitor);
  return notify_monitor(m, monitor, true);
}

}  // namespace

Ref current_event_writer(Mutator& /*m*/) { return own_buffer != nullptr ? *own_buffer->writer : Ref(); }

Result<Ref> new_event_writer(Mutator& m) {
  follow_for_good<ThreadEnding, on_thread_ending>();
  Class* cls = TRY(library_class(m, "jdk/jfr/internal/EventWriter"));
  const Rooted writer(m, TRY(allocate_instance(m, *cls)));
  const int64_t id = get(m.java_thread, field::Thread_tid);
  // It starts with no room, and so with a flush.
  auto buffer = std::make_unique<ThreadBuffer>(ThreadBuffer{m});
  TRY(call(m, library_method(*cls, "<init>", "(JJJJZ)V"), writer, int64_t{0}, int64_t{0},
           address_of(&buffer->committed), id, true));
  if (own_buffer != nullptr) return *own_buffer->writer;  // An event was recorded on the way here.
  if (id == ended_thread_id) return *writer;
  buffer->writer = new_global_root(*writer);
  own_buffer = buffer.release();
  lock_store()->buffers.push_back(own_buffer);
  return *writer;
}

Result<bool> flush_event_writer(Mutator& m, Handle writer, int32_t used, int32_t requested) {
  const WriterFields& fields = fields_of(*writer);
  const size_t needed = size_t{static_cast<uint32_t>(used)} + static_cast<uint32_t>(requested);
  if (own_buffer == nullptr || needed > kLargestEvent) {
    assign(*writer, fields.valid, false);
    if (own_buffer != nullptr) lock_store()->note_loss(needed);
    return false;
  }

  ThreadBuffer& buffer = *own_buffer;
  const size_t usual = thread_buffer_size;
  bool has_filled_block = false;
  bool must_write = false;
  {
    auto store = lock_store();
    const size_t blocks_before = store->size() / Store::kBlockSize;
    store->drain(buffer);
    has_filled_block = store->has_file && store->size() / Store::kBlockSize != blocks_before;
    must_write = store->has_file && store->size() > store->capacity;
    if (const size_t size = needed <= usual ? usual : needed + needed / 2; size != buffer.memory.size()) {
      std::vector<char> memory(size);
      std::copy_n(buffer.committed, used, memory.begin());
      buffer.memory = std::move(memory);
    } else {
      std::memmove(buffer.memory.data(), buffer.committed, used);
    }
    buffer.drained = buffer.committed = buffer.memory.data();
  }
  const uintptr_t start = address_of(buffer.memory.data());
  assign(*writer, fields.start, start);
  assign(*writer, fields.current, start + used);
  assign(*writer, fields.max, start + buffer.memory.size());

  if (must_write) write_backlog(m);
  if (has_filled_block) TRY(wake_periodic_thread(m));
  return needed > usual;
}

uint64_t stack_trace_key(Mutator& m, int32_t skipped) {
  const CapturedStack stack(m, skipped, stack_depth);
  if (own_buffer == nullptr) return lock_store()->constants.stack_trace(stack);
  const uint64_t tag = stack.hash() + key_generation;
  ThreadBuffer::RecentStack& recent = own_buffer->recent_stacks[tag % own_buffer->recent_stacks.size()];
  if (recent.tag != tag) recent = {tag, lock_store()->constants.stack_trace(stack)};
  return recent.key;
}

void notify_event_writer(ThreadBuffer& buffer) {
  const Ref writer = *buffer.writer;
  assign(writer, fields_of(writer).notified, true);
  // A writer that has just found no notice moves its start, and only then commits. That event is the old chunk's.
  buffer.committed = reinterpret_cast<const char*>(get(writer, fields_of(writer).start));
}

}  // namespace hearth::jfr
