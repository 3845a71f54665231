#pragma once

// How loading and linking reach the store, which remembers what earlier runs found out about the same bytes.

#include <cstdint>
#include <span>

#include "classfile/class_file.h"
#include "runtime/class_loading.h"

namespace hearth {

class ClassStore {
 public:
  struct Recognized {
    uint64_t digest = 0;                   // Of the bytes and the options.
    std::span<const uint32_t> index = {};  // What parsing them gives, valid for good; or empty.
  };

  virtual Recognized recognize(std::span<const uint8_t> bytes, bool is_in_image, const ParseOptions& options) = 0;
  virtual void note_defined(Class& cls, const Recognized& recognized, const ClassDefinition& definition) = 0;
  // Loads what verifying the class would load. True if that shows the class to be valid.
  virtual Result<bool> replay_verification(Mutator& m, Class& cls) = 0;
  virtual void note_verified(Class& cls, std::span<Class* const> consulted) = 0;
  // The bytes of a class of method-handle forms that takes the place of the library's, or adds to them; or empty.
  virtual std::span<const uint8_t> forms_class(std::string_view name) = 0;

 protected:
  ~ClassStore() = default;
};

// Null if there is none. Set before any class is defined.
inline constinit ClassStore* class_store = nullptr;

// load_class_from, noted among what the running verification has consulted.
Result<Class*> load_for_verifier(Mutator& m, Class& verified, std::string_view name);

}  // namespace hearth
