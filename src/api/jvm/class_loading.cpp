// Finding and defining classes, and what loaders ask about packages and assertions.
#include "runtime/class_loading.h"
#include "runtime/class_store.h"

#include "api/jni/handles.h"
#include "api/jvm/export.h"
#include "base/options.h"
#include "heap/access.h"
#include "model/loader_data.h"
#include "runtime/allocation.h"
#include "runtime/exceptions.h"
#include "runtime/linking.h"
#include "runtime/loading/definition.h"
#include "runtime/modules.h"
#include "runtime/object_arrays.h"
#include "runtime/strings.h"
#include "runtime/upcalls.h"

namespace hearth {
namespace {

std::string_view text_or_absent(const char* text) { return text == nullptr ? std::string_view() : text; }

ClassDefinition definition_of(const char* name, const jbyte* bytes, jsize length, jobject domain) {
  return {.bytes = {reinterpret_cast<const uint8_t*>(bytes), static_cast<size_t>(length)},
          .name = text_or_absent(name),
          .protection_domain = handle_of(domain)};
}

Result<Class*> initialized_if(Mutator& m, bool wanted, Result<Class*> loaded) {
  if (loaded.ok() && wanted) TRY(ensure_initialized(m, *loaded.value()));
  return loaded;
}

// Fills one pair of arrays of an AssertionStatusDirectives.
Result<void> list_directives(Mutator& m, Handle result, bool of_packages, KnownField<Ref> names,
                             KnownField<Ref> enabled) {
  std::vector<const Options::AssertionDirective*> chosen;
  for (const Options::AssertionDirective& directive : options().assertion_directives) {
    if (directive.is_package == of_packages) chosen.push_back(&directive);
  }
  TRY(assign(result, names, new_object_array(m, Known::kString, chosen.size(), [&](size_t i) {
               return new_string(m, chosen[i]->name);
             })));
  TRY(assign(result, enabled,
             allocate_array(m, primitive_array_class(BasicType::kBoolean), static_cast<int32_t>(chosen.size()))));
  for (size_t i = 0; i < chosen.size(); ++i) get(*result, enabled).elements<bool>()[i] = chosen[i]->enabled;
  return {};
}

}  // namespace

HEARTH_EXPORT jclass JVM_FindClassFromCaller(JNIEnv* env, const char* name, jboolean initialize, jobject loader,
                                             jclass caller) {
  return in_vm(env, [&](Mutator& m) -> Result<Class*> {
    TRY(make_room_for_loader(m, decode(loader)));
    return initialized_if(m, initialize,
                          load_class(m, loader_data_of(decode(loader)), name, IfMissing::kClassNotFoundException,
                                     caller == nullptr ? nullptr : &class_of(caller)));
  });
}

HEARTH_EXPORT jclass JVM_FindClassFromClass(JNIEnv* env, const char* name, jboolean initialize, jclass from) {
  return in_vm(env, [&](Mutator& m) {
    return initialized_if(
        m, initialize,
        from == nullptr ? load_class(m, LoaderData::boot(), name) : load_for_verifier(m, class_of(from), name));
  });
}

HEARTH_EXPORT jclass JVM_FindClassFromBootLoader(JNIEnv* env, const char* name) {
  if (name == nullptr) return nullptr;
  return in_vm(env, [&](Mutator& m) { return try_load_boot_class(m, name); });
}

HEARTH_EXPORT jclass JVM_FindPrimitiveClass(JNIEnv* env, const char* name) {
  return in_vm(env, [&](Mutator& m) -> Result<Class*> {
    for (const char letter : std::string_view("ZCFDBSIJV")) {
      if (type_name(basic_type_of(letter)) == name) return &primitive_class(basic_type_of(letter));
    }
    return raise(m, Known::kClassNotFoundException, "{}", name);
  });
}

HEARTH_EXPORT jclass JVM_FindLoadedClass(JNIEnv* env, jobject loader, jstring name) {
  if (name == nullptr) return nullptr;
  return in_vm(env, [&](Mutator& m) -> Result<Class*> {
    TRY(make_room_for_loader(m, decode(loader)));
    return find_loaded_class(loader_data_of(decode(loader)), internal_name_of(decode(name)));
  });
}

HEARTH_EXPORT jclass JVM_DefineClassWithSource(JNIEnv* env, const char* name, jobject loader, const jbyte* bytes,
                                               jsize length, jobject domain, const char* source) {
  return in_vm(env, [&](Mutator& m) {
    ClassDefinition definition = definition_of(name, bytes, length, domain);
    definition.source = text_or_absent(source);
    return define_class(m, loader_data_of(decode(loader)), definition);
  });
}

HEARTH_EXPORT jclass JVM_LookupDefineClass(JNIEnv* env, jclass lookup, const char* name, const jbyte* bytes,
                                           jsize length, jobject domain, jboolean initialize, int flags,
                                           jobject class_data) {
  return in_vm(env, [&](Mutator& m) -> Result<Class*> {
    if (lookup == nullptr) return raise(m, Known::kIllegalArgumentException, "Lookup class is null");
    Class& host = class_of(lookup);
    ClassDefinition definition = definition_of(name, bytes, length, domain);
    definition.source = host.name;
    definition.class_data = handle_of(class_data);
    definition.lookup = &host;
    definition.flags = flags;
    Class* cls = TRY(define_class(m, host.loader->defining(), definition));
    const Rooted keep_alive(m, cls->mirror);
    TRY(initialize ? ensure_initialized(m, *cls) : link_class(m, *cls));
    return cls;
  });
}

HEARTH_EXPORT jstring JVM_GetSystemPackage(JNIEnv* env, jstring name) {
  return in_vm(
      env, [&](Mutator& m) { return intern_or_null(m, text_or_absent(boot_package_location(text_of(decode(name))))); });
}

HEARTH_EXPORT jobjectArray JVM_GetSystemPackages(JNIEnv* env) {
  return in_vm(env, [](Mutator& m) {
    const std::vector<std::string_view> names = boot_package_names();
    return new_object_array(m, Known::kString, names.size(), [&](size_t i) { return new_string(m, names[i]); });
  });
}

HEARTH_EXPORT jboolean JVM_DesiredAssertionStatus(JNIEnv* env, jclass /*unused*/, jclass mirror) {
  return in_vm(env, [&](Mutator& /*m*/) {
    const Class& cls = class_of(mirror);
    return cls.version != nullptr && options().assertions_enabled(cls.name, cls.loader->is_boot());
  });
}

HEARTH_EXPORT jobject JVM_AssertionStatusDirectives(JNIEnv* env, jclass /*unused*/) {
  return in_vm(env, [](Mutator& m) -> Result<Ref> {
    const Rooted result(m, TRY(allocate_known(m, Known::kAssertionStatusDirectives)));
    set(*result, field::AssertionStatusDirectives_deflt, options().user_assertions);
    TRY(list_directives(m, result, false, field::AssertionStatusDirectives_classes,
                        field::AssertionStatusDirectives_classEnabled));
    TRY(list_directives(m, result, true, field::AssertionStatusDirectives_packages,
                        field::AssertionStatusDirectives_packageEnabled));
    return *result;
  });
}

}  // namespace hearth
