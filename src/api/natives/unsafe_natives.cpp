// Unsafe's layout queries, allocation and services, and ScopedMemoryAccess. The first Ref of each function is the
// receiver.
#include <algorithm>
#include <cstdlib>
#include <vector>

#include "api/natives/native_blocks.h"
#include "api/natives/native_table.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/java_threads.h"
#include "runtime/linking.h"
#include "runtime/reflection.h"
#include "runtime/strings.h"
#include "thread/safepoint.h"
#include "thread/stack_walk.h"

namespace hearth {
namespace {

int64_t reallocate_memory(Mutator& /*m*/, Ref /*unsafe*/, int64_t address, int64_t bytes) {
  return reinterpret_cast<int64_t>(std::realloc(reinterpret_cast<void*>(address), bytes));
}
int64_t allocate_memory(Mutator& /*m*/, Ref /*unsafe*/, int64_t bytes) {
  return reinterpret_cast<int64_t>(allocate_native_block(bytes));
}
void free_memory(Mutator& /*m*/, Ref /*unsafe*/, int64_t address) {
  free_native_block(reinterpret_cast<void*>(address));
}

template <bool kIsStatic>
Result<int64_t> field_offset(Mutator& m, Ref /*unsafe*/, Ref reflected) {
  const Field& member = field_of_reflected(reflected);
  if (member.is_static() != kIsStatic) return raise(m, Known::kIllegalArgumentException);
  return member.offset;
}

Result<Ref> static_field_base(Mutator& m, Ref /*unsafe*/, Ref reflected) {
  const Field& member = field_of_reflected(reflected);
  if (!member.is_static()) return raise(m, Known::kIllegalArgumentException);
  return member.holder->mirror;
}

Result<int64_t> field_offset_by_name(Mutator& m, Ref /*unsafe*/, Ref mirror, Ref name) {
  const std::string text = text_of(name);
  for (const Field& member : class_of_mirror(mirror).fields) {
    if (member.name() == text) return member.offset;
  }
  return raise(m, Known::kInternalError, "{}", text);
}

Result<int32_t> array_index_scale(Mutator& m, Ref /*unsafe*/, Ref mirror) {
  const Class& cls = class_of_mirror(mirror);
  if (!cls.is_array())
    return raise(m, Known::kIllegalArgumentException, "{} is not an array class", cls.external_name());
  return 1 << cls.element_shift;
}

Result<int32_t> array_base_offset(Mutator& m, Ref unsafe, Ref mirror) {
  TRY(array_index_scale(m, unsafe, mirror));
  return kArrayElementsOffset;
}

bool should_be_initialized(Mutator& /*m*/, Ref /*unsafe*/, Ref mirror) {
  return !class_of_mirror(mirror).is_initialized();
}

Result<void> initialize(Mutator& m, Ref /*unsafe*/, Ref mirror) {
  return ensure_initialized(m, class_of_mirror(mirror));
}

Result<Ref> instantiate(Mutator& m, Ref /*unsafe*/, Ref mirror) {
  if (mirror.is_null()) return raise(m, Known::kNullPointerException);
  return instantiate_checked(m, class_of_mirror(mirror));
}

Result<Ref> define(Mutator& m, Ref /*unsafe*/, Ref name, Ref bytes, int32_t offset, int32_t length, Ref loader,
                   Handle domain) {
  if (bytes.is_null()) return raise(m, Known::kNullPointerException);
  if ((offset | length) < 0 || length > bytes.length() - offset)
    return raise(m, Known::kArrayIndexOutOfBoundsException);
  const std::span<const uint8_t> in_heap = bytes.elements<uint8_t>().subspan(offset, length);
  const std::vector<uint8_t> copy(in_heap.begin(), in_heap.end());
  const std::string text = name.is_null() ? "" : internal_name_of(name);
  const ClassDefinition definition{
      .bytes = copy, .name = name.is_null() ? std::string_view() : text, .protection_domain = domain};
  return TRY(define_class(m, loader_data_of(loader), definition))->mirror;
}

Result<void> throw_exception(Mutator& m, Ref /*unsafe*/, Ref throwable) {
  return throwable.is_null() ? raise(m, Known::kNullPointerException) : raise(m, throwable);
}

void park(Mutator& m, Ref /*unsafe*/, bool is_absolute, int64_t time) { park_thread(m, is_absolute, time); }

void unpark(Mutator& /*m*/, Ref /*unsafe*/, Ref thread) {
  if (thread) unpark_thread(thread);
}

int32_t load_average(Mutator& /*m*/, Ref /*unsafe*/, Ref averages, int32_t count) {
  return getloadavg(averages.elements<double>().data(), count);
}

Ref uncompressed_object(Mutator& /*m*/, Ref /*unsafe*/, int64_t address) {
  return Ref::at(*reinterpret_cast<const uintptr_t*>(address));
}

// Java calls these only if UnsafeConstants gives a flush size, which it does not.
Result<void> write_back(Mutator& m) {
  return raise(m, Known::kUnsupportedOperationException, "Hearth does not implement Unsafe.writeback");
}

bool is_using_scope(const Thread& thread, Ref scope) {
  // A @Scoped method makes only shallow calls.
  constexpr int kFramesToSearch = 10;
  bool is_found = false;
  FrameCursor cursor(thread);
  for (int depth = 0; depth < kFramesToSearch && !cursor.done(); ++depth, cursor.next()) {
    if (!cursor.method().has(Method::kScoped)) continue;
    cursor.for_each_slot([&](bool /*is_local*/, bool is_reference, Slot bits) {
      is_found |= is_reference && from_slot<Ref>(bits) == scope;
    });
  }
  return is_found;
}

bool close_scope(Mutator& m, Ref /*access*/, Handle scope) {
  const StoppedWorld world(m);
  return std::ranges::none_of(world.threads(), [&](const Thread* thread) { return is_using_scope(*thread, *scope); });
}

constexpr std::string_view kUnsafe = "jdk/internal/misc/Unsafe";
constexpr std::string_view kScopedMemoryAccess = "jdk/internal/misc/ScopedMemoryAccess";

constexpr std::array kNatives = {
    native<do_nothing>(kUnsafe, "registerNatives"),
    native<allocate_memory>(kUnsafe, "allocateMemory0"),
    native<reallocate_memory>(kUnsafe, "reallocateMemory0"),
    native<free_memory>(kUnsafe, "freeMemory0"),
    native<field_offset<false>>(kUnsafe, "objectFieldOffset0"),
    native<field_offset_by_name>(kUnsafe, "objectFieldOffset1"),
    native<field_offset<true>>(kUnsafe, "staticFieldOffset0"),
    native<static_field_base>(kUnsafe, "staticFieldBase0"),
    native<array_base_offset>(kUnsafe, "arrayBaseOffset0"),
    native<array_index_scale>(kUnsafe, "arrayIndexScale0"),
    native<should_be_initialized>(kUnsafe, "shouldBeInitialized0"),
    native<initialize>(kUnsafe, "ensureClassInitialized0"),
    native<instantiate>(kUnsafe, "allocateInstance"),
    native<define>(kUnsafe, "defineClass0"),
    native<throw_exception>(kUnsafe, "throwException"),
    native<park>(kUnsafe, "park"),
    native<unpark>(kUnsafe, "unpark"),
    native<load_average>(kUnsafe, "getLoadAverage0"),
    native<uncompressed_object>(kUnsafe, "getUncompressedObject"),
    native<write_back>(kUnsafe, "writeback0"),
    native<write_back>(kUnsafe, "writebackPreSync0"),
    native<write_back>(kUnsafe, "writebackPostSync0"),
    native<do_nothing>(kScopedMemoryAccess, "registerNatives"),
    native<close_scope>(kScopedMemoryAccess, "closeScope0"),
};

}  // namespace

NativeTable unsafe_natives() { return kNatives; }

}  // namespace hearth
