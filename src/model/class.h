#pragma once

// A class is an immutable, pointer-free ClassFile plus the mutable records here, all in its loader's arena.
// Names are views of class-file bytes in modified UTF-8; there is no symbol table to lock or to leak.
// Static fields live in the mirror, which never moves.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "base/low_memory.h"
#include "classfile/access_flags.h"
#include "classfile/class_file.h"
#include "classfile/descriptor.h"
#include "model/method.h"
#include "model/object.h"
#include "model/pool_entry.h"

namespace hearth {

class LoaderData;
struct MethodAlias;
struct Package;
struct Signature;
class Thread;

struct Field {
  LowPtr<Class> holder;
  int32_t offset;  // In an instance, or in the holder's mirror if static.
  uint32_t signature_hash;
  uint16_t access_flags;
  uint16_t ordinal;  // In the class file.
  BasicType type;
  bool is_stable;

  std::string_view name() const;
  std::string_view descriptor() const;
  bool is_static() const { return (access_flags & kAccStatic) != 0; }
  bool is_final() const { return (access_flags & kAccFinal) != 0; }
  bool is_volatile() const { return (access_flags & kAccVolatile) != 0; }
  // Final, and beyond the reach of reflection: static, or in a hidden class or a record.
  bool is_trusted_final() const;
};

// What one class file gives a class. Redefinition adds versions; frames of an old one keep running against it.
struct ClassVersion {
  // The class's loader for the first version. A later one is a unit of unloading of its own.
  LoaderData* storage;
  uint32_t serial;                         // Counts from 0.
  LowPtr<ClassVersion> older;              // The next that has not been freed.
  std::span<const uint8_t> untransformed;  // What retransformation starts from, if that is not `file`.
  ClassFile file;
  std::span<Method> methods;  // In class-file order.
  LowPtr<PoolEntry> pool;     // By class-file index.
  // The Field or Method that a member reference resolved to, by class-file index; set even where the entry is not.
  // For a constant of any other kind, the linker's record of why it failed to resolve.
  LowPtr<LowPtr<void>> members;
  // Open-addressed by signature hash; an entry is a method's ordinal plus 1. Null if a scan is as quick.
  LowPtr<const uint16_t> method_table;
  LowPtr<const uint16_t> field_table;

  // Builds the two tables, in `loader`.
  void index_members(LoaderData& loader, std::span<const Field> fields);
  Method* find_method(const Signature& signature) const;

  Field* resolved_field(uint16_t index) const { return static_cast<Field*>(members.get()[index].acquire()); }
  Method* resolved_method(uint16_t index) const { return static_cast<Method*>(members.get()[index].acquire()); }
};

// Keeps a version from being freed for the length of a scope. Its class is kept alive by other means.
class PinnedVersion {
 public:
  explicit PinnedVersion(ClassVersion& version);
  PinnedVersion(const PinnedVersion& other) : PinnedVersion(*other.version_) {}
  PinnedVersion& operator=(const PinnedVersion& other);
  ~PinnedVersion();

  ClassVersion& operator*() const { return *version_; }
  ClassVersion* operator->() const { return version_; }

 private:
  ClassVersion* version_;
};

// Of a class that has been redefined. Changes only in a stopped world.
struct ClassHistory {
  LowPtr<ClassVersion> latest;
  std::span<const LowPtr<Method>> added;  // The identities of methods that the first version lacks.
  // Pool entries that only later versions' annotations use; see runtime/redefinition/annotations.h.
  LowPtr<struct AnnotationConstant> annotation_constants;
};

// Consecutive reference fields.
struct ReferenceRun {
  uint32_t offset;
  uint32_t count;
};

struct FieldGap {
  uint32_t offset;
  uint32_t size;
};

// A member's name and descriptor, hashed once for a search through many classes.
struct Signature {
  Signature(std::string_view member_name, std::string_view member_descriptor);
  Signature(std::string_view member_name, std::string_view member_descriptor, uint32_t known_hash)
      : name(member_name), descriptor(member_descriptor), hash(known_hash) {}

