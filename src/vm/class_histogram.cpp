#include "vm/class_histogram.h"

#include <fmt/core.h>
#include <tsl/robin_map.h>

#include <algorithm>

#include "model/known.h"
#include "observe/method_text.h"
#include "runtime/modules.h"

namespace hearth {
namespace {

struct Tally {
  size_t objects = 0;
  size_t bytes = 0;
};

std::string name_and_module(const Class& cls) {
  const Module& module = module_of(cls);
  if (!module.is_named()) return cls.external_name();
  return fmt::format("{} ({}{}{})", cls.external_name(), module.name, module.version.empty() ? "" : "@",
                     module.version);
}

}  // namespace

std::string class_histogram(Mutator& m, Objects objects) {
  std::vector<std::pair<std::string, Tally>> rows;
  with_walkable_heap(m, objects, [&](const WalkableHeap& /*heap*/) {
    tsl::robin_map<uint32_t, Tally> tallies;  // By the class's address, whose low bits are all zero.
    const auto count = [&](Ref object) {
      Tally& tally = tallies[low_address(&object.cls()) / alignof(Class)];
      ++tally.objects;
      tally.bytes += size_of(object);
    };
    WalkableHeap::for_each_mirror(count);
    WalkableHeap::for_each_other_object(count);
    for (const auto& [key, tally] : tallies)
      rows.emplace_back(printable(name_and_module(*from_low_address<Class>(key * alignof(Class)))), tally);
  });
  std::ranges::sort(rows, [](const auto& a, const auto& b) {
    return std::tie(b.second.bytes, a.first) < std::tie(a.second.bytes, b.first);
  });
  std::string text = fmt::format(" num     #instances         #bytes  class name (module)\n{:-<55}\n", "");
  Tally total;
  int number = 0;
  for (const auto& [name, tally] : rows) {
    text += fmt::format("{:4}: {:13} {:14}  {}\n", ++number, tally.objects, tally.bytes, name);
    total = {total.objects + tally.objects, total.bytes + tally.bytes};
  }
  return text + fmt::format("Total {:13} {:14}\n", total.objects, total.bytes);
}

}  // namespace hearth
