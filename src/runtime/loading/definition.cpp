// Deriving a class from its bytes (JVMS 5.3.5).
#include "runtime/loading/definition.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "base/events.h"
#include "base/options.h"
#include "base/os.h"
#include "base/text.h"
#include "heap/access.h"
#include "heap/heap.h"
#include "model/metadata_space.h"
#include "runtime/access_control.h"
#include "runtime/agent_listener.h"
#include "runtime/class_store.h"
#include "runtime/exceptions.h"
#include "runtime/hierarchy.h"
#include "runtime/loading/class_builder.h"
#include "runtime/loading/dictionary.h"
#include "runtime/loading/jdk_files.h"
#include "runtime/loading/loader_tables.h"
#include "runtime/loading/loaders.h"
#include "runtime/redefinition.h"

namespace hearth {
namespace {

// What linking and profiling may still allocate once no more classes are accepted.
constexpr size_t kMetadataHeadroom = 128 * kMiB;

class KeepLoaderAlive {
 public:
  explicit KeepLoaderAlive(LoaderData& loader) : loader_(loader) { ++loader.pins; }
  KeepLoaderAlive(const KeepLoaderAlive&) = delete;
  KeepLoaderAlive& operator=(const KeepLoaderAlive&) = delete;
  ~KeepLoaderAlive() { --loader_.pins; }

 private:
  LoaderData& loader_;
};

Known error_class_of(ParseErrorKind kind) {
  if (kind == ParseErrorKind::kClassFormatError) return Known::kClassFormatError;
  return kind == ParseErrorKind::kNoClassDefFoundError ? Known::kNoClassDefFoundError
                                                       : Known::kUnsupportedClassVersionError;
}

bool is_permitted_by(const Class& sealed, const Class& cls) {
  if (sealed.package->module != cls.package->module) return false;
  if ((cls.access_flags & kAccPublic) == 0 && sealed.package != cls.package) return false;
  for (const uint16_t index : sealed.file().permitted_subclasses()) {
    if (sealed.file().class_name(index) == cls.name) return true;
  }
  return false;
}

Result<void> check_superclass(Mutator& m, const Class& cls, const Class& super) {
  if (super.is_final()) {
    return raise(m, Known::kIncompatibleClassChangeError, "class {} cannot inherit from final class {}",
                 cls.external_name(), super.external_name());
  }
  if (super.has(Class::kSealed) && !is_permitted_by(super, cls)) {
    return raise(m, Known::kIncompatibleClassChangeError, "class {} cannot inherit from sealed class {}",
                 cls.external_name(), super.external_name());
  }
  // Otherwise anyone could inherit a reflection accessor's freedom from checks.
  if (super.package->name == "jdk/internal/reflect" && !cls.loader->is_boot() && !is_reflection_loader(*cls.loader)) {
    return raise(m, Known::kIllegalAccessError,
                 "class {} loaded by {} cannot access jdk/internal/reflect superclass {}", cls.external_name(),
                 describe_loader(*cls.loader), super.external_name());
  }
  if (can_access_class(cls, super)) return {};
  if (const std::string problem = module_access_problem(cls, super); !problem.empty()) {
    return raise(m, Known::kIllegalAccessError, "superclass access check failed: {}", problem);
  }
  return raise(m, Known::kIllegalAccessError, "class {} cannot access its {}superclass {} ({})", cls.external_name(),
               super.is_abstract() ? "abstract " : "", super.external_name(), describe_origins(cls, super));
}

Result<void> check_superinterface(Mutator& m, const Class& cls, const Class& interface) {
  if (interface.has(Class::kSealed) && !is_permitted_by(interface, cls)) {
    return raise(m, Known::kIncompatibleClassChangeError, "class {} cannot {} sealed interface {}", cls.external_name(),
                 cls.is_interface() ? "extend" : "implement", interface.external_name());
  }
  if (can_access_class(cls, interface)) return {};
  if (const std::string problem = module_access_problem(cls, interface); !problem.empty()) {
    return raise(m, Known::kIllegalAccessError, "superinterface check failed: {}", problem);
  }
  return raise(m, Known::kIllegalAccessError, "class {} cannot access its superinterface {} ({})", cls.external_name(),
               interface.external_name(), describe_origins(cls, interface));
}

class Definer {
 public:
  Definer(Mutator& m, LoaderData& loader, const ClassDefinition& definition, std::span<const uint8_t> in_image)
      : m_(m), loader_(loader), definition_(definition), bytes_(definition.bytes), in_image_(in_image) {}

