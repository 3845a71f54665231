// The compression functions of MD5, SHA-1 and SHA-2.
#include "api/natives/array_ranges.h"
#include "api/natives/library_fields.h"
#include "api/natives/native_table.h"
#include "runtime/kernels/digest.h"

namespace hearth {
namespace {

template <class Word>
Word* words_in(Ref holder, const Field& field) {
  return holder.field<Ref>(field.offset).elements<Word>().data();
}

template <auto kCompress>
Result<void> compress(Mutator& m, Ref digest, Ref bytes, int32_t start) {
  static const Field& state = library_field(digest.cls(), "state");
  kCompress(words_in<uint32_t>(digest, state), TRY(checked_range<uint8_t>(m, bytes, start, 64)).data());
  return {};
}

template <class Word, auto kCompress>
Result<void> sha2(Mutator& m, Ref digest, Ref bytes, int32_t start) {
  static const Field& state = library_field(digest.cls(), "state");
  static const Field& constants = library_field(digest.cls(), "ROUND_CONSTS");
  const uint8_t* block = TRY(checked_range<uint8_t>(m, bytes, start, 16 * sizeof(Word))).data();
  kCompress(words_in<Word>(digest, state), block, words_in<Word>(constants.holder->mirror, constants));
  return {};
}

// The first two need no special instructions.
constexpr std::array kNatives = {
    native<compress<kernels::md5>>("sun/security/provider/MD5", "implCompress0", "([BI)V"),
    native<sha2<uint64_t, kernels::sha512>>("sun/security/provider/SHA5", "implCompress0", "([BI)V"),
    native<sha2<uint32_t, kernels::sha256>>("sun/security/provider/SHA2", "implCompress0", "([BI)V"),
    native<compress<kernels::sha1>>("sun/security/provider/SHA", "implCompress0", "([BI)V"),
};

}  // namespace

NativeTable digest_intrinsics() { return NativeTable(kNatives).first(kernels::has_sha() ? kNatives.size() : 2); }

}  // namespace hearth
