#pragma once

#include <cstdint>
#include <string>

#include "base/events.h"
#include "base/lock.h"
#include "observe/load_meter.h"
#include "observe/log_file.h"

namespace hearth {

// -Xjit:verbose, in OpenJ9's format.
class VerboseLog final : Sink<CompileStarted>,
                         Sink<InliningDecided>,
                         Sink<Compiled>,
                         Sink<CompileFailed>,
                         Sink<Deoptimized>,
                         Sink<Retired>,
                         Sink<Evicted>,
                         Sink<Swept> {
 public:
  VerboseLog(const JitOptions& jit, LogFile& file) : jit_(jit), file_(file) {}

  // Writes the header, and subscribes to the topics asked for.
  void start(uintptr_t heap_end);
  void note_end_of_startup();
  // Writes what is due at exit.
  void finish();

  void on(const CompileStarted& event) override;
  void on(const InliningDecided& event) override;
  void on(const Compiled& event) override;
  void on(const CompileFailed& event) override;
  void on(const Deoptimized& event) override;
  void on(const Retired& event) override;
  void on(const Evicted& event) override;
  void on(const Swept& event) override;

 private:
  bool has(JitOptions::Topic topic) const { return (jit_.verbose & topic) != 0; }
  void write_of_code_cache(std::string_view message);

  const JitOptions& jit_;
  LogFile& file_;
  Guarded<LoadMeter, Rank::kLog> load_meter_;
};

std::string verbose_log_header(const JitOptions& jit, uintptr_t heap_end);

// A "+" line.
std::string verbose_log_line(const Compiled& event, Load load, bool with_time, int64_t millis);

}  // namespace hearth
