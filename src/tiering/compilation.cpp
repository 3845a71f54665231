#include "tiering/compilation.h"

#include <atomic>
#include <string>

#include "base/compiler_control.h"
#include "base/options.h"
#include "base/os.h"
#include "baseline/template_compiler.h"
#include "codecache/code_cache.h"
#include "model/class.h"
#include "runtime/invalidation.h"
#include "tiering/execution.h"
#include "tiering/room.h"
#include "x64/disassembly.h"
#include "x64/jni_wrapper.h"

namespace hearth {
namespace {

constexpr std::string_view kNoRoom = "no room in the code cache";

std::atomic<int64_t> compilation_nanos = 0;
std::atomic<uint32_t> compilations = 0;

// Times a compilation and reports it.
class Report {
 public:
  Report(Method& method, OptLevel level, bool profiles, const RequestContext& context)
      : method_(method), start_nanos_(monotonic_nanos()), start_cpu_nanos_(cpu_nanos()) {
    event_ = {.level = level,
              .profiled = profiles,
              .reason = context.reason,
              .is_jni = method.is_native(),
              .synchronous = context.is_awaited,
              .queue = context.queue,
              .compiler_thread = context.compiler_thread,
              .compile_id = ++compilations};
    if (event_enabled<CompileStarted>())
      emit(CompileStarted{label_of(method), level, profiles, context.compiler_thread, id()});
  }

  uint32_t id() const { return event_.compile_id; }

  std::string* trace() { return event_enabled<IlTraced>() && !method_.is_native() ? &trace_ : nullptr; }

  void note_installed(const Body& body) {
    event_.code_start = address_of(body.code());
    event_.code_end = event_.code_start + body.size();
    if (options().jit.trace_code && trace() != nullptr)
      trace_ += "code:\n" + x64::disassemble({body.code(), body.size()});
    if (method_.state().compilations++ == 0) event_.reason = '-';
  }

  void succeed(uint32_t bytecode_size, std::optional<uint32_t> entry_bci = std::nullopt) {
    finish();
    if (!event_enabled<Compiled>()) return;
    event_.method = label_of(method_);
    event_.bytecode_size = method_.code_length();
    event_.total_bytecode_size = bytecode_size;
    event_.loop_entry_bci = entry_bci;
    emit(event_);
  }

  void fail(std::string_view reason) {
    finish();
    if (event_enabled<CompileFailed>())
      emit(CompileFailed{label_of(method_), event_.level, event_.queue, event_.compiler_thread, event_.cpu_nanos,
                         reason, id(), event_.nanos});
  }

 private:
  // A system call, which costs as much as a small cold compilation.
  static int64_t cpu_nanos() { return options().ci_time || options().jit.verbose != 0 ? thread_cpu_nanos() : 0; }

  void finish() {
    event_.cpu_nanos = cpu_nanos() - start_cpu_nanos_;
    event_.nanos = monotonic_nanos() - start_nanos_;
    compilation_nanos += event_.nanos;
    if (!trace_.empty()) emit(IlTraced{.method = label_of(method_), .level = event_.level, .text = trace_});
  }

  Method& method_;
  int64_t start_nanos_;
  int64_t start_cpu_nanos_;
  Compiled event_;
  std::string trace_;
};

// Stored code takes no account of its size, and has not earned its room.
bool is_half_full() {
  const CodeCacheUsage usage = code_cache_usage();
  return usage.used > usage.capacity / 2;
}

// Directives can be added at any time.
CodeStore* usable_store() { return has_method_rules() ? nullptr : code_store; }

void note_loaded(const Body& body) {
  Method& method = body.method();
  ++method.state().compilations;
  if (!event_enabled<Compiled>()) return;
  emit(Compiled{.method = label_of(method),
                .level = body.level(),
                .profiled = body.is_profiling(),
                .code_start = address_of(body.code()),
                .code_end = address_of(body.code()) + body.size(),
                .bytecode_size = method.code_length(),
                .reason = 'A',
                .loop_entry_bci = body.is_loop_body() ? body.first_entry_bci() : std::nullopt,
                .compile_id = body.compile_id(),
                .is_from_store = true});
}

}  // namespace

int64_t total_compilation_nanos() { return compilation_nanos; }

void compile_cold_and_install(Mutator& m, Method& method, bool profiles) {
  tidy_code_cache(m);
  profiles = profiles && !method.is_native();
  CodeStore* store = usable_store();
  if (std::optional<CompiledMethod> stored = store != nullptr ? store->load_cold(method, profiles) : std::nullopt) {
    stored->description.compile_id = ++compilations;
    if (const Body* body = install_body(*stored)) return note_loaded(*body);
  }
  Report report(method, OptLevel::kCold, profiles,
                {.reason = 'I', .is_awaited = true, .compiler_thread = 0, .queue = {}});
  CompiledMethod compiled =
      method.is_native() ? x64::compile_jni_wrapper(method) : compile_cold(method, profiles, report.trace());
  if (store != nullptr) store->keep_cold(compiled);
  compiled.description.compile_id = report.id();
  const Body* body = install_body(compiled);
  if (body == nullptr && make_room(m, compiled)) body = install_body(compiled);
  if (body == nullptr) return report.fail(kNoRoom);
  report.note_installed(*body);
  report.succeed(method.code_length());
}

CodeStore::Outcome install_stored_code(Mutator& m, const CodeStore::Wanted& wanted) {
  CodeStore* store = usable_store();
  if (store == nullptr || !wanted.request.method->holder->has(Class::kHasStoredCode) || is_half_full())
    return CodeStore::Outcome::kNone;
  return store->load(m, wanted, [&](CompiledMethod& compiled) {
    compiled.description.compile_id = ++compilations;
    const Body* body = nullptr;
    if (install_optimized_body(compiled, body) != Installation::kInstalled) return false;
    note_loaded(*body);
    return true;
  });
}

Optimized optimize_and_install(Mutator& m, OptimizationRequest request, const RequestContext& context) {
  tidy_code_cache(m);
  request.saves_space = is_room_scarce();
  Report report(*request.method, request.level, false, context);
  request.compile_id = report.id();
  request.trace = report.trace();
  request.traces_passes = options().jit.trace_passes;
  Installation installation = Installation::kNoRoom;
  const OptimizationResult result = optimize(m, request, [&](CompiledMethod& compiled) {
    const Body* body = nullptr;
    installation = install_optimized_body(compiled, body);
    if (installation == Installation::kNoRoom && make_room(m, compiled))
      installation = install_optimized_body(compiled, body);
    if (body != nullptr) report.note_installed(*body);
  });
  if (installation == Installation::kInstalled) {
    report.succeed(result.bytecode_size, request.entry_bci);
    return Optimized::kInstalled;
  }
  report.fail(!result.failure.empty()                 ? result.failure
              : installation == Installation::kNoRoom ? kNoRoom
                                                      : "an assumption no longer holds");
  return result.failure.empty() ? Optimized::kTryAgain : Optimized::kImpossible;
}

}  // namespace hearth
