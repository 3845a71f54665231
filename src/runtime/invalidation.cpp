#include "runtime/invalidation.h"

#include <algorithm>
#include <map>

#include "codecache/code_cache.h"
#include "codecache/sweeper.h"
#include "heap/access.h"
#include "heap/heap.h"
#include "runtime/devirtualization.h"
#include "runtime/hierarchy.h"
#include "thread/safepoint.h"

namespace hearth {
namespace {

// The hierarchy assumptions that any body has made, by the class that a new subclass must extend to break them.
using Watched = std::multimap<const Class*, Assumption>;
Guarded<Watched, Rank::kService>* watched = nullptr;

Ref call_site_of(const Assumption& assumption, const SafepointTable& table) {
  return *table.constants()[assumption.site].root();
}

bool holds_in_hierarchy(const Assumption& assumption) {
  return unique_target(*assumption.cls, *assumption.method) == assumption.target;
}

bool holds(const Assumption& assumption, const SafepointTable& table) {
  if (assumption.kind == Assumption::Kind::kUniqueTarget) return holds_in_hierarchy(assumption);
  return get(call_site_of(assumption, table), field::CallSite_target) == *table.constants()[assumption.value].root();
}

void watch(Watched& locked, const Assumption& assumption, const SafepointTable& table) {
  if (assumption.kind == Assumption::Kind::kCallSiteTarget) {
    set(call_site_of(assumption, table), field::CallSite_is_assumed, true);
    std::atomic_thread_fence(std::memory_order_seq_cst);
    return;
  }
  const auto [first, end] = locked.equal_range(assumption.cls);
  if (std::none_of(first, end, [&](const auto& entry) { return entry.second == assumption; }))
    locked.emplace(assumption.cls, assumption);
}

// Retired bodies count too: they may be running.
void discard_code_if(Mutator& m, std::string_view cause,
                     FunctionRef<bool(const Assumption&, const SafepointTable&)> is_broken) {
  const StoppedWorld stopped(m);
  retire_bodies_if(cause, [&](const Body& body) {
    return std::ranges::any_of(body.assumptions(),
                               [&](const Assumption& assumption) { return is_broken(assumption, *body.safepoints()); });
  });
  sweep_code_cache();
}

class Invalidator final : public HierarchyObserver, public HeapClient {
  void class_added(Mutator& m, Class& cls) override {
    std::vector<Assumption> broken;
    if (auto locked = watched->lock(); !locked->empty()) {
      for (const Class* super = cls.super; super != nullptr; super = super->super) {
        for (auto [entry, end] = locked->equal_range(super); entry != end; ++entry) {
          if (!holds_in_hierarchy(entry->second)) broken.push_back(entry->second);
        }
      }
    }
    if (broken.empty()) return;
    const auto is_broken = [&](const Assumption& assumption) { return std::ranges::contains(broken, assumption); };
    discard_code_if(
        m, "a new class overrides a method that it called directly",
        [&](const Assumption& assumption, const SafepointTable& /*table*/) { return is_broken(assumption); });
    // Only now: another thread that is adding a class must also find them broken, and wait.
    std::erase_if(*watched->lock(), [&](const auto& entry) { return is_broken(entry.second); });
  }

  void unload(std::span<LoaderData* const> /*dead*/) override {
    std::erase_if(*watched->lock(), [](const auto& entry) {
      return !entry.first->loader->marked || !entry.second.target->holder->loader->marked;
    });
  }
};
constinit Invalidator invalidator;

}  // namespace

void start_invalidation() {
  watched = new Guarded<Watched, Rank::kService>;
  hierarchy_observer = &invalidator;
  add_heap_client(invalidator);
}

Installation install_optimized_body(CompiledMethod& compiled, const Body*& installed) {
  const Body::Description& description = compiled.description;
  const auto is_outdated = [&](const Method* method) {
    return method->has(Method::kDebugged) ||
           (method->is_superseded() && (method != description.method || !description.is_loop_body));
  };
  if (std::ranges::any_of(description.safepoints->methods(), is_outdated)) return Installation::kOutdated;
  auto locked = watched->lock();
  for (const Assumption& assumption : description.assumptions) {
    watch(*locked, assumption, *description.safepoints);
    if (!holds(assumption, *description.safepoints)) return Installation::kOutdated;
  }
  installed = install_body(compiled);
  return installed != nullptr ? Installation::kInstalled : Installation::kNoRoom;
}

void discard_code_of(const StoppedWorld& /*world*/, std::span<Method* const> methods, std::string_view cause) {
  std::vector<const Method*> sorted(methods.begin(), methods.end());
  std::ranges::sort(sorted);
  const auto is_listed = [&](const Method* method) { return std::ranges::binary_search(sorted, method); };
  retire_bodies_if(cause, [&](const Body& body) {
    return is_listed(&body.method()) ||
           (body.is_optimized() && std::ranges::any_of(body.safepoints()->methods(), is_listed));
  });
  sweep_code_cache();
}

void call_site_target_changed(Mutator& m, Ref site) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if (!get(site, field::CallSite_is_assumed)) return;
  const Rooted rooted(m, site);
  discard_code_if(
      m, "the target of a call site changed", [&](const Assumption& assumption, const SafepointTable& table) {
        set(*rooted, field::CallSite_is_assumed, false);
        return assumption.kind == Assumption::Kind::kCallSiteTarget && call_site_of(assumption, table) == *rooted;
      });
}

}  // namespace hearth
