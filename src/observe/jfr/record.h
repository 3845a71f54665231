#pragma once

// Writing the VM's own events:
//
//   record(Type::kThreadSleep, since(start), millis);
//
// The fields that follow the time, thread and stack trace are given in the order of the JDK's metadata. Nothing here
// collects or waits for a safepoint.

#include <atomic>
#include <cstdint>
#include <string_view>

#include "base/function_ref.h"
#include "base/os.h"
#include "observe/jfr/constants.h"
#include "observe/jfr/encoder.h"
#include "observe/jfr/types.h"

namespace hearth::jfr {

// What the running recordings, taken together, ask of one type of event.
struct Settings {
  std::atomic<bool> is_enabled = false;
  std::atomic<bool> has_stack_trace = false;
  std::atomic<int64_t> threshold = 0;  // In ticks.
  std::atomic<int64_t> period = 0;     // Of a sample, the least ticks between two.
};
inline constinit Settings all_settings[kTypeCount];
inline Settings& settings_of(Type type) { return all_settings[raw(type)]; }
inline constinit std::atomic<int32_t> stack_depth = 64;

// When an event happened, and whose stack it shows, if not the current thread's.
struct Occasion {
  int64_t start = 0;
  int64_t duration = 0;
  const Thread* stack_owner = nullptr;
};
inline Occasion now() { return {monotonic_nanos()}; }
inline Occasion since(int64_t start) { return {start, monotonic_nanos() - start}; }
inline Occasion ending_now(int64_t duration) { return {monotonic_nanos() - duration, duration}; }

inline bool is_wanted(Type type, int64_t duration = 0) {
  const Settings& settings = settings_of(type);
  return settings.is_enabled && (duration >= settings.threshold || !info_of(type).has_duration);
}

// Fields that are constants, beside pointers to a Thread, Class, LoaderData or Method and a CapturedStack.
struct Label {
  Type pool;
  std::string_view text;
};
struct DefinedKey {
  Key key;
};
struct ThreadWithId {
  int64_t id;
};

class Fields {
 public:
  Fields(Encoder& out, Constants& constants) : out_(out), constants_(constants) {}

  template <class T>
    requires std::is_arithmetic_v<T>
  void put(T value) {
    out_.put(value);
  }
  void put(std::string_view text) { out_.put(text); }
  void put(const Label& label) { out_.put(constants_.text(label.pool, label.text)); }
  void put(const Thread* thread) { out_.put(thread != nullptr ? constants_.thread(*thread) : 0); }
  void put(DefinedKey constant) { out_.put(constant.key); }
  void put(ThreadWithId thread) { out_.put(constants_.known_thread(thread.id)); }
  void put(const Class* cls) { out_.put(constants_.cls(cls)); }
  void put(LoaderData* loader) { out_.put(constants_.loader(*loader)); }
  void put(const Method* method) { out_.put(constants_.method(method)); }
  void put(const CapturedStack& stack) { out_.put(constants_.stack_trace(stack)); }

 private:
  Encoder& out_;
  Constants& constants_;
};

void write_event(Type type, const Occasion& occasion, FunctionRef<void(Fields&)> put_fields);

// Does nothing unless a recording wants the event.
template <class... Values>
void record(Type type, const Occasion& occasion, const Values&... values) {
  if (is_wanted(type, occasion.duration)) write_event(type, occasion, [&](Fields& out) { (out.put(values), ...); });
}

}  // namespace hearth::jfr
