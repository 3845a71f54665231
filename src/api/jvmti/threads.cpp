// Threads and their groups.

#include "api/jvmti/binding.h"
#include "base/os.h"
#include "heap/access.h"
#include "runtime/java_threads.h"
#include "runtime/native_scope.h"
#include "runtime/strings.h"

namespace hearth::jvmti {
namespace {

char* copy_string(Ref string) { return copy_text(string ? text_of(string) : std::string()); }

jvmtiError get_current(Mutator& m, Environment& /*env*/, jthread& out) {
  return give(make_local(m, m.java_thread), out);
}

jvmtiError get_all(Mutator& m, Environment& /*env*/, jint& count, jthread*& out) {
  RootedVector threads(m);
  collect_java_threads(threads);
  return give_objects(m, threads, count, out);
}

jvmtiError get_state(Mutator& /*m*/, Environment& /*env*/, JavaThread thread, jint& out) {
  return give(state_of(*thread), out);
}

jvmtiError get_info(Mutator& m, Environment& /*env*/, JavaThread thread, jvmtiThreadInfo& out) {
  out = {copy_string(get(*thread, field::Thread_name)), get(*thread, field::Thread_priority),
         get(*thread, field::Thread_daemon), make_local(m, get(*thread, field::Thread_group)),
         make_local(m, get(*thread, field::Thread_contextClassLoader))};
  return kOk;
}

jvmtiError check_suspension(Ref thread, bool should_be_suspended) {
  const jint state = state_of(thread);
  if ((state & JVMTI_THREAD_STATE_ALIVE) == 0) return JVMTI_ERROR_THREAD_NOT_ALIVE;
  if (((state & JVMTI_THREAD_STATE_SUSPENDED) != 0) == should_be_suspended) return kOk;
  return should_be_suspended ? JVMTI_ERROR_THREAD_NOT_SUSPENDED : JVMTI_ERROR_THREAD_SUSPENDED;
}

// The current thread, if it is among them, stops last, as the world starts again.
jvmtiError suspend_all(Mutator& m, Environment& /*env*/, jint count, const jthread& first, jvmtiError& first_result) {
  if (count < 0) return JVMTI_ERROR_ILLEGAL_ARGUMENT;
  {
    const StoppedWorld world(m);
    jvmtiError* result = &first_result;
    for (jthread thread : std::span(&first, count)) {
      *result =
          is_instance(thread, Known::kThread) ? check_suspension(decode(thread), false) : JVMTI_ERROR_INVALID_THREAD;
      if (*result++ == kOk) with_live_thread(decode(thread), [](Thread& record) { record.request(kSuspendRequest); });
    }
  }
  m.wait_until_released();
  return kOk;
}

jvmtiError suspend(Mutator& m, Environment& /*env*/, JavaThread thread) {
  JVMTI_TRY(check_suspension(*thread, false));
  suspend_thread(m, thread);
  return kOk;
}

jvmtiError resume(Mutator& /*m*/, Environment& /*env*/, jthread thread) {
  if (!is_instance(thread, Known::kThread)) return JVMTI_ERROR_INVALID_THREAD;
  JVMTI_TRY(check_suspension(decode(thread), true));
  resume_thread(decode(thread));
  return kOk;
}

jvmtiError resume_all(Mutator& m, Environment& env, jint count, const jthread& first, jvmtiError& first_result) {
  if (count < 0) return JVMTI_ERROR_ILLEGAL_ARGUMENT;
  std::transform(&first, &first + count, &first_result, [&](jthread thread) { return resume(m, env, thread); });
  return kOk;
}

jvmtiError check_alive(Ref thread) {
  return get(thread, field::Thread_eetop) != 0 ? kOk : JVMTI_ERROR_THREAD_NOT_ALIVE;
}

jvmtiError stop(Mutator& m, Environment& /*env*/, JavaThread thread, jobject exception) {
  if (!is_instance(exception, Known::kThrowable)) return JVMTI_ERROR_INVALID_OBJECT;
  JVMTI_TRY(check_alive(*thread));
  static_cast<void>(stop_thread(m, thread, handle_of(exception)));
  return kOk;
}

jvmtiError interrupt(Mutator& /*m*/, Environment& /*env*/, JavaThread thread) {
  JVMTI_TRY(check_alive(*thread));
  std::atomic_ref(thread->field<bool>(field::Thread_interrupted.offset)) = true;
  interrupt_thread(*thread);
  return kOk;
}

jvmtiError run_agent_thread(Mutator& m, Environment& env, JavaThread thread, jvmtiStartFunction body,
                            const void* argument, jint priority) {
  if (get(*thread, field::Thread_threadStatus) != raw(ThreadStatus::kNew)) return JVMTI_ERROR_INVALID_THREAD;
  if (body == nullptr) return JVMTI_ERROR_NULL_POINTER;
  if (priority < JVMTI_THREAD_MIN_PRIORITY || priority > JVMTI_THREAD_MAX_PRIORITY) return JVMTI_ERROR_INVALID_PRIORITY;
  set(*thread, field::Thread_priority, priority);
  set(*thread, field::Thread_daemon, true);
  const Result<void> started = start_thread(m, thread, [&env, body, argument](Mutator& own) {
    NativeScope(own).run([&](JNIEnv* jni) { body(&env, jni, const_cast<void*>(argument)); });
  });
  m.take_exception();
  return started.ok() ? kOk : JVMTI_ERROR_OUT_OF_MEMORY;
}

jvmtiError get_cpu_time(Mutator& /*m*/, Environment& /*env*/, JavaThread thread, jlong& out) {
  const bool is_alive =
      with_live_thread(*thread, [&](const Thread& record) { out = thread_cpu_nanos(record.pthread); });
  return is_alive ? kOk : JVMTI_ERROR_THREAD_NOT_ALIVE;
}

jvmtiError get_top_groups(Mutator& m, Environment& /*env*/, jint& count, jthreadGroup*& out) {
  return give_objects(m, std::array{system_thread_group()}, count, out);
}

jvmtiError get_group_info(Mutator& m, Environment& /*env*/, jthreadGroup handle, jvmtiThreadGroupInfo& out) {
  if (!is_instance(handle, Known::kThreadGroup)) return JVMTI_ERROR_INVALID_THREAD_GROUP;
  const Ref group = decode(handle);
  out = {make_local(m, get(group, field::ThreadGroup_parent)), copy_string(get(group, field::ThreadGroup_name)),
         get(group, field::ThreadGroup_maxPriority), get(group, field::ThreadGroup_daemon)};
  return kOk;
}

// Without the group's monitor, which a suspended thread may hold.
jvmtiError get_group_children(Mutator& m, Environment& /*env*/, jthreadGroup group, jint& thread_count,
                              jthread*& threads, jint& group_count, jthreadGroup*& groups) {
  if (!is_instance(group, Known::kThreadGroup)) return JVMTI_ERROR_INVALID_THREAD_GROUP;
  RootedVector members(m);
  collect_java_threads(members);
  std::erase_if(members, [&](Ref thread) { return get(thread, field::Thread_group) != decode(group); });
  give_objects(m, members, thread_count, threads);
  members.clear();
  if (const Ref array = get(decode(group), field::ThreadGroup_groups))
    std::ranges::remove_copy(array.elements<Ref>(), std::back_inserter(members), Ref());
  return give_objects(m, members, group_count, groups);
}

}  // namespace

// Thread.threadStatus has JVMTI's bits.
jint state_of(Ref thread) {
  jint state = get(thread, field::Thread_threadStatus);
  with_live_thread(thread, [&](const Thread& record) {
    if ((record.requests & kSuspendRequest) != 0) {
      state |= JVMTI_THREAD_STATE_SUSPENDED;
    } else if (state == raw(ThreadStatus::kRunnable) && record.state == Thread::kSafe && record.requests == 0) {
      state |= JVMTI_THREAD_STATE_IN_NATIVE;
    }
    if (get(thread, field::Thread_interrupted)) state |= JVMTI_THREAD_STATE_INTERRUPTED;
  });
  return state;
}

void add_thread_functions(Table& table) {
  bind<get_current>(table.GetCurrentThread);
  bind<get_all>(table.GetAllThreads);
  bind<get_state>(table.GetThreadState);
  bind<get_info>(table.GetThreadInfo);
  bind<suspend, Capability::kSuspend>(table.SuspendThread);
  bind<suspend_all, Capability::kSuspend>(table.SuspendThreadList);
  bind<resume, Capability::kSuspend>(table.ResumeThread);
  bind<resume_all, Capability::kSuspend>(table.ResumeThreadList);
  bind<stop, Capability::kSignalThread>(table.StopThread);
  bind<interrupt, Capability::kSignalThread>(table.InterruptThread);
  bind<run_agent_thread>(table.RunAgentThread);
  bind<get_cpu_time, Capability::kThreadCpuTime>(table.GetThreadCpuTime);
  bind<get_top_groups>(table.GetTopThreadGroups);
  bind<get_group_info>(table.GetThreadGroupInfo);
  bind<get_group_children>(table.GetThreadGroupChildren);
}

}  // namespace hearth::jvmti
