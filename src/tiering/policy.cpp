#include "tiering/policy.h"

#include <algorithm>

#include "base/compiler_control.h"
#include "base/options.h"
#include "base/stress.h"
#include "codecache/code_cache.h"
#include "model/profile.h"
#include "optimizer/builder/ignored_exceptions.h"
#include "runtime/debugging.h"
#include "runtime/deoptimization.h"
#include "runtime/exceptions.h"
#include "runtime/invalidation.h"
#include "runtime/slow_paths.h"
#include "thread/baseline_slots.h"
#include "tiering/binding.h"
#include "tiering/compile_queue.h"
#include "tiering/method_flags.h"
#include "tiering/room.h"
#include "tiering/sampler.h"
#include "x64/stubs.h"

namespace hearth {
namespace {

// Compiling a method to cold code costs about as much as interpreting it this many times.
constexpr int32_t kColdThreshold = 100;
constexpr int32_t kMatureThreshold = 2500;
// With no cold tier to profile, the optimizer is all there is.
constexpr int32_t kOptimizerOnlyThreshold = 1000;
// How often a method whose request is waiting looks for its code, and gains heat.
constexpr int32_t kWaitingTicks = 2500;
constexpr int32_t kTicksUntilStoreRetry = 400;
constexpr int32_t kNever = INT32_MAX;
// A loop that has gone on for this many more ticks in one activation is worth code of its own.
constexpr uint32_t kLoopHeat = 12;
constexpr uint32_t kHeatPerSample = 4;
constexpr uint32_t kSamplesUntilHot = 3;
constexpr uint32_t kSamplesUntilHotIfScarce = 30;
constexpr uint32_t kLoopyTicksPerCall = 50;
constexpr uint32_t kCompilationsBeforeBackoff = 8;
constexpr uint32_t kMaxBackoffShift = 8;
constexpr int32_t kMaxScaledThreshold = INT32_MAX >> kMaxBackoffShift;

// What the options leave of the tiers.
struct Tiers {
  bool is_enabled = false;
  bool has_cold = false;
  bool has_optimizer = false;
  bool waits = false;
  OptLevel first_optimized = OptLevel::kWarm;
  OptLevel top = OptLevel::kHot;
  int32_t first_threshold = kNever;
  int32_t mature_threshold = kMatureThreshold;
} tiers;

bool try_claim(Method& method, TieringFlag flag) { return (flags_of(method).fetch_or(flag) & flag) == 0; }

bool is_allowed(const Method& method, Compiler compiler) {
  return !has_method_rules() || may_be_compiled(label_of(method), compiler);
}

bool may_compile(const Method& method) {
  return tiers.is_enabled && !method.has(Method::kDebugged) && !(method.is_native() && method.is_synchronized()) &&
         (is_allowed(method, Compiler::kCold) || is_allowed(method, Compiler::kOptimizer));
}

bool may_be_cold(const Method& method) { return tiers.has_cold && is_allowed(method, Compiler::kCold); }

bool may_optimize(Method& method) {
  return tiers.has_optimizer && !method.is_native() && (flags_of(method) & (kWarmFailed | kOptimizerBarred)) == 0 &&
         is_allowed(method, Compiler::kOptimizer);
}

bool waits_for(const Method& method) {
  return tiers.waits || method_option(label_of(method), Compiler::kOptimizer, "backgroundcompilation") == "false";
}

int32_t backed_off(Method& method, int32_t ticks) {
  const uint32_t compilations = method.state().compilations;
  if (compilations <= kCompilationsBeforeBackoff) return ticks;
  return std::max(ticks, kColdThreshold) << std::min((compilations - kCompilationsBeforeBackoff) / 4, kMaxBackoffShift);
}

void complete(const OptimizationRequest& request, Optimized outcome) {
  Method& method = *request.method;
  const bool is_hot = request.level >= OptLevel::kHot;
  if (outcome == Optimized::kImpossible) {
    flags_of(method) |= request.entry_bci                                  ? kLoopFailed
                        : is_hot && tiers.first_optimized < OptLevel::kHot ? kHotFailed
                                                                           : kWarmFailed;
  }
  if (outcome == Optimized::kInstalled && !request.entry_bci) flags_of(method) |= is_hot ? kHasBeenHot : 0U;
  // A waiting loop notices at once.
  method.counter = outcome == Optimized::kInstalled && request.entry_bci ? 0 : kWaitingTicks;
  method.state().heat = 0;
  flags_of(method) &= ~(request.entry_bci ? kLoopQueued : kQueued);
  start_sampler();
}

CodeStore::Outcome try_stored_code(Mutator& m, OptimizationRequest request, OptLevel least_level) {
  Method& method = *request.method;
  if (!method.holder->has(Class::kHasStoredCode) || !may_compile(method) || !may_optimize(method) ||
      (flags_of(method) & kQueued) != 0)
    return CodeStore::Outcome::kNone;
  const auto outcome = install_stored_code(m, {request, least_level, (flags_of(method) & kWasDiscarded) != 0});
  if (outcome == CodeStore::Outcome::kInstalled) {
    if (!request.entry_bci) method.counter = kWaitingTicks;
    start_sampler();
  }
  return outcome;
}

CodeStore::Outcome try_stored_code(Mutator& m, Method& method, OptLevel least_level = OptLevel::kWarm) {
  return try_stored_code(m, {&method, tiers.top}, least_level);
}

void request_optimization(Mutator& m, Method& method, OptLevel level, char reason) {
  if ((flags_of(method) & kQueued) == 0 && deserves_room(method, level) && try_claim(method, kQueued))
    enqueue_compilation(m, {&method, level}, reason, waits_for(method), complete);
}

OptLevel level_for(Method& method) {
  const uint32_t flags = flags_of(method);
  if ((flags & kHotFailed) != 0) return OptLevel::kWarm;
  const Profile* profile = method.state().profile;
  const bool is_loopy = profile != nullptr && profile->entries < kMatureThreshold / kLoopyTicksPerCall;
  return is_loopy || (flags & kHasBeenHot) != 0 ? tiers.top : tiers.first_optimized;
}

void compile_cold(Mutator& m, Method& method) {
  if ((flags_of(method) & kColdBarred) != 0 || !is_allowed(method, Compiler::kCold) ||
      !deserves_room(method, OptLevel::kCold) || !try_claim(method, kCompilingCold))
    return;
  const bool profiles = may_optimize(method);
  method.counter = backed_off(method, tiers.mature_threshold);
  compile_cold_and_install(m, method, profiles);
  flags_of(method) &= ~kCompilingCold;
}

// Remembers why a method has lost its code, for `reason_to_optimize`.
class LossSink final : public Sink<Retired> {
  void on(const Retired& event) override {
    if (event.cause == kReplaced || event.cause == kEvicted) return;
    const std::atomic_ref flags = flags_of(static_cast<const Method*>(event.body.method.address)->current());
    flags &= ~kSawRedefinition;
    flags |= kWasDiscarded | (event.cause == kRedefined ? kSawRedefinition : 0U);
  }
};

// The verbose log's letter.
char reason_to_optimize(Method& method) {
  const uint32_t flags = flags_of(method);
  return (flags & kSawRedefinition) != 0 ? 'H' : (flags & kWasDiscarded) != 0 ? 'I' : 'Z';
}

// The method's counter has run out.
void promote(Mutator& m, Method& method) {
  method.counter = may_compile(method) ? kWaitingTicks : kNever;
  if (method.counter == kNever) return;
  MethodState& state = method.state();
  ++state.heat;
  const Body* current = load_acquire(state.body);
  credit_interpreted_ticks(method, try_claim(method, kHasCounted) ? std::max(tiers.first_threshold, 1) : kWaitingTicks);
  if (current != nullptr && !current->is_profiling()) return;
  const CodeStore::Outcome stored = try_stored_code(m, method);
  if (stored == CodeStore::Outcome::kInstalled) return;
  if ((flags_of(method).fetch_and(~kAwaitsStoredCode) & kAwaitsStoredCode) != 0 && current != nullptr) {
    method.counter = tiers.mature_threshold - kTicksUntilStoreRetry;
    return;
  }
  if (current != nullptr) flags_of(method) |= kProfileIsMature;
  // A method that was only evicted need not profile again.
  if (may_optimize(method) &&
      ((flags_of(method) & kProfileIsMature) != 0 || !may_be_cold(method) || is_queue_paused())) {
    request_optimization(m, method, level_for(method), reason_to_optimize(method));
  } else {
    compile_cold(m, method);
    if (stored != CodeStore::Outcome::kWaiting) return;
    flags_of(method) |= kAwaitsStoredCode;
    method.counter = kTicksUntilStoreRetry;
  }
}

void credit_sample(Mutator& m, const Body* body) {
  if (body == nullptr) return;
  credit_sampled_time(*body);
  if (body->is_retired || body->is_loop_body()) return;
  Method& method = body->method();
  method.state().heat += kHeatPerSample;
  if (++body->samples >= kSamplesUntilHot && body->is_optimized() && body->level() < tiers.top &&
      (flags_of(method) & kHotFailed) == 0 && (body->samples >= kSamplesUntilHotIfScarce || !is_room_scarce())) {
    if (try_stored_code(m, method, tiers.top) != CodeStore::Outcome::kInstalled)
      request_optimization(m, method, tiers.top, 'T');
  }
}

bool take_sample_request(Mutator& m) {
  if ((m.requests & kRecorderRequest) != 0 && m.clear(kRecorderRequest)) emit(Sampled{});
  return (m.requests & kSampleRequest) != 0 && m.clear(kSampleRequest);
}

const Body* body_of(const PhysicalFrame& frame) {
  return !frame.done() && frame.is_compiled() ? find_body(frame.pc()) : nullptr;
}

uint32_t locks_held_by(const Thread& thread, const PhysicalFrame& frame) {
  return std::ranges::count(thread.locks(), frame.tag(), &LockRecord::frame_tag);
}

// The best code that a baseline frame can go on in from its loop header; null if it is running that.
const Body* better_body(Mutator& m) {
  if (is_debuggable && must_stay_interpreted(m)) return nullptr;
  const PhysicalFrame frame(m);
  const Body* loop_body = find_loop_body(frame.method(), frame.bci());
  if (loop_body != nullptr && loop_body->locks_at_entry() == locks_held_by(m, frame) &&
      address_of(frame.pointer()) - loop_body->frame_size() + kStackReserve / 4 > m.stack_limit) {
    return loop_body;
  }
  const Body* body = load_acquire(frame.method().state().body);
  return body != nullptr && body != body_of(frame) && body->entry_at(frame.bci()) != nullptr ? body : nullptr;
}

void request_loop_body(Mutator& m, bool may_compile_it) {
  const PhysicalFrame frame(m);
  Method& method = frame.method();
  const uint32_t locks = locks_held_by(m, frame);
  if (!may_compile(method) || !may_optimize(method) ||
      (flags_of(method) & (kLoopFailed | kOptimizedLoopsBarred)) != 0 || locks > UINT8_MAX ||
      find_loop_body(method, frame.bci()) != nullptr || slot_maps_of(method).stack_depth_at(frame.bci()) != 0 ||
      !deserves_room(method, tiers.top)) {
    return;
  }
  const OptimizationRequest request{&method, tiers.top, frame.bci(), locks};
  if (try_stored_code(m, request, OptLevel::kWarm) != CodeStore::Outcome::kInstalled && may_compile_it &&
      try_claim(method, kLoopQueued))
    enqueue_compilation(m, request, 'Z', waits_for(method), complete);
}

// Counts how long one activation has been looping since its method was mature.
bool has_looped_long(const PhysicalFrame& frame) {
  struct Streak {
    const FrameLink* frame;
    const Method* method;
    uint32_t entries;
    uint32_t length;
  };
  static thread_local Streak streaks[16];
  const Method& method = frame.method();
  const Profile* profile = method.lazy_state->profile;
  const uint32_t entries = profile != nullptr ? profile->entries : 0;
  Streak& streak = streaks[low_address(&method) / sizeof(Method) % std::size(streaks)];
  if (streak.frame != frame.pointer() || streak.method != &method) streak = {frame.pointer(), &method, entries, 0};
  // Cold code that is being called again and again is about to be replaced anyway.
  if (std::exchange(streak.entries, entries) != entries) streak.length /= 2;
  return ++streak.length >= (frame.is_compiled() && !tiers.waits ? kLoopHeat : 1);
}

// The stress mode `deoptimize`, for the frames that are waiting for a call to return.
void redirect_callers_by_chance(const Thread& thread) {
  constexpr uint64_t kFramesPerRedirection = 4;
  constexpr int kMaxFrames = 16;
  PhysicalFrame frame(thread);
  for (int count = 0; count < kMaxFrames && (frame.next(), !frame.done()); ++count) {
    if (frame.is_optimized() && next_stress_number() % kFramesPerRedirection == 0) frame.redirect();
  }
}

}  // namespace

bool can_compile(Method& method, bool optimizes, bool is_loop) {
  if (!may_compile(method) || method.is_abstract()) return false;
  if (optimizes)
    return may_optimize(method) && (!is_loop || (flags_of(method) & (kLoopFailed | kOptimizedLoopsBarred)) == 0);
  return may_be_cold(method) && (flags_of(method) & (is_loop ? kColdLoopsBarred : kColdBarred)) == 0;
}

bool request_optimized_code(Mutator& m, Method& method, std::optional<uint32_t> entry_bci) {
  if (!can_compile(method, true, entry_bci.has_value())) return false;
  if (try_claim(method, entry_bci ? kLoopQueued : kQueued))
    enqueue_compilation(m, {&method, tiers.top, entry_bci}, 'C', waits_for(method), complete);
  return true;
}

void reconsider(Method& method) {
  if (method.counter > kNever / 2 && may_compile(method)) method.counter = 0;
  const MethodState* state = method.lazy_state.acquire();
  const Body* body = state != nullptr ? load_acquire(state->body) : nullptr;
  // Cold code that does not profile does not count either.
  if (body != nullptr && !body->is_optimized() && !body->is_profiling() && may_optimize(method))
    retire_body(*body, "the directives changed");
}

OptLevel highest_level() { return tiers.top; }

bool compiles_at_all() {
  return options().execution_mode != ExecutionMode::kInterpreted && options().use_compiler &&
         options().tiered_stop_at_level > 0;
}

bool has_cold_tier() {
  if (const std::optional<OptLevel> only = options().jit.opt_level) return *only < OptLevel::kWarm;
  return options().tiered_compilation && options().compilation_mode != "high-only";
}

void enable_compilation() {
  static constinit LossSink losses;
  losses.subscribe();
  const Options& given = options();
  const std::optional<OptLevel> only = given.jit.opt_level;
  tiers.is_enabled = compiles_at_all();
  tiers.has_optimizer = !only || *only >= OptLevel::kWarm;
  tiers.has_cold = has_cold_tier();
  tiers.top =
      given.tiered_stop_at_level < 4 || given.compilation_mode == "quick-only" ? OptLevel::kWarm : OptLevel::kHot;
  if (only && tiers.has_optimizer) tiers.top = std::min(*only, OptLevel::kHot);
  tiers.first_optimized =
      tiers.has_cold ? std::clamp(given.jit.first_opt_level.value_or(OptLevel::kWarm), OptLevel::kWarm, tiers.top)
                     : tiers.top;
  const auto scaled = [&](int32_t ticks) {
    return static_cast<int32_t>(std::clamp<double>(ticks * given.compile_threshold_scaling, 1, kMaxScaledThreshold));
  };
  tiers.mature_threshold = std::min(given.jit.profile_count.value_or(scaled(kMatureThreshold)), kMaxScaledThreshold);
  const int32_t usual = tiers.has_cold ? kColdThreshold : kOptimizerOnlyThreshold;
  tiers.first_threshold =
      given.execution_mode == ExecutionMode::kCompiled
          ? 0
          : given.jit.count.value_or(scaled(given.compile_threshold != 0 ? given.compile_threshold : usual));
  tiers.waits = !given.background_compilation || (tiers.first_threshold == 0 && !tiers.has_cold);
}

void on_method_entry(Mutator& m, ExitFrame& call, uintptr_t lowest_address) {
  if (lowest_address < m.stack_limit) return static_cast<void>(raise_stack_overflow(m));
  Method& method = *call.method;
  if (stress(Stress::kDeoptimize)) redirect_callers_by_chance(m);
  if (take_sample_request(m)) {
    // The time has gone by since the last poll, in the caller or in an earlier call like this one.
    if (const MethodState* state = method.lazy_state.acquire()) credit_sample(m, load_acquire(state->body));
    PhysicalFrame caller(m);
    caller.next();
    credit_sample(m, body_of(caller));
  }
  if (!serve_poll(m).ok()) return;
  if (load_acquire(method.entry) == Method::first_entry) {
    const Result<bool> compilable = bind_method(m, call);
    if (!compilable.ok() || !compilable.value()) return;
    method.counter = tiers.first_threshold;
    if (Profile::is_kept_by_interpreter && !method.is_native()) Profile::of(method);
    if (method.lazy_state != nullptr && method.lazy_state->compilations != 0) {
      const bool was_evicted = (flags_of(method) & kProfileIsMature) != 0 || method.lazy_state->evicted_size != 0;
      method.counter = !tiers.has_cold ? backed_off(method, tiers.first_threshold) : was_evicted ? kColdThreshold : 0;
      flags_of(method) &= ~kHasCounted;
    }
    if (try_stored_code(m, method) != CodeStore::Outcome::kInstalled && method.counter == 0) promote(m, method);
    return;
  }
  if (method.entry == address_of(x64::Stub::kCountedEntry) && method.state().watched_calls_left < 0)
    credit_counted_calls(method);
  if (method.counter < 0) promote(m, method);
}

Continuation on_loop(Mutator& m) {
  if (take_sample_request(m)) credit_sample(m, body_of(PhysicalFrame(m)));
  if (!serve_poll(m).ok()) return {};
  Method& method = PhysicalFrame(m).method();
  if (method.counter >= 0) return {};
  const bool enters_loops = options().use_on_stack_replacement;
  if (!enters_loops || better_body(m) == nullptr) promote(m, method);
  if (method.counter < 0) method.counter = kWaitingTicks;
  if (!enters_loops) return {};
  if (better_body(m) == nullptr) {
    const bool is_long = has_looped_long(PhysicalFrame(m));
    if (is_long || method.holder->has(Class::kHasStoredCode)) request_loop_body(m, is_long);
  }
  const Body* body = better_body(m);
  if (body == nullptr) return {};
  const PhysicalFrame frame(m);
  frame.pc() = body->entry_at(frame.bci());
  return {0, address_of(frame.pointer()) - body->frame_size()};
}

Continuation on_optimized_poll(Mutator& m) {
  constexpr uint32_t kThrowingRequests = kAsyncExceptionRequest | kUnsafeFaultRequest;
  bool leaves = false;
  if (take_sample_request(m)) {
    // A loop that stays in code which has been replaced would never see the new code.
    const Body* body = body_of(PhysicalFrame(m));
    leaves = body != nullptr && body->is_retired && ++body->samples > 4 * kSamplesUntilHot;
    credit_sample(m, body);
  }
  if ((m.requests & kStopRequests) != 0) m.wait_until_released();
  m.rearm_poll();
  // Only the interpreter can throw here.
  return leaves || (m.requests & kThrowingRequests) != 0 ? deoptimize(m) : Continuation{};
}

void respond_to_trap(Trap trap, Method& method, uint32_t bci, const Body* body) {
  trap != Trap::kStress ? Profile::record_trap(method, bci, trap) : redirect_callers_by_chance(*Thread::current());
  // A check that throws is no speculation, but new code may have a quicker way to the handler.
  const bool is_tolerated =
      trap == Trap::kException && (Profile::of(method).trap_count(bci, trap) != opt::kFrequentExceptions ||
                                   method.version->file.exception_table(*method.info).empty());
  const bool discards = body != nullptr && !body->is_retired && !is_tolerated && trap != Trap::kStress;
  if (event_enabled<Deoptimized>() && body != nullptr) {
    emit(Deoptimized{label_of(body->method()), label_of(method), bci, method.line_at(bci), describe(trap), discards,
                     body->compile_id(), raw(trap)});
  }
  if (!discards) return;
  flags_of(body->method()) &= ~kProfileIsMature;
  body->method().state().evicted_size = 0;
  body->method().counter = 0;
  retire_body(*body, kSpeculationFailed);
}

}  // namespace hearth
