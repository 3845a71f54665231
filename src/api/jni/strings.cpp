#include "runtime/strings.h"

#include <algorithm>
#include <cstdlib>

#include "api/jni/table.h"
#include "classfile/modified_utf8.h"
#include "runtime/exceptions.h"

namespace hearth::jni {
namespace {

// Gives `use` some of a string's characters, in whichever form it stores them.
template <class Use>
auto with_characters(Ref string, size_t start, size_t count, Use use) {
  return is_latin1(string) ? use(latin1_of(string).subspan(start, count)) : use(utf16_of(string).substr(start, count));
}

size_t utf8_length(Ref string) {
  return with_characters(string, 0, string_length(string), [](auto text) { return modified_utf8_length(text); });
}

// Each returns the end of its output.
jchar* copy_text(Ref string, size_t start, size_t count, jchar* out) {
  return with_characters(string, start, count, [&](auto text) { return std::ranges::copy(text, out).out; });
}
char* copy_text(Ref string, size_t start, size_t count, char* out) {
  return with_characters(string, start, count, [&](auto text) { return encode_modified_utf8(text, out); });
}

template <class Unit>
const Unit* get_text(JNIEnv* env, jstring string, jboolean* is_copy) {
  return may_raise(env, [&](Mutator& m) -> Result<const Unit*> {
    const Ref text = decode(string);
    if (text.is_null()) return nullptr;
    const size_t units = std::is_same_v<Unit, char> ? utf8_length(text) : string_length(text);
    auto* copy = static_cast<Unit*>(std::malloc((units + 1) * sizeof(Unit)));
    if (copy == nullptr) return raise_out_of_memory(m, "native memory for a copy of a string");
    *copy_text(text, 0, string_length(text), copy) = 0;
    report_copy(is_copy, true);
    return copy;
  });
}

template <class Unit>
void release_text(JNIEnv* /*env*/, jstring /*string*/, const Unit* copy) {
  std::free(const_cast<Unit*>(copy));
}

template <class Unit>
void get_region(JNIEnv* env, jstring string, jsize start, jsize count, Unit* out) {
  may_raise(env, [&](Mutator& m) -> Result<void> {
    if (start < 0 || count < 0 || start > string_length(decode(string)) - count) {
      return raise(m, Known::kStringIndexOutOfBoundsException);
    }
    if (out == nullptr) return {};
    [[maybe_unused]] Unit* end = copy_text(decode(string), start, count, out);
    // The specification promises no terminator, but the JDK's own libraries count on one.
    if constexpr (std::is_same_v<Unit, char>) *end = '\0';
    return {};
  });
}

}  // namespace

void add_string_functions(Table& table) {
  table.NewString = [](JNIEnv* env, const jchar* text, jsize length) -> jstring {
    return may_raise(env, [&](Mutator& m) -> Result<Ref> {
      if (length < 0) return raise(m, Known::kNegativeArraySizeException, "{}", length);
      return new_string(m, std::u16string_view(reinterpret_cast<const char16_t*>(text), length));
    });
  };
  table.NewStringUTF = [](JNIEnv* env, const char* text) -> jstring {
    if (text == nullptr) return nullptr;
    return may_raise(env, [&](Mutator& m) { return new_string(m, text); });
  };
  table.GetStringLength = [](JNIEnv* env, jstring string) {
    return in_vm(env, [&](Mutator& /*m*/) { return string_length(decode(string)); });
  };
  table.GetStringUTFLength = [](JNIEnv* env, jstring string) {
    return in_vm(env, [&](Mutator& /*m*/) {
      return static_cast<jsize>(std::min<size_t>(utf8_length(decode(string)), INT32_MAX));
    });
  };
  // Most strings are Latin-1 and must be copied anyway, so the critical form holds up no collection.
  table.GetStringChars = table.GetStringCritical = get_text<jchar>;
  table.ReleaseStringChars = table.ReleaseStringCritical = release_text<jchar>;
  table.GetStringUTFChars = get_text<char>;
  table.ReleaseStringUTFChars = release_text<char>;
  table.GetStringRegion = get_region<jchar>;
  table.GetStringUTFRegion = get_region<char>;
}

}  // namespace hearth::jni
