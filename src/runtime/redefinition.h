#pragma once

// Changing a class's bytes as it is loaded, and giving a loaded class new ones.
//
// A class keeps its first version for good, and with it every address that other classes, handles and code know. A
// redefinition adds a version in storage of its own. Only the methods that really differ are replaced (model/method.h),
// and only code that compiled or inlined one of those is discarded. Frames go on in the version that they started in.
// The collector frees a version, as it does a hidden class, once no method is current in it and no frame runs it.

#include <span>
#include <string>
#include <vector>

#include "model/class.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

// The VM's own change to class files. It comes after the agents' changes, at each load and each redefinition, and is
// never shown its own output.
class ClassTransformer {
 public:
  // New bytes with the same name and supertypes, or none. `super` is null for Object, and `redefined` for a class that
  // is being loaded. Hidden classes are not shown.
  virtual Result<std::vector<uint8_t>> transform(Mutator& m, LoaderData& loader, const ClassFile& file, Class* super,
                                                 Class* redefined) = 0;

 protected:
  ~ClassTransformer() = default;
};
inline constinit ClassTransformer* vm_transformer = nullptr;

// Not an array, a primitive or a hidden class.
bool is_modifiable(const Class& cls);

enum class Refusal : uint8_t {
  kNone,
  kUnmodifiable,
  kInvalidClass,  // It cannot be linked, or its initialization has failed.
  kOutOfMemory,
  kFormat,
  kVersion,
  kName,
  kVerification,
  kModifiers,
  kHierarchy,
  kFields,
  kAttributes,  // The nest, the record components or the permitted subclasses.
  kMethodAdded,
  kMethodDeleted,
  kMethodModifiers,
};

struct NewDefinition {
  Class* cls;
  std::span<const uint8_t> bytes;  // Copied.
};
// Changes all the classes or none. The caller keeps them alive. No exception is pending before or after.
Refusal redefine_classes(Mutator& m, std::span<const NewDefinition> definitions);
// Likewise, with each class's bytes as they were before the transformers that can retransform, which run again.
Refusal retransform_classes(Mutator& m, std::span<Class* const> classes);

}  // namespace hearth
