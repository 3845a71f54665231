#pragma once

// The life of a java.lang.Thread, and the ways in which it waits. `thread` is always such an object.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/function_ref.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

// The size of an OS stack that leaves that much, or what -Xss says, to Java frames.
size_t os_stack_size(size_t java_bytes);
size_t default_os_stack_size();

// Thread::attach, with the JNI function table in place.
Thread& attach_os_thread();
inline constinit const void* jni_functions_of_new_threads = nullptr;

// Gives the current thread its java.lang.Thread. A null group is the main one; an empty name is made up.
Result<void> create_java_thread(Mutator& m, std::string_view name, Handle group, bool daemon);
// Reports a pending exception as uncaught, runs Thread.exit, wakes joiners and frees the buffer. The caller then
// leaves the VM and calls Thread::detach.
void end_java_thread(Mutator& m);

// Thread.start0.
Result<void> start_thread(Mutator& m, Handle thread);
// Likewise, but it runs `body` instead of Thread.run.
using ThreadBody = std::function<void(Mutator&)>;
Result<void> start_thread(Mutator& m, Handle thread, const ThreadBody& body);
// Starts a daemon of the system group, visible to Java, that runs `body` instead of Thread.run.
Result<void> start_service_thread(Mutator& m, std::string_view name, void (*body)(Mutator&));
// Makes the system and main groups and the main thread's object. Once, at start-up.
Result<void> create_initial_thread(Mutator& m);
Ref system_thread_group();
// Until the current thread is the only one left that is not a daemon.
void wait_for_other_user_threads(Mutator& m);

Result<void> sleep_thread(Mutator& m, int64_t millis);
// Unsafe.park: `time` is nanoseconds from now (0 for no limit), or if absolute milliseconds since the epoch.
void park_thread(Mutator& m, bool is_absolute, int64_t time);
// These do nothing to a thread that is not alive. Java has set Thread.interrupted before `interrupt_thread`.
void unpark_thread(Ref thread);
void interrupt_thread(Ref thread);
void resume_thread(Ref thread);
void suspend_thread(Mutator& m, Handle thread);
Result<void> stop_thread(Mutator& m, Handle thread, Handle throwable);
// Only the current thread's name can be set.
void set_native_thread_name(Mutator& m, Ref thread, Ref name);

// Appends every live java.lang.Thread.
void collect_java_threads(RootedVector& threads);
std::string name_of_thread(const Thread& thread);

struct ThreadCounts {
  int64_t started;
  int32_t live;
  int32_t daemons;
  int32_t peak;
};
ThreadCounts thread_counts();
void reset_peak_thread_count();

}  // namespace hearth
