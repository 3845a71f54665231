// A native agent that notes its events as lines, and answers JvmtiTest's questions.

#include <jvmti.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

namespace {

jvmtiEnv* jvmti = nullptr;
std::mutex log_mutex;
std::string event_log;

void check(jvmtiError error, jvmtiError expected = JVMTI_ERROR_NONE, int line = __builtin_LINE()) {
  if (error == expected) return;
  std::fprintf(stderr, "line %d: error %d instead of %d\n", line, error, expected);
  std::_Exit(2);
}

void note(const std::string& line) {
  const std::lock_guard guard(log_mutex);
  event_log += line + "\n";
}

std::string take(char* text) {
  std::string copy = text;
  check(jvmti->Deallocate(reinterpret_cast<unsigned char*>(text)));
  return copy;
}

std::string name_of(jclass cls) {
  char* name = nullptr;
  check(jvmti->GetClassSignature(cls, &name, nullptr));
  return take(name);
}

// Empty if its class has been unloaded.
std::string name_of(jmethodID method) {
  char* name = nullptr;
  return jvmti->GetMethodName(method, &name, nullptr, nullptr) == JVMTI_ERROR_NONE ? take(name) : "";
}

std::string name_of(jthread thread) {
  jvmtiThreadInfo info{};
  check(jvmti->GetThreadInfo(thread, &info));
  return take(info.name);
}

void listen() {
  jvmtiEventCallbacks on{};
  on.VMStart = [](jvmtiEnv*, JNIEnv*) { note("start"); };
  on.VMInit = [](jvmtiEnv*, JNIEnv*, jthread thread) { note("init " + name_of(thread)); };
  on.VMDeath = [](jvmtiEnv*, JNIEnv*) { std::puts("death"); };
  on.ThreadStart = [](jvmtiEnv*, JNIEnv*, jthread thread) { note("thread start " + name_of(thread)); };
  on.ThreadEnd = [](jvmtiEnv*, JNIEnv*, jthread thread) { note("thread end " + name_of(thread)); };
  on.ClassLoad = [](jvmtiEnv*, JNIEnv*, jthread, jclass cls) { note("load " + name_of(cls)); };
  on.ClassPrepare = [](jvmtiEnv*, JNIEnv*, jthread, jclass cls) { note("prepare " + name_of(cls)); };
  on.CompiledMethodLoad = [](jvmtiEnv*, jmethodID method, auto...) { note("compiled " + name_of(method)); };
  on.CompiledMethodUnload = [](jvmtiEnv*, jmethodID, const void*) { note("code freed"); };
  on.DynamicCodeGenerated = [](jvmtiEnv*, const char* name, auto...) { note(std::string("code ") + name); };
  on.GarbageCollectionStart = [](jvmtiEnv*) { note("collection start"); };
  on.GarbageCollectionFinish = [](jvmtiEnv*) { note("collection finish"); };
  on.ObjectFree = [](jvmtiEnv*, jlong tag) { note("freed " + std::to_string(tag)); };
  on.MonitorWaited = [](jvmtiEnv*, JNIEnv*, jthread thread, jobject, jboolean timed_out) {
    note("waited " + name_of(thread) + (timed_out != 0 ? " timed out" : ""));
  };
  on.MonitorContendedEntered = [](jvmtiEnv*, JNIEnv*, jthread thread, jobject) { note("entered " + name_of(thread)); };
  on.ResourceExhausted = [](jvmtiEnv*, JNIEnv*, jint flags, const void*, const char* text) {
    note("exhausted " + std::to_string(flags) + " " + text);
  };
  check(jvmti->SetEventCallbacks(&on, sizeof on));
  for (int event = JVMTI_MIN_EVENT_TYPE_VAL; event <= JVMTI_MAX_EVENT_TYPE_VAL; ++event) {
    if (reinterpret_cast<void**>(&on)[event - JVMTI_MIN_EVENT_TYPE_VAL] != nullptr)
      check(jvmti->SetEventNotificationMode(JVMTI_ENABLE, static_cast<jvmtiEvent>(event), nullptr));
  }
}

void check_refusals(JavaVM* vm) {
  jvmtiEnv* other = nullptr;
  if (vm->GetEnv(reinterpret_cast<void**>(&other), JVMTI_VERSION + 0x10000) != JNI_EVERSION) std::_Exit(3);
  vm->GetEnv(reinterpret_cast<void**>(&other), JVMTI_VERSION_1_2);
  jlong tag = 0;
  jint number = 0;
  jclass* classes = nullptr;
  check(other->GetTag(nullptr, &tag), JVMTI_ERROR_MUST_POSSESS_CAPABILITY);
  check(other->GetVersionNumber(nullptr), JVMTI_ERROR_NULL_POINTER);
  check(other->GetLoadedClasses(&number, &classes), JVMTI_ERROR_WRONG_PHASE);
  check(other->DisposeEnvironment());
  check(other->GetVersionNumber(&number), JVMTI_ERROR_INVALID_ENVIRONMENT);
}

void check_raw_monitors() {
  jrawMonitorID monitor = nullptr;
  check(jvmti->CreateRawMonitor("test", &monitor));
  check(jvmti->RawMonitorNotify(monitor), JVMTI_ERROR_NOT_MONITOR_OWNER);
  check(jvmti->RawMonitorEnter(monitor));
  check(jvmti->RawMonitorEnter(monitor));
  std::atomic<bool> is_notified = false;
  std::thread notifier([&] {
    check(jvmti->RawMonitorEnter(monitor));
    is_notified = true;
    check(jvmti->RawMonitorNotifyAll(monitor));
    check(jvmti->RawMonitorExit(monitor));
  });
  while (!is_notified) check(jvmti->RawMonitorWait(monitor, 0));
  notifier.join();
  check(jvmti->RawMonitorExit(monitor));
  check(jvmti->RawMonitorExit(monitor));
  check(jvmti->RawMonitorExit(monitor), JVMTI_ERROR_NOT_MONITOR_OWNER);
  check(jvmti->DestroyRawMonitor(monitor));
}

jmethodID remembered = nullptr;

}  // namespace

