#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "base/arena.h"
#include "base/function_ref.h"
#include "base/lock.h"
#include "model/object.h"

namespace hearth {

struct Class;
struct LoaderTables;

// The unit of class unloading: the classes of one class loader, one weak hidden class, or one later
// version of a redefined class. It is live if it is
// permanent, if its loader object, a mirror or an instance of one of its classes is reachable, if one of its methods
// is on a stack, or if a live one depends on it. A live one keeps all its roots and its classes' mirrors alive.
class LoaderData {
 public:
  // `host` is the defining loader's data for a hidden class or a version, otherwise null. Adds it to the list of all.
  static LoaderData& create(LoaderData* host, bool permanent);
  // Removes it from the list and frees its metadata. Only in a stopped world.
  static void destroy(LoaderData& data);
  static LoaderData& boot();
  // The caller is running, or is the collector; `visit` may destroy what it is given.
  static void for_each(FunctionRef<void(LoaderData&)> visit);

  // Zeroed metadata below 2 GB that lives as long as this does. Thread-safe; never collects.
  void* allocate(size_t bytes);
  template <class T>
  std::span<T> make_array(size_t count) {
    return {static_cast<T*>(allocate(count * sizeof(T))), count};
  }

  void add_class(Class& cls);
  // Use `add_loader_root` of heap/access.h, which also tells the collector.
  void add_root(Ref* root);
  void add_dependency(LoaderData& other);
  void remove_dependency(LoaderData& other);

  // For a stopped world, or under `mutex`.
  std::span<Class* const> classes() const { return classes_; }
  std::span<Ref* const> roots() const { return roots_; }
  std::span<LoaderData* const> dependencies() const { return dependencies_; }

  // The loader's own data: the host's for a weak hidden class.
  LoaderData& defining() { return host_ != nullptr ? *host_ : *this; }
  bool is_boot() { return &defining() == &boot(); }
  bool is_permanent() const { return permanent_; }
  Handle loader_object() { return Handle(&defining().object); }

  Ref object;                       // The ClassLoader, as one of the roots; null for the boot loader.
  std::vector<Ref*> spare_roots;    // Null ones among its roots, for reuse. Under `mutex`.
  LoaderTables* tables = nullptr;   // Owned by the runtime.
  std::atomic<bool> marked = true;  // Owned by the collector. One made during marking is live.
  std::atomic<uint32_t> pins = 0;   // While positive it is live, and one of its classes may lack a mirror.
  Mutex mutex{Rank::kLoader};

 private:
  LoaderData(LoaderData* host, bool permanent);
  ~LoaderData();

  LoaderData* host_;
  bool permanent_;
  LoaderData* next_ = nullptr;  // Toward older ones.
  LoaderData* previous_ = nullptr;
  Arena arena_;
  std::vector<Class*> classes_;
  std::vector<Ref*> roots_;
  std::vector<LoaderData*> dependencies_;
};

// Bytes of metadata in use by all loaders, and by those that can be unloaded.
size_t metadata_bytes_used();
size_t unloadable_metadata_bytes();

}  // namespace hearth
