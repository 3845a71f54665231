#include "classfile/local_types.h"

#include <gtest/gtest.h>

#include "classfile/class_builder.h"

namespace hearth {
namespace {

using enum Bytecode;

// A descriptor's letter for each local; V if it has no type.
std::string types_at(std::string_view descriptor, const Code& code, uint32_t bci) {
  const BuiltClass built = ClassBuilder().static_method(descriptor, code).build();
  const LocalTypes types(built.file(), built.method());
  std::string text;
  for (int slot = 0; slot < code.max_locals; ++slot) text += descriptor_letter(types.at(bci, slot));
  return text;
}

TEST(LocalTypes, AStoreToEitherHalfEndsAWideValue) {
  EXPECT_EQ(types_at("(ZJ[I)V", {{k_return}}, 0), "IVJL");
  EXPECT_EQ(types_at("(ZJ[I)V", {{k_fconst_0, k_fstore_1, k_return}}, 2), "IFVL");
  EXPECT_EQ(types_at("(ZJ[I)V", {{k_dconst_0, k_dstore_2, k_return}}, 2), "IVVD");
}

TEST(LocalTypes, NeedsOneTypeOnEveryPath) {
  EXPECT_EQ(types_at("(I)V", {{k_iload_0, k_ifeq, u2(5), k_aconst_null, k_astore_1, k_return}}, 6), "IVVV");
  EXPECT_EQ(types_at("([II)V", {{k_nop, k_iconst_0, k_istore_0, k_goto, u2(-3)}}, 0), "VIVV");
  const Code guarded{.instructions = {k_iconst_0, k_istore_0, k_return, k_athrow}, .handlers = {handler(0, 3, 3)}};
  EXPECT_EQ(types_at("(FF)V", guarded, 3), "VFVV");
}

}  // namespace
}  // namespace hearth
