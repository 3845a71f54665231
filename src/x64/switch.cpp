#include "x64/switch.h"

namespace hearth::x64 {
namespace {

constexpr size_t kMaxChainLength = 4;
constexpr int64_t kMaxTableEntriesPerCase = 4;

void emit_table(MacroAssembler& a, const Reg64& key, std::span<const SwitchCase> cases, Label otherwise) {
  const Label table = a.new_label();
  int64_t next_key = cases.front().key;
  a.mov(r10d, low32(key));
  if (next_key != 0) a.sub(r10d, cases.front().key);
  a.cmp(r10d, static_cast<uint32_t>(cases.back().key - next_key));
  a.jump(When::kAbove, otherwise);
  a.load_address(r11, table);
  a.movsxd(r10, dword[r11 + r10 * 4]);
  a.add(r10, r11);
  a.jmp(r10);
  a.align_code(4);
  a.bind(table);
  for (const SwitchCase& entry : cases) {
    while (next_key++ < entry.key) a.emit_distance(table, otherwise);
    a.emit_distance(table, entry.target);
  }
}

}  // namespace

void emit_switch(MacroAssembler& a, const Reg64& key, std::span<const SwitchCase> cases, Label otherwise) {
  if (cases.size() <= kMaxChainLength) {
    for (const SwitchCase& entry : cases) {
      a.cmp(low32(key), entry.key);
      a.jump(When::kEqual, entry.target);
    }
    return a.jump(otherwise);
  }
  if (int64_t{cases.back().key} - cases.front().key < kMaxTableEntriesPerCase * std::ssize(cases)) {
    return emit_table(a, key, cases, otherwise);
  }
  const size_t middle = cases.size() / 2;
  const Label upper_half = a.new_label();
  a.cmp(low32(key), cases[middle].key);
  a.jump(When::kGreaterOrEqual, upper_half);
  emit_switch(a, key, cases.first(middle), otherwise);
  a.bind(upper_half);
  emit_switch(a, key, cases.subspan(middle), otherwise);
}

}  // namespace hearth::x64
