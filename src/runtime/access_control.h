#pragma once

// Who may use what (JVMS 5.4.4), and the words that error messages use for loaders and modules.

#include <cstdint>
#include <string>
#include <string_view>

#include "model/class.h"
#include "model/loader_data.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

// The class itself if its claim to a host is invalid. Raises only errors of the VM, such as OutOfMemoryError.
Result<Class*> nest_host_of(Mutator& m, Class& cls);
Result<bool> are_nestmates(Mutator& m, Class& one, Class& other);

bool can_access_class(const Class& accessor, const Class& target);
// Why not, as IllegalAccessError says it, if modules are the reason; otherwise empty.
std::string module_access_problem(const Class& accessor, const Class& target);
// Raises IllegalAccessError.
Result<void> check_class_access(Mutator& m, const Class& accessor, const Class& target);

// For a member with these flags, declared in `holder` and named through `referenced`.
Result<bool> can_access_member(Mutator& m, Class& accessor, Class& referenced, Class& holder, uint16_t flags);

// The details of a refusal by that: where the two classes are, and what is wrong with their nests.
std::string describe_member_refusal(Mutator& m, Class& accessor, Class& holder, uint16_t flags);

// "class", "abstract class" or "interface".
std::string_view kind_of_class(const Class& cls);
// "'app'", "'bootstrap'" or "a.Loader @1b6d3586".
std::string describe_loader(LoaderData& loader);
// "a.B is in unnamed module of loader 'app'".
std::string describe_origin(const Class& cls, bool with_parent = false);
// That for both classes, in one sentence if they share a module.
std::string describe_origins(const Class& one, const Class& other);

}  // namespace hearth
