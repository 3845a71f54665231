#pragma once

// Finding and defining classes (JVMS 5.3). A name is internal ("a/B", "[La/B;"), in modified UTF-8.

#include <cstdint>
#include <span>
#include <string_view>

#include "model/known.h"
#include "model/loader_data.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

// Null gives the boot loader's. Never collects. The caller keeps the loader object reachable while it uses the result.
LoaderData& loader_data_of(Ref loader);
// The boot or the platform loader, whose classes may use the VM's annotations.
bool is_privileged_loader(LoaderData& loader);

// The class that `loader` is an initiating loader of, or null. Never loads or collects.
Class* find_loaded_class(LoaderData& loader, std::string_view name);

enum class IfMissing : uint8_t { kNoClassDefFoundError, kClassNotFoundException };

// `caller`, if given, is the class whose protection domain a security manager checks for access to the package.
Result<Class*> load_class(Mutator& m, LoaderData& loader, std::string_view name,
                          IfMissing if_missing = IfMissing::kNoClassDefFoundError, Class* caller = nullptr);
// Through the defining loader of `context`, on its behalf.
Result<Class*> load_class_from(Mutator& m, Class& context, std::string_view name);
// Likewise for a field descriptor or "V".
Result<Class*> load_type_from(Mutator& m, Class& context, std::string_view descriptor);
// Null, with nothing raised, if the boot loader has no such class.
Result<Class*> try_load_boot_class(Mutator& m, std::string_view name);

Result<Class*> load_known_slowly(Mutator& m, Known id);
inline Result<Class*> load_known(Mutator& m, Known id) {
  Class* cls = known(id);
  return cls != nullptr ? cls : load_known_slowly(m, id);
}
Result<Class*> initialize_known(Mutator& m, Known id);

struct ClassDefinition {
  // The first four as JVM_LookupDefineClass numbers them.
  enum Flag : uint32_t { kNestmate = 1, kHidden = 2, kStrong = 4, kVmAnnotations = 8, kVmMade = 16 };

  std::span<const uint8_t> bytes;  // Copied.
  std::string_view name = {};      // The name that the bytes must have; any will do if data() is null.
  std::string_view source = {};    // Where they came from, for the log.
  Handle protection_domain = {};
  Handle class_data = {};
  Class* lookup = nullptr;  // The class on whose behalf a hidden class is defined.
  uint32_t flags = 0;
};

// Neither links nor initializes. Only its mirror keeps a weak hidden class alive: root that before anything collects.
Result<Class*> define_class(Mutator& m, LoaderData& loader, const ClassDefinition& definition);

// Verifies the class and its supertypes (JVMS 5.4).
Result<void> link_class(Mutator& m, Class& cls);

struct ClassCounts {
  int64_t loaded;  // Ever; without arrays and primitives.
  int64_t unloaded;
  int64_t loaded_bytes;  // Of their class files.
  int64_t unloaded_bytes;
  int64_t loading_nanos;  // Spent defining them; a supertype's time also counts for the class that waited.
};
ClassCounts class_counts();

}  // namespace hearth