  Result<Class*> define() {
    TRY(check_native_stack(m_));
    if (agent_listener != nullptr && !has(ClassDefinition::kHidden))
      agent_listener->transform(m_, {loader_, definition_.name, definition_.protection_domain}, bytes_);
    TRY(parse());
    if (!has(ClassDefinition::kHidden)) {
      if (Class* existing = find_in_dictionary(loader_, file_.name())) return handle_duplicate(*existing);
    }
    TRY(load_supertypes());
    if (vm_transformer != nullptr && !has(ClassDefinition::kHidden)) TRY(apply_vm_transformer());
    if (!loader_.is_boot() || !is_from_image()) TRY(make_room_for_metadata(m_, bytes_.current().size()));
    const bool is_weak = has(ClassDefinition::kHidden) && !has(ClassDefinition::kStrong) && options().class_unloading;
    return build_in(is_weak ? LoaderData::create(&loader_, false) : loader_);
  }

 private:
  bool has(ClassDefinition::Flag flag) const { return (definition_.flags & flag) != 0; }
  bool is_from_image() const { return !in_image_.empty(); }

  Result<void> parse() {
    if (bytes_.current().data() != definition_.bytes.data()) in_image_ = {};
    ParseOptions how = parse_options_for(loader_, definition_.name);
    const bool is_privileged = how.honour_vm_annotations;
    how.honour_vm_annotations |= has(ClassDefinition::kVmAnnotations);
    how.trusted = (is_from_image() && !options().verify_local) || has(ClassDefinition::kVmMade);
    if (class_store != nullptr)
      recognized_ = class_store->recognize(is_from_image() ? in_image_ : bytes_.current(), is_from_image(), how);
    if (recognized_.index.empty()) parsed_ = parse_class_file(bytes_.current(), how);
    if (parsed_.error) return raise(m_, error_class_of(parsed_.error->kind), "{}", parsed_.error->message);
    file_ =
        ClassFile(bytes_.current().data(), recognized_.index.empty() ? parsed_.index.data() : recognized_.index.data());
    if (definition_.name.data() != nullptr && !has(ClassDefinition::kHidden) && definition_.name != file_.name()) {
      return raise(m_, Known::kNoClassDefFoundError, "{} (wrong name: {})", definition_.name, file_.name());
    }
    if (!is_privileged && file_.name().starts_with("java/")) {
      return raise(m_, Known::kSecurityException,
                   "Class loader (instance of): {} tried to load prohibited package name: {}", describe_loader(loader_),
                   external_name(package_of(file_.name())));
    }
    return {};
  }

  Result<void> apply_vm_transformer() {
    std::vector<uint8_t> changed = TRY(vm_transformer->transform(m_, loader_, file_, super_, nullptr));
    if (changed.empty()) return {};
    bytes_.replace(std::move(changed));
    return parse();
  }

  // Threads may race to define a boot class; all get the winner's.
  Result<Class*> handle_duplicate(Class& existing) {
    if (loader_.is_boot()) return &existing;
    return raise_duplicate_class(m_, loader_, existing);
  }

  Result<Class*> load_supertype(std::string_view name) {
    if (Class* loaded = find_in_dictionary(loader_, name); loaded != nullptr && !has_security_manager()) return loaded;
    // A hidden class's name is no name that a supertype could lead back to.
    const std::string_view own_name = has(ClassDefinition::kHidden) ? std::string_view() : file_.name();
    Class* supertype = TRY(load_supertype_of(m_, loader_, own_name, name));
    TRY(check_package_access(m_, loader_, *supertype, definition_.protection_domain));
    return supertype;
  }

  Result<void> load_supertypes() {
    for (const uint16_t index : file_.interfaces()) {
      Class* interface = TRY(load_supertype(file_.class_name(index)));
      if (!interface->is_interface()) {
        return raise(m_, Known::kIncompatibleClassChangeError,
                     "class {} can not implement {}, because it is not an interface ({})", external_name(file_.name()),
                     interface->external_name(), describe_origin(*interface));
      }
      interfaces_.emplace_back(interface);
    }
    if (file_.super_index() == 0) return {};
    super_ = TRY(load_supertype(file_.super_name()));
    if (super_->is_interface()) {
      return raise(m_, Known::kIncompatibleClassChangeError, "class {} has interface {} as super class",
                   external_name(file_.name()), super_->external_name());
    }
    return {};
  }

