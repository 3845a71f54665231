#include "api/jfr/periodic_events.h"

#include <link.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <set>

#include "base/files.h"
#include "base/flags.h"
#include "base/text.h"
#include "base/version.h"
#include "heap/heap.h"
#include "heap/statistics.h"
#include "heap/workers.h"
#include "observe/jfr/chunk_file.h"
#include "observe/jfr/sinks.h"
#include "observe/load_meter.h"
#include "observe/x64/processor_names.h"
#include "runtime/class_loading.h"
#include "runtime/java_threads.h"
#include "vm/lifecycle.h"
#include "vm/properties.h"
#include "vm/thread_dump.h"

namespace hearth::jfr {
namespace {

using enum Type;

void record_vm(const Occasion& occasion) {
  std::string arguments;
  for (const std::string& each : options().vm_arguments) arguments.append(arguments.empty() ? "" : " ").append(each);
  const char* command = options().property("sun.java.command");
  const auto version = std::ranges::find(system_properties(), "java.vm.version", &Options::Property::name);
  record(kJVMInformation, occasion, kVmName,
         fmt::format("{} ({}) for linux-amd64, Hearth {}", kVmName, version->value, hearth_version()),
         arguments.empty() ? std::string_view() : arguments, std::string_view(),
         command != nullptr ? command : std::string_view(), vm_start_millis(), getpid());
}

void record_flags(Type type, const Occasion& occasion) {
  constexpr char kOrigins[][24] = {"Default",     "Command line", "Management",      "Environment variable",
                                   "Config file", "Ergonomic",    "Attach on demand"};
  constexpr Type kTypeOfValue[] = {kBooleanFlag, kLongFlag, kDoubleFlag, kStringFlag};
  for (const Flag& flag : all_flags()) {
    const FlagValue value = flag.has_field() ? flag_value(flag) : FlagValue();
    if (!flag.has_field() || kTypeOfValue[value.index()] != type) continue;
    const Label origin{kFlagValueOrigin, kOrigins[raw(flag_origin(flag)) - raw(FlagOrigin::kDefault)]};
    std::visit([&](const auto& each) { record(type, occasion, flag.name, each, origin); }, value);
  }
}

void record_thread_allocations(const Occasion& occasion) {
  for_each_thread([&](const Thread& thread) {
    if (thread.java_thread) record(kThreadAllocationStatistics, occasion, allocated_bytes(thread), &thread);
  });
}

void record_system(const Occasion& occasion) {
  utsname names{};
  uname(&names);
  record(kOSInformation, occasion,
         fmt::format("{}uname: {} {} {} {}\n", read_file("/etc/os-release").value_or(""), names.sysname, names.release,
                     names.version, names.machine));
}

void record_processors(const Occasion& occasion) {
  std::set<std::string> sockets;
  std::set<std::pair<std::string, std::string>> cores;
  for (int cpu = 0; cpu < get_nprocs_conf(); ++cpu) {
    const std::string topology = fmt::format("/sys/devices/system/cpu/cpu{}/topology/", cpu);
    const std::string socket = read_file(topology + "physical_package_id").value_or("");
    sockets.insert(socket);
    cores.emplace(socket, read_file(topology + "core_id").value_or(std::to_string(cpu)));
  }
  const ProcessorNames names = processor_names();
  record(kCPUInformation, occasion, names.model, fmt::format("Brand: {}, Vendor: {}", names.model, names.vendor),
         sockets.size(), cores.size(), get_nprocs());
}

// As shares of the whole machine, since the last such event.
void record_load(const Occasion& occasion) {
  struct Reading {
    LoadMeter machine;
    int64_t time = 0;
    int64_t user = 0;
    int64_t system = 0;
  };
  static constinit Guarded<Reading, Rank::kService> reading;
  auto last = reading.lock();
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const int64_t time = uptime_nanos();
  const auto available = static_cast<float>((time - std::exchange(last->time, time)) * get_nprocs());
  const auto share = [&](timeval used, int64_t& before) {
    const int64_t nanos = used.tv_sec * 1'000'000'000 + used.tv_usec * 1000;
    return std::min(static_cast<float>(nanos - std::exchange(before, nanos)) / available, 1.0F);
  };
  const float user = share(usage.ru_utime, last->user);
  const float system = std::min(share(usage.ru_stime, last->system), 1 - user);
  const float machine = static_cast<float>(last->machine.read().machine) / static_cast<float>(100 * get_nprocs());
  record(kCPULoad, occasion, user, system, std::max(machine, user + system));
}

void record_libraries(Occasion occasion) {
  const auto record_one = [](dl_phdr_info* library, size_t /*size*/, void* when) {
    uintptr_t top = library->dlpi_addr;
    for (const ElfW(Phdr) & segment : std::span(library->dlpi_phdr, library->dlpi_phnum))
      top = std::max(top, library->dlpi_addr + segment.p_vaddr + segment.p_memsz);
    if (*library->dlpi_name != '\0')
      record(kNativeLibrary, *static_cast<Occasion*>(when), std::string_view(library->dlpi_name), library->dlpi_addr,
             top);
    return 0;
  };
  dl_iterate_phdr(record_one, &occasion);
}

}  // namespace

void record_periodic(Mutator& m, Type type, const Occasion& occasion) {
  constexpr int64_t kNoPauseTarget = INT64_MIN;
  switch (type) {
    case kJVMInformation: return record_vm(occasion);
    case kInitialSystemProperty:
      for (const Options::Property& each : system_properties()) record(type, occasion, each.name, each.value);
      return;
    case kBooleanFlag:
    case kLongFlag:
    case kDoubleFlag:
    case kStringFlag: return record_flags(type, occasion);
    case kGCConfiguration:
      return record(type, occasion, Label{kGCName, kYoungName}, Label{kGCName, kFullName}, max_gc_workers(), 0, true,
                    false, options().disable_explicit_gc, kNoPauseTarget, 0);
    case kGCHeapConfiguration:
      return record(type, occasion, heap_usage().initial, heap_usage().max, heap_usage().initial, true,
                    Label{kNarrowOopMode, "Zero based"}, kObjectAlignment, 32);
    case kClassLoadingStatistics: return record(type, occasion, class_counts().loaded, class_counts().unloaded);
    case kJavaThreadStatistics: {
      const ThreadCounts counts = thread_counts();
      return record(type, occasion, counts.live, counts.daemons, counts.started, counts.peak);
    }
    case kThreadAllocationStatistics: return record_thread_allocations(occasion);
    case kThreadDump: return record(type, occasion, thread_dump(m, {}));
    case kOSInformation: return record_system(occasion);
    case kInitialEnvironmentVariable:
      for (char** each = environ; *each != nullptr; ++each)
        record(type, occasion, cut(*each, '=').first, cut(*each, '=').second);
      return;
    case kCPUInformation: return record_processors(occasion);
    case kCPUTimeStampCounter: return record(type, occasion, false, false, kTicksPerSecond, kTicksPerSecond);
    case kCPULoad: return record_load(occasion);
    case kPhysicalMemory: return record(type, occasion, physical_memory(), physical_memory() - free_physical_memory());
    case kNativeLibrary: return record_libraries(occasion);
    default: return record_compiler_state(type, occasion);
  }
}

}  // namespace hearth::jfr
