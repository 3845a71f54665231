// The state of methods in the tiers, and control over it. The Java side has checked that no method is null.

#include <algorithm>
#include <cstdio>

#include "api/whitebox/white_box.h"
#include "base/compiler_control.h"
#include "base/options.h"
#include "heap/access.h"
#include "runtime/boxing.h"
#include "runtime/exceptions.h"
#include "runtime/object_arrays.h"
#include "runtime/reflection.h"
#include "runtime/strings.h"
#include "tiering/compile_queue.h"
#include "tiering/control.h"

namespace hearth {
namespace {

constexpr int32_t kCallEntry = -1;
// The heaps of the code cache.
constexpr Slot kUnprofiledSegment = 0;
constexpr Slot kProfiledSegment = 1;
constexpr Slot kWholeCodeCache = 3;

int32_t level(Mutator& /*m*/, Ref /*self*/, Ref method, bool for_loops) {
  return hotspot_level_of(installed_body(method_of_reflected(method), for_loops));
}
bool is_compiled(Mutator& m, Ref self, Ref method, bool for_loops) { return level(m, self, method, for_loops) != 0; }
bool is_in_queue(Mutator& /*m*/, Ref /*self*/, Ref method) { return is_queued(method_of_reflected(method)); }

int32_t entry_bci(Mutator& /*m*/, Ref /*self*/, Ref method) {
  const Body* body = installed_body(method_of_reflected(method), true);
  return body != nullptr ? static_cast<int32_t>(body->first_entry_bci().value_or(kCallEntry)) : kCallEntry;
}

bool may_be_compiled_at(Mutator& /*m*/, Ref /*self*/, Ref method, int32_t level, bool for_loops) {
  return is_compilable(method_of_reflected(method), level, for_loops);
}
void bar(Mutator& /*m*/, Ref /*self*/, Ref method, int32_t level, bool for_loops) {
  bar_compilation(method_of_reflected(method), level, for_loops);
}
void reset(Mutator& /*m*/, Ref /*self*/, Ref method) { reset_tiering(method_of_reflected(method)); }

bool enqueue(Mutator& m, Handle /*self*/, Handle method, int32_t level, int32_t bci) {
  return request_compilation(m, method_of_reflected(*method), level,
                             bci == kCallEntry ? std::nullopt : std::optional<uint32_t>(bci));
}

bool enqueue_initializer(Mutator& m, Handle /*self*/, Handle mirror, int32_t level) {
  Method* initializer = class_of_mirror(*mirror).find_declared_method("<clinit>", "()V");
  return initializer != nullptr && request_compilation(m, *initializer, level, std::nullopt);
}

// Only the optimizer's requests wait.
int32_t queue_size(Mutator& /*m*/, Ref /*self*/, int32_t level) {
  return level >= 0 && level < 4 ? 0 : static_cast<int32_t>(queue_length());
}

template <bool kPauses>
void pause(Mutator& /*m*/) {
  pause_queue(kPauses);
}

template <Method::Flag kFlag>
bool exchange_flag(Mutator& /*m*/, Ref /*self*/, Ref method, bool value) {
  const std::atomic_ref flags(method_of_reflected(method).flags);
  return ((value ? flags.fetch_or(kFlag) : flags.fetch_and(static_cast<uint16_t>(~kFlag))) & kFlag) != 0;
}

int32_t discard_method(Mutator& m, Handle /*self*/, Handle executable, bool for_loops) {
  const Method* method = &method_of_reflected(*executable);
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

// {{name, size, heap, address}, level, code, number, entry}
Result<Ref> describe_body(Mutator& m, Handle /*self*/, Handle method, bool for_loops) {
  const Body* body = installed_body(method_of_reflected(*method), for_loops);
  if (body == nullptr) return Ref();
  // The body may be freed at the first allocation.
  const std::vector<uint8_t> code(body->code(), body->code() + body->size());
  const Slot segment = body->is_profiling() ? kProfiledSegment : kUnprofiledSegment;
  const Slot blob[] = {0, body->size(), options().segmented_code_cache ? segment : kWholeCodeCache,
                       address_of(body->code())};
  const Slot numbers[] = {0, to_slot(hotspot_level_of(body)), 0, body->compile_id(), address_of(body->code())};
  const auto boxed = [&](std::span<const Slot> from, size_t index) {
    return box(m, index + 1 == from.size() ? BasicType::kLong : BasicType::kInt, from[index]);
  };
  return new_object_array(m, Known::kObject, std::size(numbers), [&](size_t index) -> Result<Ref> {
    if (index != 0) return index == 2 ? new_byte_array(m, code) : boxed(numbers, index);
    return new_object_array(m, Known::kObject, std::size(blob),
                            [&](size_t part) { return part == 0 ? new_string(m, "nmethod") : boxed(blob, part); });
  });
}

Result<int32_t> add_directives(Mutator& m, Ref /*self*/, Ref text) {
  if (text.is_null()) return raise(m, Known::kNullPointerException, "no directives");
  std::vector<Directive> directives;
  if (const std::optional<std::string> problem = parse_directives(text_of(text), directives)) {
    std::fprintf(stderr, "The compiler directives are not understood: %s\n", problem->c_str());
    return -1;
  }
  const auto count = static_cast<int32_t>(directives.size());
  push_directives(std::move(directives));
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
    native<describe_body>("", "getNMethod0"),
    native<add_directives>("", "addCompilerDirective"),
    native<remove_directives>("", "removeCompilerDirective"),
};

}  // namespace

NativeTable white_box_compiler_natives() { return kNatives; }

}  // namespace hearth
