#include "classfile/method_equivalence.h"

#include <gtest/gtest.h>

#include "classfile/class_builder.h"

namespace hearth {
namespace {

using enum Bytecode;

struct Variant {
  int unused_constants = 0;
  std::string_view callee = "run";
  int pushed = 1;
  int line = 7;
  std::string_view caught = "Oops";
};

BuiltClass build(const Variant& variant) {
  ClassBuilder builder;
  for (int i = 0; i < variant.unused_constants; ++i) builder.utf8("unused");
  const Code code{.instructions = {k_bipush, variant.pushed, k_invokestatic,
                                   builder.method_ref("A", variant.callee, "(I)V"), k_return},
                  .handlers = {{u2(0), u2(5), u2(5), builder.class_ref(variant.caught)}},
                  .attributes = {builder.attribute("LineNumberTable", counted({{u2(0), u2(variant.line)}}))}};
  return builder.static_method("()V", code).build();
}

bool is_like_original(const BuiltClass& other) {
  const BuiltClass original = build({});
  EXPECT_EQ(other.error(), "");
  return are_equivalent(original.file(), original.method(), other.file(), other.method());
}

TEST(MethodEquivalence, IgnoresWhereConstantsAre) { EXPECT_TRUE(is_like_original(build({.unused_constants = 300}))); }

TEST(MethodEquivalence, SeesEachKindOfChange) {
  EXPECT_FALSE(is_like_original(build({.callee = "walk"})));
  EXPECT_FALSE(is_like_original(build({.pushed = 2})));
  EXPECT_FALSE(is_like_original(build({.line = 8})));
  EXPECT_FALSE(is_like_original(build({.caught = "Other"})));
}

TEST(MethodEquivalence, ToleratesAnOperandOutsideThePool) {
  const Code code{{k_bipush, 1, k_invokestatic, u2(60'000), k_return}};
  EXPECT_FALSE(is_like_original(ClassBuilder().static_method("()V", code).build()));
}

}  // namespace
}  // namespace hearth
