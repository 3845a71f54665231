#include "classfile/slot_maps.h"

#include <gtest/gtest.h>

#include "classfile/class_builder.h"

namespace hearth {
namespace {

using enum Bytecode;

// "locals|stack", with r for a reference. `frame` holds the real slots.
std::string map_at(std::string_view descriptor, const Code& code, uint32_t bci,
                   const std::vector<uint32_t>& frame = {}) {
  const BuiltClass built = ClassBuilder().static_method(descriptor, code).build();
  const SlotMaps maps(built.file(), built.method());
  const SlotMap map = maps.at(bci, [&](uint32_t slot) { return frame.at(slot); });
  EXPECT_EQ(maps.stack_depth_at(bci), map.stack_depth());
  std::string text;
  for (uint32_t slot = 0; slot < map.slot_count(); ++slot) text += map.is_reference(slot) ? 'r' : '.';
  return text.insert(map.local_count(), "|");
}

TEST(SlotMaps, FollowsWideValuesAndShuffles) {
  const Code code{{k_lload_0, k_aload_2, k_dup_x2, k_astore_3, k_lstore_2, k_return}};
  EXPECT_EQ(map_at("(J[I)V", code, 3), "..r.|r..r");
  EXPECT_EQ(map_at("(J[I)V", code, 5), "....|r");
}

TEST(SlotMaps, NeedsAReferenceOnEveryPath) {
  const Code code{{k_iload_0, k_ifeq, u2(5), k_aconst_null, k_astore_1, k_return}};
  EXPECT_EQ(map_at("(I)V", code, 6), "....|");
  const Code loop{{k_nop, k_iconst_0, k_istore_0, k_goto, u2(-3)}};
  EXPECT_EQ(map_at("([I)V", loop, 0), "....|");
}

TEST(SlotMaps, HandlerHoldsForEveryCoveredInstruction) {
  const Code code{.instructions = {k_iconst_0, k_istore_0, k_aload_1, k_astore_0, k_return, k_athrow},
                  .handlers = {handler(0, 5, 5)}};
  EXPECT_EQ(map_at("([I[I)V", code, 5), ".r..|r");
}

TEST(SlotMaps, SplitsLongBlocks) {
  Code code{{k_aload_0}};
  code.instructions.insert(code.instructions.end(), 1000, static_cast<uint8_t>(k_nop));
  code.instructions = {code.instructions, k_athrow, k_return};
  EXPECT_EQ(map_at("([I)V", code, 1001), "r...|r");
  EXPECT_EQ(map_at("([I)V", code, 1002), "....|");
}

TEST(SlotMaps, TellsTheCallersOfASubroutineApart) {
  // 0: local 0 is a reference, jsr 9. 3: it becomes an int, jsr 9. 8: return. 9: astore_1, nop, ret 1.
  const Code code{{k_jsr, u2(9), k_iconst_0, k_istore_0, k_jsr, u2(4), k_return, k_astore_1, k_nop, k_ret, 1}};
  EXPECT_EQ(map_at("([I)V", code, 10, {0, 3}), "r...|");
  EXPECT_EQ(map_at("([I)V", code, 10, {0, 8}), "....|");
  EXPECT_EQ(map_at("([I)V", code, 9, {0, 8, 0, 0, 3}), "r...|.");
  EXPECT_EQ(map_at("([I)V", code, 3), "r...|");
}

TEST(SlotMaps, FollowsNestedSubroutines) {
  // As above, but the subroutine at 9 calls another at 15.
  const Code code{{k_jsr, u2(9), k_iconst_0, k_istore_0, k_jsr, u2(4), k_return, k_astore_1, k_jsr, u2(5), k_ret, 1,
                   k_astore_2, k_ret, 2}};
  EXPECT_EQ(map_at("([I)V", code, 16, {0, 3, 13}), "r...|");
  EXPECT_EQ(map_at("([I)V", code, 16, {0, 8, 13}), "....|");
}

TEST(SlotMaps, IsNotMisledByAnAbandonedReturnAddress) {
  // One path sets local 2 and falls out of a subroutine. The other leaves locals 1 and 2 unset.
  const Code code{{k_iload_0, k_ifeq, u2(9), k_aconst_null, k_astore_2, k_jsr, u2(3), k_astore_1, k_return}};
  EXPECT_EQ(map_at("(I)V", code, 10, {0, 9}), "....|");
}

}  // namespace
}  // namespace hearth
