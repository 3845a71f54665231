#include "tiering/execution.h"

#include <algorithm>
#include <cstdio>

#include "base/options.h"
#include "baseline/interpreter.h"
#include "codecache/call_sites.h"
#include "codecache/code_cache.h"
#include "codecache/sweeper.h"
#include "heap/heap.h"
#include "model/profile.h"
#include "runtime/debugging.h"
#include "runtime/deoptimization.h"
#include "runtime/invalidation.h"
#include "thread/physical_frame.h"
#include "tiering/policy.h"
#include "x64/null_access.h"
#include "x64/stubs.h"

namespace hearth {
namespace {

bool is_dead(const Class& cls) { return !cls.loader->marked; }

void forget_dead_classes(const LoaderData& loader) {
  for (const Class* cls : loader.classes()) {
    cls->for_each_method_version([](const Method& method) {
      const MethodState* state = method.lazy_state;
      if (state != nullptr && state->profile != nullptr) state->profile->forget_classes(method, &is_dead);
    });
  }
}

bool names_dead_class(const Body& body) {
  if (!body.is_optimized()) return !body.method().storage().marked;
  return std::ranges::any_of(body.safepoints()->loaders(), [](const LoaderData* loader) { return !loader->marked; });
}

class CodeUnloader final : public HeapClient {
  void unload(std::span<LoaderData* const> /*dead*/) override {
    retire_bodies_if("a class that it used was unloaded", &names_dead_class);
    sweep_code_cache();
    LoaderData::for_each([](const LoaderData& loader) {
      if (loader.marked) forget_dead_classes(loader);
    });
  }
};
constinit CodeUnloader code_unloader;

// A method that has just been bound comes here again if its entry has a check, and so can be interpreted.
void on_debuggable_entry(Mutator& m, ExitFrame& call, uintptr_t lowest_address) {
  const bool was_bound = load_acquire(call.method->entry) != Method::first_entry;
  on_method_entry(m, call, lowest_address);
  trace_call(m, call, was_bound && !call.method->is_superseded());
}

}  // namespace

bool start_execution() {
  if (!reserve_code_cache(options().code_cache_size)) {
    std::fprintf(stderr, "Could not reserve %zu bytes of executable memory for the code cache\n",
                 options().code_cache_size);
    return false;
  }
  if (options().segmented_code_cache && options().non_method_segment_size == 0)
    mutable_options().non_method_segment_size = kFixedCodeCapacity;
  code_map.compiled_site = compiled_site;
  on_trap = respond_to_trap;
  x64::generate_stubs({.on_entry = is_debuggable ? on_debuggable_entry : on_method_entry,
                       .on_loop = on_loop,
                       .on_optimized_poll = on_optimized_poll});
  Profile::is_kept_by_interpreter = compiles_at_all() && !has_cold_tier();
  generate_interpreter(compiles_at_all());
  add_heap_client(code_unloader);
  start_invalidation();
  return true;
}

void start_compilers() { enable_compilation(); }

bool redirect_null_access(uintptr_t fault_address, ucontext_t& context) {
  const uint8_t* pc = x64::interrupted_pc(context);
  const Body* body = find_body(pc);
  if (fault_address >= kNullZoneSize || (!code_map.in_interpreter(pc) && body == nullptr)) return false;
  const bool is_optimized = body != nullptr && body->is_optimized();
  if (is_optimized && !body->safepoint_returning_to(pc + 1)) return false;
  x64::call_from_fault(context, is_optimized ? x64::Stub::kTrap : x64::Stub::kThrowNullPointer);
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
