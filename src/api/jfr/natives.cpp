// The native methods of jdk.jfr.internal.JVM. Most are instance methods of its one object.
#include <unistd.h>

#include "api/jfr/event_classes.h"
#include "api/jfr/event_writer.h"
#include "api/jfr/flight_recorder.h"
#include "api/jfr/library.h"
#include "api/jfr/logging.h"
#include "api/jfr/periodic_events.h"
#include "api/natives/native_table.h"
#include "base/options.h"
#include "heap/access.h"
#include "observe/jfr/chunk_file.h"
#include "observe/jfr/recorder.h"
#include "observe/jfr/sinks.h"
#include "observe/jfr/store.h"
#include "observe/log_outputs.h"
#include "runtime/exceptions.h"
#include "runtime/loading/jdk_files.h"
#include "runtime/native_scope.h"
#include "runtime/strings.h"
#include "vm/lifecycle.h"

namespace hearth::jfr {
namespace {

constexpr int32_t kDeepestStack = 2048;
constexpr int64_t kNanosPerMilli = 1'000'000;

constinit std::atomic<int64_t> largest_chunk = INT64_MAX;
constinit std::atomic<bool> samples_threads = true;
constinit std::atomic<bool> has_pooled_strings = false;

// jdk.jfr takes a failure here for a VM without Flight Recorder, and says so to its callers.
Result<void> register_natives(Mutator& m) {
  if (!options().flight_recorder) return raise(m, Known::kUnsatisfiedLinkError, "-XX:-FlightRecorder is in force");
  if (read_types(resource_in_image("jdk.jfr", "jdk/jfr/internal/types/metadata.bin"))) return {};
  return raise(m, Known::kUnsatisfiedLinkError, "Hearth cannot read this JDK's Flight Recorder metadata");
}

template <auto kValue>
auto answer(Mutator& /*m*/) {
  return kValue;
}

Result<bool> create(Mutator& m, Ref /*jvm*/, bool simulates_failure) {
  if (simulates_failure) return raise(m, Known::kIllegalStateException, "Unable to start Jfr");
  // Runtime.halt runs no shutdown hook.
  at_vm_exit([] {
    auto& exiting = static_cast<Mutator&>(*Thread::current());
    mark_chunk_final(exiting);
    end_recording(exiting);
  });
  return true;
}

// Threads that have a writer also empty the pool of strings, before they commit another event; new ones would not.
Result<void> forget_pooled_strings(Mutator& m) {
  return has_pooled_strings ? call_static(m, "jdk/jfr/internal/StringPool", "reset", "()V") : Result<void>();
}

Result<void> begin(Mutator& m) {
  begin_recording(m, &notify_event_writer);
  return forget_pooled_strings(m);
}

// In the locale's encoding, as the library's own file operations have it.
Result<std::string> file_name_of(Mutator& m, Handle path) {
  auto* const encode =
      reinterpret_cast<char* (*)(JNIEnv*, const Ref*, jboolean*)>(jdk_function("java", "JNU_GetStringPlatformChars"));
  char* bytes = NativeScope(m).run([&](JNIEnv* env) { return encode(env, path.root(), nullptr); });
  if (bytes == nullptr) return Raised{};
  std::string name = bytes;
  std::free(bytes);
  return name;
}

Result<void> change_output(Mutator& m, Ref /*jvm*/, Handle path) {
  set_output(m, path.is_null() ? std::string() : TRY(file_name_of(m, path)), &notify_event_writer);
  return forget_pooled_strings(m);
}

bool recording(Mutator& /*m*/) { return is_recording(); }
bool should_rotate(Mutator& m) { return write_backlog(m) > largest_chunk; }
int64_t chunk_start(Mutator& /*m*/) { return chunk_start_nanos(); }
int64_t ticks(Mutator& /*m*/) { return monotonic_nanos(); }
double nanos_per_tick(Mutator& /*m*/) { return 1; }
Result<Ref> pid(Mutator& m) { return new_string(m, std::to_string(getpid())); }

void store_metadata(Mutator& m, Ref /*jvm*/, Ref bytes) {
  set_metadata(m, {bytes.elements<char>().begin(), bytes.elements<char>().end()});
}

// The caller goes on to throw, which fails the recording and not the program.
void abort(Mutator& /*m*/, Ref /*jvm*/, Ref message) { write_log("jfr", LogLevel::kError, text_of(message)); }

void uncaught_exception(Mutator& /*m*/, Ref /*jvm*/, Ref thread, Ref throwable) {
  write_log(
      "jfr", LogLevel::kError,
      fmt::format("{} in thread \"{}\"", throwable.cls().external_name(), text_of(get(thread, field::Thread_name))));
}

int64_t id_of_name(Mutator& /*m*/, Ref /*jvm*/, Ref name) { return id_of_type_named(text_of(name)); }
int64_t id_of_type(Mutator& /*m*/, Ref /*jvm*/, Ref mirror) { return type_id_of(class_of_mirror(mirror)); }
Key class_key(Mutator& /*m*/, Ref mirror) { return lock_store()->constants.cls(&class_of_mirror(mirror)); }

Key thread_key(Mutator& /*m*/, Ref /*jvm*/, Ref thread) {
  int os_id = 0;
  if (!with_live_thread(thread, [&](const Thread& live) { os_id = live.os_id; }))
    return lock_store()->constants.known_thread(get(thread, field::Thread_tid));
  return lock_store()->constants.java_thread(thread, os_id);
}

Key own_stack_trace(Mutator& m, Ref /*jvm*/, int32_t skipped) { return stack_trace_key(m, skipped); }

bool add_string(Mutator& /*m*/, int64_t key, Ref string) {
  has_pooled_strings = true;
  const std::string text = text_of(string);
  lock_store()->constants.define_string(key, text);
  return true;
}

// Types that Hearth never writes have no settings.
bool configure(int64_t id, FunctionRef<void(Settings&)> change) {
  static constinit Mutex mutex{Rank::kService};
  const std::optional<Type> type = type_with_id(id);
  if (!type) return true;
  const LockGuard guard(mutex);
  change(settings_of(*type));
  update_runtime_sinks();
  update_compiler_sinks();
  update_sampler();
  return true;
}

void set_enabled(Mutator& /*m*/, Ref /*jvm*/, int64_t id, bool on) {
  configure(id, [&](Settings& settings) { settings.is_enabled = on; });
}

void set_stack_trace(Mutator& /*m*/, Ref /*jvm*/, int64_t id, bool on) {
  configure(id, [&](Settings& settings) { settings.has_stack_trace = on; });
}

bool set_threshold(Mutator& /*m*/, Ref /*jvm*/, int64_t id, int64_t threshold) {
  return configure(id, [&](Settings& settings) { settings.threshold = threshold; });
}

// A negative count is no limit.
bool set_throttle(Mutator& /*m*/, Ref /*jvm*/, int64_t id, int64_t count, int64_t millis) {
  const int64_t period = count < 0 ? 0 : count == 0 ? INT64_MAX : millis * kNanosPerMilli / count;
  return configure(id, [&](Settings& settings) { settings.period = period; });
}

void set_sampling_period(Mutator& /*m*/, Ref /*jvm*/, int64_t id, int64_t millis) {
  configure(id, [&](Settings& settings) {
    settings.period = std::clamp<int64_t>(millis, 1, INT32_MAX) * kNanosPerMilli;
    settings.is_enabled = millis > 0 && samples_threads;
  });
}

bool emit_periodic(Mutator& m, Ref /*jvm*/, int64_t id, int64_t time) {
  const std::optional<Type> type = type_with_id(id);
  if (type && is_wanted(*type)) record_periodic(m, *type, {time});
  return true;
}

void note_loss(Mutator& /*m*/, int64_t bytes) { lock_store()->note_loss(bytes); }

// What the thread has written so far follows the old setting.
template <bool kExcludes>
void set_excluded(Mutator& /*m*/, Ref /*jvm*/, Ref thread) {
  auto store = lock_store();
  store->drain_all();
  const int64_t id = get(thread, field::Thread_tid);
  if (kExcludes) {
    store->excluded_threads.insert(id);
  } else {
    store->excluded_threads.erase(id);
  }
}

bool is_excluded(Mutator& /*m*/, Ref /*jvm*/, Ref thread) {
  return lock_store()->excluded_threads.contains(get(thread, field::Thread_tid));
}

bool set_handler(Mutator& /*m*/, Ref /*jvm*/, Ref mirror, Ref handler) {
  Ref* slot = handler_slot_of(class_of_mirror(mirror));
  if (slot != nullptr) store_reference(*slot, handler);
  return slot != nullptr;
}

// Initializing the class registers it, so a program may ask for an event's type before it has made one.
Result<Ref> get_handler(Mutator& m, Ref /*jvm*/, Handle mirror) {
  TRY(ensure_initialized(m, class_of_mirror(*mirror)));
  const Ref* slot = handler_slot_of(class_of_mirror(*mirror));
  return slot != nullptr ? *slot : Ref();
}

Result<void> retransform(Mutator& m, Ref /*jvm*/, Handle classes) {
  return allows_retransformation ? instrument_classes(m, classes) : Result<void>();
}

int64_t unloaded_count(Mutator& /*m*/) { return unloaded_event_class_count(); }
bool may_retransform(Mutator& /*m*/) { return allows_retransformation; }
void set_forced(Mutator& /*m*/, Ref /*jvm*/, bool on) { forces_instrumentation = on; }
void set_sample_threads(Mutator& /*m*/, Ref /*jvm*/, bool on) { samples_threads = on; }
void set_largest_chunk(Mutator& /*m*/, Ref /*jvm*/, int64_t bytes) { largest_chunk = bytes; }
void set_stack_depth(Mutator& /*m*/, Ref /*jvm*/, int32_t depth) { stack_depth = std::clamp(depth, 1, kDeepestStack); }

void set_memory_size(Mutator& /*m*/, Ref /*jvm*/, int64_t bytes) {
  lock_store()->capacity = std::max<int64_t>(bytes, kMiB);
}

void set_thread_buffer_size(Mutator& /*m*/, Ref /*jvm*/, int64_t bytes) {
  thread_buffer_size = std::clamp<int64_t>(bytes, kPageSize, Store::kBlockSize);
}

// Rows without a class.
constexpr std::array kNatives = {
    native<register_natives>("", "registerNatives"),
    native<answer<true>>("", "isAvailable"),
    native<create>("", "createJFR"),
    native<answer<true>>("", "destroyJFR"),
    native<begin>("", "beginRecording"),
    native<end_recording>("", "endRecording"),
    native<recording>("", "isRecording"),
    native<abort>("", "abort"),
    native<uncaught_exception>("", "uncaughtException"),
    native<change_output>("", "setOutput"),
    native<flush>("", "flush", "()V"),
    native<mark_chunk_final>("", "markChunkFinal"),
    native<chunk_start>("", "getChunkStartNanos"),
    native<should_rotate>("", "shouldRotateDisk"),
    native<set_largest_chunk>("", "setFileNotification"),
    native<store_metadata>("", "storeMetadataDescriptor"),
    native<ticks>("", "counterTime"),
    native<answer<kTicksPerSecond>>("", "getTicksFrequency"),
    native<nanos_per_tick>("", "getTimeConversionFactor"),
    native<pid>("", "getPid"),
    native<id_of_name>("", "getTypeId", "(Ljava/lang/String;)J"),
    native<id_of_type>("", "getTypeId", "(Ljava/lang/Class;)J"),
    native<class_key>("", "getClassId"),
    native<thread_key>("", "getThreadId"),
    native<own_stack_trace>("", "getStackTraceId"),
    native<add_string>("", "addStringConstant"),
    native<set_enabled>("", "setEnabled"),
    native<set_threshold>("", "setThreshold"),
    native<set_stack_trace>("", "setStackTraceEnabled"),
    native<set_throttle>("", "setThrottle"),
    native<set_sampling_period>("", "setMethodSamplingPeriod"),
    native<emit_periodic>("", "emitEvent"),
    native<note_loss>("", "emitDataLoss"),
    native<current_event_writer>("", "getEventWriter"),
    native<new_event_writer>("", "newEventWriter"),
    native<flush_event_writer>("", "flush", "(Ljdk/jfr/internal/EventWriter;II)Z"),
    native<all_event_classes>("", "getAllEventClasses"),
    native<unloaded_count>("", "getUnloadedEventClassCount"),
    native<set_handler>("", "setHandler"),
    native<get_handler>("", "getHandler"),
    native<retransform>("", "retransformClasses"),
    native<may_retransform>("", "getAllowedToDoEventRetransforms"),
    native<set_forced>("", "setForceInstrumentation"),
    native<set_memory_size>("", "setMemorySize"),
    native<set_thread_buffer_size>("", "setThreadBufferSize"),
    native<set_stack_depth>("", "setStackDepth"),
    native<set_sample_threads>("", "setSampleThreads"),
    native<set_excluded<true>>("", "exclude"),
    native<set_excluded<false>>("", "include"),
    native<is_excluded>("", "isExcluded"),
    native<log_message>("", "log"),
    native<log_event>("", "logEvent"),
    native<subscribe_log_level>("", "subscribeLogLevel"),
    // The store is not divided into a fixed number of buffers, and integers are always compressed.
    native<do_nothing>("", "setGlobalBufferCount"),
    native<do_nothing>("", "setGlobalBufferSize"),
    native<do_nothing>("", "setCompressedIntegers"),
    // For a dump at a crash; the repository is readable as it is.
    native<do_nothing>("", "setRepositoryLocation"),
    // For jdk.OldObjectSample, which Hearth does not write.
    native<answer<true>>("", "setCutoff"),
    native<do_nothing>("", "emitOldObjectSamples"),
};

}  // namespace

VmNative find_native(const Method& method) {
  const uint64_t name_key = native_key(method.name(), native_key("."));
  const uint64_t exact_key = native_key(method.descriptor(), name_key);
  const auto* found = std::ranges::find_if(
      kNatives, [&](const NativeEntry& row) { return row.key == name_key || row.key == exact_key; });
  return found != kNatives.end() ? found->function : nullptr;
}

}  // namespace hearth::jfr
