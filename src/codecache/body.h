#pragma once

#include <cstdint>
#include <vector>

#include "base/jit_options.h"
#include "codecache/relocatable_code.h"
#include "model/method.h"

namespace hearth {

// A stretch of cold code, from `offset` up to the next site, in which any call or trap belongs to one instruction.
struct CodeSite {
  uint32_t offset : 31;
  uint32_t is_monitorenter : 1;  // A call that returns has completed the instruction.
  uint16_t bci;
} __attribute__((packed));

// Where cold code can be entered with the frame as the interpreter has it: a loop header or a handler.
struct CodeEntry {
  uint32_t offset;
  uint16_t bci;
} __attribute__((packed));

// Compiled code and the side tables that describe it. The tables live outside the code cache.
class Body {
 public:
  struct Description {
    Method* method;
    OptLevel level = OptLevel::kCold;
    bool is_profiling = false;
    uint32_t frame_size = 0;              // From the frame pointer down to the stack pointer.
    std::vector<CodeSite> sites = {};     // By offset.
    std::vector<CodeEntry> entries = {};  // By bci.
  };

  Body(Description description, const uint8_t* code, uint32_t size)
      : description_(std::move(description)), code_(code), size_(size) {}

  Method& method() const { return *description_.method; }
  OptLevel level() const { return description_.level; }
  bool is_profiling() const { return description_.is_profiling; }
  uint32_t frame_size() const { return description_.frame_size; }
  const uint8_t* code() const { return code_; }
  uint32_t size() const { return size_; }
  size_t side_table_bytes() const;

  const CodeSite& site_returning_to(const uint8_t* return_address) const;
  // Null if there is no entry at `bci`.
  const uint8_t* entry_at(uint32_t bci) const;

 private:
  Description description_;
  const uint8_t* code_;
  uint32_t size_;
};

// A compiler's output.
struct CompiledMethod {
  RelocatableCode code;
  Body::Description description;
};

}  // namespace hearth
