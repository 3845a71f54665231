#include "tiering/control.h"

#include "classfile/instruction.h"
#include "codecache/code_cache.h"
#include "codecache/sweeper.h"
#include "model/loader_data.h"
#include "thread/baseline_slots.h"
#include "thread/physical_frame.h"
#include "thread/safepoint.h"
#include "tiering/compilation.h"
#include "tiering/compile_queue.h"
#include "tiering/method_flags.h"
#include "tiering/policy.h"

namespace hearth {
namespace {

constexpr std::string_view kByRequest = "WhiteBox asked for that";
constexpr int kAnyLevel = -1;
constexpr int kPlainLevel = 1;
constexpr int kProfilingLevel = 3;
constexpr int kOptimizedLevel = 4;

bool includes_cold(int level) { return level == kAnyLevel || (level >= kPlainLevel && level <= kProfilingLevel); }
bool includes_optimized(int level) { return level == kAnyLevel || level == kOptimizedLevel; }

bool is_loop_entry(Method& method, uint32_t bci) {
  for (uint32_t at = 0; method.code != nullptr && at < method.code_length();
       at = Instruction(method.code, at).next_bci()) {
    const Instruction jump(method.code, at);
    if (has_flag(jump.opcode(), kBranches) && jump.branch_target() == bci && bci <= at)
      return slot_maps_of(method).stack_depth_at(bci) == 0;
  }
  return false;
}

}  // namespace

const Body* installed_body(Method& method, bool for_loops) {
  const Body* body = load_acquire(method.state().body);
  if (!for_loops) return body;
  if (const Body* loop_body = load_acquire(method.state().loop_bodies)) return loop_body;
  return body != nullptr && body->first_entry_bci() ? body : nullptr;
}

int hotspot_level_of(OptLevel level, bool is_profiling) {
  return level > OptLevel::kCold ? kOptimizedLevel : is_profiling ? kProfilingLevel : kPlainLevel;
}

int hotspot_level_of(const Body* body) {
  return body != nullptr ? hotspot_level_of(body->level(), body->is_profiling()) : 0;
}

bool is_compilable(Method& method, int level, bool for_loops) {
  return (includes_cold(level) && can_compile(method, false, for_loops)) ||
         (includes_optimized(level) && can_compile(method, true, for_loops));
}

void bar_compilation(Method& method, int level, bool for_loops) {
  if (includes_cold(level)) flags_of(method) |= for_loops ? kColdLoopsBarred : kColdBarred;
  if (includes_optimized(level)) flags_of(method) |= for_loops ? kOptimizedLoopsBarred : kOptimizerBarred;
}

bool is_queued(Method& method) { return (flags_of(method) & (kQueued | kLoopQueued)) != 0; }

bool request_compilation(Mutator& m, Method& method, int level, std::optional<uint32_t> entry_bci) {
  // A method that the VM implements itself has no use for its bytecode.
  if (method.code == nullptr || method.state().vm_native != nullptr ||
      load_acquire(method.holder->state) == ClassState::kLoaded)
    return false;
  if (level == kAnyLevel || !is_compilable(method, level, entry_bci.has_value()) ||
      (entry_bci && !is_loop_entry(method, *entry_bci)))
    return false;
  if (level == kOptimizedLevel) return request_optimized_code(m, method, entry_bci);
  if (is_queue_paused()) return false;
  compile_cold_and_install(m, method, level != kPlainLevel);
  return installed_body(method, false) != nullptr;
}

void reset_tiering(Method& method) {
  flags_of(method) &= kCompilingCold | kQueued | kLoopQueued;
  method.state().compilations = method.state().heat = 0;
  method.counter = 0;
}

void for_each_loaded_method(FunctionRef<void(Method&)> visit) {
  LoaderData::for_each([&](LoaderData& loader) {
    const LockGuard guard(loader.mutex);
    for (const Class* cls : loader.classes()) {
      for (const Method* method : cls->declared_methods()) visit(method->current());
    }
  });
}

void reconsider_excluded_methods() {
  std::vector<Method*> counted;
  for_each_loaded_method([&](Method& method) {
    if (method.entry != Method::first_entry && method.code != nullptr) counted.push_back(&method);
  });
  for (Method* method : counted) reconsider(*method);
}

int discard_bodies_if(Mutator& m, FunctionRef<bool(const Body&)> matches) {
  const StoppedWorld stopped(m);
  int count = 0;
  retire_bodies_if(kByRequest, [&](const Body& body) { return matches(body) && ++count != 0; });
  sweep_code_cache();
  return count;
}

int deoptimize_frames(Mutator& m, bool discards_code) {
  const StoppedWorld stopped(m);
  std::vector<const Body*> running;
  for_each_thread([&](Thread& thread) {
    for (PhysicalFrame frame(thread); !frame.done(); frame.next()) {
      if (const Body* body = frame.is_optimized() ? find_body(frame.pc()) : nullptr) {
        running.push_back(body);
        frame.redirect();
      }
    }
  });
  for (const Body* body : running) {
    if (discards_code) retire_body(*body, kByRequest);
  }
  return static_cast<int>(running.size());
}

}  // namespace hearth
