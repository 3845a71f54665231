#pragma once

#include <string>

#include "base/events.h"
#include "observe/log_file.h"

namespace hearth {

// -XX:+LogCompilation: an XML element for each body, failed compilation and deoptimization, under HotSpot's names.
class CompilationLog final : public Sink<Compiled>, public Sink<CompileFailed>, public Sink<Deoptimized> {
 public:
  // False, with a message on standard error, if the file cannot be created. An empty path means the default.
  [[nodiscard]] bool start(std::string path);
  void finish();

  void on(const Compiled& event) override;
  void on(const CompileFailed& event) override;
  void on(const Deoptimized& event) override;

 private:
  LogFile file_{-1};
};

}  // namespace hearth
