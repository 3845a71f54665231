#include "runtime/redefinition/versions.h"

#include <algorithm>

#include "base/lock.h"
#include "classfile/method_equivalence.h"
#include "classfile/slot_maps.h"
#include "heap/access.h"
#include "heap/heap.h"
#include "model/known.h"
#include "runtime/hierarchy.h"
#include "runtime/invalidation.h"
#include "runtime/linking/resolution.h"
#include "runtime/loading/class_builder.h"
#include "runtime/loading/loader_tables.h"

namespace hearth {
namespace {

// So that a serial fits a stack trace's frame.
constexpr uint32_t kMaxSerial = INT16_MAX;

// Unlinks the versions that the collector frees. Touched only in a stopped world.
class RedefinedClasses final : public HeapClient {
 public:
  void add(Class& cls) {
    if (!std::exchange(is_client_, true)) add_heap_client(*this);
    classes_.push_back(&cls);
  }

  void unload(std::span<LoaderData* const> /*dead*/) override {
    for (const Class* cls : classes_) {
      for (LowPtr<ClassVersion>* link = &cls->history->latest; (*link)->serial != 0;) {
        ClassVersion& version = **link;
        if (version.storage->marked) {
          link = &version.older;
          continue;
        }
        for (const Method& method : version.methods) {
          if (method.lazy_state != nullptr) delete method.lazy_state->slot_maps;
        }
        *link = version.older;
      }
    }
    std::erase_if(classes_, [](const Class* cls) { return !cls->loader->marked; });
  }

 private:
  std::vector<Class*> classes_;
  bool is_client_ = false;
};
constinit Immortal<RedefinedClasses> redefined_classes;

ClassHistory& history_of(Class& cls) {
  if (cls.history == nullptr) {
    cls.history = cls.loader->make_array<ClassHistory>(1).data();
    cls.history->latest = cls.version;
    redefined_classes->add(cls);
  }
  return *cls.history;
}

Method& add_identity(Class& cls, const Method& first) {
  Method& identity = new_vm_method(cls, first.name(), first.descriptor(), first.access_flags);
  identity.flags = first.flags & ~Method::kReplacement;
  std::vector<LowPtr<Method>> added(cls.history->added.begin(), cls.history->added.end());
  added.emplace_back(&identity);
  cls.history->added = copy_array<LowPtr<Method>>(*cls.loader, added);
  return identity;
}

// Its first call finds it deleted, and throws.
Method& stand_in_for_deleted(Method& identity) {
  Method& stand_in = new_vm_method(*identity.holder, identity.name(), identity.descriptor(), identity.access_flags);
  stand_in.flags |= Method::kReplacement;
  stand_in.counterpart = &identity;
  return stand_in;
}

// Appends the methods that are no longer current.
void install(Class& cls, ClassVersion& version, std::vector<Method*>& superseded) {
  ClassHistory& history = history_of(cls);
  version.serial = history.latest->serial % kMaxSerial + 1;
  version.older = std::exchange(history.latest, &version);
  const auto replace = [&](Method& identity, Method& replacement) {
    superseded.push_back(&identity.current());
    identity.counterpart = &replacement;
  };
  for (Method* identity : cls.declared_methods()) {
    if (version.find_method(signature_of(*identity)) == nullptr) replace(*identity, stand_in_for_deleted(*identity));
  }
  for (Method& method : version.methods) {
    Method* found = cls.find_declared_method(signature_of(method));
    Method& identity = found != nullptr ? *found : add_identity(cls, method);
    method.counterpart = &identity;
    method.dispatch = identity.dispatch;
    const Method& old = identity.current();
    if (old.info == nullptr || !are_equivalent(old.version->file, *old.info, version.file, *method.info))
      replace(identity, method);
  }

  cls.loader->add_dependency(*version.storage);
  for (const ClassVersion* older = version.older; older->serial != 0; older = older->older) {
    if (std::ranges::all_of(older->methods, &Method::is_superseded)) cls.loader->remove_dependency(*older->storage);
  }
}

// Reflection's caches go by this count, and hold inherited members too.
void count_redefinition(Class& redefined) {
  for (std::vector<Class*> work{&redefined}; !work.empty();) {
    Class& cls = *work.back();
    work.pop_back();
    set(cls.mirror, field::Class_classRedefinedCount, get(cls.mirror, field::Class_classRedefinedCount) + 1);
    for_each_direct_subclass(cls, [&](Class& subclass) { work.push_back(&subclass); });
  }
}

}  // namespace

PinnedVersion make_version(Class& cls, const ClassBytes& bytes, std::span<const uint32_t> index) {
  LoaderData& storage = LoaderData::create(&cls.loader->defining(), false);
  ClassVersion& version = storage.make_array<ClassVersion>(1)[0];
  version.storage = &storage;
  version.serial = 1;
  version.file = ClassFile(copy_array(storage, bytes.current()).data(), copy_array(storage, index).data());
  version.untransformed = copy_array(storage, bytes.to_keep());
  build_methods(cls, version);
  for (Method& method : version.methods) method.flags |= Method::kReplacement;
  return PinnedVersion(version);
}

void install_versions(const StoppedWorld& world, std::span<const NewVersion> versions) {
  std::vector<Method*> superseded;
  for (const NewVersion& each : versions) {
    if (&*each.version != &each.cls->latest_version()) install(*each.cls, *each.version, superseded);
    if (agent_listener != nullptr) agent_listener->class_redefined(world, *each.cls);
    count_redefinition(*each.cls);
  }
  if (superseded.empty()) return;
  discard_code_of(world, superseded, kRedefined);
  for (Method* method : superseded) method->entry = Method::forwarding_entry;
}

}  // namespace hearth
