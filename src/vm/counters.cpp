#include "vm/counters.h"

#include <fmt/core.h>

#include "base/options.h"
#include "base/os.h"
#include "heap/collector.h"
#include "observe/compiler_statistics.h"
#include "runtime/class_loading.h"
#include "runtime/java_threads.h"
#include "vm/lifecycle.h"
#include "vm/properties.h"

namespace hearth {
namespace {

using enum CounterKind::Units;
using enum CounterKind::Variability;

constexpr CounterKind kSize{kBytes, kVariable};
constexpr CounterKind kCount{kEvents, kMonotonic};
constexpr CounterKind kTime{kTicks, kMonotonic};
constexpr CounterKind kPlain{kNone, kVariable};
constexpr size_t kLongestConstant = 4096;
constexpr size_t kLongestName = 160;

void write_constant(CounterWriter& out, std::string_view name, std::string_view value) {
  out.text(name, kConstant, value, std::min(value.size() + 1, kLongestConstant));
}

void write_process(CounterWriter& out) {
  out.number("sun.os.hrt.frequency", {kHertz, kConstant}, 1'000'000'000);
  out.number("sun.os.hrt.ticks", kTime, uptime_nanos());
  out.number("sun.rt.createVmBeginTime", kPlain, vm_start_millis());
  out.number("sun.rt.vmInitDoneTime", kPlain, vm_ready_millis());
  const char* command = options().property("sun.java.command");
  write_constant(out, "sun.rt.javaCommand", command != nullptr ? command : "");
  write_constant(out, "java.rt.vmArgs", joined_vm_arguments());
  write_constant(out, "java.rt.vmFlags", "");
  // The first digit says whether tools may attach.
  write_constant(out, "sun.rt.jvmCapabilities", fmt::format("{:d}{:063}", !options().disable_attach_mechanism, 0));
  for (const Options::Property& property : system_properties()) {
    // The user's own may be secrets, and are not for this file.
    if (property.name.starts_with("java.vm.") || property.name == "java.home")
      write_constant(out, "java.property." + property.name, property.value);
  }
  const ThreadCounts threads = thread_counts();
  out.number("java.threads.started", kCount, threads.started);
  out.number("java.threads.live", kPlain, threads.live);
  out.number("java.threads.livePeak", kPlain, threads.peak);
  out.number("java.threads.daemon", kPlain, threads.daemons);
}

void write_classes(CounterWriter& out) {
  const ClassCounts classes = class_counts();
  out.number("java.cls.loadedClasses", kCount, classes.loaded);
  out.number("java.cls.unloadedClasses", kCount, classes.unloaded);
  out.number("sun.cls.loadedBytes", {kBytes, kMonotonic}, classes.loaded_bytes);
  out.number("sun.cls.unloadedBytes", {kBytes, kMonotonic}, classes.unloaded_bytes);
  out.number("sun.cls.time", kTime, classes.loading_nanos);
  // jstat adds those of a class data archive, and there is none.
  for (const char* name : {"java.cls.sharedLoadedClasses", "java.cls.sharedUnloadedClasses",
                           "sun.cls.sharedLoadedBytes", "sun.cls.sharedUnloadedBytes"})
    out.number(name, kCount, 0);
}

void write_compilers(CounterWriter& out) {
  const CompilerStatistics compilers = compiler_statistics();
  out.number("sun.ci.totalCompiles", kCount, compilers.bodies);
  out.number("sun.ci.totalBailouts", kCount, compilers.failures);
  out.number("sun.ci.totalInvalidates", kCount, compilers.invalidations);
  out.number("sun.ci.osrCompiles", kCount, compilers.loop_bodies);
  out.number("sun.ci.standardCompiles", kCount, compilers.bodies - compilers.loop_bodies);
  out.number("java.ci.totalTime", kTime, compilers.total_nanos);
  out.number("sun.ci.lastSize", kSize, compilers.last.bytecode_size);
  out.number("sun.ci.lastType", kPlain, raw(compilers.last.kind));
  out.text("sun.ci.lastMethod", kVariable, compilers.last.method.data(), kLongestName);
  out.number("sun.ci.lastFailedType", kPlain, raw(compilers.last_failed.kind));
  out.text("sun.ci.lastFailedMethod", kVariable, compilers.last_failed.method.data(), kLongestName);
}

void write_area(CounterWriter& out, std::string_view area, size_t least, size_t capacity, size_t most) {
  out.number(fmt::format("sun.gc.{}.minCapacity", area), kSize, least);
  out.number(fmt::format("sun.gc.{}.capacity", area), kSize, capacity);
  out.number(fmt::format("sun.gc.{}.maxCapacity", area), kSize, most);
}

void write_space(CounterWriter& out, std::string_view area, std::string_view name, const HeapUsage& usage,
                 size_t most) {
  write_constant(out, fmt::format("sun.gc.{}.name", area), name);
  write_area(out, area, usage.initial, usage.committed, most);
  out.number(fmt::format("sun.gc.{}.initCapacity", area), kSize, usage.initial);
  out.number(fmt::format("sun.gc.{}.used", area), kSize, usage.used);
}

void write_collector(CounterWriter& out, int number, std::string_view name, const CollectorRecord& record) {
  write_constant(out, fmt::format("sun.gc.collector.{}.name", number), name);
  out.number(fmt::format("sun.gc.collector.{}.invocations", number), kCount, record.count);
  out.number(fmt::format("sun.gc.collector.{}.time", number), kTime, record.total_nanos);
}

void write_heap(CounterWriter& out) {
  const SizingPolicy& policy = collector->policy();
  const HeapLimits& limits = policy.limits();
  const auto [eden, survivors, old] = heap_pool_usages();
  write_area(out, "generation.0", limits.min_eden, eden.committed + 2 * survivors.committed,
             limits.max_eden + 2 * limits.max_survivors());
  write_space(out, "generation.0.space.0", "eden", eden, limits.max_eden);
  // The survivors move from one space to the other at each collection.
  for (const int64_t index : {0, 1}) {
    const bool is_in_use = (heap_statistics.young.count + heap_statistics.full.count) % 2 == index;
    write_space(out, fmt::format("generation.0.space.{}", 1 + index), fmt::format("s{}", index),
                {0, is_in_use ? survivors.used : 0, survivors.committed, 0}, limits.max_survivors());
  }
  write_area(out, "generation.1", 0, old.committed, limits.max);
  write_space(out, "generation.1.space.0", "old", old, limits.max);
  const size_t metadata = metadata_bytes_used();
  write_space(out, "metaspace", "metaspace", {0, metadata, metadata, 0},
              std::min<size_t>(options().max_metaspace_size, kLowMemoryLimit));
  write_space(out, "compressedclassspace", "none", {}, 0);
  write_collector(out, 0, "Hearth Young", heap_statistics.young);
  write_collector(out, 1, "Hearth Full", heap_statistics.full);
  write_constant(out, "sun.gc.policy.name", "Hearth");
  out.number("sun.gc.policy.tenuringThreshold", kPlain, policy.tenuring_age());
  out.number("sun.gc.policy.maxTenuringThreshold", kPlain, status::kMaxAge);
  out.number("sun.gc.policy.desiredSurvivorSize", kSize, survivors.committed);
  out.text("sun.gc.lastCause", kVariable, load_acquire(heap_statistics.last_cause), kLongestName);
  out.text("sun.gc.cause", kVariable, load_acquire(heap_statistics.present_cause), kLongestName);
}

}  // namespace

void write_vm_counters(CounterWriter& out) {
  write_process(out);
  write_classes(out);
  write_compilers(out);
  write_heap(out);
}

}  // namespace hearth
