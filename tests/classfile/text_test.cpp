#include <gtest/gtest.h>

#include "classfile/descriptor.h"
#include "classfile/modified_utf8.h"

namespace hearth {
namespace {

TEST(Descriptor, WalksParameters) {
  constexpr std::string_view kDescriptor = "(J[[La)b;D)[I";
  EXPECT_EQ(parameter_slot_count(kDescriptor), 5U);
  EXPECT_EQ(return_descriptor(kDescriptor), "[I");
  EXPECT_EQ(external_parameters(kDescriptor), "long, a)b[][], double");
  EXPECT_EQ(package_of("[[La/b/C;"), "a/b");
  EXPECT_EQ(package_of("C"), "");
}

TEST(Descriptor, RefusesMalformedText) {
  for (const char* text : {"", "V", "[", "[V", "L;", "La", "La//b;", "La/;", "La.b;", "II"}) {
    EXPECT_FALSE(is_valid_field_descriptor(text)) << text;
  }
  for (const char* text : {"", "(", "()", "(V)V", "()VV", "I)V"})
    EXPECT_FALSE(is_valid_method_descriptor(text)) << text;
  EXPECT_TRUE(is_valid_class_name(std::string(255, '[') + "I"));
  EXPECT_FALSE(is_valid_class_name(std::string(256, '[') + "I"));
  EXPECT_TRUE(is_valid_method_name("a-b"));
  EXPECT_FALSE(is_valid_method_name("a-b", NameRules::kJavaIdentifiers));
  EXPECT_FALSE(is_valid_method_name("<a>"));
}

TEST(ModifiedUtf8, RoundTripsEveryCodeUnit) {
  std::u16string units;
  for (uint32_t unit = 0; unit <= 0xffff; ++unit) units += static_cast<char16_t>(unit);
  const std::string text = to_modified_utf8(units);
  EXPECT_TRUE(text.starts_with("\xc0\x80\x01"));
  EXPECT_TRUE(is_valid_modified_utf8(text));
  EXPECT_EQ(to_utf16(text), units);
}

TEST(ModifiedUtf8, RefusesWhatClassFilesMayNotHold) {
  EXPECT_FALSE(is_valid_modified_utf8(std::string_view("abc\0defgh", 9)));
  for (const char* text : {"\x80", "\xc3", "\xe2\x82", "\xf0\x9f\x98\x80", "\xc1\x81"})
    EXPECT_FALSE(is_valid_modified_utf8(text));
  EXPECT_TRUE(is_valid_modified_utf8("\xc1\x81", true));
  EXPECT_EQ(to_utf16("\xf0\x9f\x98\x80\xe9"), u"\U0001f600\u00e9");
}

}  // namespace
}  // namespace hearth
