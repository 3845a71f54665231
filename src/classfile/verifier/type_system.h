#pragma once

#include <tsl/robin_map.h>

#include <span>
#include <string>
#include <vector>

#include "classfile/verifier.h"
#include "classfile/verifier/type.h"

namespace hearth::verifier {

// The types that one class mentions, and their subtyping. Each pool entry is decoded once, and the environment is asked
// each question once.
class TypeSystem {
 public:
  static constexpr Type kObject{Type::kClass, 0};
  static constexpr Type kThrowable{Type::kClass, 1};

  // The parameters and result of a method, or no parameters and the type of a field. A void result is kTop.
  struct Signature {
    std::span<const Type> parameters;  // Valid until the next call of signature().
    Type result;
  };

  TypeSystem(const ClassFile& file, VerifierEnvironment& environment);

  Type this_class() const { return this_class_; }
  Type class_constant(uint16_t index);
  // Booleans, bytes, chars and shorts are ints, unless they are in an array.
  Type of_descriptor(std::string_view descriptor);
  Signature signature(uint16_t descriptor_index);

  bool is_assignable(Type from, Type to) { return from == to || is_proper_subtype(from, to); }
  // Whether JVMS 4.10.1.8 restricts the receiver of the member that a pool entry refers to.
  bool is_protected_access(uint16_t member_index);
  // Once set, every question is answered with no.
  bool environment_failed() const { return environment_failed_; }

  std::string describe(Type type) const;

 private:
  enum class Known : uint8_t { kNotYet, kNo, kYes };
  struct Name {
    std::string_view text;
    Known is_interface = Known::kNotYet;
  };
  struct NameHash {
    size_t operator()(std::string_view name) const;
  };
  struct PairHash {
    size_t operator()(uint64_t pair) const { return pair * 0x9e3779b97f4a7c15 >> 32; }
  };
  // What is known of a pool entry. `type` is a Class constant's type or a descriptor's result.
  struct Entry {
    Type type;
    uint32_t first_parameter = 0;
    uint16_t parameter_count = 0;
    bool is_decoded = false;
    Known is_protected = Known::kNotYet;
  };

  Type named(std::string_view name);
  bool is_proper_subtype(Type from, Type to);
  template <class Ask>
  bool remember(Known& known, Ask ask);

  const ClassFile& file_;
  VerifierEnvironment& environment_;
  bool environment_failed_ = false;
  std::vector<Name> names_;
  tsl::robin_map<std::string_view, uint32_t, NameHash> name_numbers_;
  tsl::robin_map<uint64_t, Known, PairHash> is_subclass_;
  std::vector<Entry> entries_;
  std::vector<Type> parameters_;
  Type this_class_;
};

}  // namespace hearth::verifier
