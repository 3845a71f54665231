#include "runtime/loading/loaders.h"

#include "base/options.h"
#include "heap/access.h"
#include "runtime/access_control.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/loading/loader_tables.h"
#include "runtime/upcalls.h"

namespace hearth {
namespace {

constinit Mutex creation_mutex{Rank::kClassTable};

bool is_exactly(Ref object, Known id) { return object && &object.cls() == known(id); }

bool is_builtin(Ref loader) {
  return loader.is_null() || is_exactly(loader, Known::kPlatformClassLoader) ||
         is_exactly(loader, Known::kAppClassLoader);
}

}  // namespace

LoaderData& loader_data_of(Ref loader) {
  if (loader.is_null()) return LoaderData::boot();
  LoaderData*& link = loader.field<LoaderData*>(field::ClassLoader_data.offset);
  if (LoaderData* existing = load_acquire(link)) return *existing;
  const LockGuard guard(creation_mutex);
  if (link != nullptr) return *link;
  LoaderData& data = LoaderData::create(nullptr, is_builtin(loader) || !options().class_unloading);
  data.object = loader;
  add_loader_root(data, &data.object);
  create_loader_tables(data, get(loader, field::ClassLoader_unnamedModule));
  store_release(link, &data);
  return data;
}

bool is_privileged_loader(LoaderData& loader) {
  return loader.is_boot() || is_exactly(*loader.loader_object(), Known::kPlatformClassLoader);
}

bool is_builtin_loader(LoaderData& loader) { return is_builtin(*loader.loader_object()); }

bool is_reflection_loader(LoaderData& loader) {
  return is_exactly(*loader.loader_object(), Known::kDelegatingClassLoader);
}

bool has_security_manager() {
  const Class* system = known(Known::kSystem);
  return system != nullptr && !get(system->mirror, field::System_security).is_null();
}

Result<void> check_package_access(Mutator& m, LoaderData& loader, Class& cls, Handle protection_domain) {
  static constinit KnownMethod check{Known::kClassLoader, "checkPackageAccess",
                                     "(Ljava/lang/Class;Ljava/security/ProtectionDomain;)V"};
  if (loader.is_boot() || protection_domain.is_null() || !has_security_manager()) return {};
  if (get(cls.mirror, field::Class_protectionDomain) == *protection_domain) return {};
  auto& granted = tables_of(loader).granted;
  {
    const LockGuard guard(loader.defining().mutex);
    for (auto [each, end] = granted.equal_range(&cls); each != end; ++each) {
      if (*each->second == *protection_domain) return {};
    }
  }
  TRY(upcall(m, check, loader.loader_object(), cls, protection_domain));
  const Ref* root = new_loader_root(loader.defining(), *protection_domain);
  const LockGuard guard(loader.defining().mutex);
  granted.emplace(&cls, root);
  return {};
}

Raised raise_duplicate_class(Mutator& m, LoaderData& loader, const Class& existing) {
  return raise(m, Known::kLinkageError, "loader {} attempted duplicate {} definition for {}. ({})",
               describe_loader(loader), kind_of_class(existing), existing.external_name(),
               describe_origin(existing, true));
}

}  // namespace hearth
