// AES, GHASH, and the modes. A mode may have any block cipher; one other than AES is called block by block.
#include "api/natives/array_ranges.h"
#include "api/natives/library_fields.h"
#include "api/natives/native_table.h"
#include "runtime/kernels/cipher.h"
#include "runtime/members.h"
#include "runtime/upcalls.h"

namespace hearth {
namespace {

using kernels::kAesBlockSize;

kernels::AesKey key_of(Ref aes) {
  static const Field& key = library_field(aes.cls(), "K");
  return aes.field<Ref>(key.offset).elements<uint32_t>();
}

uint8_t* bytes_at(Ref array, int32_t index) { return array.elements<uint8_t>().data() + index; }

template <auto kTransform>
Result<void> aes_block(Mutator& m, Ref aes, Ref source, int32_t start, Ref target, int32_t target_start) {
  const uint8_t* from = TRY(checked_range<uint8_t>(m, source, start, kAesBlockSize)).data();
  kTransform(key_of(aes), TRY(checked_range<uint8_t>(m, target, target_start, kAesBlockSize)).data(), from, 1);
  return {};
}

// A FeedbackCipher at work on part of a message.
class Job {
 public:
  Job(Mutator& m, Handle mode, Handle source, int32_t start, int32_t count, Handle target, int32_t target_start)
      : m_(m),
        mode_(mode),
        source_(source),
        target_(target),
        start_(start),
        target_start_(target_start),
        left_(count) {}

  Result<void> check_ranges() const {
    TRY(checked_range<uint8_t>(m_, *source_, start_, left_));
    TRY(checked_range<uint8_t>(m_, *target_, target_start_, left_));
    return {};
  }

  int32_t left() const { return left_; }
  int32_t block_size() const {
    static const Field& size = library_field(mode_->cls(), "blockSize");
    return mode_->field<int32_t>(size.offset);
  }
  // These die when a cipher is called.
  uint8_t* from() const { return bytes_at(*source_, start_); }
  uint8_t* to() const { return bytes_at(*target_, target_start_); }
  uint8_t* bytes_in(const Field& field) const { return bytes_at(array_in(field), 0); }
  void advance(int32_t count) {
    start_ += count;
    target_start_ += count;
    left_ -= count;
  }

  // Does all the whole blocks, if the cipher is AES.
  template <class Kernel, class... State>
  void run_aes(Kernel kernel, State... state) {
    if (left_ < int32_t{kAesBlockSize} || cipher().cls().name != "com/sun/crypto/provider/AESCrypt") return;
    const size_t blocks = left_ / kAesBlockSize;
    kernel(key_of(cipher()), to(), from(), blocks, state...);
    advance(static_cast<int32_t>(blocks * kAesBlockSize));
  }

  // From and to a block that the mode keeps; or, for null, the message's next.
  Result<void> call_cipher(bool decrypts, const Field* input, const Field* output) const {
    Method*& method = methods_[decrypts ? 1 : 0];
    if (method == nullptr)
      method = lookup_method(cipher().cls(), decrypts ? "decryptBlock" : "encryptBlock", "([BI[BI)V");
    const std::array arguments{to_slot(cipher()), to_slot(input != nullptr ? array_in(*input) : *source_),
                               to_slot(input != nullptr ? 0 : start_),
                               to_slot(output != nullptr ? array_in(*output) : *target_),
                               to_slot(output != nullptr ? 0 : target_start_)};
    TRY(call_selected(m_, *method, arguments));
    return {};
  }

 private:
  Ref array_in(const Field& field) const { return mode_->field<Ref>(field.offset); }
  Ref cipher() const {
    static const Field& embedded = library_field(mode_->cls(), "embeddedCipher");
    return mode_->field<Ref>(embedded.offset);
  }

