#include <vector>

#include "runtime/allocation.h"
#include "runtime/loading/class_builder.h"
#include "runtime/loading/definition.h"
#include "runtime/loading/loader_tables.h"

namespace hearth {

Result<void> bootstrap_classes(Mutator& m) {
  LoaderData& boot = LoaderData::boot();
  create_loader_tables(boot, Ref());
  enable_class_unloading();
  // No mirror can be made until Class is laid out, which needs its supertypes.
  for (const Known id : {Known::kObject, Known::kCloneable, Known::kSerializable, Known::kClass})
    TRY(load_known(m, id));
  create_primitive_classes();
  // Class goes first: making its mirror binds the fields that every mirror needs.
  TRY(create_mirror(m, *known(Known::kClass), Known::kClass));
  for (Class* cls : boot.classes()) {
    if (cls->mirror.is_null()) TRY(create_mirror(m, *cls));
  }
  for (auto code = raw(BasicType::kBoolean); code <= raw(BasicType::kLong); ++code) {
    TRY(array_class_of(m, primitive_class(BasicType{code})));
  }
  // The collector and the tiers read these classes' offsets without asking whether they are loaded.
  for (const Known id : {Known::kString, Known::kClassLoader, Known::kModule, Known::kSystem, Known::kThread,
                         Known::kThrowable, Known::kSoftReference}) {
    TRY(load_known(m, id));
  }
  return {};
}

}  // namespace hearth
