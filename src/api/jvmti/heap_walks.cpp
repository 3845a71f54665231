// Showing an agent every object, or every reference that leads on from the roots. The world is stopped meanwhile.

#include <unordered_set>

#include "api/jvmti/binding.h"
#include "api/jvmti/tags.h"
#include "classfile/modified_utf8.h"
#include "heap/heap.h"
#include "heap/root_tables.h"
#include "model/loader_data.h"
#include "runtime/boxing.h"
#include "runtime/strings.h"
#include "thread/stack_walk.h"

namespace hearth::jvmti {
namespace {

// An object's tag, for a callback to change.
class EditedTag {
 public:
  EditedTag(Thread& thread, TagTable& table, Ref object)
      : thread_(thread), table_(table), object_(object), before_(object ? table.get(object) : 0), tag_(before_) {}
  EditedTag(const EditedTag&) = delete;
  EditedTag& operator=(const EditedTag&) = delete;
  ~EditedTag() {
    if (tag_ != before_) table_.set(thread_, object_, tag_);
  }

  jlong* place() { return object_ ? &tag_ : nullptr; }

 private:
  Thread& thread_;
  TagTable& table_;
  Ref object_;
  jlong before_;
  jlong tag_;
};

// JVMTI numbers the fields of all interfaces first, then those of each superclass from the top down.
void for_each_field(const Class& cls, FunctionRef<void(const Field&, jint)> visit) {
  jint index = 0;
  for (const Class* interface : cls.all_interfaces) index += static_cast<jint>(interface->fields.size());
  std::vector<const Class*> chain;
  for (const Class* each = &cls; each != nullptr; each = each->super) chain.insert(chain.begin(), each);
  for (const Class* each : chain) {
    for (const Field& member : each->fields) visit(member, index++);
  }
}

// Those of an instance, or the statics of the class that a mirror describes.
void for_each_field_in(Ref object,
                       FunctionRef<void(const Field&, jvmtiHeapReferenceKind, const jvmtiHeapReferenceInfo&)> visit) {
  const bool is_mirror = object.cls().kind == ClassKind::kMirror;
  const Class& cls = is_mirror ? class_of_mirror(object) : object.cls();
  for_each_field(cls, [&](const Field& member, jint index) {
    if (member.is_static() != is_mirror || (is_mirror && member.holder != &cls)) return;
    visit(member, is_mirror ? JVMTI_HEAP_REFERENCE_STATIC_FIELD : JVMTI_HEAP_REFERENCE_FIELD, {.field = {index}});
  });
}

class Walk {
 public:
  Walk(Mutator& m, Environment& env, jint filter, jclass only, const jvmtiHeapCallbacks& callbacks, const void* data)
      : m_(m),
        tags_(TagTable::of(env)),
        filter_(filter),
        only_(only != nullptr ? &class_of(only) : nullptr),
        callbacks_(callbacks),
        data_(const_cast<void*>(data)) {}

  void show_object(Ref object) {
    if (callbacks_.heap_iteration_callback != nullptr && is_shown(object)) {
      note(callbacks_.heap_iteration_callback(class_tag(object), size(object), edit(object).place(), length(object),
                                              data_));
    }
    show_primitives(object);
  }

  void follow_from(Ref start) {
    reach(start);
    follow();
  }

  void follow_from_roots(const StoppedWorld& world) {
    std::vector<Ref> globals;  // Tags cannot be used under the lock of the roots.
    visit_global_roots([&](Ref* root) { globals.push_back(*root); });
    for (const Ref global : globals) show_reference(JVMTI_HEAP_REFERENCE_JNI_GLOBAL, nullptr, {}, global);
    LoaderData::for_each([&](LoaderData& loader) {
      if (!loader.is_permanent()) return;
      const auto kind = loader.is_boot() ? JVMTI_HEAP_REFERENCE_SYSTEM_CLASS : JVMTI_HEAP_REFERENCE_OTHER;
      for (const Class* cls : loader.classes()) show_reference(kind, nullptr, {}, cls->mirror);
    });
    for (Thread* thread : world.threads()) show_roots_of(*thread);
    follow();
  }

 private:
  EditedTag edit(Ref object) { return {m_, tags_, object}; }
  jlong class_tag(Ref object) { return object ? tags_.get(object.cls().mirror) : 0; }
  static jlong size(Ref object) { return static_cast<jlong>(size_of(object)); }
  static jint length(Ref object) { return object.cls().is_array() ? object.length() : -1; }
  static jvmtiPrimitiveType letter_of(BasicType type) {
    return static_cast<jvmtiPrimitiveType>(descriptor_letter(type));
  }

  jint note(jint answer) {
    is_aborted_ |= (answer & JVMTI_VISIT_ABORT) != 0;
    return answer;
  }

