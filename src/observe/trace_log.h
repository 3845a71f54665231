#pragma once

#include "base/events.h"
#include "observe/log_file.h"
#include "observe/method_text.h"

namespace hearth {

// -Xjit:traceIlGen,log=FILE: each method's name, and its IL below it.
class TraceLog final : public Sink<IlTraced> {
 public:
  explicit TraceLog(LogFile& file) : file_(file) {}

  void on(const IlTraced& event) override {
    file_.write((method_text(event.method) + " " + level_text(event.level) + "\n").append(event.text) + "\n");
  }

 private:
  LogFile& file_;
};

}  // namespace hearth
