#pragma once

// What loading and defining both ask about a loader.

#include <optional>

#include "model/known.h"
#include "model/loader_data.h"
#include "runtime/monitors.h"

namespace hearth {

// Holds the monitor of a loader that is not parallel capable, as such a loader expects of the VM.
class LoaderLock {
 public:
  LoaderLock(Mutator& m, LoaderData& loader) {
    const Handle object = loader.loader_object();
    if (!object.is_null() && get(*object, field::ClassLoader_parallelLockMap).is_null()) monitor_.emplace(m, object);
  }

  bool is_held() const { return monitor_.has_value(); }

 private:
  std::optional<Synchronized> monitor_;
};

// The boot, platform or application loader.
bool is_builtin_loader(LoaderData& loader);
// One that holds a single generated reflection accessor.
bool is_reflection_loader(LoaderData& loader);

bool has_security_manager();
// Asks the loader whether code of that protection domain may use the class, if there is a security manager. A
// grant is remembered.
Result<void> check_package_access(Mutator& m, LoaderData& loader, Class& cls, Handle protection_domain);

Raised raise_duplicate_class(Mutator& m, LoaderData& loader, const Class& existing);

}  // namespace hearth
