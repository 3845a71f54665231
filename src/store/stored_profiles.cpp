#include "store/stored_profiles.h"

#include <tsl/robin_map.h>

#include <algorithm>

#include "model/profile.h"
#include "store/digests.h"
#include "store/entries.h"
#include "store/symbols.h"

namespace hearth::store {
namespace {

// Counts are added to the next run's, and must not grow for ever.
constexpr uint32_t kLargestCount = 1U << 24;

Key key_of(const Method& method) {
  return key_for(Kind::kProfile, digest_of(*method.holder), ordinal_of(method).value_or(0));
}

// In the order of the bytecode.
void for_each_part(const Method& method, const Profile& profile, FunctionRef<void(uint32_t&)> visit_count,
                   FunctionRef<void(TypeProfile&)> visit_types) {
  for (const Profile::Site& site : profile.sites) {
    const uint32_t end = &site == &profile.sites.back() ? profile.cell_count : (&site + 1)->first_cell;
    const std::span cells(profile.cells + site.first_cell, profile.cells + end);
    if (has_flag(Instruction(method.code, site.bci).opcode(), kBranches | kSwitches)) {
      std::ranges::for_each(cells, visit_count);
    } else {
      auto* types = reinterpret_cast<TypeProfile*>(cells.data());
      std::for_each(types, types + cells.size_bytes() / sizeof(TypeProfile), visit_types);
    }
  }
}

uint32_t variety_of(const Profile& profile) {
  auto variety =
      static_cast<uint32_t>(profile.cell_count - std::count(profile.cells, profile.cells + profile.cell_count, 0U));
  for (const Profile::TrapRecord* trap = profile.traps.acquire(); trap != nullptr; trap = trap->next) ++variety;
  return variety;
}

bool is_news(Key key, uint32_t variety) {
  static Immortal<Guarded<tsl::robin_map<Key, uint32_t>, Rank::kLeaf>> kept;
  const auto locked = kept->lock();
  const auto [entry, is_new] = locked->try_emplace(key, 0);
  if (const Bytes stored = is_new ? find(key) : Bytes(); !stored.empty()) entry.value() = Reader(stored).number();
  return variety > std::exchange(entry.value(), std::max(variety, entry->second));
}

void write_types(Writer& out, const TypeProfile types) {
  uint32_t other_count = types.other_count;
  for (const TypeProfile::Row& row : types.rows) {
    const uint64_t digest = row.cls != nullptr ? digest_of(row.cls->bottom()) : 0;
    out.number(digest != 0 ? std::min(row.count, kLargestCount) : 0);
    if (digest == 0) other_count += row.cls != nullptr ? row.count : 0;
    if (digest == 0 || row.count == 0) continue;
    out.word(digest);
    out.number(dimensions_of(*row.cls));
  }
  out.number(uint64_t{std::min(other_count, kLargestCount)} << 1 | (types.saw_null != 0 ? 1 : 0));
}

void add_types(Reader& in, LoaderData& context, TypeProfile& types) {
  for (size_t each = 0; each < std::size(types.rows); ++each) {
    const auto count = static_cast<uint32_t>(in.number());
    if (count == 0) continue;
    Class* cls = find_class(in.word(), context);
    for (uint64_t dimensions = in.number(); dimensions > 0 && cls != nullptr; --dimensions)
      cls = cls->array_class.acquire();
    if (cls == nullptr) continue;
    auto* row =
        std::ranges::find_if(types.rows, [&](const auto& live) { return live.cls == cls || live.cls == nullptr; });
    if (row != std::end(types.rows)) row->cls = cls;
    (row != std::end(types.rows) ? row->count : types.other_count) += count;
  }
  const uint64_t rest = in.number();
  types.other_count += rest >> 1;
  types.saw_null |= rest & 1;
}

}  // namespace

void keep_profile(const Method& method) {
  const MethodState* state = method.lazy_state.acquire();
  const Profile* profile = state != nullptr ? load_acquire(state->profile) : nullptr;
  if (profile == nullptr || digest_of(*method.holder) == 0 || !ordinal_of(method)) return;
  const uint32_t variety = variety_of(*profile);
  if (!is_news(key_of(method), variety)) return;
  Writer out;
  out.number(variety);
  out.number(std::min(profile->entries, kLargestCount));
  for_each_part(
      method, *profile, [&](const uint32_t& count) { out.number(std::min(count, kLargestCount)); },
      [&](const TypeProfile& types) { write_types(out, types); });
  for (const Profile::TrapRecord* trap = profile->traps.acquire(); trap != nullptr; trap = trap->next) {
    for (const uint32_t number : {uint32_t{trap->count}, uint32_t{trap->bci}, uint32_t{raw(trap->trap)}})
      out.number(number);
  }
  out.number(0);
  put(key_of(method), out.bytes());
}

void restore_profile(Method& method) {
  const Bytes entry = digest_of(*method.holder) != 0 && ordinal_of(method) ? find(key_of(method)) : Bytes();
  if (entry.empty()) return;
  Profile& profile = Profile::of(method);
  Reader in(entry);
  in.number();
  profile.entries += in.number();
  for_each_part(
      method, profile, [&](uint32_t& count) { count += in.number(); },
      [&](TypeProfile& types) { add_types(in, *method.holder->loader, types); });
  while (const uint64_t count = in.number()) {
    const auto bci = static_cast<uint32_t>(in.number());
    const auto trap = static_cast<Trap>(in.number());
    while (profile.trap_count(bci, trap) < count) Profile::record_trap(method, bci, trap);
  }
}

}  // namespace hearth::store
