#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/events.h"
#include "base/trailing_arrays.h"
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

// Compiled code and the side tables that describe it. The tables live outside the code cache.
class Body : public TrailingArrays<Body, Assumption, CodeSite, CodeEntry, uint8_t> {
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
    OwnedSafepointTable safepoints = {};  // Of optimized code.
    std::vector<Assumption> assumptions = {};
    uint32_t compile_id = 0;
  };

  static Body* create(Description& description, const RelocatableCode& source, uint8_t* code);

  Method& method() const { return *method_; }
  OptLevel level() const { return level_; }
  bool is_optimized() const { return safepoints_ != nullptr; }
  bool is_profiling() const { return is_profiling_; }
  bool is_loop_body() const { return is_loop_body_; }
  uint32_t locks_at_entry() const { return locks_at_entry_; }
  uint32_t compile_id() const { return compile_id_; }
  BodyLabel label() const;
  uint32_t frame_size() const { return frame_size_; }
  const SafepointTable* safepoints() const { return safepoints_.get(); }
  OwnedSafepointTable take_safepoints() { return std::move(safepoints_); }
  std::span<const Assumption> assumptions() const { return array<Assumption>(); }
  // Whether this is the method's code, or has inlined it.
  bool has_code_of(const Method& method) const;
  const uint8_t* code() const { return code_; }
  uint32_t size() const { return size_; }
  size_t side_table_bytes() const;
  // Copies the code, which may overlap its new place. In a stopped world.
  void move_to(uint8_t* code);

  std::span<const CodeSite> sites() const { return array<CodeSite>(); }
  const CodeSite& site_returning_to(const uint8_t* return_address) const;
  std::optional<Safepoint> safepoint_returning_to(const uint8_t* return_address) const {
    return safepoints_->find(static_cast<uint32_t>(return_address - code_));
  }
  // Null if there is no entry at `bci`.
  const uint8_t* entry_at(uint32_t bci) const;
  std::optional<uint32_t> first_entry_bci() const {
    return array<CodeEntry>().empty() ? std::nullopt : std::optional(uint32_t{array<CodeEntry>()[0].bci});
  }

  // The code cache's, under its lock.
  Body* next_loop_body = nullptr;
  // The tiering policy's.
  mutable std::atomic<uint32_t> samples = 0;

 private:
  friend TrailingArrays;

  Body(Description& description, uint8_t* code, uint32_t size);
  // The gaps between the displacements that reach stubs; a byte of 255 is continued by the next.
  std::span<const uint8_t> stub_gaps() const { return array<uint8_t>(); }

  OwnedSafepointTable safepoints_;
  uint8_t* code_;
  LowPtr<Method> method_;
  uint32_t size_;
  uint32_t frame_size_;
  uint32_t compile_id_;
  OptLevel level_;
  bool is_profiling_ : 1;
  bool is_loop_body_ : 1;
  uint8_t locks_at_entry_;

 public:
  std::atomic<bool> is_retired = false;
};

// A compiler's output.
struct CompiledMethod {
  RelocatableCode code;
  Body::Description description;
};

}  // namespace hearth
