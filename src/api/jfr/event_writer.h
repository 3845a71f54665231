#pragma once

// A jdk.jfr.internal.EventWriter encodes a thread's events into native memory, and commits each by storing its end.

#include <cstdint>

#include "observe/jfr/recorder.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth::jfr {

inline constinit std::atomic<size_t> thread_buffer_size = 8 * kKiB;

// Null if the thread has none yet.
Ref current_event_writer(Mutator& m);
Result<Ref> new_event_writer(Mutator& m);
// Drains the buffer, keeps the `used` bytes of an unfinished event, and makes room for `requested` more. True if the
// buffer had to grow, so that the writer should call again after the event.
Result<bool> flush_event_writer(Mutator& m, Handle writer, int32_t used, int32_t requested);
// Of the current thread's stack, without its top frames.
uint64_t stack_trace_key(Mutator& m, int32_t skipped);
// A WriterNotice: makes the writer write its current event again.
void notify_event_writer(ThreadBuffer& buffer);

}  // namespace hearth::jfr
