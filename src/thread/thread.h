#pragma once

// A thread is either *running* (in Java code or in the VM: it may touch objects, and a safepoint waits for it) or
// *safe* (in native code or blocked: its stack is walkable, and it touches no object until it has run `enter`).

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "base/function_ref.h"
#include "base/lock.h"
#include "model/object.h"
#include "thread/local_refs.h"

namespace hearth {

struct AgentThread;
struct DebuggedThread;
struct ExitFrame;
struct Method;
class Rooted;
class RootedVector;

// The end of each stack that Java frames leave to the VM and to native code.
inline constexpr size_t kStackReserve = 96 * kKiB;

// The thread's private allocation buffer, zeroed beforehand. Its bounds are addresses divided by 8, like references.
struct Tlab {
  uint32_t top = 0;
  uint32_t end = 0;
};

// One acquisition of a monitor. Frames have no monitor area: the lock stack says who holds what.
struct LockRecord {
  static constexpr uint32_t kRecursive = 1;  // An earlier record holds the same object.
  static constexpr uint32_t kNoFrame = 2;    // The frame tag of JNI and of the VM itself.

  Ref object;
  uint32_t tag;  // The low half of the acquiring frame's address, with kRecursive.

  uint32_t frame_tag() const { return tag & ~kRecursive; }
};

// Values of Thread.threadStatus.
enum class ThreadStatus : int32_t {
  kNew = 0,
  kTerminated = 2,
  kRunnable = 5,
  kSleeping = 0xe1,
  kWaiting = 0x191,
  kTimedWaiting = 0x1a1,
  kParked = 0x291,
  kTimedParked = 0x2a1,
  kBlocked = 0x401,
};

// What another thread can ask of this one. It is served at the next poll.
enum Request : uint32_t {
  kSafepointRequest = 1,
  kSuspendRequest = 2,
  kAsyncExceptionRequest = 4,  // Throw `async_exception`.
  kSampleRequest = 8,
  kUnsafeFaultRequest = 16,  // An Unsafe access faulted: throw InternalError.
  kTraceRequest = 512,       // Stays set while a debugger must see each call: see runtime/debugging.h.
  kRecorderRequest = 1024,   // Emit Sampled.
  kStopRequests = kSafepointRequest | kSuspendRequest,
};

// Generated code reads the fields up to `local_refs`, through the thread register.
class Thread {
 public:
  enum State : uint32_t { kRunning, kSafe };

  // Makes the record of the calling OS thread, guards its stack and adds it to the list. It starts safe.
  static Thread& attach();
  // The calling thread, which is safe, leaves the list, and its record is freed.
  static void detach();
  static Thread* current() { return current_; }
  static Thread& from_jni(void* env) { return *static_cast<Thread*>(env); }

  // Safe to running: waits out a safepoint or a suspension.
  void enter() {
    state.exchange(kRunning);
    if ((requests.load() & kStopRequests) != 0) wait_until_released();
  }
  void leave() { state.store(kSafe, std::memory_order_release); }
  void wait_until_released();

  void request(Request what);
  // Withdraws a request, and says whether it was there. Any thread may call it.
  bool clear(Request what);
  // Puts `poll_limit` right after the requests or the stack limit have changed. Only the thread itself calls it.
  void rearm_poll();

  std::span<LockRecord> locks() const { return {lock_base, lock_top}; }
  void push_lock(LockRecord record);
  void set_status(ThreadStatus status) const;

  const void* jni_functions = nullptr;  // First, so that a Thread* is a JNIEnv*.
  // Prologues and loops compare the stack pointer with this: `stack_limit`, or the highest address if there is a
  // request.
  std::atomic<uintptr_t> poll_limit = 0;
  Tlab tlab;
  ExitFrame* exit_frame = nullptr;  // Where Java code last called out; null while Java code runs, or if none has.
  Ref pending_exception;
  Ref java_thread;
  std::atomic<uint32_t> state = kSafe;
  std::atomic<uint32_t> requests = 0;
  LockRecord* lock_top = nullptr;  // A null record lies below `lock_base`.
  LockRecord* lock_end = nullptr;
  uint8_t debugger_stops = 0;    // DebuggerStop bits: the instructions at which the interpreter stops.
  LowPtr<Method> traced_callee;  // On its way into the interpreter.
  LocalRefs local_refs;

