#pragma once

// What optimized code's frames hold at each call, poll and deoptimization exit: which registers and slots are
// references, and the interpreter frames that they stand for. Everything is in one stream of variable-length numbers,
// and equal frame states are stored once.
//
// An optimized frame has the two header slots of a baseline frame and numbers its slots the same way. The header is
// unused until the frame is *redirected*: its code is gone, and the header names its safepoint instead.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/function_ref.h"
#include "base/trailing_arrays.h"
#include "model/loader_data.h"
#include "model/method.h"
#include "model/trap.h"

namespace hearth {

// Where execution resumes at a frame state. A caller's is always kInCall.
enum class Resume : uint8_t {
  kAtInstruction,
  kInCall,    // The arguments are gone; a result is to come.
  kThrowing,  // The operand stack holds the exception.
  kLeaving,   // Nowhere: the frame is being unwound.
};

struct ValueLocation {
  enum class Kind : uint8_t { kZero, kRegister, kSlot, kBits, kConstant, kVirtualObject, kMirror };
  enum class Width : uint8_t { kNarrow, kWide, kReference };

  Kind kind = Kind::kZero;
  Width width = Width::kReference;
  int64_t payload = 0;  // A register, a slot, the bits, or the number of a constant, virtual object or class.
};

// An object that has not been allocated.
struct VirtualObject {
  struct Field {
    int32_t offset;
    BasicType type;
    ValueLocation value;
  };

  const Class* cls;
  int32_t length;  // Of an array.
  std::vector<Field> fields;
};

class SafepointTable;

// Is given a method and a bytecode index, and says whether to go on.
using ActivationVisitor = FunctionRef<bool(Method&, uint32_t)>;

// One activation at a safepoint.
class FrameState {
 public:
  FrameState(const SafepointTable& table, uint32_t offset);

  std::optional<FrameState> caller() const;
  // Locals, operand stack, and then the locked objects.
  std::vector<ValueLocation> values() const;

  Method* method;
  uint32_t bci;
  Resume resume;
  uint32_t slot_count;
  uint32_t lock_count;

 private:
  const SafepointTable* table_;
  uint32_t caller_;  // Its offset plus one.
  const uint8_t* values_;
};

class Safepoint {
 public:
  Safepoint(const SafepointTable& table, uint32_t offset);

  const SafepointTable& table() const { return *table_; }
  uint32_t offset() const { return offset_; }
  FrameState innermost() const { return {*table_, state_}; }
  std::vector<VirtualObject> virtual_objects() const;
  void for_each_reference_slot(FunctionRef<void(int32_t)> visit) const;

  uint32_t catch_offset = 0;  // Of the code that takes a call's exception; 0 if there is none.
  uint32_t reference_registers = 0;
  Trap trap = Trap::kNone;
  Method* trap_method = nullptr;
  uint32_t trap_bci = 0;

 private:
  const SafepointTable* table_;
  uint32_t offset_;
  uint32_t state_;
  uint32_t objects_ = 0;  // Their offset plus one.
  const uint8_t* slots_ = nullptr;
};

// An object that optimized code or its frame states name.
struct ObjectConstant {
  LoaderData* owner;
  uint32_t root_address;  // 0 if the code does not need it.

  Ref* root() const { return from_low_address<Ref>(root_address); }
} __attribute__((packed));

// Of every few safepoints.
struct SafepointIndexEntry {
  uint32_t previous_return_offset;
  uint32_t data_offset;
};

class SafepointTable : public TrailingArrays<SafepointTable, LoaderData*, ObjectConstant, SafepointIndexEntry,
                                             LowPtr<Method>, LowPtr<const Class>, uint8_t> {
 public:
  std::optional<Safepoint> find(uint32_t return_offset) const;
  // The activations at the safepoint with that offset, innermost first. False if `visit` stopped it.
  bool for_each_activation(uint32_t offset, ActivationVisitor visit) const;

  std::span<const ObjectConstant> constants() const { return array<ObjectConstant>(); }
  // Those that the code names and that can be unloaded. A frame keeps them alive; the code alone does not.
  std::span<LoaderData* const> loaders() const { return array<LoaderData*>(); }
  // All whose bytecode went into the code: its own, and the inlined ones.
  std::span<const LowPtr<Method>> methods() const { return array<LowPtr<Method>>(); }
  std::span<const LowPtr<const Class>> classes() const { return array<LowPtr<const Class>>(); }

 private:
  friend class FrameState;
  friend class Safepoint;
  friend struct SafepointTableParts;

  // States and objects, then the safepoints by code offset.
  const uint8_t* data() const { return array<uint8_t>().data(); }
};

// A table before it is packed. The data names methods and classes only by their numbers.
struct SafepointTableParts {
  std::vector<uint8_t> data;
  std::vector<SafepointIndexEntry> index;
  std::vector<LowPtr<Method>> methods;
  std::vector<LowPtr<const Class>> classes;

  std::unique_ptr<SafepointTable> pack(std::span<LoaderData* const> loaders,
                                       std::span<const ObjectConstant> constants) const;
};

class SafepointTableWriter {
 public:
  struct Entry {
    uint32_t state = 0;
    uint32_t objects = 0;
    uint32_t reference_registers = 0;
    std::vector<int32_t> reference_slots = {};
    Trap trap = Trap::kNone;
    Method* trap_method = nullptr;
    uint32_t trap_bci = 0;
    uint32_t return_offset = 0;
    uint32_t catch_offset = 0;
  };

  // These return a name that is not 0; a `caller` of 0 is none.
  uint32_t add_state(Method& method, uint32_t bci, Resume resume, uint32_t caller,
                     std::span<const ValueLocation> values, uint32_t lock_count);
  uint32_t add_objects(std::span<const VirtualObject> objects);
  uint32_t class_number(const Class& cls);
  SafepointTableParts finish(std::vector<Entry> entries) &&;

 private:
  uint32_t method_number(Method& method);
  uint32_t share_record();

  SafepointTableParts parts_;
  std::vector<uint8_t> record_;
  std::multimap<size_t, uint32_t> records_;  // Offsets, by the hash of the record.
  std::map<const Method*, uint32_t> method_numbers_;
};

}  // namespace hearth
