#include "model/profile.h"

#include <algorithm>
#include <vector>

#include "model/class.h"
#include "model/loader_data.h"

namespace hearth {
namespace {

Profile::TrapRecord* find_trap(const Profile& profile, uint32_t bci, Trap trap) {
  Profile::TrapRecord* record = profile.traps.acquire();
  while (record != nullptr && (record->bci != bci || record->trap != trap)) record = record->next;
  return record;
}

Profile* make_profile(const Method& method) {
  const uint32_t length = method.code_length();
  std::vector<Profile::Site> sites;
  sites.reserve(length / 3);
  uint32_t cell_count = 0;
  for (Instruction at(method.code, 0); at.bci() < length; at = Instruction(method.code, at.next_bci())) {
    if (!has_flag(at.opcode(), kMayThrow | kEndsBlock)) continue;
    if (const uint32_t cells = Profile::cell_count(at); cells != 0) sites.push_back({at.bci(), std::exchange(cell_count, cell_count + cells)});
  }
  auto* profile = static_cast<Profile*>(method.holder->loader->allocate(sizeof(Profile) + sites.size() * sizeof(Profile::Site) + cell_count * sizeof(uint32_t)));
  profile->sites = {reinterpret_cast<Profile::Site*>(profile + 1), sites.size()};
  profile->cells = reinterpret_cast<uint32_t*>(profile->sites.data() + sites.size());
  std::ranges::copy(sites, profile->sites.begin());
  return profile;
}

}  // namespace

bool Profile::has_type_profile(Bytecode op) {
  return op == Bytecode::k_invokevirtual || op == Bytecode::k_invokeinterface || op == Bytecode::k_checkcast ||
         op == Bytecode::k_instanceof || op == Bytecode::k_aastore;
}

uint32_t Profile::cell_count(Instruction instruction) {
  const Bytecode op = instruction.opcode();
  if (has_flag(op, kSwitches)) return instruction.switch_count() + 1;
  if (has_flag(op, kBranches)) return has_flag(op, kNoFallThrough) ? 0 : sizeof(BranchProfile) / sizeof(uint32_t);
  return has_type_profile(op) ? sizeof(TypeProfile) / sizeof(uint32_t) : 0;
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
  LoaderData& loader = *method.holder->loader;
  auto* record = static_cast<TrapRecord*>(loader.allocate(sizeof(TrapRecord)));
  const LockGuard guard(loader.mutex);
  *record = {profile.traps, static_cast<uint16_t>(bci), trap, 1};
  profile.traps.publish(record);
}

void Profile::forget_classes(const Method& method, FunctionRef<bool(const Class&)> is_dead) const {
  for (const Site& site : sites) {
    if (!has_type_profile(Instruction(method.code, site.bci).opcode())) continue;
    auto& types = *reinterpret_cast<TypeProfile*>(cells + site.first_cell);
    for (TypeProfile::Row& row : types.rows) {
      if (row.cls == nullptr || !is_dead(*row.cls)) continue;
      types.other_count += row.count;
      row = {};
    }
  }
}

}  // namespace hearth
