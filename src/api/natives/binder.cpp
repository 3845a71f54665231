#include "api/natives/binder.h"

#include "api/jfr/flight_recorder.h"
#include "api/jni/lookup.h"
#include "api/natives/native_table.h"
#include "api/natives/raw_access.h"
#include "api/whitebox/white_box.h"
#include "model/class.h"

namespace hearth {
namespace {

class TableBinder final : public NativeBinder {
 public:
  VmNative find_vm_native(Method& method) override {
    const std::string_view holder = method.holder->name;
    const bool is_white_box = holder == "sun/hotspot/WhiteBox" || holder == "jdk/test/whitebox/WhiteBox";
    if (is_white_box) return find_white_box_native(method.name());
    if (holder == "jdk/jfr/internal/JVM") return jfr::find_native(method);
    const uint64_t name_key = native_key(method.name(), native_key(".", native_key(holder)));
    const uint64_t exact_key = native_key(method.descriptor(), name_key);
    const uint64_t loose_key = method.is_native() ? name_key : exact_key;
    for (const NativeTable table :
         {object_natives(), class_natives(), system_natives(), unsafe_natives(), unsafe_access_natives(),
          method_handle_natives(), optional_module_natives(), perf_natives(), string_intrinsics(), array_intrinsics(),
          arithmetic_intrinsics(), checksum_intrinsics(), cipher_intrinsics(), digest_intrinsics(),
          base64_intrinsics()}) {
      for (const NativeEntry& entry : table) {
        if (entry.key == exact_key || entry.key == loose_key) return entry.function;
      }
    }
    return nullptr;
  }

  Result<const void*> find_jni_function(Mutator& m, Method& method) override {
    return hearth::find_jni_function(m, method);
  }
};

constinit TableBinder binder;

}  // namespace

void install_native_binder() {
  native_binder = &binder;
  install_bus_error_recovery();
  jfr::install_event_class_hooks();
}

}  // namespace hearth
