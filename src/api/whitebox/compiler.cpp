// The state of methods in the tiers, and control over it. The Java side has checked that no method is null.

#include <algorithm>
#include <cstdio>

#include "api/whitebox/white_box.h"
#include "base/compiler_control.h"
#include "base/text.h"
#include "model/loader_data.h"
#include "model/method_label.h"
#include "model/profile.h"
#include "observe/print_compilation.h"
#include "optimizer/intrinsics.h"
#include "runtime/exceptions.h"
#include "runtime/strings.h"
#include "thread/stack_walk.h"
#include "tiering/compile_queue.h"
#include "tiering/control.h"
#include "tiering/method_flags.h"
#include "tiering/policy.h"

namespace hearth {
namespace {

constexpr int32_t kCallEntry = -1;
constexpr int32_t kOptimizedLevel = 4;

int32_t level(Mutator& /*m*/, Ref /*self*/, Ref method, bool for_loops) {
  return hotspot_level_of(installed_body(current_method_of(method), for_loops));
}
bool is_compiled(Mutator& m, Ref self, Ref method, bool for_loops) { return level(m, self, method, for_loops) != 0; }
bool is_in_queue(Mutator& /*m*/, Ref /*self*/, Ref method) { return is_queued(current_method_of(method)); }

int32_t entry_bci(Mutator& /*m*/, Ref /*self*/, Ref method) {
  const Body* body = installed_body(current_method_of(method), true);
  return body != nullptr ? static_cast<int32_t>(body->first_entry_bci().value_or(kCallEntry)) : kCallEntry;
}

bool may_be_compiled_at(Mutator& /*m*/, Ref /*self*/, Ref method, int32_t level, bool for_loops) {
  return is_compilable(current_method_of(method), level, for_loops);
}
void bar(Mutator& /*m*/, Ref /*self*/, Ref method, int32_t level, bool for_loops) {
  bar_compilation(current_method_of(method), level, for_loops);
}
void reset(Mutator& /*m*/, Ref /*self*/, Ref method) { reset_tiering(current_method_of(method)); }

bool enqueue(Mutator& m, Handle /*self*/, Handle method, int32_t level, int32_t bci) {
  return request_compilation(m, current_method_of(*method), level,
                             bci == kCallEntry ? std::nullopt : std::optional<uint32_t>(bci));
}

bool enqueue_initializer(Mutator& m, Handle /*self*/, Handle mirror, int32_t level) {
  Method* initializer = class_of_mirror(*mirror).find_declared_method("<clinit>", "()V");
  return initializer != nullptr && request_compilation(m, *initializer, level, std::nullopt);
}

// Only the optimizer's requests wait.
int32_t queue_size(Mutator& /*m*/, Ref /*self*/, int32_t level) {
  return level >= 0 && level < kOptimizedLevel ? 0 : static_cast<int32_t>(queue_length());
}

template <bool kPauses>
void pause(Mutator& /*m*/) {
  pause_queue(kPauses);
}

template <Method::Flag kFlag>
bool exchange_flag(Mutator& /*m*/, Ref /*self*/, Ref method, bool value) {
  const std::atomic_ref flags(current_method_of(method).flags);
  return ((value ? flags.fetch_or(kFlag) : flags.fetch_and(static_cast<uint16_t>(~kFlag))) & kFlag) != 0;
}

int32_t discard_method(Mutator& m, Handle /*self*/, Handle executable, bool for_loops) {
  const Method* method = &current_method_of(*executable);
  return discard_bodies_if(m, [&](const Body& body) {
    if (for_loops) return &body.method() == method && body.first_entry_bci().has_value();
    if (&body.method() == method) return !body.is_loop_body();
    return body.has_code_of(*method);
  });
}

template <bool kAll>
void sweep(Mutator& m) {
  discard_bodies_if(m, [](const Body& /*body*/) { return kAll; });
}

int32_t deoptimize_all_frames(Mutator& m, Handle /*self*/, bool discards_code) {
  return deoptimize_frames(m, discards_code);
}

// Whether the frame that many below this call's will go back to the interpreter.
bool is_frame_deoptimized(Mutator& m, Ref /*self*/, int32_t depth) {
  FrameCursor frame(m);
  for (; depth > 0 && !frame.done(); --depth) frame.next();
  return !frame.done() && frame.physical().is_optimized() && frame.physical().pc() == code_map.redirected;
}

// The compilers never stop: 1 means that they run, and 2 that there are none.
int32_t activity_mode(Mutator& /*m*/) { return compiles_at_all() ? 1 : 2; }

int64_t profile_address(Mutator& /*m*/, Ref /*self*/, Ref method) {
  return static_cast<int64_t>(address_of(load_acquire(current_method_of(method).state().profile)));
}

void mark_profiled(Mutator& /*m*/, Ref /*self*/, Ref executable) {
  Method& method = current_method_of(executable);
  if (method.code != nullptr) Profile::of(method);
  flags_of(method) |= kProfileIsMature;
}

// The VM's own function for a method serves every level.
bool has_intrinsic(Mutator& /*m*/, Ref /*self*/, Ref executable, Ref /*context*/, int32_t level) {
  Method& method = current_method_of(executable);
  if (level == kOptimizedLevel && has_optimized_intrinsic(method)) return true;
  return method.holder->loader->is_boot() && method.info->has(VmAnnotation::kIntrinsicCandidate) &&
         native_binder->find_vm_native(method) != nullptr;
}

// 1 or 0; or -1 if the pattern is malformed.
int32_t match(Ref executable, std::string_view text) {
  const std::optional<MethodPattern> pattern = parse_hotspot_pattern(trim(text));
  const MethodLabel method = label_of(current_method_of(executable));
  return !pattern ? -1 : pattern->matches(method.class_name, method.name, method.descriptor) ? 1 : 0;
}

int32_t matches_method(Mutator& /*m*/, Ref /*self*/, Ref method, Ref text) {
  return text ? match(method, text_of(text)) : -1;
}

// A match gives 1 for "-pattern" and 2 for "+pattern".
int32_t matches_inlining(Mutator& /*m*/, Ref /*self*/, Ref method, Ref text) {
  const std::string signed_pattern = text ? text_of(text) : "";
  if (!signed_pattern.starts_with('+') && !signed_pattern.starts_with('-')) return -1;
  const int32_t result = match(method, signed_pattern.substr(1));
  return result == 1 && signed_pattern[0] == '+' ? 2 : result;
}

Result<int32_t> add_directives(Mutator& m, Ref /*self*/, Ref text) {
  if (text.is_null()) return raise(m, Known::kNullPointerException, "no directives");
  ParsedDirectives parsed = parse_directives(text_of(text));
  if (parsed.problem) {
    std::fprintf(stderr, "The compiler directives are not understood: %s\n", parsed.problem->c_str());
    return -1;
  }
  const auto count = static_cast<int32_t>(parsed.directives.size());
  push_directives(std::move(parsed.directives));
  print_compilations_if_asked();
  return count;
}

void remove_directives(Mutator& /*m*/, Ref /*self*/, int32_t count) { pop_directives(std::max(count, 0)); }

constexpr std::array kNatives = {
    native<is_compiled>("", "isMethodCompiled0"),
    native<level>("", "getMethodCompilationLevel0"),
    native<is_in_queue>("", "isMethodQueuedForCompilation0"),
    native<entry_bci>("", "getMethodEntryBci0"),
    native<may_be_compiled_at>("", "isMethodCompilable0"),
    native<bar>("", "makeMethodNotCompilable0"),
    native<reset>("", "clearMethodState0"),
    native<enqueue>("", "enqueueMethodForCompilation0"),
    native<enqueue_initializer>("", "enqueueInitializerForCompilation0"),
    native<queue_size>("", "getCompileQueueSize"),
    native<pause<true>>("", "lockCompilation"),
    native<pause<false>>("", "unlockCompilation"),
    native<exchange_flag<Method::kDontInline>>("", "testSetDontInlineMethod0"),
    native<exchange_flag<Method::kForceInline>>("", "testSetForceInlineMethod0"),
    native<discard_method>("", "deoptimizeMethod0"),
    native<sweep<true>>("", "deoptimizeAll"),
    native<sweep<false>>("", "forceNMethodSweep"),
    native<deoptimize_all_frames>("", "deoptimizeFrames"),
    native<is_frame_deoptimized>("", "isFrameDeoptimized"),
    native<do_nothing>("", "clearInlineCaches0"),  // Code has none: a call site is never patched.
    native<activity_mode>("", "getCompilationActivityMode"),
    native<profile_address>("", "getMethodData0"),
    native<mark_profiled>("", "markMethodProfiled"),
    native<has_intrinsic>("", "isIntrinsicAvailable0"),
    native<matches_method>("", "matchesMethod"),
    native<matches_inlining>("", "matchesInline"),
    native<add_directives>("", "addCompilerDirective"),
    native<remove_directives>("", "removeCompilerDirective"),
};

}  // namespace

NativeTable white_box_compiler_natives() { return kNatives; }

}  // namespace hearth
