#include "tiering/execution.h"

#include <algorithm>
#include <cstdio>

#include "base/options.h"
#include "baseline/interpreter.h"
#include "codecache/code_cache.h"
#include "codecache/sweeper.h"
#include "heap/heap.h"
#include "model/profile.h"
#include "thread/physical_frame.h"
#include "tiering/policy.h"
#include "x64/null_access.h"
#include "x64/stubs.h"

namespace hearth {
namespace {

bool is_dead(const Class& cls) { return !cls.loader->marked; }

void forget_dead_classes(const LoaderData& loader) {
  for (const Class* cls : loader.classes()) {
    for (const Method& method : cls->methods()) {
      const MethodState* state = method.lazy_state;
      if (state != nullptr && state->profile != nullptr) state->profile->forget_classes(method, &is_dead);
    }
  }
}

class CodeUnloader final : public HeapClient {
  void unload(std::span<LoaderData* const> /*dead*/) override {
    retire_bodies_if([](const Body& body) { return is_dead(*body.method().holder); });
    sweep_code_cache();
    LoaderData::for_each([](const LoaderData& loader) {
      if (loader.marked) forget_dead_classes(loader);
    });
  }
};
constinit CodeUnloader code_unloader;

uint32_t compiled_bci(const uint8_t* return_address) {
  return find_body(return_address)->site_returning_to(return_address).bci;
}

}  // namespace

bool start_execution() {
  if (!reserve_code_cache(options().code_cache_size)) {
    std::fprintf(stderr, "Could not reserve %zu bytes of executable memory for the code cache\n",
                 options().code_cache_size);
    return false;
  }
  code_map.compiled_bci = compiled_bci;
  x64::generate_stubs({.on_entry = on_method_entry, .on_loop = on_loop});
  generate_interpreter(compiles_at_all());
  add_heap_client(code_unloader);
  return true;
}

void start_compilers() { enable_compilation(); }

bool redirect_null_access(uintptr_t fault_address, ucontext_t& context) {
  const uint8_t* pc = x64::interrupted_pc(context);
  if (fault_address >= kNullZoneSize || (!code_map.in_interpreter(pc) && find_body(pc) == nullptr)) return false;
  x64::throw_from_fault(context);
  return true;
}

bool is_generated_code(const void* pc) {
  return in_fixed_code(pc) || find_body(static_cast<const uint8_t*>(pc)) != nullptr;
}

std::string describe_generated_code(const void* pc) {
  const auto* address = static_cast<const uint8_t*>(pc);
  if (const Body* body = find_body(address)) {
    const Method& method = body->method();
    return fmt::format("({}) {}.{}{} +{:#x}", name_of(body->level()), method.holder->name, method.name(),
                       method.descriptor(), address - body->code());
  }
  if (code_map.in_interpreter(address)) return "interpreter";
  return in_fixed_code(pc) ? fmt::format("stub at or after {}", x64::name_of_stub_at(pc)) : "";
}

}  // namespace hearth
