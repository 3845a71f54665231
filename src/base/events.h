// What the VM reports about itself. events.def is the table; logs and counters are sinks of it.
//
//   if (event_enabled<ClassLoaded>()) emit(ClassLoaded{.name = name, .source = source});
//
// A sink runs on the emitting thread, in whatever state that is and under whatever locks it holds, so it must not
// touch the Java heap, wait for a safepoint, or take a lock that is held around anything but output.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/jit_options.h"
#include "base/lock.h"

namespace hearth {

struct MethodLabel {
  std::string_view class_name{};  // With slashes.
  std::string_view name{};
  std::string_view descriptor{};
  const void* address = nullptr;  // Of the VM's record of the method.
};

struct BodyLabel {
  MethodLabel method{};
  OptLevel level{};
  bool profiled = false;
  std::optional<int> loop_entry_bci{};  // Of a body that only a loop enters.
  uint32_t compile_id = 0;
  uintptr_t start = 0;
  size_t size = 0;
};

// The causes of the event Retired that another event tells more about.
inline constexpr std::string_view kReplaced = "newer code replaced it";
inline constexpr std::string_view kEvicted = "it was evicted";
inline constexpr std::string_view kSpeculationFailed = "a speculation failed";

// A remark completes the marking that went on beside the program.
enum class Pause : uint8_t { kYoung, kRemark, kFull };

struct QueueState {
  int size = 0;
  int first_compilations = 0;
  int weight = 0;
};

#define EVENT(Name, ...) \
  struct Name {          \
    __VA_ARGS__          \
  };
#include "base/events.def"
#undef EVENT

// Receives one kind of event. Another thread may still be inside a sink after it has unsubscribed, so sinks that
// the running VM uses are never freed.
template <class Event>
class Sink {
 public:
  virtual void on(const Event& event) = 0;

  // Emitters take no lock, and may run meanwhile.
  void subscribe() {
    const LockGuard guard(mutex_);
    next_ = first_.load();
    first_ = this;
  }
  void unsubscribe() {
    const LockGuard guard(mutex_);
    for (std::atomic<Sink*>* link = &first_; *link != nullptr; link = &link->load()->next_) {
      if (*link == this) {
        *link = next_.load();
        return;
      }
    }
  }

  static bool any() { return first_.load(std::memory_order_relaxed) != nullptr; }
  static void broadcast(const Event& event) {
    for (Sink* sink = first_; sink != nullptr; sink = sink->next_) sink->on(event);
  }

 protected:
  ~Sink() = default;

 private:
  static inline constinit Mutex mutex_{Rank::kLeaf};
  static inline constinit std::atomic<Sink*> first_ = nullptr;
  std::atomic<Sink*> next_ = nullptr;
};

template <class Event>
bool event_enabled() {
  return __builtin_expect(Sink<Event>::any(), false);
}

int64_t monotonic_nanos();

// The `start_nanos` of an event that begins now; 0 if it has no sink.
template <class Event>
int64_t event_start() {
  return event_enabled<Event>() ? monotonic_nanos() : 0;
}

template <class Event>
void emit(const Event& event) {
  Sink<Event>::broadcast(event);
}

}  // namespace hearth
