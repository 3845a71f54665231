#include <gtest/gtest.h>

#include "classfile/class_builder.h"

namespace hearth {
namespace {

using enum Bytecode;

BuiltClass sample(const ParseOptions& options = {}) {
  ClassBuilder b;
  const Bytes stable =
      b.attribute("RuntimeVisibleAnnotations", counted({{b.utf8("Ljdk/internal/vm/annotation/Stable;"), u2(0)}}));
  b.field(kAccStatic, "big", "J", {b.attribute("ConstantValue", b.constant(PoolTag::kLong, {u4(1), u4(2)})), stable});
  const Bytes lines = b.attribute("LineNumberTable", counted({{u2(2), u2(30)}, {u2(0), u2(10)}}));
  const Bytes names = b.attribute("LocalVariableTable", counted({{u2(0), u2(2), b.utf8("count"), b.utf8("I"), u2(0)}}));
  b.static_method(
      "(I)V", {.instructions = {k_nop, k_nop, k_return}, .handlers = {handler(0, 1, 2)}, .attributes = {lines, names}});
  b.attributes = {
      b.attribute("SourceFile", b.utf8("Subject.java")), b.attribute("Custom", {1, 2, 3}),
      b.attribute("Record", counted({{b.utf8("x"), b.utf8("I"), counted({b.attribute("Signature", b.utf8("TT;"))})}}))};
  return b.build(options);
}

TEST(Parser, SealsAClassThatPermitsNothing) {
  ClassBuilder b;
  b.attributes = {b.attribute("PermittedSubclasses", u2(0))};
  const BuiltClass built = b.build({});
  ASSERT_EQ(built.error(), "");
  EXPECT_TRUE(built.file().is_sealed());
  EXPECT_FALSE(sample().file().is_sealed());
}

TEST(Parser, IndexesAClass) {
  const BuiltClass built = sample({.honour_vm_annotations = true});
  ASSERT_EQ(built.error(), "");
  const ClassFile file = built.file();
  EXPECT_EQ(file.name(), "Subject");
  EXPECT_EQ(file.source_file(), "Subject.java");
  EXPECT_EQ(file.find_attribute(file.attributes(), "Custom").size(), 3U);
  EXPECT_EQ(file.long_at(file.field(0).constant_value_index), 0x100000002);
  EXPECT_EQ(file.tag(file.field(0).constant_value_index + 1), PoolTag::kInvalid);
  EXPECT_TRUE(file.field(0).has(VmAnnotation::kStable));
  EXPECT_EQ(file.exception_table(built.method())[0].handler_bci, 2);
  EXPECT_EQ(file.line_number_at(built.method(), 1), 10);
  EXPECT_EQ(file.line_number_at(built.method(), 2), 30);
  EXPECT_EQ(file.local_variable_name(built.method(), 0, 1), "count");
  EXPECT_EQ(file.local_variable_name(built.method(), 0, 2), "");
  EXPECT_EQ(file.generic_signature(file.record_components().value().at(0).attributes), "TT;");
}

TEST(Parser, TrustChangesNoIndex) { EXPECT_EQ(sample({.trusted = true}).parsed.index, sample().parsed.index); }

TEST(Parser, IgnoresVmAnnotationsOfApplications) { EXPECT_EQ(sample().file().field(0).vm_annotations, 0); }

TEST(Parser, FindsEveryTruncation) {
  const Bytes whole = sample().bytes;
  for (size_t length = 0; length < whole.size(); ++length) {
    for (const bool trusted : {false, true}) {
      const ParseResult result = parse_class_file(std::span(whole).first(length), {.trusted = trusted});
      EXPECT_EQ(result.error.value_or(ParseError{}).message, "Truncated class file") << length;
    }
  }
  EXPECT_EQ(parse_class_file(Bytes{whole, 0}).error.value().message, "Extra bytes at the end of class file Subject");
}

TEST(Parser, ChecksVersions) {
  const auto accepts = [](int major, int minor, bool preview) {
    ClassBuilder b;
    b.major = major;
    b.minor = minor;
    const std::optional<ParseError> error = b.build({.enable_preview = preview}).parsed.error;
    EXPECT_TRUE(!error || error->kind == ParseErrorKind::kUnsupportedClassVersionError);
    return !error;
  };
  EXPECT_TRUE(accepts(45, 3, false));
  EXPECT_TRUE(accepts(61, 0xffff, true));
  EXPECT_FALSE(accepts(44, 0, false));
  EXPECT_FALSE(accepts(62, 0, false));
  EXPECT_FALSE(accepts(61, 1, true));
  EXPECT_FALSE(accepts(61, 0xffff, false));
  EXPECT_FALSE(accepts(60, 0xffff, true));
}

TEST(Parser, NamesWhatIsWrongWithAMember) {
  EXPECT_EQ(ClassBuilder().field(0, "f", "I").field(0, "f", "I").build().error(),
            "Duplicate field name \"f\" with signature \"I\" in class file Subject");
  EXPECT_EQ(ClassBuilder().field(0, "f", "Q").build().error(),
            "Field \"f\" in class Subject has illegal signature \"Q\"");
  EXPECT_EQ(ClassBuilder().field(kAccFinal | kAccVolatile, "f", "I").build().error(),
            "Illegal field modifiers in class Subject: 0x50");
  EXPECT_EQ(ClassBuilder().bodiless(0, "m", "()V").build().error(),
            "Absent Code attribute in method that is not native or abstract in class file Subject");
  EXPECT_EQ(ClassBuilder().static_method("(JJI)V", {{k_return}}).build().error(),
            "Arguments can't fit into locals in class file Subject");
  EXPECT_EQ(ClassBuilder().bodiless(kAccNative, "m", "(" + std::string(255, 'I') + ")V").build().error(),
            "Too many arguments in method signature in class file Subject");
}

TEST(Parser, NamesWhatIsWrongWithAnAttribute) {
  ClassBuilder b;
  const Bytes signature = b.attribute("Signature", b.utf8("TT;"));
  EXPECT_EQ(ClassBuilder(b).field(0, "f", "I", {signature, signature}).build().error(),
            "Multiple Signature attributes for field in class file Subject");
  b.attributes = {b.attribute("NestHost", b.class_ref("Host")), b.attribute("NestMembers", u2(0))};
  EXPECT_EQ(b.build().error(), "Conflicting NestHost and NestMembers attributes in class file Subject");
  b.attributes = {b.attribute("NestMembers", counted({u2(1)}))};
  EXPECT_EQ(b.build().error(), "Nest member class_info_index 1 has bad constant type in class file Subject");
  b.attributes = {b.attribute("Record", u2(1))};
  EXPECT_EQ(b.build().error(), "Truncated class file Subject: an attribute ends early");
}

TEST(Parser, IsLenientWithOldVersions) {
  for (const int major : {48, 61}) {
    ClassBuilder b;
    b.major = major;
    b.flags = kAccInterface | kAccSuper;
    EXPECT_EQ(b.build().error().empty(), major == 48);
  }
  ClassBuilder b;
  b.major = 54;
  b.attributes = {b.attribute("NestHost", {})};
  const BuiltClass built = b.build();
  ASSERT_EQ(built.error(), "");
  EXPECT_EQ(built.file().nest_host_index(), 0);
}

TEST(Parser, SaysThatAModuleIsNoClass) {
  ClassBuilder b;
  b.flags = kAccModule;
  b.constant(PoolTag::kModule, b.utf8("m"));
  EXPECT_EQ(b.build().parsed.error.value().kind, ParseErrorKind::kNoClassDefFoundError);
  ClassBuilder outer;
  outer.attributes = {
      outer.attribute("InnerClasses", counted({{outer.class_ref("Inner"), u2(0), u2(0), u2(kAccModule)}}))};
  EXPECT_EQ(outer.build().parsed.error.value().kind, ParseErrorKind::kNoClassDefFoundError);
}

}  // namespace
}  // namespace hearth
