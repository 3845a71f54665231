#pragma once

// Flight Recorder's sinks of base/events.def. Each is subscribed only while a recording wants what it writes.

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "base/events.h"
#include "observe/jfr/record.h"

namespace hearth::jfr {

// Keeps `kHandler` subscribed exactly while `wanted`. One thread at a time.
template <class Event, void (*kHandler)(const Event&)>
void follow(bool wanted) {
  struct Follower final : Sink<Event> {
    void on(const Event& event) override { kHandler(event); }
  };
  static constinit Follower follower;
  static constinit bool is_following = false;
  if (std::exchange(is_following, wanted) != wanted) wanted ? follower.subscribe() : follower.unsubscribe();
}

// For any thread, at any time.
template <class Event, void (*kHandler)(const Event&)>
void follow_for_good() {
  [[maybe_unused]] static const bool kIsFollowing = (follow<Event, kHandler>(true), true);
}

inline bool any_enabled(std::initializer_list<Type> types) {
  return std::ranges::any_of(types, [](Type type) { return settings_of(type).is_enabled.load(); });
}

// The collectors, as the management beans name them.
inline constexpr std::string_view kYoungName = "Hearth Young";
inline constexpr std::string_view kFullName = "Hearth Full";

// From the first recording on, for the sake of the constants. The caller is running.
void follow_threads_and_loaders();

// After the settings have changed; one thread at a time.
void update_runtime_sinks();
void update_compiler_sinks();
void update_sampler();

// Writes a periodic event, if it is one about the compilers or the code cache.
void record_compiler_state(Type type, const Occasion& occasion);

}  // namespace hearth::jfr
