#include "runtime/class_loading.h"

#include <algorithm>

#include "runtime/allocation.h"
#include "runtime/class_store.h"
#include "runtime/exceptions.h"
#include "runtime/linking.h"
#include "runtime/loading/definition.h"
#include "runtime/loading/dictionary.h"
#include "runtime/loading/jdk_files.h"
#include "runtime/loading/loaders.h"
#include "runtime/loading/pending_definitions.h"
#include "runtime/modules.h"
#include "runtime/strings.h"
#include "runtime/upcalls.h"

namespace hearth {
namespace {

// A class name, taken apart if it is an array's.
struct ElementName {
  size_t dimensions = 0;
  std::string_view name{};  // Empty for a primitive, and if the name is malformed.
  Class* primitive = nullptr;
};

ElementName element_of(std::string_view name) {
  if (!name.starts_with('[')) return {.name = name};
  if (!is_valid_field_descriptor(name)) return {};
  const size_t dimensions = name.find_first_not_of('[');
  const BasicType type = basic_type_of(name[dimensions]);
  if (type != BasicType::kReference) return {.dimensions = dimensions, .primitive = &primitive_class(type)};
  return {.dimensions = dimensions, .name = class_name_of(name.substr(dimensions))};
}

Result<Class*> define_from_boot_path(Mutator& m, std::string_view module, std::string_view name) {
  ClassOnPath found;
  {
    const Blocked blocked(m);
    found = class_on_boot_path(module, name);
  }
  if (found.location == nullptr) return nullptr;
  const std::span<const uint8_t> bytes(reinterpret_cast<const uint8_t*>(found.bytes.data()), found.bytes.size());
  Class* cls = TRY(define_boot_class(m, {.bytes = bytes, .name = name, .source = found.location}, false));
  store_release(cls->package->boot_location, module.empty() ? found.location : module_of(*cls).location.data());
  return cls;
}

Result<Class*> find_boot_class(Mutator& m, std::string_view name) {
  const Module* module = boot_module_of_package(package_of(name));
  if (has_boot_paths() && is_valid_class_name(name)) {
    Class* cls = TRY(define_from_boot_path(m, module != nullptr ? module->name : std::string_view(), name));
    if (cls != nullptr) return cls;
  }
  if (module == nullptr) return nullptr;
  ClassDefinition definition{.bytes = {}, .name = name, .source = module->location};
  if (class_store != nullptr) definition.bytes = class_store->forms_class(name);
  const bool is_in_image = definition.bytes.empty();
  if (is_in_image) definition.bytes = class_in_image(module->name, name);
  if (definition.bytes.empty()) return nullptr;
  if (!is_in_image) definition.flags = ClassDefinition::kVmMade;
  Class* cls = TRY(define_boot_class(m, definition, is_in_image));
  store_release(cls->package->boot_location, module->location.data());
  return cls;
}

Result<Class*> ask_loader(Mutator& m, LoaderData& loader, std::string_view name) {
  static constinit KnownMethod load{Known::kClassLoader, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;"};
  const LoaderLock lock(m, loader);
  if (Class* loaded = find_in_dictionary(loader, name)) return loaded;
  // A thread that is stuck on this class's supertype may hold its lock. Meeting the supertype here as well turns a
  // circle of supertypes into an error instead of a deadlock, and loaders that wait on themselves expect the notice.
  if (const std::optional<std::string> supertype = PendingDefinition::supertype_awaited_elsewhere(m, loader, name)) {
    if (lock.is_held()) TRY(notify_monitor(m, loader.loader_object(), true));
    TRY(load_supertype_of(m, loader, name, *supertype));
    if (Class* loaded = find_in_dictionary(loader, name)) return loaded;
  }
  const Rooted binary_name(m, TRY(new_string(m, external_name(name))));
  const Rooted mirror(m, TRY(upcall<Ref>(m, load, loader.loader_object(), binary_name)));
  if (mirror.is_null()) return nullptr;
  Class& cls = class_of_mirror(*mirror);
  if (cls.name != name || cls.is_primitive() || cls.has(Class::kHidden)) return nullptr;
  if (cls.loader == &loader) return &cls;
  Class* recorded = TRY(enter_in_dictionary(m, loader, cls, [] {}));
  if (recorded != &cls) return raise_duplicate_class(m, loader, *recorded);
  return &cls;
}

// Null if there is none, unless the loader raised to say so.
Result<Class*> find_class(Mutator& m, LoaderData& loader, std::string_view name) {
  if (name.empty()) return nullptr;
  if (Class* loaded = find_in_dictionary(loader, name)) return loaded;
  if (loader.is_boot()) return find_boot_class(m, name);
  // An accessor's loader only delegates, so it need not be asked.
  if (is_reflection_loader(loader)) {
    return find_class(m, loader_data_of(get(*loader.loader_object(), field::ClassLoader_parent)), name);
  }
  return ask_loader(m, loader, name);
}

Result<Class*> find_class_or_array(Mutator& m, LoaderData& loader, std::string_view name, Class* caller) {
  const ElementName element = element_of(name);
  Class* cls = element.primitive;
  if (cls == nullptr) {
    cls = TRY(find_class(m, loader, element.name));
    if (cls == nullptr) return nullptr;
    if (caller != nullptr && !loader.is_boot()) {
      const Handle domain(&caller->mirror.field<Ref>(field::Class_protectionDomain.offset));
      TRY(check_package_access(m, loader, *cls, domain));
    }
  }
  for (size_t i = 0; i < element.dimensions; ++i) cls = TRY(array_class_of(m, *cls));
  return cls;
}

}  // namespace

Class* find_loaded_class(LoaderData& loader, std::string_view name) {
  const ElementName element = element_of(name);
  Class* cls = element.primitive != nullptr ? element.primitive : find_in_dictionary(loader, element.name);
  for (size_t i = 0; i < element.dimensions && cls != nullptr; ++i) cls = cls->array_class.acquire();
  return cls;
}

Result<Class*> load_class(Mutator& m, LoaderData& loader, std::string_view name, IfMissing if_missing, Class* caller) {
  const Result<Class*> found = find_class_or_array(m, loader.defining(), name, caller);
  if (found.ok() && found.value() != nullptr) return found;
  if (if_missing == IfMissing::kClassNotFoundException) {
    return found.ok() ? raise(m, Known::kClassNotFoundException, "{}", name) : Raised{};
  }
  if (found.ok()) return raise(m, Known::kNoClassDefFoundError, "{}", name);
  if (!is_pending(m, Known::kClassNotFoundException)) return Raised{};
  const Rooted cause(m, m.take_exception());
  return raise_with_cause(m, Known::kNoClassDefFoundError, name, cause);
}

Result<Class*> load_supertype_of(Mutator& m, LoaderData& loader, std::string_view name, std::string_view supertype) {
  const PendingDefinition pending(m, loader, name, supertype);
  if (PendingDefinition::is_pending_in(m, loader, supertype)) {
    return raise(m, Known::kClassCircularityError, "{}", supertype);
  }
  return load_class(m, loader, supertype);
}

Result<Class*> load_class_from(Mutator& m, Class& context, std::string_view name) {
  return load_class(m, *context.loader, name, IfMissing::kNoClassDefFoundError, &context);
}

Result<Class*> load_type_from(Mutator& m, Class& context, std::string_view descriptor) {
  const BasicType type = basic_type_of(descriptor[0]);
  if (type != BasicType::kReference) return &primitive_class(type);
  return load_class_from(m, context, class_name_of(descriptor));
}

Result<Class*> try_load_boot_class(Mutator& m, std::string_view name) {
  return find_class_or_array(m, LoaderData::boot(), name, nullptr);
}

Result<Class*> load_known_slowly(Mutator& m, Known id) { return load_class(m, LoaderData::boot(), name_of(id)); }

Result<Class*> initialize_known(Mutator& m, Known id) {
  Class* cls = TRY(load_known(m, id));
  TRY(ensure_initialized(m, *cls));
  return cls;
}

}  // namespace hearth
