#include "store/store.h"

#include <link.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <cctype>

#include "base/compiler_control.h"
#include "base/options.h"
#include "base/text.h"
#include "runtime/loading/jdk_files.h"
#include "store/digests.h"
#include "store/entries.h"
#include "store/provenance.h"
#include "store/stored_classes.h"
#include "store/stored_code.h"
#include "store/upkeep.h"

// The linker defines it.
extern "C" const ElfW(Ehdr) __ehdr_start;  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)

namespace hearth::store {
namespace {

constexpr size_t kLongestProgramName = 80;

constinit Immortal<std::vector<std::string>> lines;

// The notes of this library hold its build id.
uint64_t build_identity() {
  const auto* base = reinterpret_cast<const uint8_t*>(&__ehdr_start);
  uint64_t identity = image_identity();
  for (const ElfW(Phdr) & header :
       std::span(reinterpret_cast<const ElfW(Phdr)*>(base + __ehdr_start.e_phoff), __ehdr_start.e_phnum)) {
    if (header.p_type == PT_NOTE) identity = XXH3_64bits_withSeed(base + header.p_vaddr, header.p_memsz, identity);
  }
  return identity;
}

// The main class, or the jar's name without its version.
std::string program_name() {
  const char* command = options().property("sun.java.command");
  std::string_view main = cut(command != nullptr ? command : "", ' ').first;
  main.remove_prefix(main.rfind('/') + 1);
  const bool is_jar = main.ends_with(".jar");
  std::string name;
  for (const char letter : main.substr(0, kLongestProgramName)) {
    const bool is_digit = letter >= '0' && letter <= '9';
    const bool is_letter = (letter | ' ') >= 'a' && (letter | ' ') <= 'z';
    if (is_letter || (is_digit && !is_jar) || (letter == '.' && !name.empty() && !name.ends_with('.'))) name += letter;
  }
  return name.empty() ? "unnamed" : name;
}

std::string root_path() {
  std::string path = options().store_path.empty() ? default_path() : options().store_path;
  if (path.empty() || path.starts_with('/')) return path;
  const std::unique_ptr<char, decltype(&std::free)> current(getcwd(nullptr, 0), &std::free);
  return current != nullptr ? fmt::format("{}/{}", current.get(), path) : std::string();
}

// Whoever steers or watches the compilers wants to see them at work.
bool compiles_as_usual() {
  const Options& given = options();
  const JitOptions& jit = given.jit;
  return given.execution_mode == ExecutionMode::kMixed && given.use_compiler && given.tiered_stop_at_level > 0 &&
         given.tiered_compilation && given.compilation_mode != "high-only" && given.background_compilation &&
         given.compile_threshold == 0 && given.compile_threshold_scaling == 1 &&
         given.type_profile_level == Options().type_profile_level && !given.white_box_api && !given.verify_optimizer &&
         !given.print_inlining && !given.log_compilation && !given.ci_time && !stress(Stress::kDeoptimize) &&
         !stress(Stress::kStarveRegisters) && !jit.count && !jit.profile_count && !jit.opt_level &&
         !jit.first_opt_level && !jit.trace_il_gen && !jit.trace_passes && !jit.trace_code &&
         (jit.verbose & JitOptions::kInlining) == 0 && !has_method_rules() && given.agents.empty();
}

}  // namespace

void start(const std::string& java_home) {
  const bool uses_code = options().stores_code && compiles_as_usual();
  if (!uses_code && !options().stores_classes) return;
  // Entries take the JDK's classes, and the form of its strings, for granted.
  if (!options().patch_modules.empty() || !options().compact_strings) return;
  const uint64_t build = build_identity();
  *lines = open_entries({.snapshot = options().stores_classes ? java_home + "/lib/server/boot.segment" : "",
                         .root = root_path(),
                         .program = program_directory_name(program_name(), build),
                         .build = build,
                         .size_limit = options().store_size});
  lines->push_back(fmt::format("classes={:d}", options().stores_classes));
  lines->push_back(fmt::format("code={:d}", uses_code));
  start_digests();
  start_provenance();
  class_store = &stored_classes(options().stores_classes);
  if (uses_code) code_store = &stored_code();
}

void stop() { close_entries(); }

const std::vector<std::string>& settings() { return *lines; }

}  // namespace hearth::store