extern "C" {

JNIEXPORT jint Agent_OnLoad(JavaVM* vm, char* options, void* /*reserved*/) {
  if (options != nullptr && std::string_view(options) == "refuse") return JNI_ERR;
  vm->GetEnv(reinterpret_cast<void**>(&jvmti), JVMTI_VERSION);
  jvmtiCapabilities wanted{};
  wanted.can_tag_objects = wanted.can_generate_object_free_events = wanted.can_generate_monitor_events = 1;
  wanted.can_generate_compiled_method_load_events = wanted.can_generate_garbage_collection_events = 1;
  wanted.can_generate_resource_exhaustion_heap_events = wanted.can_get_owned_monitor_stack_depth_info = 1;
  check(jvmti->AddCapabilities(&wanted));
  check(jvmti->SetSystemProperty("java.library.path", options));
  check_refusals(vm);
  check_raw_monitors();
  listen();
  return JNI_OK;
}

JNIEXPORT void Agent_OnUnload(JavaVM* /*vm*/) { std::puts("unload"); }

JNIEXPORT jstring Java_JvmtiTest_00024Job_events(JNIEnv* env, jclass /*cls*/) {
  std::string copy;
  if (const std::lock_guard guard(log_mutex); !event_log.empty()) copy = event_log;
  return env->NewStringUTF(copy.c_str());
}

JNIEXPORT jstring Java_JvmtiTest_00024Job_stackOf(JNIEnv* env, jclass /*cls*/, jthread thread) {
  jvmtiStackInfo* stack = nullptr;
  check(jvmti->GetThreadListStackTraces(1, &thread, 3, &stack));
  std::string text;
  for (jint i = 0; i < stack->frame_count; ++i) text += name_of(stack->frame_buffer[i].method) + " ";
  check(jvmti->Deallocate(reinterpret_cast<unsigned char*>(stack)));
  jint count = 0;
  jvmtiMonitorStackDepthInfo* monitors = nullptr;
  check(jvmti->GetOwnedMonitorStackDepthInfo(thread, &count, &monitors));
  for (jint i = 0; i < count; ++i) text += "lock@" + std::to_string(monitors[i].stack_depth);
  check(jvmti->Deallocate(reinterpret_cast<unsigned char*>(monitors)));
  return env->NewStringUTF(text.c_str());
}

JNIEXPORT void Java_JvmtiTest_00024Job_tag(JNIEnv* /*env*/, jclass /*cls*/, jobject object, jlong tag) {
  check(jvmti->SetTag(object, tag));
}

// The sum of the tags of that class's instances: all of them, or those that `start` leads to.
JNIEXPORT jlong Java_JvmtiTest_00024Job_sumTags(JNIEnv* /*env*/, jclass /*cls*/, jclass type, jobject start) {
  jlong sum = 0;
  jvmtiHeapCallbacks on{};
  on.heap_iteration_callback = [](jlong, jlong, jlong* tag, jint, void* total) -> jint {
    *static_cast<jlong*>(total) += *tag;
    return 0;
  };
  on.heap_reference_callback = [](auto, auto, jlong, jlong, jlong, jlong* tag, jlong*, jint, void* total) -> jint {
    *static_cast<jlong*>(total) += *tag;
    return JVMTI_VISIT_OBJECTS;
  };
  check(start == nullptr ? jvmti->IterateThroughHeap(0, type, &on, &sum)
                         : jvmti->FollowReferences(0, type, start, &on, &sum));
  return sum;
}

// Of `method`, or if that is null of the one before.
JNIEXPORT jstring Java_JvmtiTest_00024Job_nameById(JNIEnv* env, jclass /*cls*/, jobject method) {
  if (method != nullptr) remembered = env->FromReflectedMethod(method);
  return env->NewStringUTF(name_of(remembered).c_str());
}

JNIEXPORT jint Java_JvmtiTest_00024Wrapped_answer(JNIEnv* /*env*/, jclass /*cls*/) { return 41; }

}  // extern "C"
