#include "api/jfr/event_classes.h"

#include <charconv>

#include "api/jfr/event_members.h"
#include "api/jfr/flight_recorder.h"
#include "api/jfr/library.h"
#include "base/text.h"
#include "observe/jfr/recorder.h"
#include "observe/jfr/sinks.h"
#include "observe/log_outputs.h"
#include "runtime/exceptions.h"
#include "runtime/object_arrays.h"
#include "runtime/redefinition.h"

namespace hearth::jfr {
namespace {

using Bytes = std::vector<uint8_t>;

constexpr std::string_view kPublicBase = "jdk/jfr/Event";
constexpr std::string_view kUpcalls = "jdk/jfr/internal/JVMUpcalls";

struct ClassFacts {
  int64_t type_id = 0;
  bool is_event = false;
  bool is_retransformed = false;
};
struct Registry {
  tsl::robin_map<const Class*, ClassFacts, AddressHash> classes;
  int64_t unloaded_events = 0;
};
using GuardedRegistry = Guarded<Registry, Rank::kLeaf>;

constinit std::atomic<int64_t> next_type_id = kFirstJavaTypeId;
constinit std::atomic<bool> has_registry = false;

GuardedRegistry::Access lock_registry();

void on_class_unloaded(const ClassUnloaded& event) {
  auto registry = lock_registry();
  const auto found = registry->classes.find(static_cast<const Class*>(event.address));
  if (found == registry->classes.end()) return;
  registry->unloaded_events += found->second.is_event ? 1 : 0;
  registry->classes.erase(found);
}

GuardedRegistry::Access lock_registry() {
  static Immortal<GuardedRegistry> registry;
  follow_for_good<ClassUnloaded, on_class_unloaded>();
  has_registry = true;
  return registry->lock();
}

// Whether the ancestor at that depth, which may be the class itself, is the library's class of that name.
bool descends_from(const Class& cls, uint32_t depth, std::string_view name) {
  const Class* ancestor = cls.display[depth];
  return cls.depth >= depth && ancestor != nullptr && ancestor->name == name && ancestor->loader->is_boot();
}

bool is_kind_of_event(const Class& cls) { return descends_from(cls, 1, "jdk/internal/event/Event"); }

// A class that was instrumented as it was defined names its handler class, whose name holds the id.
int64_t id_in_class_file(const ClassFile& file) {
  int64_t id = 0;
  for (uint32_t index = 1; index < file.pool_size() && id == 0; ++index) {
    std::string_view name = file.has_tag(index, PoolTag::kClass) ? file.class_name(index) : "";
    if (consume_prefix(name, "jdk/jfr/internal/handlers/EventHandler")) std::from_chars(name.begin(), name.end(), id);
  }
  return id;
}

// `cls` is the class itself or its superclass, as the upcall has it.
Result<Bytes> instrument(Mutator& m, std::string_view upcall, int64_t id, bool forces, const Class& cls,
                         std::span<const uint8_t> bytes) {
  const Rooted before(m, TRY(new_byte_array(m, bytes)));
  const Ref after =
      TRY(call_static<Ref>(m, kUpcalls, upcall, "(JZLjava/lang/Class;[B)[B", id, forces, Handle(&cls.mirror), before));
  return Bytes(after.elements<uint8_t>().begin(), after.elements<uint8_t>().end());
}

Result<Bytes> transform_event_class(Mutator& m, const ClassFile& file, const Class& super, Class* redefined) {
  Bytes bytes = with_event_members(file);
  if (bytes.empty()) return bytes;
  if (redefined != nullptr) {
    const Ref* handler = handler_slot_of(*redefined);
    if (handler == nullptr || handler->is_null()) return bytes;
    return instrument(m, "onRetransform", type_id_of(*redefined), false, *redefined, bytes);
  }
  const bool forces = forces_instrumentation || !allows_retransformation;
  if (!forces && !is_recording()) return bytes;
  return instrument(m, "bytesForEagerInstrumentation", next_type_id++, forces, super, bytes);
}

bool was_retransformed(const Class& cls) {
  if (!has_registry) return false;
  auto registry = lock_registry();
  const auto found = registry->classes.find(&cls);
  return found != registry->classes.end() && found->second.is_retransformed;
}

class Transformer final : public ClassTransformer {
  Result<Bytes> transform(Mutator& m, LoaderData& /*loader*/, const ClassFile& file, Class* super,
                          Class* redefined) override {
    if (super != nullptr && is_kind_of_event(*super)) {
      if (file.name() == kPublicBase) return without_final_methods(file);
      return (file.flags() & kAccAbstract) != 0 ? Bytes() : transform_event_class(m, file, *super, redefined);
    }
    if (redefined == nullptr || !was_retransformed(*redefined)) return Bytes();
    return instrument(m, "onRetransform", 0, false, *redefined, file.bytes());
  }
};

Result<bool> wants_registration(Mutator& m, const Class& cls) {
  const Class* registered = TRY(library_class(m, "jdk/jfr/Registered"));
  Method& get_annotation =
      library_method(*known(Known::kClass), "getAnnotation", "(Ljava/lang/Class;)Ljava/lang/annotation/Annotation;");
  const Ref annotation = TRY(call<Ref>(m, get_annotation, cls.mirror, registered->mirror));
  if (annotation.is_null()) return true;
  return call<bool>(m, library_method(annotation.cls(), "value", "()Z"), annotation);
}

Result<void> register_event_class(Mutator& m, Class& cls) {
  if (!is_kind_of_event(cls) || handler_slot_of(cls) == nullptr) return {};
  lock_registry()->classes[&cls].is_event = true;
  // jdk.jfr registers the event classes of java.base itself.
  if (!descends_from(cls, 2, kPublicBase) || !TRY(wants_registration(m, cls))) return {};
  return call_static(m, "jdk/jfr/FlightRecorder", "register", "(Ljava/lang/Class;)V", Handle(&cls.mirror));
}

}  // namespace

void install_event_class_hooks() {
  static constinit Transformer transformer;
  vm_transformer = &transformer;
  before_static_initializer = register_event_class;
}

int64_t type_id_of(const Class& cls) {
  auto registry = lock_registry();
  int64_t& id = registry->classes[&cls].type_id;
  if (id == 0 && is_kind_of_event(cls)) id = id_in_class_file(cls.file());
  if (id == 0) id = next_type_id++;
  return id;
}

Result<Ref> all_event_classes(Mutator& m) {
  RootedVector mirrors(m);
  {
    auto registry = lock_registry();
    for (const auto& [cls, facts] : registry->classes) {
      if (facts.is_event) mirrors.push_back(cls->mirror);
    }
  }
  const Rooted array(m, TRY(new_object_array(m, Known::kClass, mirrors)));
  return call_static<Ref>(m, "java/util/Arrays", "asList", "([Ljava/lang/Object;)Ljava/util/List;", array);
}

int64_t unloaded_event_class_count() { return lock_registry()->unloaded_events; }

Ref* handler_slot_of(Class& cls) {
  const Field* handler = cls.find_declared_field(kHandlerName, kHandlerDescriptor);
  return handler != nullptr && handler->is_static() && !cls.is_abstract() ? &cls.mirror.field<Ref>(handler->offset)
                                                                          : nullptr;
}

Result<void> instrument_classes(Mutator& m, Handle classes) {
  std::vector<Class*> targets;
  for (const Ref mirror : classes->elements<Ref>()) {
    targets.push_back(&class_of_mirror(mirror));
    lock_registry()->classes[targets.back()].is_retransformed = true;
  }
  const Refusal refusal = retransform_classes(m, targets);
  if (refusal == Refusal::kOutOfMemory) return raise_out_of_memory(m, kMetaspace);
  if (refusal == Refusal::kNone || targets.empty()) return {};
  // One class that cannot be changed, say because its initializer failed, must not cost the events of the others.
  for (Class* const& target : targets) {
    if (retransform_classes(m, {&target, 1}) != Refusal::kNone)
      write_log("jfr,system", LogLevel::kWarning, fmt::format("Could not instrument {}", target->external_name()));
  }
  return {};
}

}  // namespace hearth::jfr
