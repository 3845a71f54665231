// jdk.internal.perf.Perf: the class library's own counters, and the way in which jps and jstat read those of a VM.
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "api/natives/native_table.h"
#include "base/files.h"
#include "base/os.h"
#include "model/loader_data.h"
#include "runtime/exceptions.h"
#include "runtime/strings.h"
#include "runtime/upcalls.h"
#include "vm/counter_file.h"

namespace hearth {
namespace {

// Other VMs' files, by address.
using Mappings = Guarded<std::map<uintptr_t, MappedFile>, Rank::kService>;
Mappings& mappings() {
  static Immortal<Mappings> all;
  return *all;
}

Result<Ref> new_buffer(Mutator& m, std::span<const uint8_t> memory) {
  static constinit KnownMethod wrap{Known::kDirectByteBuffer, "<init>", "(JI)V"};
  return construct(m, wrap, address_of(memory.data()), static_cast<int32_t>(memory.size()));
}

Result<Ref> new_counter(Mutator& m, Ref name, int32_t variability, int32_t units, std::span<const uint8_t> value,
                        int32_t capacity) {
  if (name.is_null()) return raise(m, Known::kNullPointerException);
  if (variability < CounterKind::kConstant || variability > CounterKind::kVariable || units < CounterKind::kNone ||
      units > CounterKind::kHertz || capacity < 0) {
    return raise(m, Known::kIllegalArgumentException, "invalid variability, units or length of a counter");
  }
  const std::span<uint8_t> memory = LoaderData::boot().make_array<uint8_t>(capacity);
  std::ranges::copy(value.first(std::min(value.size(), memory.size())), memory.begin());
  add_java_counter(text_of(name),
                   {static_cast<CounterKind::Units>(units), static_cast<CounterKind::Variability>(variability)},
                   memory);
  return new_buffer(m, memory);
}

Result<Ref> create_long(Mutator& m, Ref /*perf*/, Ref name, int32_t variability, int32_t units, int64_t value) {
  return new_counter(m, name, variability, units, std::bit_cast<std::array<uint8_t, sizeof value>>(value),
                     sizeof value);
}

Result<Ref> create_byte_array(Mutator& m, Ref /*perf*/, Ref name, int32_t variability, int32_t units, Ref value,
                              int32_t capacity) {
  if (value.is_null()) return raise(m, Known::kNullPointerException);
  if (units != CounterKind::kString) return raise(m, Known::kIllegalArgumentException, "a counter of bytes holds text");
  return new_counter(m, name, variability, units, value.elements<uint8_t>(), capacity);
}

std::span<const uint8_t> own_counters(Mutator& m) {
  const Blocked blocked(m);
  return publish_counters();
}

Result<Ref> attach(Mutator& m, Ref /*perf*/, Ref /*user*/, int32_t process, int32_t mode) {
  if (process == 0 || process == getpid()) return new_buffer(m, own_counters(m));
  if (mode != 0) return raise(m, Known::kIllegalArgumentException, "Unsupported access mode");
  const std::string path = process > 0 ? find_counter_file(process) : "";
  if (path.empty())
    return raise(m, Known::kIllegalArgumentException, "Could not map vmid {} to a VM's counters", process);
  std::optional<MappedFile> file = MappedFile::open(path);
  if (!file)
    return raise(m, errno == EACCES ? Known::kIllegalArgumentException : Known::kIoException, "{}: {}", path,
                 std::strerror(errno));
  const std::span<const uint8_t> memory = file->bytes();
  if (memory.empty() || memory.size() > INT32_MAX) return raise(m, Known::kIoException, "{} holds no counters", path);
  mappings().lock()->emplace(address_of(memory.data()), std::move(*file));
  return new_buffer(m, memory);
}

void detach(Mutator& /*m*/, Ref /*perf*/, Ref buffer) { mappings().lock()->erase(get(buffer, field::Buffer_address)); }

int64_t ticks(Mutator& /*m*/) { return uptime_nanos(); }
int64_t ticks_per_second(Mutator& /*m*/) { return 1'000'000'000; }

constexpr std::string_view kPerf = "jdk/internal/perf/Perf";

constexpr std::array kNatives = {
    native<do_nothing>(kPerf, "registerNatives"),
    native<create_long>(kPerf, "createLong"),
    native<create_byte_array>(kPerf, "createByteArray"),
    native<attach>(kPerf, "attach"),
    native<detach>(kPerf, "detach"),
    native<ticks>(kPerf, "highResCounter"),
    native<ticks_per_second>(kPerf, "highResFrequency"),
};

}  // namespace

NativeTable perf_natives() { return kNatives; }

}  // namespace hearth
