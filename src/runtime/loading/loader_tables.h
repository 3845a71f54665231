#pragma once

#include <tsl/robin_map.h>
#include <tsl/robin_set.h>
#include <xxhash.h>

#include <cstdint>
#include <map>
#include <string_view>

#include "model/loader_data.h"
#include "runtime/modules.h"

namespace hearth {

struct NameHash {
  size_t operator()(std::string_view name) const { return XXH3_64bits(name.data(), name.size()); }
};
struct EdgeHash {
  size_t operator()(uint64_t edge) const { return XXH3_64bits(&edge, sizeof edge); }
};

// Keeps each key's hash, so that neither a miss nor growth reads the names.
template <class Value>
using NameMap = tsl::robin_map<std::string_view, Value, NameHash, std::equal_to<>,
                               std::allocator<std::pair<std::string_view, Value>>, true>;

// Of a class loader. The LoaderData of a weak hidden class has none.
struct LoaderTables {
  NameMap<Class*> classes;  // Those that it defined or initiated. Under the dictionary's lock.

  // Under the modules' lock. An edge has the id of a Module in its low half.
  NameMap<Package*> packages;
  NameMap<Module*> modules;
  tsl::robin_set<uint64_t, EdgeHash> reads;    // From the id of one of this loader's modules.
  tsl::robin_set<uint64_t, EdgeHash> exports;  // From the address of one of its packages.

  // The protection domains, as roots, that the security manager has let use a class. Under the loader's mutex.
  std::multimap<const Class*, const Ref*> granted;

  Module* unnamed_module = nullptr;
};

inline uint64_t edge(uint32_t from, const Module& to) { return uint64_t{from} << 32 | to.id; }

inline LoaderTables& tables_of(LoaderData& loader) { return *loader.defining().tables; }

// Gives a new LoaderData its tables and its unnamed module, whose java.lang.Module may be null.
void create_loader_tables(LoaderData& loader, Ref unnamed_module);

// NUL-terminated.
inline std::string_view copy_text(LoaderData& loader, std::string_view text) {
  char* copy = static_cast<char*>(loader.allocate(text.size() + 1));
  return {copy, text.copy(copy, text.size())};
}

template <class T>
std::span<T> copy_array(LoaderData& loader, std::span<const T> source) {
  if (source.empty()) return {};
  const std::span<T> copy = loader.make_array<T>(source.size());
  std::copy(source.begin(), source.end(), copy.begin());
  return copy;
}

}  // namespace hearth
