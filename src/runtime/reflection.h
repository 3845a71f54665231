// The objects of java.lang.reflect. One names its member by `clazz` and by `slot`, the member's ordinal.
#pragma once

#include <span>
#include <string_view>

#include "model/class.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

// A Method, or a Constructor for <init>.
Result<Ref> new_reflected_method(Mutator& m, Method& method);
Result<Ref> new_reflected_field(Mutator& m, Field& member);
Result<Ref> new_record_component(Mutator& m, Class& holder, const ClassFile& file, const RecordComponent& component);
// A Parameter[], or null without a MethodParameters attribute.
Result<Ref> new_parameters(Mutator& m, Handle executable);

// The identity of a Method or a Constructor.
Method& method_of_reflected(Ref executable);
Field& field_of_reflected(Ref reflected);

// The Class[] of a method descriptor's parameters, as `context` sees them.
Result<Ref> load_parameter_types(Mutator& m, Class& context, std::string_view descriptor);
// The body of an attribute that holds annotations, as a byte[]; null if it is absent. `file` is a version of the class.
Result<Ref> attribute_bytes(Mutator& m, Class& cls, const ClassFile& file, AttributeTable table, std::string_view name);

// Method.invoke and Constructor.newInstance, after Java's access checks. `arguments` may be null.
Result<Ref> invoke_reflected(Mutator& m, Handle reflected, Handle receiver, Handle arguments);
Result<Ref> construct_reflected(Mutator& m, Handle constructor, Handle arguments);

// Class.getName, which is interned and kept in the mirror.
Result<Ref> class_name_string(Mutator& m, Class& cls);
// Reflection.getClassAccessFlags.
int32_t header_flags_of(const Class& cls);
// Class.getModifiers: a nested class has the flags of its InnerClasses row.
int32_t modifiers_of(const Class& cls);
// The row of the class's own InnerClasses attribute that describes it.
std::optional<InnerClass> own_inner_class_row(const Class& cls);

// An instance of the initialized class, with no constructor run. Raises InstantiationException as Unsafe and JNI do.
Result<Ref> instantiate_checked(Mutator& m, Class& cls);

}  // namespace hearth
