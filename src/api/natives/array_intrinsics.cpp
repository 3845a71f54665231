// Comparisons of arrays and buffers.
#include "api/natives/native_table.h"
#include "api/natives/raw_access.h"
#include "model/class.h"
#include "runtime/kernels/text.h"

namespace hearth {
namespace {

bool equals(Mutator& /*m*/, Ref one, Ref other) {
  if (one == other) return true;
  if (one.is_null() || other.is_null() || one.length() != other.length()) return false;
  const size_t bytes = static_cast<size_t>(one.length()) << one.cls().element_shift;
  return kernels::mismatch(one.elements<uint8_t>().data(), other.elements<uint8_t>().data(), bytes) == bytes;
}

Result<int32_t> mismatch(Mutator& m, Ref one, int64_t one_offset, Ref other, int64_t other_offset, int32_t length,
                         int32_t element_shift) {
  int32_t found = 0;
  TRY(access_memory(m, one && other, [&] {
    found = kernels::mismatch_of_elements(unsafe_address(one, one_offset), unsafe_address(other, other_offset), length,
                                          element_shift);
  }));
  return found;
}

constexpr std::array kNatives = {
    native<equals>("java/util/Arrays", "equals", "([B[B)Z"),
    native<equals>("java/util/Arrays", "equals", "([C[C)Z"),
    native<mismatch>("jdk/internal/util/ArraysSupport", "vectorizedMismatch",
                     "(Ljava/lang/Object;JLjava/lang/Object;JII)I"),
};

}  // namespace

NativeTable array_intrinsics() { return kNatives; }

}  // namespace hearth
