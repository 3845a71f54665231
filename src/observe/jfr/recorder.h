#pragma once

// The VM's half of Flight Recorder. The jdk.jfr module owns recordings, settings, schedules and the repository of
// chunks. It sees one *physical* recording, which runs while any of its own does, and which it points at one file
// after another, or at none.
//
// Events gather in the store (store.h) with their constants (constants.h). The recorder has no thread that writes:
// jdk.jfr's periodic thread calls in to do so, and a thread that records faster than that does it itself.

#include <cstdint>
#include <string>

#include "base/function_ref.h"
#include "thread/thread.h"

namespace hearth::jfr {

struct ThreadBuffer;

// Runs in a stopped world for each thread's buffer before a new chunk starts, in which earlier keys mean nothing.
using WriterNotice = FunctionRef<void(ThreadBuffer&)>;

void begin_recording(Mutator& m, WriterNotice notify);
void end_recording(Mutator& m);
bool is_recording();
// Finishes the chunk, if there is one, and goes on in a new file, or for no path in memory. What is in memory goes to
// the new file.
void set_output(Mutator& m, std::string path, WriterNotice notify);
// The chunk being written is the last of its repository.
void mark_chunk_final(Mutator& m);
void set_metadata(Mutator& m, std::string bytes);

// Lets readers of the file see all that has been recorded.
void flush(Mutator& m);
// Only moves events from the store to the file. Returns the file's size, or 0 if there is none.
int64_t write_backlog(Mutator& m);

// Leaves the repository readable up to the last flush.
void finish_chunk_after_crash();

// When the output last changed, in nanoseconds since the epoch. No two changes have the same time.
int64_t chunk_start_nanos();

}  // namespace hearth::jfr
