#include "optimizer/optimizer.h"

#include <algorithm>

#include "base/compiler_control.h"
#include "heap/access.h"
#include "optimizer/builder/build_graph.h"
#include "optimizer/code_store.h"
#include "optimizer/il/printer.h"
#include "optimizer/passes/pipeline.h"
#include "optimizer/regalloc/checker.h"
#include "optimizer/x64/generate_code.h"
#include "optimizer/x64/target.h"

namespace hearth {
namespace {

// Touches no object, so safepoints need not wait for it.
std::optional<opt::GeneratedCode> compile_graph(Mutator& m, const OptimizationRequest& request, opt::Graph& graph,
                                                opt::PhaseClock& clock, std::string& failure) {
  const Blocked blocked(m);
  if (request.trace != nullptr) *request.trace += opt::to_text(graph);
  failure = "over the limit on time or memory";
  if (!opt::run_passes(graph, request.level, request.traces_passes ? request.trace : nullptr, clock))
    return std::nullopt;
  const opt::Layout layout = opt::lay_out(graph);
  const opt::Allocation allocation = opt::allocate_registers(graph, layout, opt::x64_target());
  const std::string flaw = opt::verifies_itself() ? opt::find_flaw(graph, allocation, opt::x64_target()) : "";
  if (!flaw.empty()) fatal("the register allocation is flawed: {}\n{}", flaw, opt::to_text(graph));
  clock.end("registers");
  failure = "an instruction has no encoding";
  std::optional<opt::GeneratedCode> generated = opt::generate_code(request, graph, layout, allocation);
  clock.end("code");
  return generated;
}

std::vector<ObjectConstant> root_constants(const opt::VmView& vm, opt::GeneratedCode& generated) {
  std::vector<bool>& needed = generated.needed_constants;
  needed.resize(vm.objects().size());
  for (const Assumption& assumption : vm.assumptions()) {
    if (assumption.kind == Assumption::Kind::kCallSiteTarget) needed[assumption.site] = needed[assumption.value] = true;
  }
  while (!needed.empty() && !needed.back()) needed.pop_back();
  std::vector<ObjectConstant> constants(needed.size());
  for (size_t index = 0; index < needed.size(); ++index) {
    LoaderData* owner = &vm.owner_of_object(index);
    if (needed[index]) constants[index] = {owner, low_address(new_loader_root(*owner, vm.objects()[index]))};
  }
  for (Relocation& relocation : generated.code.relocations) {
    Symbol& symbol = relocation.symbol;
    if (symbol.kind == Symbol::Kind::kObjectConstant) symbol.value = constants[symbol.value].root_address;
  }
  return constants;
}

}  // namespace

OptimizationResult optimize(Mutator& m, const OptimizationRequest& request,
                            FunctionRef<void(CompiledMethod&)> install) {
  opt::PhaseClock clock(request.compile_id);
  Arena arena;
  opt::Graph graph(arena);
  CodeStore* store = has_method_rules() ? nullptr : code_store;
  // Warm code is soon replaced if it matters, so it can afford to load what it might have folded.
  opt::VmView vm(m, &graph, store, request.level < OptLevel::kHot);
  vm.use(*request.method->holder);
  vm.use(*request.method->version);
  vm.note_compiled(*request.method);
  OptimizationResult result = opt::build_graph(request, vm, graph);
  clock.end("build");
  if (!result.failure.empty()) return result;

  std::string failure;
  std::optional<opt::GeneratedCode> finished = compile_graph(m, request, graph, clock, failure);
  if (!finished) return {std::move(failure)};
  for (const LowPtr<Method> method : vm.compiled_methods()) {
    std::vector<LowPtr<Method>>& methods = finished->safepoints.methods;
    if (std::ranges::count(methods, method.get(), &LowPtr<Method>::get) == 0) methods.push_back(method);
  }
  if (store != nullptr) store->keep(request, vm, *finished);
  CompiledMethod compiled = finish_body(request, vm, *finished);
  install(compiled);
  return result;
}

CompiledMethod finish_body(const OptimizationRequest& request, const opt::VmView& vm, opt::GeneratedCode& generated) {
  const std::vector<ObjectConstant> constants = root_constants(vm, generated);
  CompiledMethod compiled{std::move(generated.code),
                          {.method = request.method, .level = request.level, .frame_size = generated.frame_size}};
  Body::Description& description = compiled.description;
  description.compile_id = request.compile_id;
  description.safepoints.reset(generated.safepoints.pack(vm.loaders(), constants).release());
  description.assumptions.assign(vm.assumptions().begin(), vm.assumptions().end());
  if (request.entry_bci) {
    description.is_loop_body = true;
    description.locks_at_entry = request.locks_at_entry;
    description.entries.push_back({0, static_cast<uint16_t>(*request.entry_bci)});
  }
  return compiled;
}

}  // namespace hearth
