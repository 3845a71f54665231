#include "runtime/modules.h"

#include <algorithm>
#include <atomic>

#include "heap/access.h"
#include "runtime/access_control.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/loading/definition.h"
#include "runtime/loading/loader_tables.h"
#include "runtime/loading/loaders.h"
#include "runtime/strings.h"

namespace hearth {
namespace {

constexpr std::string_view kJavaBase = "java.base";

constinit Mutex modules_mutex{Rank::kModules};
constinit std::atomic<uint32_t> module_count = 0;
// Its record exists from the start. Until Java defines it, it has every package of the boot loader.
constinit Module* java_base = nullptr;

Module& new_module(LoaderData& loader) {
  Module& module = loader.make_array<Module>(1)[0];
  module.loader = &loader;
  module.id = ++module_count;
  return module;
}

void bind_object(Module& module, Ref object) {
  module.object = object;
  add_loader_root(*module.loader, &module.object);
  set(object, field::Module_record, &module);
}

Package* find_package(LoaderData& loader, std::string_view name) {
  const NameMap<Package*>& packages = tables_of(loader).packages;
  const auto found = packages.find(name);
  return found != packages.end() ? found->second : nullptr;
}

Package& add_package(Module& module, std::string_view name) {
  Package& package = module.loader->make_array<Package>(1)[0];
  package.name = copy_text(*module.loader, name);
  package.module = &module;
  tables_of(*module.loader).packages.emplace(package.name, &package);
  return package;
}

bool is_module(Ref object) { return &object.cls() == known(Known::kModule); }

// Null for a named module that was never defined to the VM.
Module* record_of(Ref module) {
  if (void* record = get(module, field::Module_record)) return static_cast<Module*>(record);
  if (get(module, field::Module_name)) return nullptr;
  return tables_of(loader_data_of(get(module, field::Module_loader))).unnamed_module;
}

Result<Module*> checked_record(Mutator& m, Handle module, std::string_view role) {
  if (module.is_null()) return raise(m, Known::kNullPointerException, "{} is null", role);
  if (is_module(*module)) TRY(make_room_for_loader(m, get(*module, field::Module_loader)));
  Module* record = is_module(*module) ? record_of(*module) : nullptr;
  if (record == nullptr) return raise(m, Known::kIllegalArgumentException, "{} is invalid", role);
  return record;
}

// Null if the module exports everything anyway.
Result<Package*> package_to_export(Mutator& m, Handle from, Handle package_name) {
  if (package_name.is_null()) return raise(m, Known::kNullPointerException, "package is null");
  Module* module = TRY(checked_record(m, from, "from_module"));
  if (!module->is_named() || module->is_open) return nullptr;
  const std::string name = internal_name_of(*package_name);
  Package* package = nullptr;
  {
    const LockGuard guard(modules_mutex);
    package = find_package(*module->loader, name);
  }
  if (package == nullptr || package->module != module) {
    return raise(m, Known::kIllegalArgumentException, "Package {} not found in from_module {}", name, module->name);
  }
  return package;
}

// Classes that were loaded before their module had an object.
void give_boot_mirrors_their_module(const Module& module) {
  LoaderData::for_each([&](LoaderData& loader) {
    const LockGuard guard(loader.mutex);
    for (const Class* cls : loader.classes()) {
      if (&module_of(*cls) == &module) set(cls->mirror, field::Class_module, module.object);
    }
  });
}

Result<std::vector<std::string>> checked_package_names(Mutator& m, LoaderData& loader, std::string_view module,
                                                       Handle packages) {
  std::vector<std::string> names;
  for (const Ref package : packages.is_null() ? std::span<Ref>() : packages->elements<Ref>()) {
    if (package.is_null() || &package.cls() != known(Known::kString)) {
      return raise(m, Known::kIllegalArgumentException, "Bad package name");
    }
    std::string name = internal_name_of(package);
    if (!is_valid_class_name(name) || name[0] == '[') {
      return raise(m, Known::kIllegalArgumentException, "Invalid package name: {} for module: {}", name, module);
    }
    if (!is_privileged_loader(loader) && (name == "java" || name.starts_with("java/"))) {
      return raise(m, Known::kIllegalArgumentException,
                   "Class loader (instance of): {} tried to define prohibited package name: {}",
                   loader.loader_object()->cls().external_name(), external_name(name));
    }
    names.push_back(std::move(name));
  }
  return names;
}

// Under the lock. Why the loader cannot take the module, or nothing.
std::string conflict_with(LoaderData& loader, std::string_view name, std::span<const std::string> packages) {
  if (tables_of(loader).modules.contains(name)) return fmt::format("Module {} is already defined", name);
  for (const std::string& package_name : packages) {
    const Package* package = find_package(loader, package_name);
    if (package == nullptr || (name == kJavaBase && package->module == java_base)) continue;
    return fmt::format(
        "Package {} for module {} is already in {} defined to the class loader", package_name, name,
        package->module->is_named() ? fmt::format("another module, {},", package->module->name) : "the unnamed module");
  }
  return {};
}

}  // namespace

void create_loader_tables(LoaderData& loader, Ref unnamed_module) {
  loader.tables = new LoaderTables;
  Module& unnamed = new_module(loader);
  loader.tables->unnamed_module = &unnamed;
  if (unnamed_module) bind_object(unnamed, unnamed_module);
  if (!loader.is_boot()) return;
  constexpr size_t kClassesAtStart = 500;
  loader.tables->classes.reserve(kClassesAtStart);
  java_base = &new_module(loader);
  java_base->name = kJavaBase;
  java_base->location = "jrt:/java.base";
}

Module& record_module(LoaderData& loader, std::string_view name, Ref object, bool is_open) {
  Module& record = name == kJavaBase ? *java_base : new_module(loader);
  if (!record.is_named()) record.name = copy_text(loader, name);
  record.is_open = is_open;
  bind_object(record, object);
  tables_of(loader).modules.emplace(record.name, &record);
  if (&record == java_base) give_boot_mirrors_their_module(record);
  return record;
}

Package& record_package(Module& module, std::string_view name) {
  Package* existing = find_package(*module.loader, name);
  return existing != nullptr ? *existing : add_package(module, name);
}

Result<void> define_module(Mutator& m, Handle module, bool is_open, Handle version, Handle location, Handle packages) {
  if (module.is_null()) return raise(m, Known::kNullPointerException, "Null module object");
  if (!is_module(*module)) {
    return raise(m, Known::kIllegalArgumentException, "module is not an instance of type java.lang.Module");
  }
  const Ref name_object = get(*module, field::Module_name);
  if (name_object.is_null()) return raise(m, Known::kIllegalArgumentException, "Module name cannot be null");
  const std::string name = text_of(name_object);
  TRY(make_room_for_loader(m, get(*module, field::Module_loader)));
  LoaderData& loader = loader_data_of(get(*module, field::Module_loader));
  if (name == kJavaBase && !loader.is_boot()) {
    return raise(m, Known::kIllegalArgumentException, "Class loader must be the boot class loader");
  }
  if (is_reflection_loader(loader)) {
    return raise(m, Known::kIllegalArgumentException, "Class loader is an invalid delegating class loader");
  }
  const std::vector<std::string> names = TRY(checked_package_names(m, loader, name, packages));

  std::string conflict;
  {
    const LockGuard guard(modules_mutex);
    conflict = conflict_with(loader, name, names);
    if (conflict.empty()) {
      Module& record = record_module(loader, name, *module, is_open);
      if (!version.is_null()) record.version = copy_text(loader, text_of(*version));
      if (!location.is_null()) record.location = copy_text(loader, text_of(*location));
      for (const std::string& package : names) record_package(record, package);
    }
  }
  if (!conflict.empty()) return raise(m, Known::kIllegalStateException, "{}", conflict);
  return {};
}

Result<void> set_boot_loader_unnamed_module(Mutator& m, Handle module) {
  Module* record = TRY(checked_record(m, module, "module"));
  if (record != tables_of(LoaderData::boot()).unnamed_module) {
    return raise(m, Known::kIllegalArgumentException, "module is not the boot loader's unnamed module");
  }
  bind_object(*record, *module);
  return {};
}

Result<void> add_reads_module(Mutator& m, Handle from, Handle to) {
  Module* reader = TRY(checked_record(m, from, "from_module"));
  const Module* target = to.is_null() ? nullptr : TRY(checked_record(m, to, "to_module"));
  if (!reader->is_named()) return {};
  const LockGuard guard(modules_mutex);
  if (target == nullptr) {
    reader->reads_all_unnamed = true;
  } else {
    tables_of(*reader->loader).reads.insert(edge(reader->id, *target));
  }
  return {};
}

Result<void> add_module_exports(Mutator& m, Handle from, Handle package, Handle to) {
  const Module* target = TRY(checked_record(m, to, "to_module"));
  const Package* exported = TRY(package_to_export(m, from, package));
  if (exported == nullptr) return {};
  const LockGuard guard(modules_mutex);
  tables_of(*exported->module->loader).exports.insert(edge(low_address(exported), *target));
  return {};
}

Result<void> add_module_exports_to_all(Mutator& m, Handle from, Handle package) {
  if (Package* exported = TRY(package_to_export(m, from, package))) store_release(exported->exported_to_all, true);
  return {};
}

Result<void> add_module_exports_to_all_unnamed(Mutator& m, Handle from, Handle package) {
  if (Package* exported = TRY(package_to_export(m, from, package)))
    store_release(exported->exported_to_all_unnamed, true);
  return {};
}

const char* boot_package_location(std::string_view name) {
  const LockGuard guard(modules_mutex);
  const Package* package = find_package(LoaderData::boot(), name);
  return package != nullptr ? load_acquire(package->boot_location) : nullptr;
}

std::vector<std::string_view> boot_package_names() {
  std::vector<std::string_view> names;
  const LockGuard guard(modules_mutex);
  for (const auto& [name, package] : tables_of(LoaderData::boot()).packages) {
    if (!name.empty() && load_acquire(package->boot_location) != nullptr) names.push_back(name);
  }
  return names;
}

Package& package_in(LoaderData& loader, std::string_view name) {
  const LockGuard guard(modules_mutex);
  if (Package* package = find_package(loader, name)) return *package;
  return add_package(java_base->object.is_null() ? *java_base : *tables_of(loader).unnamed_module, name);
}

Module* named_module_of_package(LoaderData& loader, std::string_view name) {
  const LockGuard guard(modules_mutex);
  if (java_base->object.is_null()) return java_base;
  const Package* package = find_package(loader, name);
  return package != nullptr && package->module->is_named() ? package->module : nullptr;
}

Module* boot_module_of_package(std::string_view name) { return named_module_of_package(LoaderData::boot(), name); }

std::vector<Module*> all_modules() {
  std::vector<Module*> modules;
  const LockGuard guard(modules_mutex);
  LoaderData::for_each([&](const LoaderData& loader) {
    if (loader.tables == nullptr) return;
    for (const auto& [name, module] : loader.tables->modules) modules.push_back(module);
    modules.push_back(loader.tables->unnamed_module);
  });
  std::erase_if(modules, [](const Module* module) { return module == nullptr || module->object.is_null(); });
  return modules;
}

bool reads(const Module& from, const Module& to) {
  if (!from.is_named() || &to == &from || &to == java_base) return true;
  const LockGuard guard(modules_mutex);
  return (!to.is_named() && from.reads_all_unnamed) || tables_of(*from.loader).reads.contains(edge(from.id, to));
}

bool is_exported_to(const Package& package, const Module& to) {
  const Module& from = *package.module;
  if (load_acquire(package.exported_to_all) || !from.is_named() || from.is_open || &from == &to) return true;
  if (!to.is_named() && load_acquire(package.exported_to_all_unnamed)) return true;
  const LockGuard guard(modules_mutex);
  return tables_of(*from.loader).exports.contains(edge(low_address(&package), to));
}

}  // namespace hearth
