// Verification by type checking (JVMS 4.10.1), with the static constraints of JVMS 4.9.1.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "classfile/class_file.h"

namespace hearth {

// Older classes need verification by type inference. A class of exactly this version may fall back on it.
inline constexpr uint16_t kTypeCheckingMajorVersion = 50;

// The verifier's questions about other classes. Names are internal names of classes, never of arrays, and are loaded
// through the loader of the class under verification, whose own name stands for itself.
class VerifierEnvironment {
 public:
  // After kException the verifier asks nothing more.
  enum class Answer : uint8_t { kNo, kYes, kException };

  // The name of the type that the this_class entry stands for. A hidden class's is not the one in its file, which
  // elsewhere in the file means whatever class the loader has by that name.
  virtual std::string_view own_name(const ClassFile& file) { return file.name(); }
  virtual Answer is_interface(std::string_view name) = 0;
  // Whether `ancestor` is `name` or one of its superclasses.
  virtual Answer is_subclass(std::string_view name, std::string_view ancestor) = 0;
  // JVMS 4.10.1.8: whether `holder` names a superclass of the class under verification, and the member found from it is
  // protected and declared in another run-time package. A method's descriptor starts with '('. Needs no loading.
  virtual Answer is_protected_access(std::string_view holder, std::string_view name, std::string_view descriptor) = 0;

 protected:
  ~VerifierEnvironment() = default;
};

struct VerifyResult {
  enum class Status : uint8_t { kOk, kVerifyError, kClassFormatError, kEnvironmentException };

  Status status = Status::kOk;
  std::string message;

  bool ok() const { return status == Status::kOk; }
};

// `file` must have been parsed without `trusted`, or really be well formed. Final methods and classes are left to
// linking.
VerifyResult verify_class(const ClassFile& file, VerifierEnvironment& environment);

}  // namespace hearth
