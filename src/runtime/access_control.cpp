#include "runtime/access_control.h"

#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/linking.h"
#include "runtime/loading/loaders.h"
#include "runtime/modules.h"
#include "runtime/monitors.h"
#include "runtime/strings.h"

namespace hearth {
namespace {

bool is_public(const Class& cls) { return (cls.access_flags & kAccPublic) != 0; }

// Null if `host` does have that member.
const char* why_not_host(const Class& host, const Class& member) {
  if (host.version == nullptr) return "host is not an instance class";
  if (host.package != member.package) return "types are in different packages";
  for (const uint16_t index : host.file().nest_members()) {
    if (host.file().class_name(index) == member.name) return nullptr;
  }
  return "current type is not listed as a nest member";
}

// Empty unless the class claims a host in vain. Resolution gives the same outcome as it did the first time.
std::string nest_problem(Mutator& m, Class& cls) {
  const uint16_t index = cls.version != nullptr && !cls.has(Class::kHidden) ? cls.file().nest_host_index() : 0;
  if (index == 0) return {};
  const Result<Class*> host = resolve_class(m, *cls.version, cls, index);
  if (!host.ok()) {
    const Ref failure = m.take_exception();
    const Ref message = get(failure, field::Throwable_detailMessage);
    return fmt::format("Nest host resolution of {} with host {} failed: {}{}", cls.external_name(),
                       external_name(cls.file().class_name(index)), failure.cls().external_name(),
                       message ? ": " + text_of(message) : "");
  }
  const char* reason = why_not_host(*host.value(), cls);
  if (reason == nullptr) return {};
  return fmt::format("Type {} (loader: {}) is not a nest member of type {} (loader: {}): {}", cls.external_name(),
                     describe_loader(*cls.loader), host.value()->external_name(),
                     describe_loader(*host.value()->loader), reason);
}

std::string describe_loader_object(Ref loader) {
  if (loader.is_null()) return "'bootstrap'";
  const Ref name = get(loader, field::ClassLoader_nameAndId);
  return name ? text_of(name) : loader.cls().external_name();
}

// The version of the JDK's own modules goes without saying.
std::string describe_module(const Module& module) {
  if (!module.is_named()) return "unnamed module";
  const bool is_of_jdk = module.location.starts_with("jrt:/java.") ||
                         (module.location.starts_with("jrt:/jdk.") && is_privileged_loader(*module.loader));
  if (module.version.empty() || is_of_jdk) return fmt::format("module {}", module.name);
  return fmt::format("module {}@{}", module.name, module.version);
}

std::string name_or_identity(const Module& module) {
  if (module.is_named()) return fmt::format("module {}", module.name);
  return fmt::format("unnamed module @{:#x}", identity_hash(*Thread::current(), module.object));
}

std::string describe_place(const Class& cls) {
  return fmt::format("{} of loader {}", describe_module(module_of(cls)), describe_loader(*cls.loader));
}

}  // namespace

Result<Class*> nest_host_of(Mutator& m, Class& cls) {
  if (Class* host = cls.nest_host.acquire()) return host;
  Class* host = &cls;
  if (const uint16_t index = cls.file().nest_host_index(); index != 0) {
    const Result<Class*> claimed = resolve_class(m, *cls.version, cls, index);
    if (!claimed.ok()) {
      if (is_pending(m, Known::kVirtualMachineError)) return Raised{};
      m.take_exception();
    } else if (why_not_host(*claimed.value(), cls) == nullptr) {
      host = claimed.value();
    }
  }
  cls.nest_host.publish(host);
  return host;
}

Result<bool> are_nestmates(Mutator& m, Class& one, Class& other) {
  const Class* host = TRY(nest_host_of(m, one));
  return host == TRY(nest_host_of(m, other));
}

bool can_access_class(const Class& accessor, const Class& target) {
  const Class& element = target.bottom();
  if (accessor.package == element.package || accessor.has(Class::kSkipsAccessChecks)) return true;
  return is_public(element) && reads(module_of(accessor), module_of(element)) &&
         is_exported_to(*element.package, module_of(accessor));
}

std::string module_access_problem(const Class& accessor, const Class& target) {
  const Class& element = target.bottom();
  if (!is_public(element)) return {};
  const std::string from = name_or_identity(module_of(accessor));
  const std::string to = name_or_identity(module_of(element));
  const std::string reason =
      reads(module_of(accessor), module_of(element))
          ? fmt::format("{} does not export {} to {}", to, external_name(element.package->name), from)
          : fmt::format("{} does not read {}", from, to);
  return fmt::format("class {} (in {}) cannot access class {} (in {}) because {}", accessor.external_name(), from,
                     element.external_name(), to, reason);
}

Result<void> check_class_access(Mutator& m, const Class& accessor, const Class& target) {
  if (can_access_class(accessor, target)) return {};
  if (const std::string problem = module_access_problem(accessor, target); !problem.empty()) {
    return raise(m, Known::kIllegalAccessError, "{}", problem);
  }
  return raise(m, Known::kIllegalAccessError, "failed to access class {} from class {} ({})",
               target.bottom().external_name(), accessor.external_name(), describe_origins(target.bottom(), accessor));
}

Result<bool> can_access_member(Mutator& m, Class& accessor, Class& referenced, Class& holder, uint16_t flags) {
  if ((flags & kAccPublic) != 0 || &accessor == &holder || accessor.has(Class::kSkipsAccessChecks)) return true;
  if ((flags & kAccPrivate) != 0) return are_nestmates(m, accessor, holder);
  if (accessor.package == holder.package) return true;
  return (flags & kAccProtected) != 0 && accessor.is_subtype_of(holder) &&
         ((flags & kAccStatic) != 0 || accessor.is_subtype_of(referenced) || referenced.is_subtype_of(accessor));
}

std::string describe_member_refusal(Mutator& m, Class& accessor, Class& holder, uint16_t flags) {
  std::string origins = fmt::format("({})", describe_origins(accessor, holder));
  if ((flags & kAccPrivate) == 0) return origins;
  const std::string first = nest_problem(m, accessor);
  const std::string second = nest_problem(m, holder);
  if (first.empty() && second.empty()) return origins;
  return fmt::format("{}, ({}{}{})", origins, first, first.empty() || second.empty() ? "" : ", ", second);
}

std::string_view kind_of_class(const Class& cls) {
  if (cls.is_interface()) return "interface";
  return cls.is_abstract() && !cls.is_array() ? "abstract class" : "class";
}

std::string describe_loader(LoaderData& loader) { return describe_loader_object(*loader.loader_object()); }

std::string describe_origin(const Class& cls, bool with_parent) {
  std::string text = fmt::format("{} is in {}", cls.external_name(), describe_place(cls));
  if (with_parent && !is_builtin_loader(*cls.loader)) {
    text += ", parent loader " + describe_loader_object(get(*cls.loader->loader_object(), field::ClassLoader_parent));
  }
  return text;
}

std::string describe_origins(const Class& one, const Class& other) {
  if (&module_of(one) != &module_of(other)) return describe_origin(one) + "; " + describe_origin(other);
  return fmt::format("{} and {} are in {}", one.external_name(), other.external_name(), describe_place(one));
}

}  // namespace hearth
