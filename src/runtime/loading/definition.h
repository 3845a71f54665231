#pragma once

#include "runtime/class_loading.h"

namespace hearth {

// As define_class, for bytes that the boot loader found itself. Those in the image are used in place.
Result<Class*> define_boot_class(Mutator& m, const ClassDefinition& definition, bool is_in_image);

// Raises ClassCircularityError if this thread came to `name` by way of that supertype.
Result<Class*> load_supertype_of(Mutator& m, LoaderData& loader, std::string_view name, std::string_view supertype);

// For a class of this loader that is not from the image.
ParseOptions parse_options_for(LoaderData& loader, std::string_view name);
// Collects if that is due, and raises OutOfMemoryError if metadata is at its limit.
Result<void> make_room_for_metadata(Mutator& m, size_t class_file_size);
// Likewise, if the VM has yet to make this loader's data. A loader that defines no class has some too.
Result<void> make_room_for_loader(Mutator& m, Ref loader);
// Verifies a later version of a linked class, if its loader's classes are verified.
Result<void> verify_version(Mutator& m, Class& cls, const ClassVersion& version);
// What the JDK's verifier is to be told of a class.
const ClassVersion& version_to_verify(const Class& cls);

// Raises StackOverflowError if a recursion within the VM has eaten into the stack's reserve.
Result<void> check_native_stack(Mutator& m);

// Loads Object and Class, whose mirrors need each other, then makes the primitive classes and loads String.
Result<void> bootstrap_classes(Mutator& m);
void create_primitive_classes();

// Has the collector report dead loaders.
void enable_class_unloading();
void count_loaded_class(const Class& cls, int64_t nanos);

}  // namespace hearth
