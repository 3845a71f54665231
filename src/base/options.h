// What the user asked of the VM. options.def is the table; option_parser.h fills it in, flags.h finds rows by name.
// Start-up settles the values before a second thread exists. Afterwards only manageable flags change.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "base/bits.h"
#include "base/compile_commands.h"
#include "base/jit_options.h"
#include "base/lock.h"
#include "base/log_options.h"

namespace hearth {

enum class ExecutionMode : uint8_t { kMixed, kInterpreted, kCompiled };

// Modes that force a rare path, for tests: -XX:HearthStress=NAME,...
enum class Stress : uint8_t { kMoveObjects, kDeoptimize, kEvictCode, kStarveRegisters };
inline constexpr std::string_view kStressNames[] = {"move-objects", "deoptimize", "evict-code", "starve-registers"};

// Where a flag's value came from, numbered as the management interface does.
enum class FlagOrigin : uint8_t { kDefault = 1, kCommandLine, kManagement, kEnvironment, kFile, kErgonomic, kAttach };

struct Options {
  using Bytes = uint64_t;
  static constexpr int64_t kMaxInt = std::numeric_limits<int>::max();
  static constexpr int64_t kNoMaximum = std::numeric_limits<int64_t>::max();

  struct Property {
    std::string name;
    std::string value;
  };
  // -ea:NAME or -da:NAME. The name has dots; a package's lacks the "...", and the unnamed package's is empty.
  struct AssertionDirective {
    std::string name;
    bool is_package;
    bool enabled;
  };
  struct ModulePatch {
    std::string module;
    std::vector<std::string> paths;
  };
  // -agentlib, -agentpath, -Xrun, or -javaagent, which is the library "instrument".
  struct Agent {
    std::string library;
    std::string arguments;
    bool is_path;
  };
  // A flag that no longer has its default, with the value as text.
  struct Setting {
    std::string_view name;
    std::string value;
    FlagOrigin origin;
  };

#define OPTION(field, Type, initial, ...) Type field = initial;
#include "base/options.def"
#undef OPTION

  ExecutionMode execution_mode = ExecutionMode::kMixed;  // -Xint wins whatever else is given.
  JitOptions jit;
  std::vector<CompileCommand> compile_commands;
  uint8_t stress_modes = 0;  // Bit n is Stress n.
  bool enable_preview = false;
  bool verbose_class = false;
  std::vector<LogOutput> log_outputs;  // -Xlog, and the -verbose options that abbreviate it.

  bool user_assertions = false;                          // -ea, -da
  bool system_assertions = false;                        // -esa, -dsa
  std::vector<AssertionDirective> assertion_directives;  // In the order given.

  std::vector<std::string> boot_class_path_append;  // One directory or jar an element.
  std::vector<ModulePatch> patch_modules;
  std::vector<Agent> agents;
  std::vector<std::string> flight_recordings;  // The value of each -XX:StartFlightRecording.

  // Every -D, and the properties that stand for module options, -Xbootclasspath/a and MaxDirectMemorySize.
  // Each name is there once, with its last value.
  std::vector<Property> properties;
  std::vector<std::string> vm_arguments;  // RuntimeMXBean.getInputArguments()
  std::vector<Setting> settings;

  // The hooks that a program which embeds the VM may pass (JNI specification, chapter 5).
  void* vfprintf_hook = nullptr;
  void* exit_hook = nullptr;
  void* abort_hook = nullptr;

  // The property's value, or null.
  const char* property(std::string_view name) const;

  // Class.desiredAssertionStatus0. The name may have dots or slashes; a system class is one of the boot loader's.
  bool assertions_enabled(std::string_view class_name, bool is_system_class) const;
};

namespace internal {
extern Immortal<Options> global_options __attribute__((visibility("hidden")));
}  // namespace internal

inline const Options& options() { return *internal::global_options; }

// For start-up and tests.
inline Options& mutable_options() { return *internal::global_options; }

// The descriptor that the VM prints its reports on.
int vm_output();

inline bool stress(Stress mode) { return (options().stress_modes >> static_cast<int>(mode) & 1) != 0; }

}  // namespace hearth
