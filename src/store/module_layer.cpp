#include "store/module_layer.h"

#include <xxhash.h>

#include <algorithm>
#include <map>

#include "base/options.h"
#include "base/text.h"
#include "heap/access.h"
#include "runtime/class_loading.h"
#include "runtime/class_store.h"
#include "runtime/linking.h"
#include "runtime/loading/loader_tables.h"

#include "runtime/upcalls.h"
#include "store/entries.h"
#include "store/object_graph.h"

namespace hearth::store {
namespace {

// The numbers of the graph's roots.
constexpr uint32_t kLoadersRoot = 0;
constexpr uint32_t kLayerRoot = 1;

struct Recipe {
  Key key;
  bool needs_adjusting;  // By options that change a finished layer.
};

// Nothing unless the layer is made of the JDK's image alone, and without a word of output.
std::optional<Recipe> recipe() {
  if (!options().stores_classes || class_store == nullptr || !options().boot_class_path_append.empty() ||
      options().assertions_enabled("jdk.internal.module.ModuleBootstrap", true)) {
    return std::nullopt;
  }
  std::string roots;
  bool needs_adjusting = false;
  for (const auto& [whole_name, value] : options().properties) {
    std::string_view name = whole_name;
    if (name.starts_with("jdk.system.module.")) return std::nullopt;
    if (!consume_prefix(name, "jdk.module.")) continue;
    if (name == "main" || (name.starts_with("addmods.") && value == "ALL-DEFAULT")) {
      if (value.starts_with("jdk.incubator.")) return std::nullopt;
      roots.append(name).append("=").append(value).append(" ");
    } else if (name.starts_with("addopens.") || name.starts_with("addexports.") || name.starts_with("addreads.")) {
      needs_adjusting = true;
    } else {
      return std::nullopt;
    }
  }
  return Recipe{key_for(Kind::kModuleLayer, XXH3_64bits(roots.data(), roots.size())), needs_adjusting};
}

bool adopts(const Class& cls) {
  return cls.name.starts_with("jdk/internal/loader/") || cls.name.starts_with("jdk/internal/module/");
}

void scrub(const Class& cls, std::span<uint8_t> copy) {
  const auto clear = [&](int32_t offset, size_t size) { std::ranges::fill(copy.subspan(offset, size), 0); };
  if (&cls == known(Known::kModule)) clear(field::Module_record.offset, sizeof(void*));
  if (cls.kind != ClassKind::kLoader) return;
  clear(field::ClassLoader_data.offset, sizeof(void*));
  clear(field::ClassLoader_classLoaderValueMap.offset, sizeof(Ref));
  clear(field::BuiltinClassLoader_ucp.offset, sizeof(Ref));
}

void write_text(Writer& out, std::string_view text) {
  out.number(text.data() != nullptr ? 1 : 0);
  if (text.data() != nullptr) out.text(text);
}

std::string_view read_text(Reader& in, LoaderData& loader) {
  return in.number() != 0 ? copy_text(loader, in.text()) : std::string_view();
}

// The VM's own records: first the modules with their packages, then the edges between them.
class RecordWriter {
 public:
  RecordWriter() {
    LoaderData::for_each([&](LoaderData& loader) {
      if (loader.tables == nullptr) return;
      loaders_.push_back(&loader);
      for (const auto& [name, module] : loader.tables->modules) modules_.emplace(module->id, module);
    });
  }

  bool write(Writer& out, const ObjectNumbers& objects) {
    out.number(modules_.size());
    for (const auto& [id, module] : modules_) {
      if (!objects.contains(module->object.bits())) return false;
      numbers_.emplace(id, numbers_.size());
      out.number(objects.at(module->object.bits()));
      write_module(out, *module);
    }
    return write_edges(out, &LoaderTables::reads, numbers_) &&
           write_edges(out, &LoaderTables::exports, package_numbers_);
  }

 private:
  void write_module(Writer& out, const Module& module) {
    out.text(module.name);
    out.number(module.is_open ? 1 : 0);
    out.number(module.reads_all_unnamed ? 1 : 0);
    write_text(out, module.version);
    write_text(out, module.location);
    for (const auto& [name, package] : module.loader->tables->packages) {
      if (package->module != &module) continue;
      package_numbers_.emplace(low_address(package), package_numbers_.size());
      out.number(1 | (package->exported_to_all ? 2 : 0) | (package->exported_to_all_unnamed ? 4 : 0));
      out.text(name);
    }
    out.number(0);
  }

