#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/jit_options.h"
#include "codecache/assumption.h"
#include "codecache/relocatable_code.h"
#include "model/method.h"
#include "thread/safepoint_table.h"

namespace hearth {

// A stretch of cold code, from `offset` up to the next site, in which any call or trap belongs to one instruction.
struct CodeSite {
  uint32_t offset : 31;
  uint32_t is_monitorenter : 1;  // A call that returns has completed the instruction.
  uint16_t bci;
} __attribute__((packed));

// Where code can be entered with the frame as the interpreter has it: a loop header or a handler.
struct CodeEntry {
  uint32_t offset;
  uint16_t bci;
} __attribute__((packed));

// Also deletes the roots of the table's constants.
struct SafepointTableDeleter {
  void operator()(SafepointTable* table) const;
};
using OwnedSafepointTable = std::unique_ptr<SafepointTable, SafepointTableDeleter>;

// What only optimized code has.
struct Speculation {
  OwnedSafepointTable safepoints;
  std::vector<Assumption> assumptions;
  std::vector<LowPtr<Method>> inlined;  // Assumed not to have been redefined.
};

// Compiled code and the side tables that describe it. The tables live outside the code cache.
class Body {
 public:
  struct Description {
    Method* method;
    OptLevel level = OptLevel::kCold;
    bool is_profiling = false;
    bool is_loop_body = false;            // It has no entry for calls, and one in `entries`.
    uint8_t locks_at_entry = 0;           // Of a loop body.
    uint32_t frame_size = 0;              // From the frame pointer down to the stack pointer.
    std::vector<CodeSite> sites = {};     // By offset.
    std::vector<CodeEntry> entries = {};  // By bci.
    std::unique_ptr<Speculation> speculation = {};
  };

  Body(Description description, const RelocatableCode& source, uint8_t* code);

  Method& method() const { return *description_.method; }
  OptLevel level() const { return description_.level; }
  bool is_profiling() const { return description_.is_profiling; }
  bool is_loop_body() const { return description_.is_loop_body; }
  uint32_t locks_at_entry() const { return description_.locks_at_entry; }
  uint32_t frame_size() const { return description_.frame_size; }
  Speculation* speculation() const { return description_.speculation.get(); }
  const uint8_t* code() const { return code_; }
  uint32_t size() const { return size_; }
  size_t side_table_bytes() const;
  // Copies the code, which may overlap its new place. In a stopped world.
  void move_to(uint8_t* code);

  const CodeSite& site_returning_to(const uint8_t* return_address) const;
  std::optional<Safepoint> safepoint_returning_to(const uint8_t* return_address) const {
    return speculation()->safepoints->find(static_cast<uint32_t>(return_address - code_));
  }
  // Null if there is no entry at `bci`.
  const uint8_t* entry_at(uint32_t bci) const;
  std::optional<uint32_t> first_entry_bci() const {
    return description_.entries.empty() ? std::nullopt : std::optional<uint32_t>(description_.entries[0].bci);
  }

  // The code cache's, under its lock.
  uint32_t number = 0;  // In the order of installation.
  std::atomic<bool> is_retired = false;
  Body* next_loop_body = nullptr;
  // The tiering policy's.
  mutable std::atomic<uint32_t> samples = 0;

 private:
  Description description_;
  uint8_t* code_;
  uint32_t size_;
  std::vector<uint8_t> stub_displacements_;  // The gaps between them; a byte of 255 is continued by the next.
};

// A compiler's output.
struct CompiledMethod {
  RelocatableCode code;
  Body::Description description;
};

}  // namespace hearth
