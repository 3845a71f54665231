#include "heap/background.h"

#include <atomic>
#include <utility>

#include "base/bits.h"
#include "base/lock.h"
#include "base/service_thread.h"

namespace hearth {
namespace {

struct Background {
  void (*work)() = nullptr;
  bool is_working = false;
  bool has_thread = false;
};

constinit Guarded<Background, Rank::kLeaf> background;
constinit Condition changed;
constinit std::atomic<bool> must_stop = false;

void serve() {
  for (;;) {
    void (*work)() = nullptr;
    {
      auto state = background.lock();
      while (state->work == nullptr) state.wait(changed);
      work = std::exchange(state->work, nullptr);
      state->is_working = true;
    }
    work();
    background.lock()->is_working = false;
    changed.notify_all();
  }
}

}  // namespace

void work_in_background(void (*work)()) {
  {
    auto state = background.lock();
    if (!state->has_thread) state->has_thread = start_service_thread("Hearth Marker", 512 * kKiB, serve);
    must_stop = false;
    state->work = work;
  }
  changed.notify_all();
}

bool background_must_stop() { return must_stop; }

void stop_background_work() {
  auto state = background.lock();
  must_stop = true;
  state->work = nullptr;
  while (state->is_working) state.wait(changed);
}

}  // namespace hearth
