#pragma once

// The VM's record of modules and packages (JVMS 5.3.6). The Java library decides; these functions only take note.

#include <string>
#include <string_view>
#include <vector>

#include "model/class.h"
#include "model/loader_data.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

// In its loader's arena. The texts are NUL-terminated; an absent one has a null data().
struct Module {
  LoaderData* loader;
  std::string_view name;  // Absent for a loader's unnamed module.
  std::string_view version;
  std::string_view location;
  Ref object;  // The java.lang.Module, as a root of the loader; for the boot loader's, null early in start-up.
  bool is_open;
  bool reads_all_unnamed;
  bool reads_agents;  // One of its classes has been transformed, and may call an agent's.
  uint32_t id;        // Never reused, so that an edge to an unloaded module is harmless.

  bool is_named() const { return name.data() != nullptr; }
};

// A run-time package: two classes are in the same one exactly if their `package` is. Every Class has one: an array
// has its element's, and a primitive has java.lang.
struct Package {
  std::string_view name;  // With '/'.
  Module* module;
  const char* boot_location;  // Set once the boot loader has defined a class in it.
  bool exported_to_all;
  bool exported_to_all_unnamed;
};

inline Module& module_of(const Class& cls) { return *cls.package->module; }

// Without checks. Under the modules' lock, or while the VM starts.
Module& record_module(LoaderData& loader, std::string_view name, Ref object, bool is_open);
Package& record_package(Module& module, std::string_view name);

// The JVM_* functions of these names, with all their argument checks. A package is a String with dots.
Result<void> define_module(Mutator& m, Handle module, bool is_open, Handle version, Handle location, Handle packages);
Result<void> set_boot_loader_unnamed_module(Mutator& m, Handle module);
Result<void> add_reads_module(Mutator& m, Handle from, Handle to);
Result<void> add_module_exports(Mutator& m, Handle from, Handle package, Handle to);
Result<void> add_module_exports_to_all(Mutator& m, Handle from, Handle package);
Result<void> add_module_exports_to_all_unnamed(Mutator& m, Handle from, Handle package);

// "jrt:/java.base" or a path, if the boot loader has defined a class in the package (with '/'); otherwise null.
const char* boot_package_location(std::string_view name);
std::vector<std::string_view> boot_package_names();

// The loader's package of that name; made, in its unnamed module, if no module declared it. Never collects.
Package& package_in(LoaderData& loader, std::string_view name);
// The module that declared the package to the loader, or null.
Module* named_module_of_package(LoaderData& loader, std::string_view name);
// Every loader's named and unnamed modules. Never collects.
std::vector<Module*> all_modules();
// The module that declared the package to the boot loader, or null.
Module* boot_module_of_package(std::string_view name);
bool reads(const Module& from, const Module& to);
bool is_exported_to(const Package& package, const Module& to);

}  // namespace hearth
