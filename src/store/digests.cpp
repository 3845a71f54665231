#include "store/digests.h"

#include <tsl/robin_map.h>

#include <atomic>
#include <vector>

#include "heap/heap.h"
#include "model/known.h"
#include "runtime/class_loading.h"
#include "store/entries.h"

namespace hearth::store {
namespace {

constexpr size_t kClassesAtStart = 500;
// Below this, a digest is the BasicType of a primitive class.
constexpr uint64_t kLeastDigest = 16;

struct Loaded {
  Class* newest;
  bool has_copies;
};
Guarded<tsl::robin_map<uint64_t, Loaded>, Rank::kLeaf>* loaded = nullptr;
constinit std::atomic<uint64_t> unloaded = 0;

class Unloader final : public HeapClient {
  void unload(std::span<LoaderData* const> dead) override {
    const auto locked = loaded->lock();
    for (const LoaderData* loader : dead) {
      for (const Class* cls : loader->classes()) {
        ++unloaded;
        const auto found = locked->find(cls->digest);
        if (found != locked->end() && found->second.newest == cls) locked->erase(found);
      }
    }
  }
};
constinit Unloader unloader;

}  // namespace

void start_digests() {
  loaded = new std::remove_pointer_t<decltype(loaded)>;
  loaded->lock()->reserve(kClassesAtStart);
  add_heap_client(unloader);
}

void assign_digest(Class& cls, uint64_t digest_of_bytes) {
  uint64_t digest = hash_of({digest_of_bytes, cls.has(Class::kHidden) ? 1U : 0U, cls.loader->is_boot() ? 1U : 0U});
  const auto cover = [&](const Class& supertype) {
    // Overriding depends on run-time packages, and so on loaders.
    const uint64_t is_near = &supertype.loader->defining() == &cls.loader->defining() ? 1 : 0;
    digest = digest == 0 || digest_of(supertype) == 0 ? 0 : hash_of({digest, supertype.digest, is_near});
  };
  if (cls.super != nullptr) cover(*cls.super);
  for (const Class* interface : cls.interfaces) cover(*interface);
  for (const Class* super = cls.super; super != nullptr && !super->loader->is_boot() && digest != 0;
       super = super->super)
    digest = hash_of({digest, super->package == cls.package ? 1U : 0U});
  if (digest < kLeastDigest) return;
  cls.digest = digest;
  const auto locked = loaded->lock();
  const auto [entry, is_new] = locked->try_emplace(digest);
  entry.value() = {&cls, !is_new};
}

uint64_t digest_of(const Class& cls) {
  if (cls.is_primitive()) return raw(cls.element_type);
  return cls.history != nullptr ? 0 : cls.digest;
}

bool is_loaded(uint64_t digest) { return digest < kLeastDigest || loaded->lock()->contains(digest); }

uint64_t unloaded_classes() { return unloaded; }

Class* find_class(uint64_t digest, LoaderData& context) {
  if (digest < kLeastDigest) return digest != 0 ? &primitive_class(static_cast<BasicType>(digest)) : nullptr;
  Loaded found{};
  if (const auto locked = loaded->lock(); locked->contains(digest)) found = locked->at(digest);
  if (found.newest == nullptr) return nullptr;
  Class* near = found.has_copies ? find_loaded_class(context.defining(), found.newest->name) : nullptr;
  if (near != nullptr && digest_of(*near) == digest) return near;
  return digest_of(*found.newest) == digest ? found.newest : nullptr;
}

uint64_t kinship_of(std::span<Class* const> classes) {
  std::vector<const Class*> copyable;
  for (const Class* cls : classes) {
    if (!cls->loader->is_boot() || cls->has(Class::kHidden)) copyable.push_back(cls);
  }
  uint64_t hash = 0;
  uint64_t pair = 0;
  for (const Class* cls : copyable) {
    for (const Class* other : copyable) {
      if (++pair; cls->is_subtype_of(*other)) hash = hash_of({hash, pair});
    }
  }
  return hash;
}

}  // namespace hearth::store
