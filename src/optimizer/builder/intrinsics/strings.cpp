#include "optimizer/builder/intrinsics/table.h"
#include "runtime/kernels/text.h"

namespace hearth::opt {
namespace {

using Call = IntrinsicCall;

using Latin1 = uint8_t;
using Utf16 = uint16_t;
using enum BasicType;

template <class Char>
constexpr BasicType kTypeOf = sizeof(Char) == 1 ? kByte : kChar;

// An array argument of the method, which holds characters; a byte[] may hold them in pairs of bytes.
class Text {
 public:
  Text(const Call& call, size_t argument, BasicType character)
      : call_(call),
        array_(call.allocated(call.non_null(argument))),
        character_(character),
        element_(declared_element(call.method, argument)) {}

  Node* length() const {
    Node* elements = call_.builder.array_length(array_);
    return character_ == element_ ? elements : call_.op(Op::kShr, elements, call_.number(1));
  }
  const Text& checked(Node* start, Node* count) const {
    call_.check_range(length(), start, count);
    return *this;
  }
  Node* at(Node* index) const { return call_.address(array_, character_, index); }
  Node* start() const { return at(call_.number(0)); }
  LocationSet location() const { return elements_of(element_); }

 private:
  static BasicType declared_element(const Method& method, size_t argument) {
    Parameters::Iterator parameter = Parameters(method.descriptor()).begin();
    for (; argument > 0; --argument) ++parameter;
    return basic_type_of((*parameter)[1]);
  }

