#include "api/jvmti/tags.h"

#include "api/jvmti/events.h"
#include "heap/global_refs.h"
#include "heap/heap.h"
#include "runtime/monitors.h"

namespace hearth::jvmti {
namespace {

jvmtiError get_tag(Mutator& /*m*/, Environment& env, Handle object, jlong& out) {
  return give(TagTable::of(env).get(*object), out);
}

jvmtiError set_tag(Mutator& m, Environment& env, Handle object, jlong tag) {
  TagTable::of(env).set(m, *object, tag);
  return kOk;
}

jvmtiError get_tagged(Mutator& m, Environment& env, jint tag_count, const jlong& first, jint& count,
                      jobject** objects_out, jlong** tags_out) {
  if (tag_count < 0) return JVMTI_ERROR_ILLEGAL_ARGUMENT;
  std::vector<jlong> wanted(&first, &first + tag_count);
  std::ranges::sort(wanted);
  if (std::ranges::binary_search(wanted, 0)) return JVMTI_ERROR_ILLEGAL_ARGUMENT;
  std::vector<Ref> objects;
  std::vector<jlong> tags;
  TagTable::of(env).for_each([&](Ref object, jlong tag) {
    if (!std::ranges::binary_search(wanted, tag)) return;
    objects.push_back(object);
    tags.push_back(tag);
  });
  if (objects_out != nullptr) give_objects(m, objects, count, *objects_out);
  if (tags_out != nullptr) give_array(tags, count, *tags_out, std::identity());
  return give(tags.size(), count);
}

jvmtiError collect(Mutator& m, Environment& /*env*/) {
  collect_all(m, GcCause::kDiagnostic);
  report_freed_objects(m);
  return kOk;
}

jvmtiError get_hash(Mutator& m, Environment& /*env*/, Handle object, jint& out) {
  return give(identity_hash(m, *object), out);
}

jvmtiError get_size(Mutator& /*m*/, Environment& /*env*/, Handle object, jlong& out) {
  return give(size_of(*object), out);
}

}  // namespace

TagTable& TagTable::of(Environment& env) {
  if (env.tags == nullptr) {
    auto* fresh = new TagTable;
    if (TagTable* none = nullptr; !env.tags.compare_exchange_strong(none, fresh)) delete fresh;
    start_background_events();
  }
  return *env.tags;
}

TagTable::Entries::iterator TagTable::find(Entries& entries, Ref object) {
  for (auto [each, end] = entries.equal_range(object.status() >> status::kHashShift); each != end; ++each) {
    if (*each->second.weak_root == object) return each;
  }
  return entries.end();
}

jlong TagTable::get(Ref object) {
  if (object.status() >> status::kHashShift == 0) return 0;
  const auto entries = entries_.lock();
  const auto found = find(*entries, object);
  return found != entries->end() ? found->second.tag : 0;
}

void TagTable::set(Thread& thread, Ref object, jlong tag) {
  const auto entries = entries_.lock();
  const auto found = find(*entries, object);
  if (found == entries->end()) {
    if (tag != 0) entries->emplace(identity_hash(thread, object), Entry{new_weak_root(object), tag});
  } else if (tag != 0) {
    found->second.tag = tag;
  } else {
    delete_weak_root(found->second.weak_root);
    entries->erase(found);
  }
}

void TagTable::for_each(FunctionRef<void(Ref, jlong)> visit) {
  const auto entries = entries_.lock();
  for (const auto& [hash, entry] : *entries) {
    if (*entry.weak_root) visit(*entry.weak_root, entry.tag);
  }
}

std::vector<jlong> TagTable::take_freed() {
  std::vector<jlong> freed;
  std::erase_if(*entries_.lock(), [&](const auto& each) {
    if (*each.second.weak_root) return false;
    delete_weak_root(each.second.weak_root);
    freed.push_back(each.second.tag);
    return true;
  });
  return freed;
}

void report_freed_objects(Mutator& m) {
  for_each_environment([&](Environment& env) {
    if (env.tags == nullptr) return;
    const std::vector<jlong> freed = TagTable::of(env).take_freed();
    const Blocked blocked(m);
    for (const jlong tag : freed) {
      const auto callback = env.callbacks.ObjectFree;
      if (callback != nullptr && wants(env, JVMTI_EVENT_OBJECT_FREE)) callback(&env, tag);
    }
  });
}

void add_tag_functions(Table& table) {
  bind<get_tag, Capability::kTagObjects>(table.GetTag);
  bind<set_tag, Capability::kTagObjects>(table.SetTag);
  bind<get_tagged, Capability::kTagObjects>(table.GetObjectsWithTags);
  bind<collect>(table.ForceGarbageCollection);
  bind<get_hash>(table.GetObjectHashCode);
  bind<get_size>(table.GetObjectSize);
}

}  // namespace hearth::jvmti
