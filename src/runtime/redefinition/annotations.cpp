#include "runtime/redefinition/annotations.h"

#include "base/lock.h"
#include "classfile/byte_reader.h"
#include "runtime/loading/loader_tables.h"

namespace hearth {
namespace {

constexpr int kMaxNesting = 256;

constinit Mutex append_mutex{Rank::kLinking};

// With the tag kInvalid if annotations cannot name such an entry.
AnnotationConstant constant_at(const ClassFile& file, uint16_t index) {
  const PoolTag tag = index < file.pool_size() ? file.tag(index) : PoolTag::kInvalid;
  switch (tag) {
    case PoolTag::kUtf8: return {{}, index, tag, 0, file.utf8(index)};
    case PoolTag::kInteger:
    case PoolTag::kFloat: return {{}, index, tag, file.int_at(index), {}};
    case PoolTag::kLong:
    case PoolTag::kDouble: return {{}, index, tag, file.long_at(index), {}};
    default: return {};
  }
}

bool is_same(const AnnotationConstant& one, const AnnotationConstant& other) {
  return one.tag == other.tag && one.bits == other.bits && one.text == other.text;
}

// 0, which reflection rejects, if the constant is not valid or the pool is full.
uint16_t index_in_class(Class& cls, AnnotationConstant wanted) {
  if (wanted.tag == PoolTag::kInvalid || is_same(wanted, constant_at(cls.file(), wanted.index))) return wanted.index;
  const LockGuard guard(append_mutex);
  LowPtr<AnnotationConstant>& newest = cls.history->annotation_constants;
  for (const AnnotationConstant* each = newest; each != nullptr; each = each->next) {
    if (is_same(*each, wanted)) return each->index;
  }
  if (newest != nullptr && newest->index == UINT16_MAX) return 0;
  wanted.next = newest;
  wanted.index = newest != nullptr ? newest->index + 1 : cls.file().pool_size();
  wanted.text = copy_text(*cls.loader, wanted.text);
  newest.publish(&(cls.loader->make_array<AnnotationConstant>(1)[0] = wanted));
  return wanted.index;
}

// JVMS 4.7.16 to 4.7.22.
class Translator {
 public:
  Translator(Class& cls, const ClassFile& file, std::span<uint8_t> bytes) : cls_(cls), file_(file), reader_(bytes) {}

  void annotations(bool are_on_types) {
    for (uint32_t count = reader_.u2(); count > 0 && !reader_.overran(); --count) {
      if (are_on_types) skip_target();
      annotation(0);
    }
  }

  void parameter_annotations() {
    for (uint32_t count = reader_.u1(); count > 0; --count) annotations(false);
  }

  void value(int depth) {
    if (depth > kMaxNesting) reader_.take(SIZE_MAX);
    switch (reader_.u1()) {
      case '@': return annotation(depth + 1);
      case '[':
        for (uint32_t count = reader_.u2(); count > 0 && !reader_.overran(); --count) value(depth + 1);
        return;
      case 'e': constant(); [[fallthrough]];
      default: constant();
    }
  }

 private:
  // Only targets outside code reach reflection.
  void skip_target() {
    constexpr uint8_t kTargetSizes[] = {2, 2, 2, 0, 0, 0, 1, 2};  // From 0x10; type parameters, below that, take 1.
    const uint8_t target = reader_.u1();
    reader_.take(target >= 0x10 && target <= 0x17 ? kTargetSizes[target - 0x10] : 1);
    reader_.take(size_t{2} * reader_.u1());
  }

  void annotation(int depth) {
    constant();
    for (uint32_t count = reader_.u2(); count > 0 && !reader_.overran(); --count) {
      constant();
      value(depth);
    }
  }

  void constant() {
    auto* place = const_cast<uint8_t*>(reader_.position());
    const uint16_t given = reader_.u2();
    if (reader_.overran()) return;
    const uint16_t index = index_in_class(cls_, constant_at(file_, given));
    place[0] = static_cast<uint8_t>(index >> 8);
    place[1] = static_cast<uint8_t>(index);
  }

  Class& cls_;
  const ClassFile& file_;
  ByteReader reader_;
};

}  // namespace

const AnnotationConstant* find_annotation_constant(const Class& cls, int32_t index) {
  const AnnotationConstant* each = cls.history != nullptr ? cls.history->annotation_constants.acquire() : nullptr;
  while (each != nullptr && each->index != index) each = each->next;
  return each;
}

std::vector<uint8_t> translate_annotations(Class& cls, const ClassFile& file, std::string_view name,
                                           std::span<const uint8_t> body) {
  std::vector<uint8_t> bytes(body.begin(), body.end());
  Translator translator(cls, file, bytes);
  if (name == "AnnotationDefault") {
    translator.value(0);
  } else if (name == "RuntimeVisibleParameterAnnotations") {
    translator.parameter_annotations();
  } else {
    translator.annotations(name == "RuntimeVisibleTypeAnnotations");
  }
  return bytes;
}

}  // namespace hearth