  std::string_view name;
  std::string_view descriptor;
  uint32_t hash;
};

inline Signature signature_of(const Method& method) {
  return {method.name(), method.descriptor(), method.signature_hash};
}

// An open-addressed cache of interface-style selections, filled on first use. A free entry has a null selector.
struct alignas(8) SelectorEntry {
  LowPtr<Method> selector;
  LowPtr<Method> target;
};

enum class ClassState : uint8_t { kLoaded, kLinked, kInitializing, kErroneous, kInitialized };

// How the collector finds an instance's size and references.
enum class ClassKind : uint8_t {
  kInstance,
  kMirror,  // java.lang.Class: also has the statics of the class that it describes.
  kLoader,  // A ClassLoader: keeps its LoaderData alive.
  kSoftReference,
  kWeakReference,
  kFinalReference,
  kPhantomReference,
  kReferenceArray,
  kPrimitiveArray,
  kPrimitive,
};

// Generated code reads the fields up to `initializing_thread`. The vtable, of LowPtr<Method>, follows the struct.
struct Class {
  static constexpr int kDisplaySize = 8;
  static constexpr uint16_t kModifiersKnown = 0x8000;
  enum Flag : uint32_t {
    kInterface = 1,
    kFinalizable = 2,
    kCloneable = 4,
    kHidden = 8,
    kSkipsAccessChecks = 16,  // A reflection accessor.
    kHasSubclasses = 32,      // Or implementors. Set atomically.
    kRecord = 64,
    kDeclaresDefaults = 128,  // An interface with an instance method that has a body.
    kSpansLoaders = 256,      // A supertype other than Object has another defining loader.
    kSealed = 512,
    kTrusted = 1024,  // From the JDK's image: verified only on request.
    kHasStoredCode = 1U << 16,
  };

  // S is a subtype of T if the word at S + T.check_offset is T. For a primary T (a class, or an array of one, less
  // than kDisplaySize deep) that word is in `display`, and the test is complete. For any other T it is `self`, and T
  // may also be in S's secondary table: open addressing with linear probing from the byte offset
  // (T.secondary_hash & S.secondary_mask), never full, null where free.
  LowPtr<Class> display[kDisplaySize];
  LowPtr<Class> self;
  uint32_t check_offset;
  uint32_t secondary_hash;
  uint32_t secondary_mask;
  LowPtr<LowPtr<Class>> secondaries;
  // Probed likewise from (Method::dispatch & selector_mask). Readers load the mask first and writers store it last,
  // so a racing reader stays inside the table. Never null, never full.
  uint32_t selector_mask;
  LowPtr<SelectorEntry> selectors;
  Ref mirror;
  // The instance size in units of 8 bytes once the class is initialized and instantiable; until then 0.
  uint32_t allocation_words;
  LowPtr<Class> component;    // Of an array.
  LowPtr<Class> array_class;  // Once made.
  uint32_t flags;
  ClassState state;
  ClassKind kind;
  BasicType element_type;  // Of an array; for a primitive class, its type.
  uint8_t element_shift;
  uint32_t instance_size;  // In bytes, aligned.
  const Thread* initializing_thread;

