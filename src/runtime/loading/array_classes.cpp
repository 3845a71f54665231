// The classes that have no class file (JVMS 5.3.3).
#include <algorithm>
#include <bit>
#include <vector>

#include "runtime/allocation.h"
#include "runtime/exceptions.h"
#include "runtime/loading/class_builder.h"
#include "runtime/loading/definition.h"
#include "runtime/loading/loader_tables.h"
#include "runtime/loading/supertypes.h"

namespace hearth {
namespace {

constinit Mutex publication_mutex{Rank::kClassTable};

// Every array's own supertypes, then the arrays of the component's.
Result<std::vector<Class*>> supertypes_of_array(Mutator& m, const Class& component) {
  std::vector<Class*> supertypes = supertypes_of(component);
  // Shallow ones first, so that each finds its own supertypes made, and the recursion stays short.
  const auto unmade = std::partition(supertypes.begin(), supertypes.end(),
                                     [](const Class* each) { return each->array_class.acquire() != nullptr; });
  std::ranges::sort(unmade, supertypes.end(), {},
                    [](const Class* each) { return each->bottom().depth + each->bottom().all_interfaces.size(); });
  for (Class*& supertype : supertypes) supertype = TRY(array_class_of(m, *supertype));
  supertypes.insert(supertypes.end(), {known(Known::kObject), known(Known::kCloneable), known(Known::kSerializable)});
  return supertypes;
}

Class& build_array_class(Class& component, std::span<Class* const> supertypes) {
  Class& object = *known(Known::kObject);
  LoaderData& loader = *component.loader;
  Class& cls = allocate_class(loader, object.vtable_length);
  cls.vtable_length = object.vtable_length;
  std::ranges::copy(object.vtable(), cls.vtable().begin());
  cls.super = &object;
  cls.component = &component;
  cls.flags = Class::kCloneable;
  cls.state = ClassState::kInitialized;
  cls.kind = component.is_primitive() ? ClassKind::kPrimitiveArray : ClassKind::kReferenceArray;
  cls.element_type = component.is_primitive() ? component.element_type : BasicType::kReference;
  cls.element_shift = std::countr_zero(size_of(cls.element_type));
  cls.name = copy_text(loader, "[" + component.descriptor());
  const LowPtr<Class> interfaces[] = {known(Known::kCloneable), known(Known::kSerializable)};
  cls.all_interfaces = cls.interfaces = copy_array<LowPtr<Class>>(loader, interfaces);
  cls.package = component.package;
  cls.access_flags = (component.access_flags & kAccPublic) | kAccFinal | kAccAbstract;
  cls.nest_host = &cls;
  set_array_supertypes(cls, supertypes);
  return cls;
}

}  // namespace

Result<Class*> array_class_of(Mutator& m, Class& component) {
  if (Class* existing = component.array_class.acquire()) return existing;
  if (&component == &primitive_class(BasicType::kVoid)) return raise(m, Known::kIllegalArgumentException);
  if (component.name.find_first_not_of('[') >= kMaxArrayDimensions) return raise(m, Known::kIllegalArgumentException);
  TRY(check_native_stack(m));
  const Rooted keep_alive(m, component.mirror);
  Class& cls = build_array_class(component, TRY(supertypes_of_array(m, component)));
  TRY(create_mirror(m, cls));
  const LockGuard guard(publication_mutex);
  if (component.array_class == nullptr) {
    adopt_class(cls);
    component.array_class.publish(&cls);
  }
  return component.array_class.get();
}

void create_primitive_classes() {
  LoaderData& boot = LoaderData::boot();
  for (auto code = raw(BasicType::kBoolean); code <= raw(BasicType::kVoid); ++code) {
    const BasicType type{code};
    if (type == BasicType::kReference) continue;
    Class& cls = allocate_class(boot, 0);
    cls.state = ClassState::kInitialized;
    cls.kind = ClassKind::kPrimitive;
    cls.element_type = type;
    cls.name = copy_text(boot, type_name(type));
    cls.package = known(Known::kObject)->package;
    cls.access_flags = kAccPublic | kAccFinal | kAccAbstract;
    cls.nest_host = &cls;
    set_supertypes(cls, cls.name);
    adopt_class(cls);
    primitive_classes[code] = &cls;
  }
}

}  // namespace hearth
