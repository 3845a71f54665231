#pragma once

#include <cstdint>
#include <string_view>

#include "base/events.h"
#include "base/log_options.h"
#include "observe/log_file.h"

namespace hearth {

// One output of -Xlog, -verbose:gc or -verbose:class, in the layout that tools for HotSpot's logs read.
class TaggedLog final : Sink<Collected>, Sink<ClassLoaded>, Sink<ClassUnloaded>, Sink<Swept>, Sink<Evicted> {
 public:
  explicit TaggedLog(LogOutput output);

  // Opens the file and subscribes to its topics. False, with a message on standard error, if it cannot be opened.
  [[nodiscard]] bool start();

  // Writes what is due at exit.
  void finish();

  // One thread at a time.
  void set_topics(uint8_t topics, bool on);

  void write(std::string_view tags, std::string_view message, LogLevel level = LogLevel::kInfo);

  void on(const Collected& event) override;
  void on(const ClassLoaded& event) override;
  void on(const ClassUnloaded& event) override;
  void on(const Swept& event) override;
  void on(const Evicted& event) override;

 private:
  template <class Event>
  void follow(bool on);

  const LogOutput output_;
  uint8_t subscribed_ = 0;
  LogFile file_;
};

}  // namespace hearth
