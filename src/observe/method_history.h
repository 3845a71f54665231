// What has happened to each method that the optimizer has seen or that has lost code, for Compiler.explain. It is
// always kept, since the question comes after the fact. A method that has only ever been cold costs nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/jit_options.h"
#include "model/method.h"

namespace hearth {

// Names a method through redefinitions, and is harmless once its class has been unloaded.
struct MethodKey {
  static MethodKey of(const Method& method) { return {low_address(method.holder.get()), method.signature_hash}; }
  auto operator<=>(const MethodKey&) const = default;  // NOLINT(modernize-use-nullptr): it sees a hidden 0.

  uint32_t holder = 0;
  uint32_t signature_hash = 0;
};

// One of the few texts that events give as reasons, kept once.
class Phrase {
 public:
  Phrase() = default;
  explicit Phrase(std::string_view text);
  std::string_view text() const;
  bool operator==(const Phrase&) const = default;

 private:
  uint16_t index_ = 0;
};

struct MethodHistory {
  static constexpr size_t kMostEntries = 200;

  struct Entry {
    enum class Kind : uint8_t { kCompiled, kFailed, kDeoptimized, kEvicted, kDiscarded };

    Kind kind;
    OptLevel level = {};
    char request = '-';     // Why it was compiled, as the verbose log's letter.
    bool has_flag = false;  // Compiled code profiles; a deoptimization discarded its code.
    Phrase reason = {};
    uint32_t compile_id = 0;
    uint32_t bytes = 0;
    int32_t bci = -1;  // Of a loop's entry, or of a deoptimization.
    int32_t line = -1;
    MethodKey place = {};  // The method of that line.
    uint32_t times = 1;    // The same deoptimization of the same body is one entry.
    int64_t millis = 0;
  };

  struct Call {
    MethodKey callee;
    uint16_t bci;
    uint16_t line;  // 0 if unknown.
    Phrase reason;
    uint8_t depth;
    bool is_inlined;
  };

  // Of the latest optimized code that calls enter, and of the latest that a loop does.
  struct Inlining {
    uint32_t compile_id = 0;
    std::vector<Call> calls;
  };

  // The last time that a stored body was not used. The place is a method, or a class with no signature.
  struct Refusal {
    OptLevel level;
    Phrase reason;
    MethodKey place;
  };

  std::optional<Refusal> refusal;
  std::vector<Entry> entries;  // The oldest first.
  uint32_t forgotten_entries = 0;
  Inlining inlining[2];
};

void start_method_histories();
MethodHistory history_of(const Method& method);

}  // namespace hearth
