// VM.* and Thread.print.
#include "api/commands/vm_commands.h"

#include <map>

#include "api/commands/command.h"
#include "base/files.h"
#include "base/flags.h"
#include "base/os.h"
#include "base/text.h"
#include "base/version.h"
#include "observe/log_file.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/strings.h"
#include "runtime/upcalls.h"
#include "vm/properties.h"
#include "vm/thread_dump.h"

namespace hearth::commands {
namespace {

using enum Parameter::Type;
using enum Parameter::Kind;

Result<std::string> bytes_from(Mutator& m, KnownMethod& method) {
  const std::span<const char> bytes = TRY(upcall<Ref>(m, method)).elements<char>();
  return std::string(bytes.begin(), bytes.end());
}

Result<std::string> version(Mutator& m, const Arguments& /*arguments*/) {
  const Class& versions = *TRY(initialize_known(m, Known::kVersionProps));
  return fmt::format("{} version {}\nJDK {}\n", kVmName, hearth_version(),
                     text_of(get(versions.mirror, field::VersionProps_VERSION_NUMBER)));
}

Result<std::string> flags(Mutator& /*m*/, const Arguments& arguments) {
  return arguments.is_set("-all") ? flag_table() : changed_flags() + "\n";
}

Result<std::string> set_flag(Mutator& m, const Arguments& arguments) {
  if (const auto problem =
          set_manageable_flag(arguments.text("flag name"), arguments.text("string value"), FlagOrigin::kManagement))
    return raise(m, Known::kIllegalArgumentException, "{}", *problem);
  return "";
}

Result<std::string> command_line(Mutator& /*m*/, const Arguments& /*arguments*/) {
  const auto property = [](std::string_view name, const char* fallback) {
    const char* value = options().property(name);
    return value != nullptr && *value != '\0' ? value : fallback;
  };
  return fmt::format("VM Arguments:\n{}java_command: {}\njava_class_path (initial): {}\nLauncher Type: {}\n",
                     options().vm_arguments.empty() ? "" : "jvm_args: " + joined_vm_arguments() + "\n",
                     property("sun.java.command", "<unknown>"), property("java.class.path", "<not set>"),
                     property("sun.java.launcher", "generic"));
}

Result<std::string> uptime(Mutator& /*m*/, const Arguments& arguments) {
  return fmt::format("{}{:.3f} s\n", arguments.is_set("-date") ? iso_time(false) + ": " : "",
                     static_cast<double>(uptime_nanos()) / 1e9);
}

Result<std::string> libraries(Mutator& /*m*/, const Arguments& /*arguments*/) {
  return read_file("/proc/self/maps").value_or("");
}

Result<std::string> loader_statistics(Mutator& /*m*/, const Arguments& /*arguments*/) {
  struct Tally {
    size_t classes = 0;
    size_t hidden_classes = 0;
    size_t bytes = 0;
  };
  std::map<uintptr_t, Tally> by_loader;
  LoaderData::for_each([&](LoaderData& loader) {
    const LockGuard guard(loader.mutex);
    Tally& tally = by_loader[loader.loader_object()->address()];
    for (const Class* cls : loader.classes()) {
      if (cls->version == nullptr) continue;
      ++(cls->has(Class::kHidden) ? tally.hidden_classes : tally.classes);
      tally.bytes += cls->file().bytes().size();
    }
  });
  std::string text =
      fmt::format("{:<18}  {:<18} {:>8} {:>8} {:>10}  Type\n", "ClassLoader", "Parent", "Classes", "Hidden", "Bytes");
  for (const auto& [address, tally] : by_loader) {
    const Ref loader = Ref::at(address);
    text +=
        fmt::format("{:#018x}  {:#018x} {:8} {:8} {:10}  {}\n", address,
                    loader ? get(loader, field::ClassLoader_parent).address() : 0, tally.classes, tally.hidden_classes,
                    tally.bytes, loader ? printable(loader.cls().external_name()) : "<boot class loader>");
  }
  return text + fmt::format("Total = {}\n", by_loader.size());
}

Result<std::string> threads(Mutator& m, const Arguments& arguments) {
  return thread_dump(m, {.synchronizers = arguments.is_set("-l"), .allocation = arguments.is_set("-e")});
}

}  // namespace

Result<std::string> stored_system_properties(Mutator& m) {
  static constinit KnownMethod serialize{Known::kVmSupport, "serializePropertiesToByteArray", "()[B"};
  return bytes_from(m, serialize);
}

Result<std::string> stored_agent_properties(Mutator& m) {
  static constinit KnownMethod serialize{Known::kVmSupport, "serializeAgentPropertiesToByteArray", "()[B"};
  return bytes_from(m, serialize);
}

void add_vm_commands(CommandTable& table) {
  table.push_back({.name = "VM.version", .description = "Print the versions of the VM and the JDK.", .run = version});
  table.push_back({.name = "VM.flags",
                   .description = "Print the flags that have been set.",
                   .parameters = {{"-all", "Print every flag that has an effect", kBoolean}},
                   .run = flags});
  table.push_back({.name = "VM.set_flag",
                   .description = "Set a manageable flag.",
                   .access = Command::Access::kControl,
                   .parameters = {{"flag name", "The flag", kString, kMandatory},
                                  {"string value", "Its new value", kString, kOptional}},
                   .run = set_flag});
  table.push_back({.name = "VM.system_properties",
                   .description = "Print the system properties.",
                   .run = [](Mutator& m, const Arguments& /*arguments*/) { return stored_system_properties(m); }});
  table.push_back({.name = "VM.command_line", .description = "Print how the VM was started.", .run = command_line});
  table.push_back({.name = "VM.uptime",
                   .description = "Print how long the VM has run.",
                   .parameters = {{"-date", "Begin with the date and time", kBoolean}},
                   .run = uptime});
  table.push_back(
      {.name = "VM.dynlibs", .description = "Print the memory map, with the loaded libraries.", .run = libraries});
  table.push_back({.name = "VM.classloader_stats",
                   .description = "Count each loader's classes, and the bytes of their class files.",
                   .run = loader_statistics});
  table.push_back({.name = "Thread.print",
                   .description = "Print each thread's stack and locks, and any deadlocks.",
                   .impact = "Medium: depends on the number of threads; -l walks the heap",
                   .parameters = {{"-l", "Also list the java.util.concurrent locks that each holds", kBoolean},
                                  {"-e", "Also say how much each has allocated", kBoolean}},
                   .run = threads});
}

}  // namespace hearth::commands
