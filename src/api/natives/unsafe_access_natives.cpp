// Unsafe's loads, stores, atomic updates and bulk operations. The first Ref of each function is the Unsafe itself.
#include <atomic>
#include <cstring>

#include "api/natives/native_table.h"
#include "api/natives/raw_access.h"
#include "heap/access.h"
#include "runtime/kernels/copy.h"

namespace hearth {
namespace {

// Memory may hold any byte where Java expects a boolean.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

template <class T>
Stored<T>* cell(Ref base, int64_t offset) {
  return static_cast<Stored<T>*>(unsafe_address(base, offset));
}

template <class T>
void after_store(Ref base, int64_t offset) {
  if constexpr (std::is_same_v<T, Ref>) {
    if (base) mark_card(cell<Ref>(base, offset));
  }
}

template <class T, int kOrder>
Result<T> load(Mutator& m, Ref /*unsafe*/, Ref base, int64_t offset) {
  Stored<T> value{};
  TRY(access_memory(m, !base.is_null(), [&] { __atomic_load(cell<T>(base, offset), &value, kOrder); }));
  return static_cast<T>(value);
}

template <class T, int kOrder>
Result<void> store(Mutator& m, Ref /*unsafe*/, Ref base, int64_t offset, T value) {
  Stored<T> stored = value;
  TRY(access_memory(m, !base.is_null(), [&] { __atomic_store(cell<T>(base, offset), &stored, kOrder); }));
  after_store<T>(base, offset);
  return {};
}

template <class T>
Result<T> compare_and_exchange(Mutator& m, Ref /*unsafe*/, Ref base, int64_t offset, T expected, T value) {
  TRY(access_memory(m, !base.is_null(), [&] {
    __atomic_compare_exchange(cell<T>(base, offset), &expected, &value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  }));
  after_store<T>(base, offset);
  return expected;
}

template <class T>
Result<bool> compare_and_set(Mutator& m, Ref unsafe, Ref base, int64_t offset, T expected, T value) {
  return TRY(compare_and_exchange(m, unsafe, base, offset, expected, value)) == expected;
}

template <std::memory_order kOrder>
void fence(Mutator& /*m*/) {
  std::atomic_thread_fence(kOrder);
}

Result<void> set_memory(Mutator& m, Ref /*unsafe*/, Ref base, int64_t offset, int64_t bytes, int8_t value) {
  return access_memory(m, !base.is_null(), [&] { std::memset(unsafe_address(base, offset), value, bytes); });
}

Result<void> copy_memory(Mutator& m, Ref /*unsafe*/, Ref from, int64_t from_offset, Ref to, int64_t to_offset,
                         int64_t bytes) {
  return access_memory(m, from && to, [&] {
    kernels::move_elements(unsafe_address(to, to_offset), unsafe_address(from, from_offset), bytes);
  });
}

Result<void> copy_swap_memory(Mutator& m, Ref /*unsafe*/, Ref from, int64_t from_offset, Ref to, int64_t to_offset,
                              int64_t bytes, int64_t element_size) {
  return access_memory(m, from && to, [&] {
    kernels::move_swapped(unsafe_address(to, to_offset), unsafe_address(from, from_offset), bytes, element_size);
  });
}

constexpr std::string_view kUnsafe = "jdk/internal/misc/Unsafe";

// clang-format off
#define ACCESSORS(Name, T)                                             \
  native<load<T, __ATOMIC_RELAXED>>(kUnsafe, "get" #Name),             \
  native<load<T, __ATOMIC_SEQ_CST>>(kUnsafe, "get" #Name "Volatile"),  \
  native<store<T, __ATOMIC_RELAXED>>(kUnsafe, "put" #Name),            \
  native<store<T, __ATOMIC_SEQ_CST>>(kUnsafe, "put" #Name "Volatile")
#define ATOMIC_UPDATES(Name, T)                                \
  native<compare_and_set<T>>(kUnsafe, "compareAndSet" #Name),  \
  native<compare_and_exchange<T>>(kUnsafe, "compareAndExchange" #Name)
// clang-format on

constexpr std::array kNatives = {
    ACCESSORS(Boolean, bool),
    ACCESSORS(Byte, int8_t),
    ACCESSORS(Short, int16_t),
    ACCESSORS(Char, uint16_t),
    ACCESSORS(Int, int32_t),
    ACCESSORS(Long, int64_t),
    ACCESSORS(Float, float),
    ACCESSORS(Double, double),
    ACCESSORS(Reference, Ref),
    ATOMIC_UPDATES(Int, int32_t),
    ATOMIC_UPDATES(Long, int64_t),
    ATOMIC_UPDATES(Reference, Ref),
    native<fence<std::memory_order_acquire>>(kUnsafe, "loadFence"),
    native<fence<std::memory_order_release>>(kUnsafe, "storeFence"),
    native<fence<std::memory_order_seq_cst>>(kUnsafe, "fullFence"),
    native<set_memory>(kUnsafe, "setMemory0"),
    native<copy_memory>(kUnsafe, "copyMemory0"),
    native<copy_swap_memory>(kUnsafe, "copySwapMemory0"),
};

}  // namespace

NativeTable unsafe_access_natives() { return kNatives; }

}  // namespace hearth
