#include "x64/stubs.h"

#include "x64/stub_generator.h"

namespace hearth::x64 {

const uint8_t* generate_fixed(FunctionRef<void(MacroAssembler&)> emit) {
  MacroAssembler a;
  emit(a);
  return a.install();
}

void generate_stubs(const TieringHooks& hooks) {
  generate_runtime_stubs(hooks);
  generate_monitor_stubs();
  generate_leaf_stubs();
  generate_call_stubs(hooks);
  generate_jni_stubs();
}

std::string_view name_of_stub_at(const void* pc) {
  static constexpr const char* kNames[] = {
#define STUB(name) #name,
#include "x64/stubs.def"
#undef STUB
  };
  size_t best = 0;
  for (size_t index = 0; index < std::size(kNames); ++index) {
    if (stub_addresses[index] <= pc && stub_addresses[index] > stub_addresses[best]) best = index;
  }
  return kNames[best];
}

}  // namespace hearth::x64
