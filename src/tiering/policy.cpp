#include "tiering/policy.h"

#include "base/options.h"
#include "codecache/code_cache.h"
#include "runtime/exceptions.h"
#include "runtime/slow_paths.h"
#include "thread/physical_frame.h"
#include "tiering/binding.h"
#include "tiering/compilation.h"

namespace hearth {
namespace {

// Compiling a method to cold code costs about as much as interpreting it this many times.
constexpr int32_t kColdThreshold = 100;
constexpr int32_t kMatureThreshold = 2000;
constexpr int32_t kRetryThreshold = 100'000;
constexpr int32_t kNever = INT32_MAX;

enum TieringFlag : uint32_t { kBeingCompiled = 1, kMature = 2 };

bool compilation_enabled = false;

int32_t cold_threshold() {
  if (options().execution_mode == ExecutionMode::kCompiled) return 0;
  return options().jit.count.value_or(options().compile_threshold != 0 ? options().compile_threshold : kColdThreshold);
}

bool may_compile(const Method& method) {
  if (!compilation_enabled || (method.is_native() && method.is_synchronized())) return false;
  return options().jit.allows(method.holder->name, method.name(), method.descriptor());
}

void promote(Mutator& m, Method& method) {
  method.counter = kNever;
  if (!may_compile(method)) return;
  MethodState& state = method.state();
  const std::atomic_ref flags(state.tiering_flags);
  method.counter = kMatureThreshold;
  if ((flags.fetch_or(kBeingCompiled) & kBeingCompiled) != 0) return;
  const Body* current = load_acquire(state.body);
  if (current == nullptr || current->is_profiling()) {
    if (current != nullptr) flags |= kMature;
    if (!compile_and_install(m, method, (flags & kMature) == 0)) method.counter = kRetryThreshold;
  }
  flags &= ~kBeingCompiled;
}

// The method's body, unless the frame is running that already.
const Body* better_body(const PhysicalFrame& frame) {
  const Body* body = load_acquire(frame.method().state().body);
  return frame.is_compiled() && find_body(frame.pc()) == body ? nullptr : body;
}

}  // namespace

bool compiles_at_all() {
  return options().execution_mode != ExecutionMode::kInterpreted && options().use_compiler &&
         options().tiered_stop_at_level > 0;
}

void enable_compilation() { compilation_enabled = compiles_at_all(); }

void on_method_entry(Mutator& m, ExitFrame& call, uintptr_t lowest_address) {
  if (lowest_address < m.stack_limit) return static_cast<void>(raise_stack_overflow(m));
  if (!serve_poll(m).ok()) return;
  Method& method = *call.method;
  if (load_acquire(method.entry) == Method::first_entry) {
    const Result<bool> compilable = bind_method(m, call);
    if (!compilable.ok() || !compilable.value()) return;
    method.counter = cold_threshold();
    if (method.counter == 0) promote(m, method);
  } else if (method.counter < 0) {
    promote(m, method);
  }
}

Continuation on_loop(Mutator& m) {
  if (!serve_poll(m).ok()) return {};
  const PhysicalFrame frame(m);
  Method& method = frame.method();
  if (method.counter >= 0) return {};
  if (better_body(frame) == nullptr) promote(m, method);
  method.counter = std::max(method.counter, kMatureThreshold);
  const Body* body = better_body(frame);
  const uint8_t* entry = body != nullptr && options().use_on_stack_replacement ? body->entry_at(frame.bci()) : nullptr;
  if (entry == nullptr) return {};
  frame.pc() = entry;
  return {0, address_of(frame.pointer()) - body->frame_size()};
}

}  // namespace hearth
