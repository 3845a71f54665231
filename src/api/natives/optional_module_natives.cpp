// The natives behind the vector API and the foreign linker.
#include "api/natives/native_table.h"
#include "runtime/exceptions.h"

namespace hearth {
namespace {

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

constexpr std::string_view kVectorSupport = "jdk/internal/vm/vector/VectorSupport";

constexpr std::array kNatives = {
    native<register_vector_natives>(kVectorSupport, "registerNatives"),
    native<max_lane_count>(kVectorSupport, "getMaxLaneCount"),
    native<refuse_foreign_linker>("jdk/internal/invoke/NativeEntryPoint", "registerNatives"),
    native<refuse_foreign_linker>("jdk/internal/foreign/abi/ProgrammableInvoker", "registerNatives"),
    native<refuse_foreign_linker>("jdk/internal/foreign/abi/ProgrammableUpcallHandler", "registerNatives"),
    native<refuse_foreign_linker>("jdk/internal/foreign/abi/UpcallStubs", "registerNatives"),
};

}  // namespace

NativeTable optional_module_natives() { return kNatives; }

}  // namespace hearth