  LockRecord* lock_base = nullptr;
  uintptr_t stack_start = 0;  // The lowest usable address.
  uintptr_t stack_end = 0;
  uintptr_t stack_limit = 0;  // Java frames stay above it; the rest is for the VM and for native code.
  Ref async_exception;
  Ref awaited_monitor;  // What it is blocked on or waiting on.
  Rooted* rooted = nullptr;
  RootedVector* rooted_vectors = nullptr;
  Parker java_parker;            // LockSupport's permit.
  Parker vm_parker;              // For monitors and sleep.
  uint64_t allocated_bytes = 0;  // Counts all of the current buffer.
  uint32_t critical_depth = 0;   // Open JNI critical regions.
  uint32_t hash_seed = 0;
  int os_id = 0;
  unsigned long pthread = 0;  // NOLINT(google-runtime-int): pthread_t.
  // Contention statistics for the management beans.
  int64_t blocked_count = 0;
  int64_t blocked_nanos = 0;
  int64_t waited_count = 0;
  int64_t waited_nanos = 0;
  int64_t start_nanos = 0;

  DebuggedThread* debugging = nullptr;  // The runtime's, and JVMTI's. Each is made on first need.
  AgentThread* agent_state = nullptr;

 protected:
  Thread() = default;

 private:
  void guard_stack();
  void grow_lock_stack();

  std::vector<LockRecord> lock_storage_;
  uintptr_t guard_page_ = 0;

  static inline constinit thread_local Thread* current_ = nullptr;
};

// The current thread while it is running. A function that takes one may collect.
class Mutator final : public Thread {
 public:
  // For long loops in the VM.
  void poll() {
    if ((requests.load(std::memory_order_relaxed) & kSafepointRequest) != 0) wait_until_released();
  }
  Ref take_exception() { return std::exchange(pending_exception, Ref()); }
};

// Native to VM, for the length of a scope. The only source of a Mutator apart from a call out of Java code.
class InVm {
 public:
  explicit InVm(Thread& thread) : thread_(thread) { thread.enter(); }
  InVm(const InVm&) = delete;
  InVm& operator=(const InVm&) = delete;
  ~InVm() { thread_.leave(); }

  Mutator& mutator() const { return static_cast<Mutator&>(thread_); }

 private:
  Thread& thread_;
};

// VM to safe, for the length of a scope: to wait, or to call native code. The collector may run meanwhile.
class Blocked {
 public:
  explicit Blocked(Mutator& m) : thread_(m) { m.leave(); }
  Blocked(const Blocked&) = delete;
  Blocked& operator=(const Blocked&) = delete;
  ~Blocked() { thread_.enter(); }

 private:
  Thread& thread_;
};

// Sets Thread.threadStatus for a scope, and counts the wait for the management beans.
class WaitingStatus {
 public:
  WaitingStatus(Mutator& m, ThreadStatus status);
  WaitingStatus(const WaitingStatus&) = delete;
  WaitingStatus& operator=(const WaitingStatus&) = delete;
  ~WaitingStatus();

 private:
  Mutator& m_;
  int64_t& total_nanos_;
  int64_t start_nanos_;
};

// A root on the C++ stack.
class Rooted {
 public:
  explicit Rooted(Thread& thread, Ref object = Ref()) : value_(object), thread_(thread), outer_(thread.rooted) {
    thread.rooted = this;
  }
  Rooted(const Rooted&) = delete;
  Rooted& operator=(const Rooted&) = delete;
  ~Rooted() { thread_.rooted = outer_; }

  void set(Ref object) { value_ = object; }
  Ref get() const { return value_; }
  Ref operator*() const { return value_; }
  const Ref* operator->() const { return &value_; }
  bool is_null() const { return value_.is_null(); }
  operator Handle() const& { return Handle(&value_); }  // NOLINT(google-explicit-constructor)

  Ref* root() { return &value_; }
  Rooted* outer() const { return outer_; }

 private:
  Ref value_;
  Thread& thread_;
  Rooted* outer_;
};

// Any number of roots on the C++ stack.
class RootedVector : public std::vector<Ref> {
 public:
  explicit RootedVector(Thread& thread) : thread_(thread), outer_(thread.rooted_vectors) {
    thread.rooted_vectors = this;
  }
  RootedVector(const RootedVector&) = delete;
  RootedVector& operator=(const RootedVector&) = delete;
  ~RootedVector() { thread_.rooted_vectors = outer_; }

  RootedVector* outer() const { return outer_; }

 private:
  Thread& thread_;
  RootedVector* outer_;
};

// Every attached thread, under the list's lock: none attaches or detaches meanwhile. `visit` must not collect.
void for_each_thread(FunctionRef<void(Thread&)> visit);
// Runs `use` under the list's lock on the thread behind a java.lang.Thread, if that is alive.
bool with_live_thread(Ref java_thread, FunctionRef<void(Thread&)> use);

}  // namespace hearth