  Result<Class*> build_in(LoaderData& owner) {
    const KeepLoaderAlive keep_alive(owner);
    const ClassFile file(is_from_image() ? in_image_.data() : copy_array(owner, bytes_.current()).data(),
                         copy_array(owner, file_.index()).data());
    const uint32_t flags = (has(ClassDefinition::kHidden) ? uint32_t{Class::kHidden} : 0) |
                           (is_from_image() || has(ClassDefinition::kVmMade) ? uint32_t{Class::kTrusted} : 0);
    Class& cls = begin_class(owner, file, super_, interfaces_, flags);
    cls.version->untransformed = copy_array(owner, bytes_.to_keep());
    if (super_ != nullptr) TRY(check_superclass(m_, cls, *super_));
    for (const Class* interface : cls.interfaces) TRY(check_superinterface(m_, cls, *interface));
    const std::optional<Known> id = loader_.is_boot() && !cls.has(Class::kHidden) ? find_known(cls.name) : std::nullopt;
    TRY(finish_class(m_, cls, id));
    if (cls.has(Class::kHidden)) {
      cls.nest_host = has(ClassDefinition::kNestmate) ? TRY(nest_host_of(m_, *definition_.lookup)) : &cls;
      owner.add_dependency(*cls.nest_host->loader);
    }

    Rooted mirror(m_);
    if (known(Known::kClass) != nullptr) {
      mirror.set(TRY(create_mirror(m_, cls, id)));
      set(*mirror, field::Class_protectionDomain, *definition_.protection_domain);
      set(*mirror, field::Class_classData, *definition_.class_data);
    }
    return publish(cls, id);
  }

  Result<Class*> publish(Class& cls, std::optional<Known> id) {
    add_to_hierarchy(m_, cls);
    if (cls.has(Class::kHidden)) {
      adopt_class(cls);
    } else {
      const Result<Class*> winner = enter_in_dictionary(m_, loader_, cls, [&] {
        adopt_class(cls);
        if (id) store_release(known_classes[raw(*id)], &cls);
      });
      if (!winner.ok() || winner.value() != &cls) {
        remove_from_hierarchy(cls);
        return handle_duplicate(*TRY(winner));
      }
    }
    if (class_store != nullptr) class_store->note_defined(cls, recognized_, definition_);
    count_loaded_class(cls, monotonic_nanos() - start_nanos_);
    if (event_enabled<ClassLoaded>()) emit(ClassLoaded{cls.name, definition_.source, &cls, start_nanos_});
    if (agent_listener != nullptr) agent_listener->class_loaded(m_, cls);
    return &cls;
  }

  Mutator& m_;
  LoaderData& loader_;
  const ClassDefinition& definition_;
  ClassBytes bytes_;
  std::span<const uint8_t> in_image_;  // The same bytes in the JDK's image, if they are there.
  const int64_t start_nanos_ = monotonic_nanos();
  ClassStore::Recognized recognized_;
  ParseResult parsed_;  // Unless the store has the index.
  ClassFile file_;
  Class* super_ = nullptr;
  std::vector<LowPtr<Class>> interfaces_;
};

// The platform and application loaders define JDK classes too. Those need neither a copy nor verification.
std::span<const uint8_t> same_bytes_in_image(LoaderData& loader, const ClassDefinition& definition) {
  std::string_view module = definition.source;
  if (!is_builtin_loader(loader) || !consume_prefix(module, "jrt:/")) return {};
  const std::span<const uint8_t> bytes = class_in_image(module, definition.name);
  return std::ranges::equal(bytes, definition.bytes) ? bytes : std::span<const uint8_t>();
}

}  // namespace

Result<void> make_room_for_metadata(Mutator& m, size_t class_file_size) {
  const auto fits = [&] {
    return metadata_bytes_used() + 2 * class_file_size <= kMetadataSpaceSize - kMetadataHeadroom;
  };
  if (!fits()) collect_all(m, GcCause::kMetadata);
  if (!fits() || !note_metadata_growth(m)) return raise_out_of_memory(m, kMetaspace);
  return {};
}

Result<void> make_room_for_loader(Mutator& m, Ref loader) {
  const bool is_new = loader && load_acquire(loader.field<LoaderData*>(field::ClassLoader_data.offset)) == nullptr;
  return is_new ? make_room_for_metadata(m, 0) : Result<void>();
}

ParseOptions parse_options_for(LoaderData& loader, std::string_view name) {
  const bool checked = loader.is_boot() ? options().verify_local : options().verify_remote;
  return {.enable_preview = options().enable_preview,
          .honour_vm_annotations = is_privileged_loader(loader),
          .honour_contended = !options().restrict_contended && !loader.is_boot(),
          .relax_names = !checked || (is_privileged_loader(loader) && !options().verify_local),
          .name = name};
}

Result<void> check_native_stack(Mutator& m) {
  if (address_of(__builtin_frame_address(0)) < (m.stack_start + m.stack_limit) / 2) return raise_stack_overflow(m);
  return {};
}

Result<Class*> define_boot_class(Mutator& m, const ClassDefinition& definition, bool is_in_image) {
  return Definer(m, LoaderData::boot(), definition, is_in_image ? definition.bytes : std::span<const uint8_t>())
      .define();
}

Result<Class*> define_class(Mutator& m, LoaderData& loader, const ClassDefinition& definition) {
  LoaderData& defining = loader.defining();
  if ((definition.flags & ClassDefinition::kHidden) != 0) return Definer(m, defining, definition, {}).define();
  const LoaderLock lock(m, defining);
  return Definer(m, defining, definition, same_bytes_in_image(defining, definition)).define();
}

}  // namespace hearth
