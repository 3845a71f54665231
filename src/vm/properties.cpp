#include "vm/properties.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <vector>

#include "base/lock.h"
#include "base/version.h"

namespace hearth {
namespace {

constexpr std::string_view kSystemLibraryPath =
    "/usr/java/packages/lib:/usr/lib/x86_64-linux-gnu/jni:/lib/x86_64-linux-gnu:/usr/lib/x86_64-linux-gnu:"
    "/usr/lib/jni:/lib:/usr/lib";

// The directory that many levels above the real file, if it is a JDK home.
std::string home_above(const char* file, int levels) {
  const std::unique_ptr<char, decltype(&std::free)> real(realpath(file, nullptr), &std::free);
  if (real == nullptr) return {};
  std::string home = real.get();
  for (int i = 0; i < levels; ++i) home.resize(std::min(home.rfind('/'), home.size()));
  return access((home + "/lib/modules").c_str(), R_OK) == 0 ? home : std::string();
}

// <home>/lib/server/libjvm.so, or for a library from elsewhere the launcher's <home>/bin/java.
std::string find_java_home() {
  Dl_info library{};
  std::string home;
  if (dladdr(reinterpret_cast<void*>(&find_java_home), &library) != 0) home = home_above(library.dli_fname, 3);
  return home.empty() ? home_above("/proc/self/exe", 2) : home;
}

std::vector<Options::Property> gather_properties() {
  const char* library_path = std::getenv("LD_LIBRARY_PATH");  // NOLINT(concurrency-mt-unsafe): at start-up.
  std::vector<Options::Property> properties = {
      {"java.vm.specification.name", "Java Virtual Machine Specification"},
      {"java.vm.specification.vendor", "Oracle Corporation"},
      {"java.vm.specification.version", "17"},
      {"java.vm.name", std::string(kVmName)},
      {"java.vm.vendor", "Hearth"},
      {"java.vm.version", hearth_version()},
      {"jdk.debug", "release"},
  };
  const auto fixed_count = std::ssize(properties);
  properties.insert(properties.end(), {{"java.vm.info", execution_mode_name()},
                                       {"java.home", java_home()},
                                       {"sun.boot.library.path", java_home() + "/lib"},
                                       {"java.library.path",
                                        library_path != nullptr ? fmt::format("{}:{}", library_path, kSystemLibraryPath)
                                                                : std::string(kSystemLibraryPath)},
                                       {"java.class.path", ""}});
  if (options().execution_mode != ExecutionMode::kInterpreted)
    properties.push_back({"sun.management.compiler", "Hearth JIT"});
  const auto own_count = std::ssize(properties);

  for (const Options::Property& given : options().properties) {
    const auto own_end = properties.begin() + own_count;
    const auto own = std::ranges::find(properties.begin(), own_end, given.name, &Options::Property::name);
    if (own == own_end) {
      properties.push_back(given);
    } else if (given.name == "sun.boot.library.path") {
      own->value += ":" + given.value;  // The JDK's own libraries must stay within reach.
    } else if (own >= properties.begin() + fixed_count) {
      own->value = given.value;
    }
  }
  return properties;
}

std::vector<Options::Property>& all_properties() {
  static Immortal<std::vector<Options::Property>> properties(gather_properties());
  return *properties;
}

}  // namespace

const char* execution_mode_name() {
  switch (options().execution_mode) {
    case ExecutionMode::kInterpreted: return "interpreted mode";
    case ExecutionMode::kCompiled: return "compiled mode";
    default: return "mixed mode";
  }
}

const std::string& java_home() {
  static Immortal<std::string> home(find_java_home());
  return *home;
}

std::string joined_vm_arguments() {
  std::string text;
  for (const std::string& argument : options().vm_arguments) text.append(text.empty() ? "" : " ").append(argument);
  return text;
}

std::span<const Options::Property> system_properties() { return all_properties(); }

const char* find_system_property(std::string_view name) {
  const auto found = std::ranges::find(all_properties(), name, &Options::Property::name);
  return found != all_properties().end() ? found->value.c_str() : nullptr;
}

void set_system_property(std::string_view name, std::string_view value) {
  std::erase_if(all_properties(), [&](const Options::Property& each) { return each.name == name; });
  all_properties().push_back({std::string(name), std::string(value)});
}

}  // namespace hearth
