// The compilers and the code cache, in the words that tools know from HotSpot: cold code is "c1", optimized is "c2".
#include "base/options.h"
#include "classfile/bytecodes.h"
#include "codecache/accounts.h"
#include "codecache/sweeper.h"
#include "model/trap.h"
#include "observe/compiler_statistics.h"
#include "observe/jfr/sinks.h"
#include "tiering/compile_queue.h"
#include "tiering/room.h"

namespace hearth::jfr {
namespace {

using enum Type;

const Method* method_of(const MethodLabel& label) { return static_cast<const Method*>(label.address); }

Label compiler_for(OptLevel level) { return {kCompilerType, level > OptLevel::kCold ? "c2" : "c1"}; }

int level_number(OptLevel level, bool is_profiled) { return level > OptLevel::kCold ? 4 : is_profiled ? 3 : 1; }

void on_compiled(const Compiled& event) {
  record(kCompilation, ending_now(event.nanos), event.compile_id, compiler_for(event.level), method_of(event.method),
         level_number(event.level, event.profiled), true, event.loop_entry_bci.has_value(),
         event.code_end - event.code_start,
         event.total_bytecode_size - std::min(event.bytecode_size, event.total_bytecode_size));
}

void on_failed(const CompileFailed& event) {
  record(kCompilationFailure, now(), event.reason, event.compile_id);
  record(kCompilation, ending_now(event.nanos), event.compile_id, compiler_for(event.level), method_of(event.method),
         level_number(event.level, false), false, false, 0, 0);
}

void on_phase_ended(const PhaseEnded& event) {
  record(kCompilerPhase, ending_now(event.nanos), Label{kCompilerPhaseType, event.name}, event.compile_id, 1);
}

void on_inlining_decided(const InliningDecided& event) {
  record(kCompilerInlining, now(), event.compile_id, method_of(event.caller), event.callee.class_name,
         event.callee.name, event.callee.descriptor, event.is_inlined, event.reason, event.bci);
}

std::string_view reason_for(Trap trap, Bytecode instruction) {
  switch (trap) {
    case Trap::kUnlinked: return "unloaded";
    case Trap::kUnreached: return has_flag(instruction, kBranches | kSwitches) ? "unstable_if" : "unreached";
    case Trap::kHandlerEntered: return "unreached";
    case Trap::kClassCheck: return "class_check";
    case Trap::kValueClass: return "speculate_class_check";
    case Trap::kNullCheck: return "null_check";
    case Trap::kException: return "unhandled";
    case Trap::kIntrinsic: return "intrinsic";
    case Trap::kLoopHoisting: return "predicate";
    case Trap::kLoopRange: return "loop_limit_check";
    default: return describe(trap);
  }
}

void on_deoptimized(const Deoptimized& event) {
  const Method* method = method_of(event.method);
  const Method& version = method->current();
  const Bytecode instruction = event.bci < version.code_length() && version.code[event.bci] < kBytecodeCount
                                   ? Bytecode{version.code[event.bci]}
                                   : Bytecode::k_nop;
  record(kDeoptimization, now(), event.compile_id, compiler_for(OptLevel::kWarm), method, event.line, event.bci,
         Label{kBytecode, bytecode_name(instruction)},
         Label{kDeoptimizationReason, reason_for(static_cast<Trap>(event.trap), instruction)},
         Label{kDeoptimizationAction, event.discards_code ? "reinterpret" : "none"});
}

// A sweep frees at once, so it leaves no zombies.
void on_swept(const Swept& event) {
  record(kSweepCodeCache, ending_now(event.nanos), sweeper_statistics().sweeps,
         code_cache_usage().bodies + event.bodies, event.bodies, 0);
}

// The segments share one budget, so it is the whole cache that is full.
void on_full(const CodeCacheFull& /*event*/) {
  const CodeCacheUsage usage = code_cache_usage();
  const CodeAccount account = options().segmented_code_cache ? CodeAccount::kNonProfiled : CodeAccount::kBudget;
  const uintptr_t start = address_of(usage.start);
  record(kCodeCacheFull, now(), Label{kCodeBlobType, name_of(account)}, start, start + usage.committed,
         start + usage.capacity, usage.bodies, usage.bodies, 0, usage.capacity - usage.used,
         eviction_statistics().times_full, usage.capacity);
}

void record_segments(const Occasion& occasion) {
  using enum CodeAccount;
  const CodeCacheUsage usage = code_cache_usage();
  const auto record_one = [&](std::string_view name, CodeAccount account, size_t entries) {
    const bool is_fixed = account == kFixedCode;
    const size_t size = size_of(account, usage, options().profiled_segment_size);
    const uintptr_t start = address_of(is_fixed ? usage.fixed_start : usage.start);
    record(kCodeCacheStatistics, occasion, Label{kCodeBlobType, name}, start,
           start + (is_fixed ? size : usage.capacity), entries, is_fixed ? 0 : entries, 0,
           size - used_by(account, usage), is_fixed ? 0 : eviction_statistics().times_full);
  };
  if (!options().segmented_code_cache) return record_one(name_of(kBudget), kBudget, usage.bodies);
  record_one(name_of(kNonProfiled), kNonProfiled, usage.bodies - usage.profiled_bodies);
  record_one(name_of(kProfiled), kProfiled, usage.profiled_bodies);
  record_one("CodeHeap 'non-nmethods'", kFixedCode, 1);
}

// The cache starts empty and takes a page at a time.
void record_cache_configuration(const Occasion& occasion) {
  const CodeCacheUsage usage = code_cache_usage();
  const auto segment = [&](CodeAccount account) {
    return options().segmented_code_cache ? size_of(account, usage, options().profiled_segment_size) : 0;
  };
  record(kCodeCacheConfiguration, occasion, kPageSize, usage.capacity, 0, segment(CodeAccount::kProfiled),
         segment(CodeAccount::kNonProfiled), kPageSize, footprint_of(1), address_of(usage.start),
         address_of(usage.start) + usage.capacity);
}

void record_compiler_statistics(const Occasion& occasion) {
  constexpr int64_t kNanosPerMilli = 1'000'000;
  const CompilerStatistics totals = compiler_statistics();
  record(kCompilerStatistics, occasion, totals.bodies + totals.failures, totals.failures, totals.invalidations,
         totals.loop_bodies, totals.bodies - totals.loop_bodies, totals.loop_bytecode_bytes,
         totals.bytecode_bytes - totals.loop_bytecode_bytes, totals.code_bytes, totals.code_bytes,
         totals.peak_nanos / kNanosPerMilli, totals.total_nanos / kNanosPerMilli);
}

}  // namespace

void update_compiler_sinks() {
  follow<Compiled, on_compiled>(any_enabled({kCompilation}));
  follow<CompileFailed, on_failed>(any_enabled({kCompilation, kCompilationFailure}));
  follow<PhaseEnded, on_phase_ended>(any_enabled({kCompilerPhase}));
  follow<InliningDecided, on_inlining_decided>(any_enabled({kCompilerInlining}));
  follow<Deoptimized, on_deoptimized>(any_enabled({kDeoptimization}));
  follow<Swept, on_swept>(any_enabled({kSweepCodeCache}));
  follow<CodeCacheFull, on_full>(any_enabled({kCodeCacheFull}));
}

void record_compiler_state(Type type, const Occasion& occasion) {
  switch (type) {
    case kCompilerStatistics: return record_compiler_statistics(occasion);
    case kCompilerConfiguration: return record(type, occasion, most_compiler_threads(), options().tiered_compilation);
    case kCodeCacheStatistics: return record_segments(occasion);
    case kCodeCacheConfiguration: return record_cache_configuration(occasion);
    case kCodeSweeperConfiguration: return record(type, occasion, true, true, kRoutineSweepBytes);
    case kCodeSweeperStatistics: {
      // A sweep is never done in fractions.
      const SweeperStatistics sweeper = sweeper_statistics();
      return record(type, occasion, sweeper.sweeps, code_cache_usage().reclaimed_bodies, sweeper.total_nanos,
                    sweeper.peak_nanos, sweeper.peak_nanos);
    }
    default: return;
  }
}

}  // namespace hearth::jfr
