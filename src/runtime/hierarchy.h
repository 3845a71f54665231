#pragma once

// What is known about subtypes, for code that assumes there are no others.

#include "base/function_ref.h"
#include "model/class.h"
#include "thread/thread.h"

namespace hearth {

class HierarchyObserver {
 public:
  // The links, kHasSubclasses and kOverridden now show `cls`, which cannot be instantiated before this returns.
  // No lock is held: it may stop the world.
  virtual void class_added(Mutator& m, Class& cls) = 0;

 protected:
  ~HierarchyObserver() = default;
};
inline constinit HierarchyObserver* hierarchy_observer = nullptr;

// Under the lock of the links, so `visit` must not collect. The links do not keep a class alive.
void for_each_direct_subclass(Class& cls, FunctionRef<void(Class&)> visit);

// For the definer, and for unloading.
void add_to_hierarchy(Mutator& m, Class& cls);
void remove_from_hierarchy(Class& cls);

}  // namespace hearth