  bool is_shown(Ref object) {
    if (is_aborted_ || (only_ != nullptr && &object.cls() != only_)) return false;
    const jint traits = (tags_.get(object) != 0 ? JVMTI_HEAP_FILTER_TAGGED : JVMTI_HEAP_FILTER_UNTAGGED) |
                        (class_tag(object) != 0 ? JVMTI_HEAP_FILTER_CLASS_TAGGED : JVMTI_HEAP_FILTER_CLASS_UNTAGGED);
    return (filter_ & traits) == 0;
  }

  void show_primitives(Ref object) {
    const Class& cls = object.cls();
    if (callbacks_.primitive_field_callback != nullptr) {
      for_each_field_in(
          object, [&](const Field& member, jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo& info) {
            if (member.type == BasicType::kReference || !is_shown(object)) return;
            note(callbacks_.primitive_field_callback(
                kind, &info, class_tag(object), edit(object).place(),
                std::bit_cast<jvalue>(load_value(object, member.offset, member.type)), letter_of(member.type), data_));
          });
    }
    if (callbacks_.array_primitive_value_callback != nullptr && cls.kind == ClassKind::kPrimitiveArray &&
        is_shown(object)) {
      note(callbacks_.array_primitive_value_callback(class_tag(object), size(object), edit(object).place(),
                                                     object.length(), letter_of(cls.element_type),
                                                     object.elements<char>().data(), data_));
    }
    if (callbacks_.string_primitive_value_callback != nullptr && &cls == known(Known::kString) && is_shown(object)) {
      const std::u16string text = to_utf16(text_of(object));
      note(callbacks_.string_primitive_value_callback(class_tag(object), size(object), edit(object).place(),
                                                      reinterpret_cast<const jchar*>(text.data()),
                                                      static_cast<jint>(text.size()), data_));
    }
  }

  void reach(Ref object) {
    if (reached_.insert(object.bits()).second) work_.push_back(object);
  }

  // `from` is null for a root.
  void show_reference(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo* info, Ref from, Ref to) {
    if (to.is_null()) return;
    if (callbacks_.heap_reference_callback == nullptr || !is_shown(to)) return reach(to);
    EditedTag own = edit(to);
    EditedTag referrer = edit(from != to ? from : Ref());
    const jint answer =
        note(callbacks_.heap_reference_callback(kind, info, class_tag(to), class_tag(from), size(to), own.place(),
                                                from != to ? referrer.place() : own.place(), length(to), data_));
    if ((answer & JVMTI_VISIT_OBJECTS) != 0) reach(to);
  }

  void show_roots_of(Thread& thread) {
    if (thread.java_thread.is_null()) return;
    show_reference(JVMTI_HEAP_REFERENCE_THREAD, nullptr, {}, thread.java_thread);
    const jlong tag = tags_.get(thread.java_thread);
    const jlong id = get(thread.java_thread, field::Thread_tid);
    jint depth = 0;
    for (FrameCursor frame(thread); !frame.done(); frame.next(), ++depth) {
      jvmtiHeapReferenceInfo info{.stack_local = {tag, id, depth, id_of(frame.method()), frame.bci(), 0}};
      frame.for_each_slot([&](bool /*is_local*/, bool is_reference, Slot bits) {
        if (is_reference) show_reference(JVMTI_HEAP_REFERENCE_STACK_LOCAL, &info, {}, from_slot<Ref>(bits));
        ++info.stack_local.slot;
      });
    }
    const jvmtiHeapReferenceInfo info{.jni_local = {tag, id, 0, nullptr}};
    thread.local_refs.visit([&](Ref* root) { show_reference(JVMTI_HEAP_REFERENCE_JNI_LOCAL, &info, {}, *root); });
    for (const LockRecord& lock : thread.locks())
      show_reference(JVMTI_HEAP_REFERENCE_MONITOR, nullptr, {}, lock.object);
  }

  void show_references_of_class(const Class& cls) {
    const auto show = [&](jvmtiHeapReferenceKind kind, Ref to) { show_reference(kind, nullptr, cls.mirror, to); };
    if (cls.version == nullptr) return;
    if (cls.depth > 1) show(JVMTI_HEAP_REFERENCE_SUPERCLASS, cls.super->mirror);
    show(JVMTI_HEAP_REFERENCE_CLASS_LOADER, *cls.loader->loader_object());
    show(JVMTI_HEAP_REFERENCE_PROTECTION_DOMAIN, get(cls.mirror, field::Class_protectionDomain));
    show(JVMTI_HEAP_REFERENCE_SIGNERS, get(cls.mirror, field::Class_signers));
    for (const Class* interface : cls.interfaces) show(JVMTI_HEAP_REFERENCE_INTERFACE, interface->mirror);
    const ClassVersion& version = cls.latest_version();
    for (jint index = 1; index < static_cast<jint>(version.file.pool_size()); ++index) {
      if (version.file.tag(index) != PoolTag::kString && version.file.tag(index) != PoolTag::kClass) continue;
      const jvmtiHeapReferenceInfo info{.constant_pool = {index}};
      show_reference(JVMTI_HEAP_REFERENCE_CONSTANT_POOL, &info, cls.mirror,
                     Ref::from_bits(version.pool.get()[index].value));
    }
  }

