#include "runtime/strings.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "base/options.h"
#include "classfile/modified_utf8.h"
#include "heap/access.h"
#include "heap/global_refs.h"
#include "runtime/allocation.h"
#include "runtime/loading/jdk_files.h"
#include "runtime/native_scope.h"

namespace hearth {
namespace {

constexpr int8_t kLatin1 = 0;
constexpr int8_t kUtf16 = 1;

std::span<const uint8_t> bytes_of(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

// `fill` gets the new string's bytes.
template <class Fill>
Result<Ref> new_string_of_size(Mutator& m, size_t byte_count, int8_t coder, const Fill& fill) {
  const auto length = static_cast<int32_t>(std::min<size_t>(byte_count, INT32_MAX));
  const Rooted value(m, TRY(allocate_array(m, primitive_array_class(BasicType::kByte), length)));
  fill(value->elements<uint8_t>().data());
  const Ref string = TRY(allocate_instance(m, *known(Known::kString)));
  set(string, field::String_value, *value);
  set(string, field::String_coder, coder);
  return string;
}

// Open addressing over weak roots. An entry whose string has died stays until the table is next rebuilt.
class InternTable {
 public:
  Ref find(uint64_t hash, std::span<const uint8_t> bytes, int8_t coder) const {
    if (entries_.empty()) return {};
    for (size_t at = hash & mask(); entries_[at].root != nullptr; at = (at + 1) & mask()) {
      if (entries_[at].hash != hash) continue;
      const Ref string = *entries_[at].root;
      if (string && get(string, field::String_coder) == coder && std::ranges::equal(latin1_of(string), bytes))
        return string;
    }
    return {};
  }

  void add(uint64_t hash, Ref string) {
    if (3 * (count_ + 1) > 2 * entries_.size()) rebuild();
    insert({hash, new_weak_root(string)});
  }

 private:
  static constexpr size_t kFirstSize = 2048;

  struct Entry {
    uint64_t hash;
    Ref* root;
  };

  size_t mask() const { return entries_.size() - 1; }

  void insert(Entry entry) {
    size_t at = entry.hash & mask();
    while (entries_[at].root != nullptr) at = (at + 1) & mask();
    entries_[at] = entry;
    ++count_;
  }

  void rebuild() {
    std::vector<Entry> old = std::move(entries_);
    std::erase_if(old, [](const Entry& entry) {
      if (entry.root == nullptr) return true;
      const bool is_dead = entry.root->is_null();
      if (is_dead) delete_weak_root(entry.root);
      return is_dead;
    });
    entries_.assign(std::max(kFirstSize, std::bit_ceil(old.size() * 5 / 2)), {});
    count_ = 0;
    for (const Entry& entry : old) insert(entry);
  }

  std::vector<Entry> entries_;
  size_t count_ = 0;
};
constinit Immortal<Guarded<InternTable, Rank::kStrings>> interned;

uint64_t hash_of(std::span<const uint8_t> bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace

Result<Ref> new_latin1_string(Mutator& m, std::span<const uint8_t> text) {
  if (!options().compact_strings) return new_string(m, std::u16string(text.begin(), text.end()));
  return new_string_of_size(m, text.size(), kLatin1, [&](uint8_t* out) { std::ranges::copy(text, out); });
}

Result<Ref> new_string(Mutator& m, std::u16string_view text) {
  char16_t all_bits = 0;
  for (const char16_t unit : text) all_bits |= unit;
  if (all_bits <= UINT8_MAX && options().compact_strings) {
    return new_string_of_size(m, text.size(), kLatin1, [&](uint8_t* out) { std::ranges::copy(text, out); });
  }
  return new_string_of_size(m, 2 * text.size(), kUtf16,
                            [&](uint8_t* out) { std::memcpy(out, text.data(), 2 * text.size()); });
}

Result<Ref> new_string(Mutator& m, std::string_view text) {
  return is_ascii(text) ? new_latin1_string(m, bytes_of(text)) : new_string(m, to_utf16(text));
}

Result<Ref> new_platform_string(Mutator& m, const char* text) {
  if (is_ascii(text)) return new_latin1_string(m, bytes_of(text));
  auto* const decode = reinterpret_cast<Ref* (*)(JNIEnv*, const char*)>(jdk_function("java", "JNU_NewStringPlatform"));
  NativeScope scope(m);
  const Ref* local = scope.run([&](JNIEnv* env) { return decode(env, text); });
  if (m.pending_exception) return Raised{};
  return *local;
}

Result<Ref> intern(Mutator& m, std::string_view text) {
  if (is_ascii(text)) {
    const std::span<const uint8_t> bytes = bytes_of(text);
    if (const Ref existing = interned->lock()->find(hash_of(bytes), bytes, kLatin1)) return existing;
  }
  return intern(TRY(new_string(m, text)));
}

Ref intern(Ref string) {
  const std::span<const uint8_t> bytes = latin1_of(string);
  const uint64_t hash = hash_of(bytes);
  auto table = interned->lock();
  if (const Ref existing = table->find(hash, bytes, get(string, field::String_coder))) return existing;
  table->add(hash, string);
  return string;
}

std::string text_of(Ref string) {
  return is_latin1(string) ? to_modified_utf8(latin1_of(string)) : to_modified_utf8(utf16_of(string));
}

std::string internal_name_of(Ref string) {
  std::string name = text_of(string);
  std::ranges::replace(name, '.', '/');
  return name;
}

}  // namespace hearth
