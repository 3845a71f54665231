#include "observe/compiler_statistics.h"

#include <algorithm>

#include "base/events.h"

namespace hearth {
namespace {

using Compilation = CompilerStatistics::Compilation;

constinit Guarded<CompilerStatistics, Rank::kLeaf> statistics;

void note(Compilation& compilation, const MethodLabel& method, Compilation::Kind kind, uint32_t bytecode_size) {
  compilation.kind = kind;
  compilation.bytecode_size = bytecode_size;
  char* end = compilation.method.data();
  for (const std::string_view part : {method.class_name, std::string_view(" "), method.name})
    end += part.copy(end, &compilation.method.back() - end);
  *end = '\0';
}

class Counter final : public Sink<Compiled>, public Sink<CompileFailed>, public Sink<Retired> {
  void on(const Compiled& event) override {
    using enum Compilation::Kind;
    auto all = statistics.lock();
    ++all->bodies;
    all->loop_bodies += event.loop_entry_bci ? 1 : 0;
    all->bytecode_bytes += event.total_bytecode_size;
    all->loop_bytecode_bytes += event.loop_entry_bci ? event.total_bytecode_size : 0;
    all->code_bytes += static_cast<int64_t>(event.code_end - event.code_start);
    all->total_nanos += event.nanos;
    all->peak_nanos = std::max(all->peak_nanos, event.nanos);
    note(all->last, event.method,
         event.is_jni           ? kNative
         : event.loop_entry_bci ? kLoop
                                : kMethod,
         event.total_bytecode_size);
  }

  void on(const CompileFailed& event) override {
    auto all = statistics.lock();
    ++all->failures;
    all->total_nanos += event.nanos;
    note(all->last_failed, event.method, Compilation::Kind::kMethod, 0);
  }

  void on(const Retired& event) override {
    if (event.cause != kReplaced && event.cause != kEvicted) ++statistics.lock()->invalidations;
  }
};

}  // namespace

void start_compiler_statistics() {
  static constinit Counter counter;
  counter.Sink<Compiled>::subscribe();
  counter.Sink<CompileFailed>::subscribe();
  counter.Sink<Retired>::subscribe();
}

CompilerStatistics compiler_statistics() { return *statistics.lock(); }

}  // namespace hearth
