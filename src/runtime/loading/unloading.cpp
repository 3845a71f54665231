#include <atomic>

#include "base/events.h"
#include "heap/heap.h"
#include "runtime/hierarchy.h"
#include "runtime/loading/definition.h"
#include "runtime/loading/dictionary.h"
#include "runtime/loading/loader_tables.h"

namespace hearth {
namespace {

constinit std::atomic<int64_t> loaded_count = 0;
constinit std::atomic<int64_t> unloaded_count = 0;
constinit std::atomic<int64_t> loaded_bytes = 0;
constinit std::atomic<int64_t> unloaded_bytes = 0;
constinit std::atomic<int64_t> loading_nanos = 0;

// A live loader's dictionary names no dead class, since each entry comes with a dependency.
class Unloader final : public HeapClient {
 public:
  void unload(std::span<LoaderData* const> dead) override {
    bool lost_a_loader = false;
    for (LoaderData* loader : dead) {
      for (Class* cls : loader->classes()) {
        if (cls->is_array()) continue;
        remove_from_hierarchy(*cls);
        ++unloaded_count;
        unloaded_bytes += std::ssize(cls->file().bytes());
        if (event_enabled<ClassUnloaded>()) emit(ClassUnloaded{.name = cls->name, .address = cls});
      }
      lost_a_loader |= loader->tables != nullptr;
      delete std::exchange(loader->tables, nullptr);
    }
    if (lost_a_loader) drop_constraints_of_dead_loaders();
  }
};

}  // namespace

void enable_class_unloading() {
  static constinit Unloader unloader;
  add_heap_client(unloader);
}

void count_loaded_class(const Class& cls, int64_t nanos) {
  ++loaded_count;
  loaded_bytes += std::ssize(cls.file().bytes());
  loading_nanos += nanos;
}

ClassCounts class_counts() { return {loaded_count, unloaded_count, loaded_bytes, unloaded_bytes, loading_nanos}; }

}  // namespace hearth
