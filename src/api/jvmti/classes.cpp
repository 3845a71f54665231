// What agents ask about classes.

#include "api/jvmti/binding.h"
#include "model/loader_data.h"
#include "runtime/class_loading.h"
#include "runtime/loading/dictionary.h"
#include "runtime/reflection.h"

namespace hearth::jvmti {
namespace {

const ClassFile* latest_file(const Class& cls) { return cls.version != nullptr ? &cls.latest_version().file : nullptr; }

jvmtiError check_prepared(const Class& cls) {
  return load_acquire(cls.state) != ClassState::kLoaded ? kOk : JVMTI_ERROR_CLASS_NOT_PREPARED;
}

jvmtiError give_classes(Mutator& m, const auto& classes, jint& count, jclass*& out) {
  return give_array(classes, count, out, [&](const Class* cls) { return make_local<jclass>(m, cls->mirror); });
}

jvmtiError give_text(std::string_view text, char*& out) {
  return text.data() != nullptr ? give(copy_text(text), out) : JVMTI_ERROR_ABSENT_INFORMATION;
}

jvmtiError get_loaded_classes(Mutator& m, Environment& /*env*/, jint& count, jclass*& out) {
  std::vector<Class*> classes;
  LoaderData::for_each([&](LoaderData& loader) {
    const LockGuard guard(loader.mutex);
    std::ranges::copy_if(loader.classes(), std::back_inserter(classes),
                         [](Class* cls) { return !cls->is_primitive(); });
  });
  return give_classes(m, classes, count, out);
}

jvmtiError get_initiated_classes(Mutator& m, Environment& /*env*/, jobject loader, jint& count, jclass*& out) {
  if (decode(loader) && !is_instance(loader, Known::kClassLoader)) return JVMTI_ERROR_ILLEGAL_ARGUMENT;
  std::vector<Class*> classes = classes_in_dictionary(loader_data_of(decode(loader)));
  for (auto type = raw(BasicType::kBoolean); type <= raw(BasicType::kLong); ++type)
    classes.push_back(&primitive_array_class(BasicType{type}));
  for (size_t i = 0; i < classes.size(); ++i) {
    if (Class* array = classes[i]->array_class.acquire()) classes.push_back(array);
  }
  return give_classes(m, classes, count, out);
}

jvmtiError get_signature(Mutator& /*m*/, Environment& /*env*/, Class& cls, char** signature, char** generic) {
  std::string descriptor = cls.descriptor();
  if (cls.bottom().has(Class::kHidden)) descriptor[descriptor.rfind('+')] = '.';
  if (signature != nullptr) *signature = copy_text(descriptor);
  const ClassFile* file = latest_file(cls);
  if (generic != nullptr) *generic = file != nullptr ? copy_text(file->generic_signature(file->attributes())) : nullptr;
  return kOk;
}

jvmtiError get_status(Mutator& /*m*/, Environment& /*env*/, Class& cls, jint& out) {
  if (cls.version == nullptr)
    return give(cls.is_array() ? JVMTI_CLASS_STATUS_ARRAY : JVMTI_CLASS_STATUS_PRIMITIVE, out);
  const ClassState state = load_acquire(cls.state);
  out = state == ClassState::kLoaded ? 0 : JVMTI_CLASS_STATUS_VERIFIED | JVMTI_CLASS_STATUS_PREPARED;
  if (state == ClassState::kInitialized) out |= JVMTI_CLASS_STATUS_INITIALIZED;
  if (state == ClassState::kErroneous) out |= JVMTI_CLASS_STATUS_ERROR;
  return kOk;
}

jvmtiError get_source_file(Mutator& /*m*/, Environment& /*env*/, Class& cls, char*& out) {
  return give_text(cls.version != nullptr ? latest_file(cls)->source_file() : std::string_view(), out);
}

jvmtiError get_debug_extension(Mutator& /*m*/, Environment& /*env*/, Class& cls, char*& out) {
  const ClassFile* file = latest_file(cls);
  if (file == nullptr) return JVMTI_ERROR_ABSENT_INFORMATION;
  const std::span<const uint8_t> body = file->find_attribute(file->attributes(), "SourceDebugExtension");
  return give_text({reinterpret_cast<const char*>(body.data()), body.size()}, out);
}

jvmtiError get_modifiers(Mutator& /*m*/, Environment& /*env*/, Class& cls, jint& out) {
  return give(modifiers_of(cls) | (cls.version != nullptr ? cls.access_flags & kAccSuper : 0), out);
}

jvmtiError get_methods(Mutator& /*m*/, Environment& /*env*/, Class& cls, jint& count, jmethodID*& out) {
  JVMTI_TRY(check_prepared(cls));
  return give_array(cls.declared_methods(), count, out, [](Method* method) { return id_of(method->current()); });
}

jvmtiError get_fields(Mutator& /*m*/, Environment& /*env*/, Class& cls, jint& count, jfieldID*& out) {
  JVMTI_TRY(check_prepared(cls));
  return give_array(cls.fields, count, out, [](Field& member) { return reinterpret_cast<jfieldID>(&member); });
}

jvmtiError get_interfaces(Mutator& m, Environment& /*env*/, Class& cls, jint& count, jclass*& out) {
  JVMTI_TRY(check_prepared(cls));
  return give_classes(m, cls.interfaces.first(cls.is_array() ? 0 : cls.interfaces.size()), count, out);
}

jvmtiError get_version(Mutator& /*m*/, Environment& /*env*/, Class& cls, jint& minor, jint& major) {
  if (cls.version == nullptr) return JVMTI_ERROR_ABSENT_INFORMATION;
  minor = latest_file(cls)->minor_version();
  return give(latest_file(cls)->major_version(), major);
}

jvmtiError get_pool(Mutator& /*m*/, Environment& /*env*/, Class& cls, jint& size, jint& byte_count,
                    unsigned char*& out) {
  constexpr size_t kBytesBefore = 10;  // The magic number, the version and the pool's size.
  constexpr size_t kBytesAfter = 8;    // The flags, the class, its superclass and the number of interfaces.
  const ClassFile* file = latest_file(cls);
  if (file == nullptr) return JVMTI_ERROR_ABSENT_INFORMATION;
  size = static_cast<jint>(file->pool_size());
  const uint8_t* end = file->interfaces().limit() - sizeof(uint16_t) * file->interfaces().size() - kBytesAfter;
  return give_array(std::span(file->bytes().data() + kBytesBefore, end), byte_count, out, std::identity());
}

jvmtiError is_interface(Mutator& /*m*/, Environment& /*env*/, Class& cls, jboolean& out) {
  return give(cls.is_interface(), out);
}

jvmtiError is_array(Mutator& /*m*/, Environment& /*env*/, Class& cls, jboolean& out) {
  return give(cls.is_array(), out);
}

jvmtiError get_loader(Mutator& m, Environment& /*env*/, Class& cls, jobject& out) {
  return give(make_local(m, *cls.loader->loader_object()), out);
}

}  // namespace

void add_class_functions(Table& table) {
  bind<get_loaded_classes>(table.GetLoadedClasses);
  bind<get_initiated_classes>(table.GetClassLoaderClasses);
  bind<get_signature>(table.GetClassSignature);
  bind<get_status>(table.GetClassStatus);
  bind<get_source_file, Capability::kSourceFileName>(table.GetSourceFileName);
  bind<get_debug_extension, Capability::kSourceDebugExtension>(table.GetSourceDebugExtension);
  bind<get_modifiers>(table.GetClassModifiers);
  bind<get_methods>(table.GetClassMethods);
  bind<get_fields>(table.GetClassFields);
  bind<get_interfaces>(table.GetImplementedInterfaces);
  bind<get_version>(table.GetClassVersionNumbers);
  bind<get_pool, Capability::kConstantPool>(table.GetConstantPool);
  bind<is_interface>(table.IsInterface);
  bind<is_array>(table.IsArrayClass);
  bind<get_loader>(table.GetClassLoader);
}

}  // namespace hearth::jvmti
