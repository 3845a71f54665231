#pragma once

// What the optimizer asks of the VM, and what it is told. A body is right wherever its questions get the same answers,
// so the list of them is all that validating a stored body needs.

#include <cstdint>

#include "model/class.h"

namespace hearth::opt {

struct Subject {
  enum class Kind : uint8_t { kNone, kBits, kObject, kMirror, kClass, kMethod, kField };

  static Subject bits(int64_t value) { return {Kind::kBits, value}; }
  static Subject truth(bool holds) { return holds ? bits(1) : Subject(); }
  static Subject of(const Class* cls) { return cls != nullptr ? Subject{Kind::kClass, 0, cls} : Subject(); }
  static Subject of(const Method* method) { return method != nullptr ? Subject{Kind::kMethod, 0, method} : Subject(); }
  static Subject of(const Field* field) { return field != nullptr ? Subject{Kind::kField, 0, field} : Subject(); }

  explicit operator bool() const { return kind != Kind::kNone; }
  Class* cls() const { return static_cast<Class*>(const_cast<void*>(pointer)); }
  Method* method() const { return static_cast<Method*>(const_cast<void*>(pointer)); }
  const Field* field() const { return static_cast<const Field*>(pointer); }

  Kind kind = Kind::kNone;
  int64_t number = 0;             // The bits, of which 0 is also null; or an object's place among the constants.
  const void* pointer = nullptr;  // For an object, its class.
};

enum class Question : uint8_t {
  // About a method, with a pool index.
  kLinkedClass,
  // About a method, with a bci.
  kLinkedField,
  kLinkedCall,
  kAppendix,
  kLinkedConstant,
  // About a method. Asking makes it so.
  kUsesMonitors,
  // About a class.
  kIsInitialized,
  kSees,          // Whether its loader knows another class by that one's name.
  kSelection,     // What its own instances select for a method,
  kUniqueTarget,  // and what those of all its subclasses do.
  // About an object or a mirror.
  kFixedField,
  kFixedElement,  // With the index times 16 plus the BasicType.
  kLength,
  kMemberTarget,
  kHandleTarget,
};

// Code never relies on a question having no answer, so those are not findings.
struct Finding {
  Question question;
  Subject about;
  Subject detail;
  Subject answer;
};

}  // namespace hearth::opt
