// Compiler.*
#include "api/commands/command.h"
#include "observe/code_cache_report.h"

namespace hearth::commands {

void add_compiler_commands(CommandTable& table) {
  table.push_back({.name = "Compiler.codecache",
                   .description = "Print the code cache's use, evictions and sweeps.",
                   .run = [](Mutator& /*m*/, const Arguments& /*arguments*/) -> Result<std::string> {
                     return code_cache_report();
                   }});
}

}  // namespace hearth::commands
