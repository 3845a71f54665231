#include "tiering/compilation.h"

#include <atomic>
#include <string>

#include "base/events.h"
#include "base/options.h"
#include "base/os.h"
#include "baseline/template_compiler.h"
#include "codecache/code_cache.h"
#include "codecache/sweeper.h"
#include "model/class.h"
#include "thread/safepoint.h"
#include "tiering/execution.h"
#include "x64/jni_wrapper.h"

namespace hearth {
namespace {

// A sweep stops the world, so it waits until it would free this share of the cache, or this much.
constexpr size_t kSweepShareWhenFull = 16;
constexpr size_t kRoutineSweepBytes = 4 * kMiB;

std::atomic<int64_t> compilation_nanos = 0;

MethodLabel label_of(const Method& method) {
  return {
      .class_name = method.holder->name, .name = method.name(), .descriptor = method.descriptor(), .address = &method};
}

bool sweep_if_retired(Mutator& m, size_t least_bytes) {
  if (code_cache_usage().retired < least_bytes) return false;
  const StoppedWorld stopped(m);
  sweep_code_cache();
  return true;
}

}  // namespace

int64_t total_compilation_nanos() { return compilation_nanos; }

bool compile_and_install(Mutator& m, Method& method, bool profiles) {
  sweep_if_retired(m, kRoutineSweepBytes);
  profiles = profiles && !method.is_native();
  if (event_enabled<CompileStarted>())
    emit(CompileStarted{.method = label_of(method), .level = OptLevel::kCold, .profiled = profiles});
  const int64_t start_nanos = monotonic_nanos();
  const int64_t start_cpu_nanos = event_enabled<Compiled>() ? thread_cpu_nanos() : 0;
  std::string trace;
  const bool traces = event_enabled<IlTraced>() && !method.is_native();
  CompiledMethod compiled =
      method.is_native() ? x64::compile_jni_wrapper(method) : compile_cold(method, profiles, traces ? &trace : nullptr);
  const Body* body = install_body(compiled);
  if (body == nullptr && sweep_if_retired(m, options().code_cache_size / kSweepShareWhenFull))
    body = install_body(compiled);
  const int64_t cpu_nanos = event_enabled<Compiled>() ? thread_cpu_nanos() - start_cpu_nanos : 0;
  compilation_nanos += monotonic_nanos() - start_nanos;

  if (traces) emit(IlTraced{.method = label_of(method), .level = OptLevel::kCold, .text = trace});
  if (body == nullptr) {
    if (event_enabled<CompileFailed>()) {
      emit(CompileFailed{.method = label_of(method),
                         .level = OptLevel::kCold,
                         .cpu_nanos = cpu_nanos,
                         .reason = "no room in the code cache"});
    }
    return false;
  }
  const bool is_first = method.state().compilations++ == 0;
  if (event_enabled<Compiled>()) {
    emit(Compiled{.method = label_of(method),
                  .level = OptLevel::kCold,
                  .profiled = profiles,
                  .code_start = address_of(body->code()),
                  .code_end = address_of(body->code() + body->size()),
                  .bytecode_size = method.code_length(),
                  .reason = is_first ? '-' : 'Z',
                  .is_jni = method.is_native(),
                  .synchronous = true,
                  .cpu_nanos = cpu_nanos});
  }
  return true;
}

}  // namespace hearth
