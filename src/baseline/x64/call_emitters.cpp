#include "baseline/x64/emitters.h"

namespace hearth::x64 {
namespace {

constexpr uint32_t kHasTarget = ~static_cast<uint32_t>(PoolEntry::kMethodBits);

const Method* target_in(uint32_t link) { return from_low_address<const Method>(link & kHasTarget); }

}  // namespace

void Emitters::load_receiver_class() {
  expect_trap();
  a_.load_class(rax, rsi);
}

void Emitters::invoke_direct(uint32_t permission) {
  const std::optional<PoolEntry> entry = known_entry(permission);
  if (!entry) {
    link(permission);
    a_.mov(ebx, r11d);
  }
  pass_arguments(false);
  if (entry) a_.load_immediate(rbx, a_.method_symbol(*target_in(entry->value)));
  if (permission == PoolEntry::kInvokeSpecial) {
    load_receiver_class();
    check_special_receiver();
  }
  call_method();
}

// Leaves the resolved method in rbx, and the appendix, if there is one, in r11.
void Emitters::link_with_appendix() {
  link(kHasTarget);
  a_.mov(ebx, r10d);
  a_.and_(ebx, kHasTarget);
}

void Emitters::invoke_dispatched() {
  const std::optional<PoolEntry> entry = known_entry(kHasTarget);
  if (!entry || (entry->link & PoolEntry::kAppendix) != 0) {
    link_with_appendix();
    pass_arguments(true);
    record_type(rsi);
    load_receiver_class();
    return call_method(Stub::kCallDispatched);
  }
  const Method& resolved = *target_in(entry->link);
  pass_arguments(false);
  if (resolved.dispatch != 0) record_type(rsi);
  load_receiver_class();
  resolved.dispatch > 0 ? a_.mov(ebx, dword[rax + resolved.dispatch])
                        : a_.load_immediate(rbx, a_.method_symbol(resolved));
  resolved.dispatch < 0 ? call_method(Stub::kCallSelector) : call_method();
}

void Emitters::invoke_dynamic() {
  link_with_appendix();
  pass_arguments(true);
  call_method();
}

}  // namespace hearth::x64
