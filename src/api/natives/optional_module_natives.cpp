// The natives behind performance counters, the vector API, the foreign linker and Flight Recorder.
#include <algorithm>

#include "api/natives/native_table.h"
#include "base/os.h"
#include "model/loader_data.h"
#include "runtime/exceptions.h"
#include "runtime/upcalls.h"

namespace hearth {
namespace {

// A counter lives as long as the process. It is in private memory, where no tool sees it.
Result<Ref> new_counter(Mutator& m, std::span<const uint8_t> value, int32_t capacity) {
  static constinit KnownMethod wrap{Known::kDirectByteBuffer, "<init>", "(JI)V"};
  const std::span<uint8_t> memory = LoaderData::boot().make_array<uint8_t>(capacity);
  std::ranges::copy(value.first(std::min(value.size(), memory.size())), memory.begin());
  return construct(m, wrap, address_of(memory.data()), capacity);
}

Result<Ref> create_long(Mutator& m, Ref /*perf*/, Ref /*name*/, int32_t /*variability*/, int32_t /*units*/,
                        int64_t value) {
  return new_counter(m, std::bit_cast<std::array<uint8_t, sizeof value>>(value), sizeof value);
}

Result<Ref> create_byte_array(Mutator& m, Ref /*perf*/, Ref /*name*/, int32_t /*variability*/, int32_t /*units*/,
                              Ref value, int32_t capacity) {
  if (value.is_null()) return raise(m, Known::kNullPointerException);
  if (capacity < 0) return raise(m, Known::kIllegalArgumentException, "negative counter length");
  return new_counter(m, value.elements<uint8_t>(), capacity);
}

Result<Ref> attach(Mutator& m) {
  return raise(m, Known::kIllegalArgumentException, "Hearth does not implement Perf.attach");
}

int64_t ticks(Mutator& /*m*/) { return uptime_nanos(); }
int64_t ticks_per_second(Mutator& /*m*/) { return 1'000'000'000; }

int32_t register_vector_natives(Mutator& /*m*/) { return 0; }

// Vector operations run as their Java fallbacks. The preferred shape is 128 bits, which every x86-64 has.
int32_t max_lane_count(Mutator& /*m*/, Ref element_mirror) {
  constexpr uint32_t kVectorBytes = 16;
  const Class& element = class_of_mirror(element_mirror);
  return element.is_primitive() ? static_cast<int32_t>(kVectorBytes / size_of(element.element_type)) : -1;
}

Result<void> refuse_foreign_linker(Mutator& m) {
  return raise(m, Known::kUnsupportedOperationException, "Hearth does not implement the foreign linker");
}

// jdk.jfr.internal.JVMSupport takes this for a VM without Flight Recorder, and says so to its callers.
Result<void> refuse_flight_recorder(Mutator& m) {
  return raise(m, Known::kUnsatisfiedLinkError, "Hearth does not implement Flight Recorder");
}

constexpr std::string_view kPerf = "jdk/internal/perf/Perf";
constexpr std::string_view kVectorSupport = "jdk/internal/vm/vector/VectorSupport";

constexpr std::array kNatives = {
    native<do_nothing>(kPerf, "registerNatives"),
    native<create_long>(kPerf, "createLong"),
    native<create_byte_array>(kPerf, "createByteArray"),
    native<attach>(kPerf, "attach"),
    native<do_nothing>(kPerf, "detach"),
    native<ticks>(kPerf, "highResCounter"),
    native<ticks_per_second>(kPerf, "highResFrequency"),
    native<register_vector_natives>(kVectorSupport, "registerNatives"),
    native<max_lane_count>(kVectorSupport, "getMaxLaneCount"),
    native<refuse_foreign_linker>("jdk/internal/invoke/NativeEntryPoint", "registerNatives"),
    native<refuse_foreign_linker>("jdk/internal/foreign/abi/ProgrammableInvoker", "registerNatives"),
    native<refuse_foreign_linker>("jdk/internal/foreign/abi/ProgrammableUpcallHandler", "registerNatives"),
    native<refuse_foreign_linker>("jdk/internal/foreign/abi/UpcallStubs", "registerNatives"),
    native<refuse_flight_recorder>("jdk/jfr/internal/JVM", "registerNatives"),
};

}  // namespace

NativeTable optional_module_natives() { return kNatives; }

}  // namespace hearth