  LoaderData* loader;
  LowPtr<Class> super;           // Object for an interface or an array; null for Object and primitives.
  LowPtr<ClassVersion> version;  // The first, whatever is redefined. Null for arrays and primitives.
  // Of an instance, inherited ones included; without Reference.referent and Reference.discovered.
  std::span<const ReferenceRun> reference_runs;
  ReferenceRun static_references;  // In the mirror.
  uint32_t mirror_size;            // In bytes, aligned.
  uint32_t vtable_length;
  std::string_view name;                      // "a/B", "[La/B;", "int"; NUL-terminated.
  std::span<const LowPtr<Class>> interfaces;  // Direct ones.
  std::span<Field> fields;                    // Declared ones, in class-file order.
  Package* package;
  uint16_t access_flags;
  mutable uint16_t modifiers;                     // As Class.getModifiers, with kModifiersKnown; 0 until asked for.
  uint32_t depth;                                 // The number of superclasses.
  uint32_t fields_end;                            // The offset after the last instance field.
  uint32_t selector_count;                        // Entries in use.
  std::span<const LowPtr<Class>> all_interfaces;  // Direct and inherited, each once.
  std::span<const FieldGap> gaps;                 // Below `fields_end`; a subclass may fill them.
  LowPtr<Class> nest_host;                        // Once known.
  LowPtr<Class> first_subclass;                   // These four are weak; see runtime/hierarchy.h.
  LowPtr<Class> next_sibling;
  LowPtr<Class> previous_sibling;
  LowPtr<MethodAlias> aliases;
  LowPtr<ClassHistory> history;
  uint64_t digest;           // What the store knows it by: its bytes and its supertypes. 0 if it has no such name.
  Ref initialization_error;  // A root, once the class is erroneous.

  bool has(Flag flag) const { return (load_acquire(flags) & flag) != 0; }
  bool is_interface() const { return has(kInterface); }
  bool is_array() const { return kind == ClassKind::kReferenceArray || kind == ClassKind::kPrimitiveArray; }
  bool is_primitive() const { return kind == ClassKind::kPrimitive; }
  bool is_abstract() const { return (access_flags & kAccAbstract) != 0; }
  bool is_final() const { return (access_flags & kAccFinal) != 0; }
  bool is_initialized() const { return load_acquire(state) == ClassState::kInitialized; }
  bool is_primary() const { return check_offset != offsetof(Class, self); }
  // Whether only this class itself is a subtype of it.
  bool is_leaf() const { return is_array() ? component->is_leaf() : is_primitive() || is_final(); }

  const ClassFile& file() const { return version->file; }
  std::span<Method> methods() const { return version != nullptr ? version->methods : std::span<Method>(); }
  ClassVersion& latest_version() const { return history != nullptr ? *history->latest : *version; }
  // The identities of the methods that it has now: `methods()`, unless redefinition has added or deleted some.
  std::vector<Method*> declared_methods() const;
  // Every version of every method that has not been freed.
  void for_each_method_version(FunctionRef<void(Method&)> visit) const;
  std::span<LowPtr<Method>> vtable() { return {reinterpret_cast<LowPtr<Method>*>(this + 1), vtable_length}; }
  std::string external_name() const;  // As Class.getName.

  std::string descriptor() const;  // "La/B;", "[I" or "I".
  // Of an array, its innermost element class; otherwise the class itself.
  const Class& bottom() const { return is_array() ? component->bottom() : *this; }

  Method* find_declared_method(const Signature& signature) const;
  Method* find_declared_method_like(const Method& other) const;
  Field* find_declared_field(const Signature& signature) const;
  Method* find_declared_method(std::string_view method_name, std::string_view method_descriptor) const {
    return find_declared_method({method_name, method_descriptor});
  }
  Field* find_declared_field(std::string_view field_name, std::string_view field_descriptor) const {
    return find_declared_field({field_name, field_descriptor});
  }

  bool is_subtype_of(const Class& other) const {
    if (*from_low_address<const LowPtr<Class>>(low_address(this) + other.check_offset) == &other) return true;
    if (other.is_primary()) return false;
    for (uint32_t offset = other.secondary_hash;; offset += sizeof(LowPtr<Class>)) {
      const Class* found = secondaries.get()[(offset & secondary_mask) / sizeof(LowPtr<Class>)];
      if (found == &other) return true;
      if (found == nullptr) return false;
    }
  }

  size_t array_size(int32_t length) const {
    return align_up(kArrayElementsOffset + (static_cast<size_t>(length) << element_shift), kObjectAlignment);
  }
};

}  // namespace hearth
