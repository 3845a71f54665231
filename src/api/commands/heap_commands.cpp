// GC.*
#include "api/commands/command.h"
#include "base/text.h"
#include "heap/spaces.h"
#include "heap/statistics.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/linking.h"
#include "runtime/strings.h"
#include "runtime/upcalls.h"
#include "vm/class_histogram.h"
#include "vm/heap_dump.h"

namespace hearth::commands {
namespace {

using enum Parameter::Type;
using enum Parameter::Kind;

Result<std::string> collect(Mutator& m, const Arguments& /*arguments*/) {
  collect_all(m, GcCause::kDiagnostic);
  return "";
}

Result<std::string> finalize(Mutator& m, const Arguments& /*arguments*/) {
  static constinit KnownMethod run{Known::kSystem, "runFinalization", "()V"};
  TRY(upcall(m, run));
  return "";
}

// The library counts them, in entries that have a className and an instanceCount.
Result<std::string> pending_finalizers(Mutator& m, const Arguments& /*arguments*/) {
  Class& counter = *TRY(load_class(m, LoaderData::boot(), "java/lang/ref/FinalizerHistogram"));
  TRY(ensure_initialized(m, counter));
  Method* count = counter.find_declared_method("getFinalizerHistogram", "()[Ljava/lang/ref/FinalizerHistogram$Entry;");
  std::string rows;
  for (const Ref entry : TRY(call<Ref>(m, *count)).elements<Ref>()) {
    const Class& type = entry.cls();
    rows += fmt::format(
        "{:10}  {}\n", entry.field<int32_t>(type.find_declared_field("instanceCount", "I")->offset),
        printable(text_of(entry.field<Ref>(type.find_declared_field("className", "Ljava/lang/String;")->offset))));
  }
  if (rows.empty()) return "No instances waiting for finalization found\n";
  return fmt::format("Unreachable instances waiting for finalization\n#instances  class name\n{:-<23}\n{}", "", rows);
}

Result<std::string> heap_info(Mutator& /*m*/, const Arguments& /*arguments*/) {
  const HeapUsage heap = heap_usage();
  const PoolUsages pools = heap_pool_usages();
  std::string text =
      fmt::format(" Hearth heap   total {}K, used {}K, max {}K [{:#018x}, {:#018x})\n", heap.committed / kKiB,
                  heap.used / kKiB, heap.max / kKiB, spaces->old.start(), spaces->end());
  const auto add = [&](std::string_view name, HeapPool pool) {
    const HeapUsage& usage = pools[raw(pool)];
    text += fmt::format("  {:<14} total {}K, used {}K\n", name, usage.committed / kKiB, usage.used / kKiB);
  };
  add("eden space", HeapPool::kEden);
  add("survivor space", HeapPool::kSurvivor);
  add("old generation", HeapPool::kOld);
  return text + fmt::format(" Metaspace       used {}K\n", metadata_bytes_used() / kKiB);
}

Objects objects_for(const Arguments& arguments) { return arguments.is_set("-all") ? Objects::kAll : Objects::kLive; }

Result<std::string> histogram(Mutator& m, const Arguments& arguments) {
  return class_histogram(m, objects_for(arguments));
}

Result<std::string> dump(Mutator& m, const Arguments& arguments) {
  const int64_t level = arguments.integer("-gz");
  if (arguments.find("-gz") && (level < 1 || level > kHighestGzipLevel))
    return raise(m, Known::kIllegalArgumentException, "Compression level out of range (1-9): {}", level);
  const HeapDumpOutcome outcome = dump_heap(
      m, {arguments.text("filename"), objects_for(arguments), static_cast<int>(level), arguments.is_set("-overwrite")});
  if (!outcome.succeeded) return raise(m, Known::kIoException, "{}", outcome.message);
  return fmt::format("Dumping heap to {} ...\n{}\n", arguments.text("filename"), outcome.message);
}

}  // namespace

void add_heap_commands(CommandTable& table) {
  constexpr const char* kCollects = "High: collects the whole heap";
  const Parameter all{"-all", "Collect only the young generation first, so old garbage is included", kBoolean};
  table.push_back({.name = "GC.run", .description = "Collect the whole heap.", .impact = kCollects, .run = collect});
  table.push_back({.name = "GC.run_finalization",
                   .description = "Run the finalizers that are due.",
                   .impact = "Medium",
                   .run = finalize});
  table.push_back({.name = "GC.finalizer_info",
                   .description = "Count the objects that wait for finalization.",
                   .impact = "Medium",
                   .run = pending_finalizers});
  table.push_back({.name = "GC.heap_info", .description = "Print the sizes of the heap's spaces.", .run = heap_info});
  table.push_back({.name = "GC.class_histogram",
                   .description = "Count the live objects of each class.",
                   .impact = kCollects,
                   .parameters = {all, {"-parallel", "Accepted; one thread counts", kInteger}},
                   .run = histogram});
  table.push_back({.name = "GC.heap_dump",
                   .description = "Write the live objects to an HPROF file that only its owner can read.",
                   .impact = kCollects,
                   .access = Command::Access::kAttachOnly,
                   .parameters = {all,
                                  {"-gz", "Compress with gzip, at a level from 1 to 9", kInteger},
                                  {"-overwrite", "Replace the file if it exists", kBoolean},
                                  {"filename", "The file; %p is the process id", kString, kMandatory}},
                   .run = dump});
}

}  // namespace hearth::commands
