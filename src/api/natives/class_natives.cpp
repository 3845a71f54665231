// The hot natives of Class and of reflection.
#include "api/natives/native_table.h"
#include "runtime/exceptions.h"
#include "runtime/reflected_arrays.h"
#include "runtime/reflection.h"
#include "runtime/stack_trace.h"

namespace hearth {
namespace {

bool is_instance(Mutator& /*m*/, Ref mirror, Ref object) {
  return object && object.cls().is_subtype_of(class_of_mirror(mirror));
}

Result<bool> is_assignable_from(Mutator& m, Ref mirror, Ref other) {
  if (other.is_null()) return raise(m, Known::kNullPointerException);
  return mirror == other || class_of_mirror(other).is_subtype_of(class_of_mirror(mirror));
}

bool is_interface(Mutator& /*m*/, Ref mirror) { return class_of_mirror(mirror).is_interface(); }
bool is_array(Mutator& /*m*/, Ref mirror) { return class_of_mirror(mirror).is_array(); }
bool is_primitive(Mutator& /*m*/, Ref mirror) { return class_of_mirror(mirror).is_primitive(); }
bool is_hidden(Mutator& /*m*/, Ref mirror) { return class_of_mirror(mirror).has(Class::kHidden); }
int32_t modifiers(Mutator& /*m*/, Ref mirror) { return modifiers_of(class_of_mirror(mirror)); }
int32_t access_flags(Mutator& /*m*/, Ref mirror) { return header_flags_of(class_of_mirror(mirror)); }

Ref superclass(Mutator& /*m*/, Ref mirror) {
  const Class& cls = class_of_mirror(mirror);
  return cls.super == nullptr || cls.is_interface() ? Ref() : cls.super->mirror;
}

constexpr std::string_view kClass = "java/lang/Class";
constexpr std::string_view kArray = "java/lang/reflect/Array";
constexpr std::string_view kReflection = "jdk/internal/reflect/Reflection";

constexpr std::array kNatives = {
    native<is_instance>(kClass, "isInstance"),
    native<is_assignable_from>(kClass, "isAssignableFrom"),
    native<is_interface>(kClass, "isInterface"),
    native<is_array>(kClass, "isArray"),
    native<is_primitive>(kClass, "isPrimitive"),
    native<is_hidden>(kClass, "isHidden"),
    native<modifiers>(kClass, "getModifiers"),
    native<superclass>(kClass, "getSuperclass"),
    native<access_flags>(kReflection, "getClassAccessFlags"),
    native<caller_of_sensitive_method>(kReflection, "getCallerClass"),
    native<new_reflected_array>(kArray, "newArray"),
    native<reflected_array_length>(kArray, "getLength"),
    native<get_boxed_element>(kArray, "get"),
    native<set_boxed_element>(kArray, "set"),
    native<invoke_reflected>("jdk/internal/reflect/NativeMethodAccessorImpl", "invoke0"),
    native<construct_reflected>("jdk/internal/reflect/NativeConstructorAccessorImpl", "newInstance0"),
};

}  // namespace

NativeTable class_natives() { return kNatives; }

}  // namespace hearth