  const Call& call_;
  Node* array_;
  BasicType character_;
  BasicType element_;
};

template <IntrinsicTable::Build kBuild>
Built speculatively(const Call& call) {
  return call.may_speculate() ? kBuild(call) : std::nullopt;
}

// The callers of these two have checked the index, so the access must stay below their checks.
Node* access_char(const Call& call, Op op, std::initializer_list<Node*> inputs) {
  return call.builder.add_memory(op, kChar, 0, element_location(kByte), inputs);
}
Node* pinned(const Call& call, Node* index) { return call.builder.add(Op::kRefine, Type::kI32, {index}); }

Built get_char(const Call& call) {
  Node* array = call.builder.null_check(call[0]);
  return access_char(call, Op::kLoadElement, {array, pinned(call, call[1])});
}

Built put_char(const Call& call) {
  Node* array = call.builder.null_check(call[0]);
  access_char(call, Op::kStoreElement, {array, pinned(call, call[1]), call[2]});
  return kNoResult;
}

int32_t are_equal(const void* one, const void* other, uint32_t bytes) {
  return kernels::mismatch_in_arrays(one, other, bytes) == bytes ? 1 : 0;
}

Built equals(const Call& call) {
  constexpr float kShareOfEqualLengths = 0.5F;
  const Text one(call, 0, kByte);
  const Text other(call, 1, kByte);
  Node* length = one.length();
  return call.builder.choose(
      {Condition::kEqual, length, other.length()}, kShareOfEqualLengths,
      [&] { return call.kernel<are_equal>("equals", kWritesNothing, {one.start(), other.start(), length}); },
      [&] { return call.boolean(false); });
}

template <class One, class Other>
int32_t order_of(const One* one, uint32_t length, const Other* other, uint32_t other_length) {
  return kernels::compare<One, Other>({one, length}, {other, other_length});
}

template <class One, class Other>
Built compare(const Call& call) {
  const Text one(call, 0, kTypeOf<One>);
  const Text other(call, 1, kTypeOf<Other>);
  return call.kernel<order_of<One, Other>>("compare", kWritesNothing,
                                           {one.start(), one.length(), other.start(), other.length()});
}

template <class Char>
int32_t position_of(const Char* text, uint32_t count, int32_t character, int32_t start) {
  const auto wanted = static_cast<Char>(character);
  if (wanted != character) return -1;
  if constexpr (std::is_same_v<Char, Latin1>) {
    const size_t found = kernels::find_in_array(text, count, wanted);
    return found == count ? -1 : start + static_cast<int32_t>(found);
  }
  return kernels::index_of<Char, Char>({text, count}, {&wanted, 1}, start);
}

// Of (value, character, start, end).
template <class Char>
Built index_of_char(const Call& call) {
  call.guard(Condition::kGreaterOrEqual, call[1], call.number(0));  // Cut down, it would match a character.
  Node* count = call.op(Op::kSub, call[3], call[2]);
  const Text text(call, 0, kTypeOf<Char>);
  return call.kernel<position_of<Char>>("index_of_char", kWritesNothing,
                                        {text.checked(call[2], count).at(call[2]), count, call[1], call[2]});
}

int32_t position_of_text(const Latin1* text, uint32_t count, const Latin1* needle, uint32_t length, int32_t start) {
  if (length == 1) return position_of(text, count, needle[0], start);
  return kernels::index_of<Latin1, Latin1>({text, count}, {needle, length}, start);
}

// Of (value, end, needle, its length, start).
Built index_of_text(const Call& call) {
  Node* count = call.op(Op::kSub, call[1], call[4]);
  const Text text(call, 0, kByte);
  const Text needle(call, 2, kByte);
  text.checked(call[4], count);
  needle.checked(call.number(0), call[3]);
  return call.kernel<position_of_text>("index_of", kWritesNothing,
                                       {text.at(call[4]), count, needle.start(), call[3], call[4]});
}

int32_t any_is_negative(const uint8_t* bytes, uint32_t count) { return kernels::has_negatives({bytes, count}) ? 1 : 0; }

Built has_negatives(const Call& call) {
  return call.kernel<any_is_negative>("has_negatives", kWritesNothing,
                                      {Text(call, 0, kByte).checked(call[1], call[2]).at(call[1]), call[2]});
}

// Of (source, start, target, start, count).
template <class From, class To, auto kKernel>
Built transcode(const Call& call) {
  const Text source(call, 0, kTypeOf<From>);
  const Text target(call, 2, kTypeOf<To>);
  source.checked(call[1], call[4]);
  target.checked(call[3], call[4]);
  return call.kernel<kKernel>("transcode", target.location(), {target.at(call[3]), source.at(call[1]), call[4]});
}

void inflate(Utf16* to, const Latin1* from, uint32_t count) { kernels::inflate(to, {from, count}); }

template <Utf16 kHighest>
uint32_t encode(Latin1* to, const Utf16* from, uint32_t count) {
  return kernels::narrow(to, {from, count}, kHighest);
}

uint32_t compress(Latin1* to, const Utf16* from, uint32_t count) {
  return encode<0xff>(to, from, count) == count ? count : 0;
}

}  // namespace

void add_string_intrinsics(IntrinsicTable& table) {
  constexpr std::string_view kLatin1 = "java/lang/StringLatin1";
  constexpr std::string_view kUtf16 = "java/lang/StringUTF16";
  constexpr std::string_view kCoding = "java/lang/StringCoding";
  table.add({kUtf16}, "getChar", get_char);
  table.add({kUtf16}, "putChar", put_char);
  table.add({kLatin1, kUtf16}, "equals", speculatively<equals>);
  table.add({"java/util/Arrays"}, "equals", speculatively<equals>, "([B[B)Z");
  table.add({kLatin1}, "compareTo", speculatively<compare<Latin1, Latin1>>, "([B[B)I");
  table.add({kUtf16}, "compareTo", speculatively<compare<Utf16, Utf16>>, "([B[B)I");
  table.add({kLatin1}, "indexOfChar", speculatively<index_of_char<Latin1>>);
  table.add({kUtf16}, "indexOfChar", speculatively<index_of_char<Utf16>>);
  table.add({kLatin1}, "indexOf", speculatively<index_of_text>, "([BI[BII)I");
  table.add({kCoding}, "hasNegatives", speculatively<has_negatives>);
  for (const char* descriptor : {"([BI[CII)V", "([BI[BII)V"}) {
    table.add({kLatin1}, "inflate", speculatively<transcode<Latin1, Utf16, inflate>>, descriptor);
  }
  for (const char* descriptor : {"([CI[BII)I", "([BI[BII)I"}) {
    table.add({kUtf16}, "compress", speculatively<transcode<Utf16, Latin1, compress>>, descriptor);
  }
  table.add({kCoding, "sun/nio/cs/ISO_8859_1$Encoder"}, "implEncodeISOArray",
            speculatively<transcode<Utf16, Latin1, encode<0xff>>>);
  table.add({kCoding}, "implEncodeAsciiArray", speculatively<transcode<Utf16, Latin1, encode<0x7f>>>);
}

}  // namespace hearth::opt
