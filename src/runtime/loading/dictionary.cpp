#include "runtime/loading/dictionary.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "runtime/access_control.h"
#include "runtime/exceptions.h"
#include "runtime/loading/loader_tables.h"

namespace hearth {
namespace {

// Loaders that must have the same class for a name.
struct Agreement {
  Class* cls = nullptr;  // Once one of them has loaded it.
  std::vector<LoaderData*> loaders;
};

struct Constraints {
  std::string name;
  std::vector<Agreement> agreements;  // No loader is in two.

  Agreement* find(const LoaderData& loader) {
    for (Agreement& agreement : agreements) {
      if (std::ranges::contains(agreement.loaders, &loader)) return &agreement;
    }
    return nullptr;
  }
};

// One lock for all dictionaries, because a constraint spans loaders.
constinit Mutex dictionary_mutex{Rank::kClassTable};

NameMap<std::unique_ptr<Constraints>>& all_constraints() {
  static Immortal<NameMap<std::unique_ptr<Constraints>>> constraints;
  return *constraints;
}

Constraints* constraints_on(std::string_view name) {
  const auto found = all_constraints().find(name);
  return found != all_constraints().end() ? found->second.get() : nullptr;
}

Class* find_locked(LoaderData& loader, std::string_view name) {
  const NameMap<Class*>& classes = tables_of(loader).classes;
  const auto found = classes.find(name);
  return found != classes.end() ? found->second : nullptr;
}

// Only the boot and platform loaders may define a class in java.*, and their packages are apart, so all loaders
// agree on such a name.
bool needs_constraint(std::string_view name) { return !name.starts_with("java/"); }

std::string_view find_constrained_name(std::string_view descriptor, FunctionRef<bool(std::string_view)> matches) {
  for (size_t start = descriptor.find('L'); start != std::string_view::npos;) {
    const size_t end = descriptor.find(';', start);
    const std::string_view name = descriptor.substr(start + 1, end - start - 1);
    if (needs_constraint(name) && matches(name)) return name;
    start = descriptor.find('L', end);
  }
  return {};
}

bool add_constraint(LoaderData& one, LoaderData& other, std::string_view name) {
  const LockGuard guard(dictionary_mutex);
  Class* first_class = find_locked(one, name);
  Class* second_class = find_locked(other, name);
  if (first_class != nullptr && second_class != nullptr) return first_class == second_class;

  Constraints* constraints = constraints_on(name);
  if (constraints == nullptr) {
    constraints = new Constraints{std::string(name), {}};
    all_constraints().emplace(constraints->name, constraints);
  }
  Agreement* first = constraints->find(one);
  Agreement* second = constraints->find(other);
  if (first != nullptr && first->cls != nullptr) first_class = first->cls;
  if (second != nullptr && second->cls != nullptr) second_class = second->cls;
  if (first_class != nullptr && second_class != nullptr && first_class != second_class) return false;

  Class* agreed = first_class != nullptr ? first_class : second_class;
  if (first == nullptr && second == nullptr) {
    constraints->agreements.push_back({agreed, {&one, &other}});
    return true;
  }
  Agreement& kept = first != nullptr ? *first : *second;
  kept.cls = agreed;
  if (first == nullptr || second == nullptr) {
    kept.loaders.push_back(first == nullptr ? &one : &other);
  } else if (first != second) {
    kept.loaders.append_range(second->loaders);
    constraints->agreements.erase(constraints->agreements.begin() + (second - constraints->agreements.data()));
  }
  return true;
}

}  // namespace

Class* find_in_dictionary(LoaderData& loader, std::string_view name) {
  const LockGuard guard(dictionary_mutex);
  return find_locked(loader, name);
}

std::vector<Class*> classes_in_dictionary(LoaderData& loader) {
  std::vector<Class*> classes;
  const LockGuard guard(dictionary_mutex);
  for (const auto& [name, cls] : tables_of(loader).classes) classes.push_back(cls);
  return classes;
}

Result<Class*> enter_in_dictionary(Mutator& m, LoaderData& loader, Class& cls, FunctionRef<void()> before_entry) {
  Class* rival = nullptr;
  {
    const LockGuard guard(dictionary_mutex);
    if (Class* existing = find_locked(loader, cls.name)) return existing;
    Constraints* constraints = needs_constraint(cls.name) ? constraints_on(cls.name) : nullptr;
    Agreement* agreement = constraints != nullptr ? constraints->find(loader) : nullptr;
    if (agreement == nullptr || agreement->cls == nullptr || agreement->cls == &cls) {
      if (agreement != nullptr) agreement->cls = &cls;
      before_entry();
      loader.add_dependency(*cls.loader);
      tables_of(loader).classes.emplace(cls.name, &cls);
      return &cls;
    }
    rival = agreement->cls;
  }
  return raise(m, Known::kLinkageError,
               "loader constraint violation: loader {} wants to load {} {}. A different {} with the same name was "
               "previously loaded by {}. ({})",
               describe_loader(loader), kind_of_class(cls), cls.external_name(), kind_of_class(*rival),
               describe_loader(*rival->loader), describe_origin(*rival, true));
}

std::string_view constrain_loaders(LoaderData& one, LoaderData& other, std::string_view descriptor) {
  if (&one.defining() == &other.defining()) return {};
  return find_constrained_name(
      descriptor, [&](std::string_view name) { return !add_constraint(one.defining(), other.defining(), name); });
}

bool names_constrained_class(std::string_view descriptor) {
  return !find_constrained_name(descriptor, [](std::string_view /*name*/) { return true; }).empty();
}

void drop_constraints_of_dead_loaders() {
  auto& constraints = all_constraints();
  for (auto entry = constraints.begin(); entry != constraints.end();) {
    std::vector<Agreement>& agreements = entry->second->agreements;
    for (Agreement& agreement : agreements) {
      std::erase_if(agreement.loaders, [](const LoaderData* loader) { return !loader->marked; });
      if (agreement.cls != nullptr && !agreement.cls->loader->marked) agreement.cls = nullptr;
    }
    std::erase_if(agreements, [](const Agreement& agreement) { return agreement.loaders.size() < 2; });
    entry = agreements.empty() ? constraints.erase(entry) : std::next(entry);
  }
}

}  // namespace hearth