  void show_references_of(Ref object) {
    if (object.cls().kind == ClassKind::kMirror) {
      show_references_of_class(class_of_mirror(object));
    } else {
      show_reference(JVMTI_HEAP_REFERENCE_CLASS, nullptr, object, object.cls().mirror);
    }
    for (jint index = 0; object.cls().kind == ClassKind::kReferenceArray && index < object.length(); ++index) {
      const jvmtiHeapReferenceInfo info{.array = {index}};
      show_reference(JVMTI_HEAP_REFERENCE_ARRAY_ELEMENT, &info, object, object.elements<Ref>()[index]);
    }
    for_each_field_in(object,
                      [&](const Field& member, jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo& info) {
                        if (member.type == BasicType::kReference)
                          show_reference(kind, &info, object, object.field<Ref>(member.offset));
                      });
  }

  void follow() {
    while (!work_.empty() && !is_aborted_) {
      const Ref object = work_.back();
      work_.pop_back();
      show_references_of(object);
      show_primitives(object);
    }
  }

  Mutator& m_;
  TagTable& tags_;
  jint filter_;
  const Class* only_;
  const jvmtiHeapCallbacks& callbacks_;
  void* data_;
  bool is_aborted_ = false;
  std::unordered_set<uint32_t> reached_;
  std::vector<Ref> work_;
};

jvmtiError check_filter(jclass only) {
  return only == nullptr || is_instance(only, Known::kClass) ? kOk : JVMTI_ERROR_INVALID_CLASS;
}

jvmtiError iterate_through(Mutator& m, Environment& env, jint filter, jclass only, const jvmtiHeapCallbacks& callbacks,
                           const void* data) {
  JVMTI_TRY(check_filter(only));
  Walk walk(m, env, filter, only, callbacks, data);
  for_each_live_object(m, [&](Ref object) { walk.show_object(object); });
  return kOk;
}

jvmtiError follow_references(Mutator& m, Environment& env, jint filter, jclass only, jobject start,
                             const jvmtiHeapCallbacks& callbacks, const void* data) {
  JVMTI_TRY(check_filter(only));
  Walk walk(m, env, filter, only, callbacks, data);
  const StoppedWorld world(m);
  if (start != nullptr && decode(start).is_null()) return JVMTI_ERROR_INVALID_OBJECT;
  start != nullptr ? walk.follow_from(decode(start)) : walk.follow_from_roots(world);
  return kOk;
}

jvmtiError iterate_over_instances(Mutator& m, Environment& env, Class& cls, jvmtiHeapObjectFilter filter,
                                  jvmtiHeapObjectCallback callback, const void* data) {
  if (callback == nullptr) return JVMTI_ERROR_NULL_POINTER;
  TagTable& tags = TagTable::of(env);
  bool goes_on = true;
  for_each_live_object(m, [&](Ref object) {
    if (!goes_on || !object.cls().is_subtype_of(cls)) return;
    EditedTag tag(m, tags, object);
    if ((filter & (*tag.place() != 0 ? JVMTI_HEAP_OBJECT_TAGGED : JVMTI_HEAP_OBJECT_UNTAGGED)) == 0) return;
    goes_on = callback(tags.get(object.cls().mirror), static_cast<jlong>(size_of(object)), tag.place(),
                       const_cast<void*>(data)) != JVMTI_ITERATION_ABORT;
  });
  return kOk;
}

jvmtiError iterate_over_all(Mutator& m, Environment& env, jvmtiHeapObjectFilter filter,
                            jvmtiHeapObjectCallback callback, const void* data) {
  return iterate_over_instances(m, env, *known(Known::kObject), filter, callback, data);
}

}  // namespace

void add_heap_walk_functions(Table& table) {
  bind<iterate_through, Capability::kTagObjects>(table.IterateThroughHeap);
  bind<follow_references, Capability::kTagObjects>(table.FollowReferences);
  bind<iterate_over_instances, Capability::kTagObjects>(table.IterateOverInstancesOfClass);
  bind<iterate_over_all, Capability::kTagObjects>(table.IterateOverHeap);
  // FollowReferences took their place in JVMTI 1.1.
  table.IterateOverReachableObjects = [](jvmtiEnv*, auto...) { return JVMTI_ERROR_NOT_AVAILABLE; };
  table.IterateOverObjectsReachableFromObject = [](jvmtiEnv*, auto...) { return JVMTI_ERROR_NOT_AVAILABLE; };
}

}  // namespace hearth::jvmti
