#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/fading.h"
#include "base/low_memory.h"
#include "classfile/access_flags.h"
#include "classfile/class_file.h"
#include "classfile/descriptor.h"
#include "model/pool_entry.h"

namespace hearth {

class Body;
struct Class;
struct ClassVersion;
struct Profile;
class LoaderData;
class SlotMaps;

inline constexpr int kRegisterArguments = 6;

// One argument of a method's shape; the receiver is the first. Arguments fill locals from 0 down the stack, and a
// long or double lives in the second of its two slots, in locals and on the operand stack alike.
struct Argument {
  int16_t slot_offset;  // -8 times the index of the local that holds the value.
  BasicType type;
};

// What the tiers and the APIs attach to a method once it matters. Zero until set.
struct MethodState {
  Body* body;                // The installed body, if any. Guarded by the code cache's lock.
  Body* loop_bodies;         // Those that are entered in mid-loop; a list. Guarded likewise.
  Profile* profile;          // Outlives every body.
  SlotMaps* slot_maps;       // Owned; freed with the loader.
  const void* vm_native;     // A VmNative (runtime/native_methods.h) that implements or replaces the method.
  const void* jni_function;  // The bound JNI implementation.
  uint32_t compilations;
  uint32_t tiering_flags;
  uint32_t heat;          // Recent samples and counter overflows, which order the compile queue.
  Fading benefit;         // In nanoseconds; see codecache/eviction_policy.h.
  uint32_t evicted_size;  // Of its last body, if that was evicted.
  // Stored code does not profile, so the optimizer takes the counts of earlier runs for what such code covers.
  enum class Stored : uint8_t { kNo, kCode, kCodeAndProfile } stored;
  // While its calls are being counted, its entry is a stub that runs this down and goes on to `watched_code`.
  int32_t watched_calls_left;
  const uint8_t* watched_code;
  // With Method::kDebugged: the address of a table with a byte for each of the code's, less the code's own address.
  // The interpreter stops at an instruction whose byte is not 0.
  uintptr_t stops;
};

// One version of a method. Generated code reads the fields.
//
// The first version is the method's *identity*: pools, vtables, handles and jmethodIDs name only that, and it lives as
// long as its class. Redefinition makes a *replacement*, and calls of every earlier version are forwarded to it.
struct Method {
  enum Flag : uint16_t {
    kPlainShape = 1,       // No long or double, and all arguments are in registers.
    kUsesMonitors = 2,     // Synchronized, or has run monitorenter. Set atomically.
    kCallerSensitive = 4,  // The VM annotations, where the class may use them.
    kHidden = 8,           // Also every method of a hidden class.
    kLambdaForm = 16,
    kForceInline = 32,
    kDontInline = 64,
    kScoped = 128,
    kReservedStackAccess = 256,
    kVmMade = 512,           // In no class file: `info` is null.
    kInvokeBasic = 1024,     // The signature-polymorphic primitives: one VM-made method for each erased descriptor.
    kLinkToDirect = 2048,    // linkToStatic and linkToSpecial.
    kLinkToDispatch = 4096,  // linkToVirtual and linkToInterface.
    kOverridden = 8192,      // A loaded class overrides it through the vtable. Set atomically.
    kReplacement = 16384,
    kDebugged = 32768,  // Only the interpreter runs it. Changes in a stopped world.
  };

  // A method with kReservedStackAccess starts only with this much stack to spare, so that it is not left half done.
  static constexpr uint32_t kReservedStack = 8 * 1024;

  // Every call is `call [method]` with the method in a register. Starts as `first_entry`.
  const void* entry;
  const uint8_t* code;  // Bytecode, never rewritten; null if native or abstract.
  // Counts down on calls and backward branches; going negative asks the tiering policy. Racy by design.
  int32_t counter;
  // How invokevirtual and invokeinterface select: 0 is this method itself; positive is a byte offset from the
  // receiver's Class to its vtable entry; negative is a hash (a multiple of 8) for its selector table.
  int32_t dispatch;
  LowPtr<ClassVersion> version;
  LowPtr<PoolEntry> pool;  // version->pool, one load nearer.
  LowPtr<Class> holder;
  LowPtr<const Argument> arguments;  // Never fewer than kRegisterArguments entries; the extra ones are zero.
  LowPtr<const MethodInfo> info;
  LowPtr<MethodState> lazy_state;
  LowPtr<const char> name_text;  // Of a VM-made method: its name, a NUL, its descriptor, a NUL.
  LowPtr<Method> counterpart;    // Of an identity, its latest replacement if any; of a replacement, its identity.
  uint32_t signature_hash;       // Of name and descriptor.
  uint16_t access_flags;
  uint16_t flags;
  uint16_t max_locals;  // At least argument_slots.
  uint16_t max_stack;
  uint8_t argument_count;
  uint8_t argument_slots;
  BasicType result;
  uint8_t put_permissions;  // The PoolEntry::kPut* bits that this method's putfield and putstatic may use.

  // The stub that binds a method at its first call. Set once, before any class is defined.
  static inline const void* first_entry = nullptr;
  // The entry of a superseded version, for good: it goes on to `counterpart`.
  static inline const void* forwarding_entry = nullptr;

  // Sets `arguments`, their counts, `result` and kPlainShape from the descriptor and from whether it is static.
  void set_shape(std::string_view method_descriptor);

  std::string_view name() const;
  std::string_view descriptor() const;
  std::string external_name() const;  // "void a.B.run(int)", as in error messages.
  uint32_t code_length() const;
  int32_t line_at(uint32_t bci) const;  // -1 if unknown, -2 if native.
  MethodState& state();                 // Made on first use; thread-safe; never collects.

  // Holds what belongs to this version, and is the holder's loader unless this is a replacement.
  LoaderData& storage() const;

  Method& identity() const { return has(kReplacement) ? *counterpart : const_cast<Method&>(*this); }
  // The version that a call runs. A replacement may be freed at the next safepoint: see PinnedVersion.
  Method& current() const { return identity().counterpart != nullptr ? *identity().counterpart : identity(); }
  // Its record in the class's latest version, which has its attributes. That is `current()` unless the code is the
  // same.
  Method& declaration() const;
  bool is_superseded() const { return &current() != this; }
  // Redefinition has removed it, and what stands in for it throws.
  bool is_deleted() const { return current().has(kReplacement) && current().has(kVmMade); }

  bool has(Flag flag) const { return (load_acquire(flags) & flag) != 0; }
  uint32_t reserved_stack() const { return has(kReservedStackAccess) ? kReservedStack : 0; }
  void set(Flag flag) { std::atomic_ref(flags).fetch_or(flag); }
  bool is_static() const { return (access_flags & kAccStatic) != 0; }
  bool is_public() const { return (access_flags & kAccPublic) != 0; }
  bool is_private() const { return (access_flags & kAccPrivate) != 0; }
  bool is_final() const { return (access_flags & kAccFinal) != 0; }
  bool is_native() const { return (access_flags & kAccNative) != 0; }
  bool is_constructor() const { return name() == "<init>"; }
  bool is_abstract() const { return (access_flags & kAccAbstract) != 0; }
  bool is_synchronized() const { return (access_flags & kAccSynchronized) != 0; }
};

// What Method::external_name would give for such a method; a class name is optional.
std::string external_method_name(std::string_view external_class, std::string_view name, std::string_view descriptor);

}  // namespace hearth
