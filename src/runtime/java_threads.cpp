// Starting and ending threads. thread_control.cpp has what one thread does to another.
#include "runtime/java_threads.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "base/events.h"
#include "base/files.h"
#include "base/options.h"
#include "base/os.h"
#include "heap/access.h"
#include "heap/global_refs.h"
#include "heap/heap.h"
#include "runtime/agent_listener.h"
#include "runtime/debugging.h"
#include "runtime/exceptions.h"
#include "runtime/monitors.h"
#include "runtime/strings.h"
#include "runtime/upcalls.h"

namespace hearth {
namespace {

constexpr int32_t kNormalPriority = 5;
constexpr size_t kSmallestStack = 64 * kKiB;
constexpr size_t kDefaultStack = kMiB;

constinit Immortal<Guarded<ThreadCounts, Rank::kService>> counts;
constinit Condition user_thread_ended;
constinit Ref* system_group = nullptr;
constinit Ref* main_group = nullptr;

constinit KnownMethod named_constructor{Known::kThread, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V"};
constinit KnownMethod add_to_group{Known::kThreadGroup, "add", "(Ljava/lang/Thread;)V"};

void count_start(bool daemon) {
  auto now = counts->lock();
  ++now->started;
  now->peak = std::max(now->peak, ++now->live);
  now->daemons += daemon ? 1 : 0;
}

void count_end(bool daemon) {
  {
    auto now = counts->lock();
    --now->live;
    now->daemons -= daemon ? 1 : 0;
  }
  if (!daemon) user_thread_ended.notify_all();
}

void set_record(Ref thread, Thread* record) {
  store_release(thread.field<int64_t>(field::Thread_eetop.offset), static_cast<int64_t>(address_of(record)));
}

void become(Mutator& m, Ref thread) {
  m.java_thread = thread;
  set_record(thread, &m);
}

// Thread's constructor takes its defaults from the current thread, which here is the one being made.
Result<void> construct_own_thread(Mutator& m, std::string_view name, Handle group, bool daemon) {
  static constinit KnownMethod unnamed_constructor{Known::kThread, "<init>",
                                                   "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V"};
  const Rooted thread(m, TRY(allocate_known(m, Known::kThread)));
  set(*thread, field::Thread_priority, kNormalPriority);
  const Rooted text(m, name.empty() ? Ref() : TRY(new_string(m, name)));
  m.java_thread = *thread;
  if (!upcall(m, name.empty() ? unnamed_constructor : named_constructor, thread, group, text).ok()) {
    m.java_thread = Ref();
    return Raised{};
  }
  set(*thread, field::Thread_daemon, daemon);
  become(m, *thread);
  m.set_status(ThreadStatus::kRunnable);
  count_start(daemon);
  if (event_enabled<ThreadStarted>()) emit(ThreadStarted{});
  return {};
}

// What a new thread needs of its starter, who waits until it has taken it.
struct Launch {
  Handle thread;
  ThreadBody body;
  const Thread* starter;
  std::atomic<uint32_t> taken = 0;
};

void run_java_body(Mutator& m) {
  static constinit KnownMethod run{Known::kThread, "run", "()V"};
  if (!get(m.java_thread, field::Thread_stillborn)) static_cast<void>(upcall(m, run, Handle(&m.java_thread)));
}

void* thread_main(void* argument) {
  {
    const InVm vm(attach_os_thread());
    Mutator& m = vm.mutator();
    auto& launch = *static_cast<Launch*>(argument);
    const ThreadBody body = launch.body;
    become(m, *launch.thread);
    m.set_status(ThreadStatus::kRunnable);
    count_start(get(m.java_thread, field::Thread_daemon));
    if (event_enabled<ThreadStarted>()) emit(ThreadStarted{launch.starter});
    launch.taken = 1;
    futex_wake_one(launch.taken);  // Harmless if the starter is already gone: every waiter allows for stray wake-ups.
    set_native_thread_name(m, m.java_thread, get(m.java_thread, field::Thread_name));
    if (agent_listener != nullptr) agent_listener->thread_started(m);
    body(m);
    end_java_thread(m);
  }
  Thread::detach();
  return nullptr;
}

size_t stack_size_for(Ref thread) {
  const int64_t asked = get(thread, field::Thread_stackSize);
  return asked > 0 ? os_stack_size(asked) : default_os_stack_size();
}

Result<void> launch_thread(Mutator& m, Handle thread, const ThreadBody& body) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  int error = pthread_attr_setstacksize(&attributes, stack_size_for(*thread));
  Launch launch{thread, body, &m};
  if (error == 0) {
    const Blocked blocked(m);
    pthread_t id{};
    error = pthread_create(&id, &attributes, &thread_main, &launch);
    while (error == 0 && launch.taken == 0) futex_wait(launch.taken, 0);
  }
  pthread_attr_destroy(&attributes);
  if (error == 0) return {};
  return raise_out_of_memory(m, kNativeThread);
}

void report_uncaught_exception(Mutator& m) {
  static constinit KnownMethod dispatch{Known::kThread, "dispatchUncaughtException", "(Ljava/lang/Throwable;)V"};
  const Rooted exception(m, m.take_exception());
  if (exception.is_null() || upcall(m, dispatch, Handle(&m.java_thread), exception).ok()) return;
  write_fully(STDERR_FILENO, fmt::format("\nException: {} thrown from the UncaughtExceptionHandler in thread \"{}\"\n",
                                         m.take_exception().cls().external_name(), name_of_thread(m)));
}

}  // namespace

size_t os_stack_size(size_t java_bytes) {
  return align_up(std::clamp<size_t>(java_bytes, kSmallestStack, SIZE_MAX / 2) + kStackReserve, kPageSize);
}

size_t default_os_stack_size() {
  return os_stack_size(options().thread_stack_size != 0 ? options().thread_stack_size : kDefaultStack);
}

Thread& attach_os_thread() {
  Thread& thread = Thread::attach();
  thread.jni_functions = jni_functions_of_new_threads;
  return thread;
}

Result<void> create_initial_thread(Mutator& m) {
  static constinit KnownMethod root_constructor{Known::kThreadGroup, "<init>", "()V"};
  static constinit KnownMethod constructor{Known::kThreadGroup, "<init>",
                                           "(Ljava/lang/Void;Ljava/lang/ThreadGroup;Ljava/lang/String;)V"};
  system_group = new_global_root(TRY(construct(m, root_constructor)));
  const Rooted name(m, TRY(new_string(m, "main")));
  main_group = new_global_root(TRY(construct(m, constructor, Handle(), Handle(system_group), name)));
  return construct_own_thread(m, "main", Handle(main_group), false);
}

Result<void> create_java_thread(Mutator& m, std::string_view name, Handle group, bool daemon) {
  if (group.is_null()) group = Handle(main_group);
  TRY(construct_own_thread(m, name, group, daemon));
  TRY(upcall(m, add_to_group, group, Handle(&m.java_thread)));
  if (agent_listener != nullptr) agent_listener->thread_started(m);
  return {};
}

void end_java_thread(Mutator& m) {
  static constinit KnownMethod exit_method{Known::kThread, "exit", "()V"};
  if (m.java_thread) {
    const Handle thread(&m.java_thread);
    report_uncaught_exception(m);
    // A stop that comes too late must not keep the thread in its group.
    m.clear(kAsyncExceptionRequest);
    if (event_enabled<ThreadEnding>()) emit(ThreadEnding{});
    static_cast<void>(upcall(m, exit_method, thread));
    m.take_exception();
    if (agent_listener != nullptr) agent_listener->thread_ending(m);
    exit_monitors_of_frame(m, LockRecord::kNoFrame);
    const Synchronized lock(m, thread);
    // Counted first, so that whoever has joined the thread finds it gone from the counts.
    count_end(get(*thread, field::Thread_daemon));
    m.set_status(ThreadStatus::kTerminated);
    set_record(*thread, nullptr);
    static_cast<void>(notify_monitor(m, thread, true));
  }
  m.java_thread = Ref();
  m.take_exception();
  if (agent_listener != nullptr) agent_listener->thread_ended(m);
  end_debugging(m);
  retire_tlab(m);
}

Result<void> start_thread(Mutator& m, Handle thread) { return start_thread(m, thread, &run_java_body); }

Result<void> start_thread(Mutator& m, Handle thread, const ThreadBody& body) {
  if (get(*thread, field::Thread_eetop) != 0) return raise(m, Known::kIllegalThreadStateException);
  return launch_thread(m, thread, body);
}

Result<void> start_service_thread(Mutator& m, std::string_view name, void (*body)(Mutator&)) {
  constexpr int32_t kServicePriority = 9;
  const Rooted text(m, TRY(new_string(m, name)));
  const Rooted thread(m, TRY(construct(m, named_constructor, Handle(system_group), text)));
  set(*thread, field::Thread_daemon, true);
  set(*thread, field::Thread_priority, kServicePriority);
  TRY(upcall(m, add_to_group, Handle(system_group), thread));
  return launch_thread(m, thread, body);
}

Ref system_thread_group() { return *system_group; }

void wait_for_other_user_threads(Mutator& m) {
  const int32_t own = m.java_thread && !get(m.java_thread, field::Thread_daemon) ? 1 : 0;
  const Blocked blocked(m);
  auto now = counts->lock();
  while (now->live - now->daemons > own) now.wait(user_thread_ended);
}

void collect_java_threads(RootedVector& threads) {
  for_each_thread([&](const Thread& thread) {
    const Ref object = thread.java_thread;
    if (object && get(object, field::Thread_eetop) != 0) threads.push_back(object);
  });
}

std::string name_of_thread(const Thread& thread) {
  const Ref name = thread.java_thread ? get(thread.java_thread, field::Thread_name) : Ref();
  return name ? text_of(name) : "<no name>";
}

ThreadCounts thread_counts() { return *counts->lock(); }

void reset_peak_thread_count() {
  auto now = counts->lock();
  now->peak = now->live;
}

}  // namespace hearth
