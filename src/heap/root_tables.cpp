#include "heap/root_tables.h"

#include <vector>

#include "heap/access.h"
#include "heap/global_refs.h"
#include "heap/spaces.h"

namespace hearth {
namespace {

// Roots with stable addresses. A free one is null.
class RootTable {
 public:
  Ref* add(Ref object) {
    if (free_.empty()) grow();
    Ref* root = free_.back();
    free_.pop_back();
    *root = object;
    if (spaces->is_young(object)) {
      auto* chunk = reinterpret_cast<Chunk*>(align_down(address_of(root), sizeof(Chunk)));
      if (!std::exchange(chunk->has_young, true)) young_chunks_.push_back(chunk);
    }
    return root;
  }

  void remove(Ref* root) {
    *root = Ref();
    free_.push_back(root);
  }

  void visit_young(RootVisitor visit) {
    std::erase_if(young_chunks_, [&](Chunk* chunk) {
      chunk->has_young = false;
      for (Ref& root : chunk->roots) {
        if (!spaces->is_young(root)) continue;
        visit(&root);
        chunk->has_young |= spaces->is_young(root);
      }
      return !chunk->has_young;
    });
  }

  void visit_all(RootVisitor visit) {
    for (Chunk* chunk : chunks_) {
      for (Ref& root : chunk->roots) {
        if (!root.is_null()) visit(&root);
      }
    }
  }

 private:
  struct alignas(1024) Chunk {
    Ref roots[255];
    bool has_young = false;
  };
  static_assert(sizeof(Chunk) == 1024, "a root finds its chunk by rounding its address down");

  void grow() {
    for (Ref& root : chunks_.emplace_back(new Chunk())->roots) free_.push_back(&root);
  }

  std::vector<Chunk*> chunks_;
  std::vector<Chunk*> young_chunks_;
  std::vector<Ref*> free_;
};

constinit Immortal<Guarded<RootTable, Rank::kGlobalRefs>> global_roots;
constinit Immortal<Guarded<RootTable, Rank::kGlobalRefs>> weak_roots;
// Empty by the time a loader can be unloaded, since marking ends only when nothing is young.
constinit Immortal<Guarded<std::vector<Ref*>, Rank::kLeaf>> young_loader_roots;

}  // namespace

Ref* new_global_root(Ref object) { return global_roots->lock()->add(object); }
void delete_global_root(Ref* root) { global_roots->lock()->remove(root); }
Ref* new_weak_root(Ref object) { return weak_roots->lock()->add(object); }
void delete_weak_root(Ref* root) { weak_roots->lock()->remove(root); }

void add_loader_root(LoaderData& loader, Ref* root) {
  loader.add_root(root);
  if (spaces->is_young(*root)) young_loader_roots->lock()->push_back(root);
}

Ref* new_loader_root(LoaderData& loader, Ref object) {
  Ref* root = nullptr;
  if (const LockGuard guard(loader.mutex); !loader.spare_roots.empty()) {
    root = loader.spare_roots.back();
    loader.spare_roots.pop_back();
  }
  if (root == nullptr) {
    root = loader.make_array<Ref>(1).data();
    loader.add_root(root);
  }
  *root = object;
  if (spaces->is_young(object)) young_loader_roots->lock()->push_back(root);
  return root;
}

void delete_loader_root(LoaderData& loader, Ref* root) {
  *root = Ref();
  const LockGuard guard(loader.mutex);
  loader.spare_roots.push_back(root);
}

void visit_young_strong_roots(RootVisitor visit) {
  global_roots->lock()->visit_young(visit);
  std::erase_if(*young_loader_roots->lock(), [&](Ref* root) {
    visit(root);
    return !spaces->is_young(*root);
  });
}

void visit_young_weak_roots(RootVisitor visit) { weak_roots->lock()->visit_young(visit); }
void visit_global_roots(RootVisitor visit) { global_roots->lock()->visit_all(visit); }
void visit_weak_roots(RootVisitor visit) { weak_roots->lock()->visit_all(visit); }

}  // namespace hearth
