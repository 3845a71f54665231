// Compiler.*
#include "api/commands/command.h"
#include "base/compiler_control.h"
#include "observe/code_cache_report.h"
#include "observe/code_listings.h"
#include "observe/explanation.h"
#include "observe/perf_names.h"
#include "observe/print_compilation.h"
#include "runtime/exceptions.h"
#include "tiering/control.h"

namespace hearth::commands {
namespace {

using enum Parameter::Type;
using enum Parameter::Kind;

template <std::string (*kReport)()>
Result<std::string> print(Mutator& /*m*/, const Arguments& /*arguments*/) {
  return kReport();
}

Result<std::string> explain(Mutator& /*m*/, const Arguments& arguments) {
  return explain_methods(arguments.text("pattern"));
}

Result<std::string> perf_map(Mutator& m, const Arguments& /*arguments*/) {
  if (const std::optional<std::string> problem = write_perf_map()) return raise(m, Known::kIoException, "{}", *problem);
  return "";
}

Result<std::string> analyze(Mutator& m, const Arguments& arguments) {
  if (arguments.text("function") != "all")
    return raise(m, Known::kIllegalArgumentException, "The only function is 'all'.");
  if (arguments.integer("granularity") < 1)
    return raise(m, Known::kIllegalArgumentException, "The granularity must be 1 or more.");
  return code_space_map(arguments.integer("granularity"));
}

Result<std::string> add_directives(Mutator& m, const Arguments& arguments) {
  ParsedDirectives parsed = [&] {
    const Blocked blocked(m);
    return read_directives(arguments.text("filename"));
  }();
  if (parsed.problem)
    return raise(m, Known::kIllegalArgumentException, "No directive was added from {}", *parsed.problem);
  std::string text;
  for (const std::string& warning : parsed.warnings) text += fmt::format("Warning: {}\n", warning);
  text += fmt::format("{} compiler directives added\n", parsed.directives.size());
  push_directives(std::move(parsed.directives));
  print_compilations_if_asked();
  reconsider_excluded_methods();
  return text;
}

template <size_t kCount>
Result<std::string> remove_directives(Mutator& /*m*/, const Arguments& /*arguments*/) {
  pop_directives(kCount);
  reconsider_excluded_methods();
  return "";
}

}  // namespace

void add_compiler_commands(CommandTable& table) {
  constexpr auto kControl = Command::Access::kControl;
  table.push_back(
      {.name = "Compiler.explain",
       .description = "Say how methods run and why, what was inlined, and each deoptimization and eviction.",
       .impact = "Medium: depends on the number of loaded methods",
       .parameters = {{"pattern", "A class or a method, as in java.lang.String::hash*", kString, kMandatory}},
       .run = explain});
  table.push_back({.name = "Compiler.codecache",
                   .description = "Print the code cache's use, evictions and sweeps.",
                   .run = print<code_cache_report>});
  table.push_back({.name = "Compiler.codelist",
                   .description = "List the compiled bodies.",
                   .impact = "Medium",
                   .run = print<body_listing>});
  table.push_back({.name = "Compiler.queue",
                   .description = "List the methods that wait for the optimizer.",
                   .run = print<queue_listing>});
  table.push_back({.name = "Compiler.perfmap",
                   .description = "Write /tmp/perf-PID.map, which names the code for perf.",
                   .run = perf_map});
  table.push_back({.name = "Compiler.CodeHeap_Analytics",
                   .description = "Print each level's share of the code cache, and a map of where it lies.",
                   .parameters = {{"function", "Only all", kString, kOptional, "all"},
                                  {"granularity", "Bytes for each letter of the map", kInteger, kOptional, "4096"}},
                   .run = analyze});
  table.push_back({.name = "Compiler.directives_print",
                   .description = "Print the compiler directives, the top first.",
                   .run = print<describe_directives>});
  table.push_back({.name = "Compiler.directives_add",
                   .description = "Put a file's compiler directives on top of the others.",
                   .access = kControl,
                   .parameters = {{"filename", "The file", kString, kMandatory}},
                   .run = add_directives});
  table.push_back({.name = "Compiler.directives_remove",
                   .description = "Remove the topmost compiler directive.",
                   .access = kControl,
                   .run = remove_directives<1>});
  table.push_back({.name = "Compiler.directives_clear",
                   .description = "Remove all compiler directives.",
                   .access = kControl,
                   .run = remove_directives<SIZE_MAX>});
}

}  // namespace hearth::commands
