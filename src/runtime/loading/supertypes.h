#pragma once

// The tables behind Class::is_subtype_of.

#include <span>
#include <vector>

#include "model/class.h"

namespace hearth {

// For a class, an interface or a primitive whose `super`, `interfaces` and flags are set. `stable_name` is hashed.
void set_supertypes(Class& cls, std::string_view stable_name);

// For an array class whose `component` is set. `supertypes` lists every proper one.
void set_array_supertypes(Class& cls, std::span<Class* const> supertypes);

// Every proper supertype, in no order.
std::vector<Class*> supertypes_of(const Class& cls);

}  // namespace hearth