  Mutator& m_;
  Handle mode_;
  Handle source_;
  Handle target_;
  int32_t start_;
  int32_t target_start_;
  int32_t left_;
  mutable Method* methods_[2] = {};
};

template <bool kDecrypts>
Result<void> code_book(Job& job, Handle /*mode*/) {
  job.run_aes(kDecrypts ? kernels::aes_decrypt : kernels::aes_encrypt);
  for (; job.left() >= job.block_size(); job.advance(job.block_size()))
    TRY(job.call_cipher(kDecrypts, nullptr, nullptr));
  return {};
}

template <bool kDecrypts>
Result<void> chain(Job& job, Handle mode) {
  static const Field& last = library_field(mode->cls(), "r");
  static const Field& spare = library_field(mode->cls(), "k");
  job.run_aes(kDecrypts ? kernels::aes_decrypt_chained : kernels::aes_encrypt_chained, job.bytes_in(last));
  for (const int32_t size = job.block_size(); job.left() >= size; job.advance(size)) {
    const auto add_last = [&](const uint8_t* from, uint8_t* to) {
      std::transform(from, from + size, job.bytes_in(last), to, std::bit_xor());
    };
    if (kDecrypts) {
      TRY(job.call_cipher(kDecrypts, nullptr, &spare));
      add_last(job.bytes_in(spare), job.to());
    } else {
      add_last(job.from(), job.bytes_in(spare));
      TRY(job.call_cipher(kDecrypts, &spare, nullptr));
    }
    std::copy_n(kDecrypts ? job.from() : job.to(), size, job.bytes_in(last));
  }
  return {};
}

Result<void> count(Job& job, Handle mode) {
  static const Field& counter = library_field(mode->cls(), "counter");
  static const Field& pad = library_field(mode->cls(), "encryptedCounter");
  static const Field& used = library_field(mode->cls(), "used");
  const int32_t size = job.block_size();
  for (;;) {
    int32_t& spent = mode->field<int32_t>(used.offset);
    for (; job.left() > 0 && spent < size; job.advance(1)) *job.to() = *job.from() ^ job.bytes_in(pad)[spent++];
    job.run_aes(kernels::aes_count, job.bytes_in(counter));
    if (job.left() <= 0) return {};
    TRY(job.call_cipher(false, &counter, &pad));
    for (int32_t digit = size - 1; digit >= 0 && ++job.bytes_in(counter)[digit] == 0;) --digit;
    mode->field<int32_t>(used.offset) = 0;
  }
}

template <Result<void> (*kMode)(Job& job, Handle mode)>
Result<int32_t> run_mode(Mutator& m, Handle mode, Handle source, int32_t start, int32_t length, Handle target,
                         int32_t target_start) {
  Job job(m, mode, source, start, length, target, target_start);
  TRY(job.check_ranges());
  TRY(kMode(job, mode));
  return length;
}

Result<void> ghash(Mutator& m, Ref bytes, int32_t start, int32_t blocks, Ref state, Ref subkey) {
  const std::span<uint8_t> from = TRY(checked_range<uint8_t>(m, bytes, start, blocks * int64_t{kAesBlockSize}));
  uint64_t* table = TRY(checked_range<uint64_t>(m, subkey, 0, kernels::kGhashSubkeyLength)).data();
  kernels::ghash(TRY(checked_range<uint64_t>(m, state, 0, 2)).data(), table, from.data(), from.size() / kAesBlockSize);
  return {};
}

constexpr std::string_view kOfMode = "([BII[BI)I";

constexpr std::array kNatives = {
    native<aes_block<kernels::aes_encrypt>>("com/sun/crypto/provider/AESCrypt", "implEncryptBlock", "([BI[BI)V"),
    native<aes_block<kernels::aes_decrypt>>("com/sun/crypto/provider/AESCrypt", "implDecryptBlock", "([BI[BI)V"),
    native<run_mode<code_book<false>>>("com/sun/crypto/provider/ElectronicCodeBook", "implECBEncrypt", kOfMode),
    native<run_mode<code_book<true>>>("com/sun/crypto/provider/ElectronicCodeBook", "implECBDecrypt", kOfMode),
    native<run_mode<chain<false>>>("com/sun/crypto/provider/CipherBlockChaining", "implEncrypt", kOfMode),
    native<run_mode<chain<true>>>("com/sun/crypto/provider/CipherBlockChaining", "implDecrypt", kOfMode),
    native<run_mode<count>>("com/sun/crypto/provider/CounterMode", "implCrypt", kOfMode),
    native<ghash>("com/sun/crypto/provider/GHASH", "processBlocks", "([BII[J[J)V"),
};

}  // namespace

NativeTable cipher_intrinsics() { return kernels::has_ciphers() ? kNatives : NativeTable(); }

}  // namespace hearth
