#include "model/profile.h"

#include <algorithm>
#include <vector>

#include "base/options.h"
#include "model/class.h"
#include "model/loader_data.h"

namespace hearth {
namespace {

constexpr uint32_t kCellsPerTypeProfile = sizeof(TypeProfile) / sizeof(uint32_t);

Profile::TrapRecord* find_trap(const Profile& profile, uint32_t bci, Trap trap) {
  Profile::TrapRecord* record = profile.traps.acquire();
  while (record != nullptr && (record->bci != bci || record->trap != trap)) record = record->next;
  return record;
}

uint32_t cells_needed(const Method& method, Instruction at) {
  const Bytecode op = at.opcode();
  if (has_flag(op, kSwitches)) return at.switch_count() + 1;
  if (has_flag(op, kBranches)) return has_flag(op, kNoFallThrough) ? 0 : sizeof(BranchProfile) / sizeof(uint32_t);
  return ((Profile::has_type_profile(op) ? 1 : 0) + (Profile::profiles_result(method, at) ? 1 : 0)) *
         kCellsPerTypeProfile;
}

Profile* make_profile(const Method& method) {
  const uint32_t length = method.code_length();
  std::vector<Profile::Site> sites;
  sites.reserve(length / 3);
  uint32_t cell_count = 0;
  for (Instruction at(method.code, 0); at.bci() < length; at = Instruction(method.code, at.next_bci())) {
    const uint32_t cells = has_flag(at.opcode(), kMayThrow | kEndsBlock) ? cells_needed(method, at) : 0;
    if (cells != 0) sites.push_back({at.bci(), cell_count});
    cell_count += cells;
  }
  LoaderData& loader = method.storage();
  auto* profile = static_cast<Profile*>(
      loader.allocate(sizeof(Profile) + sites.size() * sizeof(Profile::Site) + cell_count * sizeof(uint32_t)));
  profile->sites = {reinterpret_cast<Profile::Site*>(profile + 1), sites.size()};
  profile->cells = reinterpret_cast<uint32_t*>(profile->sites.data() + sites.size());
  profile->cell_count = cell_count;
  std::ranges::copy(sites, profile->sites.begin());
  if (const int level = options().type_profile_level; level / 100 == 2 || level % 10 == 2) {
    profile->argument_types = loader.make_array<TypeProfile>(method.argument_count + 1).data();
  }
  if (Profile::is_kept_by_interpreter) {
    profile->cells_by_bci = loader.make_array<LowPtr<uint32_t>>(length).data();
    for (const Profile::Site& site : sites) profile->cells_by_bci.get()[site.bci] = profile->cells + site.first_cell;
  }
  return profile;
}

}  // namespace

bool Profile::has_type_profile(Bytecode op) {
  return op == Bytecode::k_invokevirtual || op == Bytecode::k_invokeinterface || op == Bytecode::k_checkcast ||
         op == Bytecode::k_instanceof || op == Bytecode::k_aastore;
}

bool Profile::profiles_result(const Method& method, Instruction call) {
  const int level = options().type_profile_level / 10 % 10;
  if (!has_flag(call.opcode(), kInvokes) || level < (call.opcode() == Bytecode::k_invokedynamic ? 1 : 2)) return false;
  return return_descriptor(method.version->file.referenced_descriptor(call.pool_index()))[0] == 'L';
}

Profile& Profile::of(Method& method) {
  const std::atomic_ref cached(method.state().profile);
  Profile* profile = cached.load();
  if (profile != nullptr) return *profile;
  Profile* fresh = make_profile(method);
  return cached.compare_exchange_strong(profile, fresh) ? *fresh : *profile;
}

uint32_t* Profile::cells_at(uint32_t bci) const {
  return cells + std::ranges::lower_bound(sites, bci, {}, &Site::bci)->first_cell;
}

uint32_t Profile::trap_count(uint32_t bci, Trap trap) const {
  const TrapRecord* record = find_trap(*this, bci, trap);
  return record != nullptr ? load_acquire(record->count) : 0;
}

void Profile::record_trap(Method& method, uint32_t bci, Trap trap) {
  Profile& profile = of(method);
  if (TrapRecord* record = find_trap(profile, bci, trap)) {
    if (const uint8_t count = load_acquire(record->count); count != UINT8_MAX) store_release(record->count, count + 1);
    return;
  }
  LoaderData& loader = method.storage();
  auto* record = static_cast<TrapRecord*>(loader.allocate(sizeof(TrapRecord)));
  const LockGuard guard(loader.mutex);
  *record = {profile.traps, static_cast<uint16_t>(bci), trap, 1};
  profile.traps.publish(record);
}

void Profile::forget_classes(const Method& method, FunctionRef<bool(const Class&)> is_dead) const {
  const auto forget_in = [&](TypeProfile* first, size_t count) {
    for (TypeProfile& types : std::span(first, count)) {
      for (TypeProfile::Row& row : types.rows) {
        if (row.cls == nullptr || !is_dead(*row.cls)) continue;
        types.other_count += row.count;
        row = {};
      }
    }
  };
  if (argument_types != nullptr) forget_in(argument_types, method.argument_count);
  for (const Site& site : sites) {
    if (has_flag(Instruction(method.code, site.bci).opcode(), kBranches | kSwitches)) continue;
    const uint32_t end = &site == &sites.back() ? cell_count : (&site + 1)->first_cell;
    forget_in(reinterpret_cast<TypeProfile*>(cells + site.first_cell), (end - site.first_cell) / kCellsPerTypeProfile);
  }
}

}  // namespace hearth
