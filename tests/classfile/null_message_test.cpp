#include "classfile/null_message.h"

#include <gtest/gtest.h>

#include "classfile/class_builder.h"

namespace hearth {
namespace {

using enum Bytecode;

class NullMessage : public testing::Test {
 protected:
  // For `failing`, after `before`, in an instance method of (long, Node).
  std::string message(const Bytes& before, const Bytes& failing, const std::vector<Bytes>& attributes = {}) const {
    ClassBuilder copy = b;
    const BuiltClass built =
        copy.method(0, "test", "(JLNode;)V", {.instructions = {before, failing, k_return}, .attributes = attributes})
            .build();
    return null_pointer_message(built.file(), built.method(), before.size());
  }

  ClassBuilder b;
  const Bytes next = {k_getfield, b.field_ref("Node", "next", "LNode;")};
  const Bytes grid = {k_getstatic, b.field_ref("a/B", "grid", "[[B")};
  const Bytes number = {k_invokestatic, b.method_ref("a/B", "number", "()I")};
};

TEST_F(NullMessage, NamesLocals) {
  EXPECT_EQ(message({k_aload_3}, next), "Cannot read field \"next\" because \"<parameter2>\" is null");
  EXPECT_EQ(message({k_aconst_null, k_astore_3, k_aload_3}, {k_athrow}),
            "Cannot throw exception because \"<local3>\" is null");
  const Bytes names =
      b.attribute("LocalVariableTable", counted({{u2(0), u2(2), b.utf8("node"), b.utf8("LNode;"), u2(3)}}));
  EXPECT_EQ(message({k_aload_3}, {k_monitorenter}, {names}),
            "Cannot enter synchronized block because \"node\" is null");
}

TEST_F(NullMessage, ShowsFiveStepsOfAPath) {
  EXPECT_EQ(message({k_aload_0, next, k_checkcast, b.class_ref("[I")}, {k_arraylength}),
            "Cannot read the array length because \"this.next\" is null");
  EXPECT_EQ(message({k_aload_0, next, next, next, next, next, next}, {k_athrow}),
            "Cannot throw exception because \"next.next.next.next.next\" is null");
}

TEST_F(NullMessage, ShowsIndices) {
  EXPECT_EQ(message({k_iconst_1, k_anewarray, b.class_ref("Node"), k_iconst_0, k_aaload}, next),
            "Cannot read field \"next\" because \"<array>[0]\" is null");
  EXPECT_EQ(message({grid, number, k_aaload, k_iconst_0, k_iconst_0}, {k_bastore}),
            "Cannot store to byte/boolean array because \"a.B.grid[a.B.number()]\" is null");
  EXPECT_EQ(message({grid, number, k_ineg, k_aaload, k_iconst_0}, {k_baload}),
            "Cannot load from byte/boolean array because \"a.B.grid[...]\" is null");
}

TEST_F(NullMessage, AbbreviatesCommonClasses) {
  const Bytes get = {k_invokestatic, b.method_ref("java/lang/StringBuilder", "get", "()Ljava/lang/String;")};
  const Bytes call = {k_invokevirtual,
                      b.method_ref("java/lang/String", "m", "(Ljava/lang/StringBuilder;Ljava/lang/Long;)V")};
  EXPECT_EQ(message({get, k_aconst_null, k_aconst_null}, call),
            "Cannot invoke \"String.m(StringBuilder, java.lang.Long)\" because the return value of "
            "\"java.lang.StringBuilder.get()\" is null");
}

TEST_F(NullMessage, LeavesOutWhatItCannotKnow) {
  EXPECT_EQ(message({number, k_ifeq, u2(7), k_aload_0, k_goto, u2(4), k_aload_3}, next), "Cannot read field \"next\"");
  EXPECT_EQ(message({k_aload_0}, {k_invokespecial, b.method_ref("Node", "<init>", "()V")}), "");
}

}  // namespace
}  // namespace hearth
