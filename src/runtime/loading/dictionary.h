#pragma once

// Which class each loader has for each name, and the constraints that make loaders agree (JVMS 5.3.4).

#include <string_view>

#include "base/function_ref.h"
#include "model/class.h"
#include "model/loader_data.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

// Not for arrays.
Class* find_in_dictionary(LoaderData& loader, std::string_view name);

std::vector<Class*> classes_in_dictionary(LoaderData& loader);

// Makes `loader` an initiating loader of `cls` unless it has a class of that name, and returns the class that it has
// now. `before_entry` runs under the lock just before `cls` becomes visible. Raises if that would break a constraint.
Result<Class*> enter_in_dictionary(Mutator& m, LoaderData& loader, Class& cls, FunctionRef<void()> before_entry);

// Requires the loaders to agree on each class that a field or method descriptor names. Returns the name of one on
// which they cannot, or nothing. Never collects.
std::string_view constrain_loaders(LoaderData& one, LoaderData& other, std::string_view descriptor);

// Whether constrain_loaders could have anything to do.
bool names_constrained_class(std::string_view descriptor);

// During unloading.
void drop_constraints_of_dead_loaders();

}  // namespace hearth