  template <class Edges>
  bool write_edges(Writer& out, Edges LoaderTables::* edges, const ObjectNumbers& sources) const {
    for (const LoaderData* loader : loaders_) {
      for (const uint64_t each : loader->tables->*edges) {
        const auto from = sources.find(each >> 32);
        const auto to = numbers_.find(static_cast<uint32_t>(each));
        if (from == sources.end() || to == numbers_.end()) return false;
        out.number(from->second + 1);
        out.number(to->second);
      }
    }
    out.number(0);
    return true;
  }

  std::vector<const LoaderData*> loaders_;
  std::map<uint32_t, const Module*> modules_;  // By id.
  ObjectNumbers numbers_;                      // Likewise.
  ObjectNumbers package_numbers_;              // By address.
};

void read_records(Reader& in, std::span<const Ref> objects) {
  std::vector<Module*> modules(in.number());
  std::vector<Package*> packages;
  for (Module*& module : modules) {
    const Ref object = objects[in.number()];
    LoaderData& loader = loader_data_of(get(object, field::Module_loader));
    const std::string_view name = in.text();
    module = &record_module(loader, name, object, in.number() != 0);
    module->reads_all_unnamed = in.number() != 0;
    module->version = read_text(in, loader);
    module->location = read_text(in, loader);
    while (const uint64_t flags = in.number()) {
      Package& package = *packages.emplace_back(&record_package(*module, in.text()));
      package.exported_to_all = (flags & 2) != 0;
      package.exported_to_all_unnamed = (flags & 4) != 0;
    }
  }
  while (const uint64_t from = in.number())
    tables_of(*modules[from - 1]->loader).reads.insert(edge(modules[from - 1]->id, *modules[in.number()]));
  while (const uint64_t from = in.number())
    tables_of(*packages[from - 1]->module->loader)
        .exports.insert(edge(low_address(packages[from - 1]), *modules[in.number()]));
}

}  // namespace

Result<bool> restore_module_layer(Mutator& m) {
  static constinit KnownMethod archive{Known::kArchivedBootLayer, "archive", "(Ljava/lang/ModuleLayer;)V"};
  const std::optional<Recipe> wanted = recipe();
  const Bytes entry = wanted ? find(wanted->key) : Bytes();
  if (entry.empty()) return false;
  Reader in(entry);
  RootedVector objects(m);
  std::vector<Class*> classes;
  if (!TRY(read_object_graph(m, in, objects, classes)) ||
      TRY(load_known(m, Known::kBuiltinClassLoader))->state > ClassState::kLinked) {
    return false;
  }
  const Class& hook = *TRY(initialize_known(m, Known::kArchivedClassLoaders));
  set(hook.mirror, field::ArchivedClassLoaders_archivedClassLoaders, objects[kLoadersRoot]);
  read_records(in, objects);
  for (Class* cls : classes) TRY(ensure_initialized(m, *cls));
  TRY(upcall(m, archive, Handle(&objects[kLayerRoot])));
  return true;
}

Result<void> adjust_module_layer(Mutator& m) {
  static constinit KnownMethod take_roots{Known::kModuleBootstrap, "addModules", "()Ljava/util/Set;"};
  static constinit KnownMethod add_reads{Known::kModuleBootstrap, "addExtraReads", "(Ljava/lang/ModuleLayer;)V"};
  static constinit KnownMethod add_exports{Known::kModuleBootstrap, "addExtraExportsAndOpens",
                                           "(Ljava/lang/ModuleLayer;)Z"};
  // That removes the properties, as a boot without a stored layer does.
  if (options().property("jdk.module.addmods.0") != nullptr) TRY(upcall(m, take_roots));
  if (!recipe().value_or(Recipe{}).needs_adjusting) return {};
  const Ref archived = get(known(Known::kArchivedBootLayer)->mirror, field::ArchivedBootLayer_archivedBootLayer);
  const Rooted layer(m, get(archived, field::ArchivedBootLayer_bootLayer));
  TRY(upcall(m, add_reads, layer));
  return upcall(m, add_exports, layer);
}

Result<void> keep_module_layer(Mutator& m) {
  const std::optional<Recipe> made = recipe();
  if (!made || made->needs_adjusting || !is_recording()) return {};
  const Class& hook = *TRY(load_known(m, Known::kArchivedClassLoaders));
  const Ref roots[] = {get(hook.mirror, field::ArchivedClassLoaders_archivedClassLoaders),
                       get(known(Known::kSystem)->mirror, field::System_bootLayer)};
  Writer out;
  const std::optional<ObjectNumbers> numbers = write_object_graph(out, roots, {&adopts, &scrub});
  if (numbers && RecordWriter().write(out, *numbers)) put(made->key, out.bytes());
  return {};
}

}  // namespace hearth::store
