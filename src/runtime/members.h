#pragma once

// Finding fields and methods through a class's supertypes (JVMS 5.4.3.2 to 5.4.3.4), with no access checks.
// These never load or collect, and give null for a miss.

#include <string_view>
#include <vector>

#include "model/class.h"

namespace hearth {

Field* lookup_field(Class& cls, std::string_view name, std::string_view descriptor);

// `cls` is a class, an array or an interface. Finds inherited constructors too, as the JVMS's lookup does.
Method* lookup_method(Class& cls, std::string_view name, std::string_view descriptor);

// Among the superinterfaces (JVMS 5.4.3.3), abstract ones included.
std::vector<Method*> maximally_specific_methods(const Class& cls, const Signature& signature);

// The signature-polymorphic method of that name (JVMS 2.9.3) that `cls` declares or inherits.
Method* find_signature_polymorphic(const Class& cls, std::string_view name);

}  // namespace hearth
