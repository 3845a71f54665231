#include "optimizer/regalloc/checker.h"

#include "optimizer/il_text.h"

namespace hearth::opt {
namespace {

constexpr RegisterSet kThreeRegisters = 7;

Needs needs_of(const Node& node) { return {.clobbers = node.has(kCalls) ? kThreeRegisters : 0}; }
int8_t no_preference(const Node& /*user*/, size_t /*input*/) { return kNoRegister; }
constexpr Target kSmallMachine{kThreeRegisters, needs_of, no_preference};

// A reference and two numbers that swap live across a call in a loop.
class AllocationChecker : public testing::Test {
 protected:
  std::string flaw() const { return find_flaw(parsed_.graph, allocation_, kSmallMachine); }
  Step& step_of(Op op, size_t block) {
    return *std::ranges::find(allocation_.steps[block], op, [](const Step& step) { return step.node->op; });
  }

  ParsedGraph parsed_{
      "b0: | o:ref = param | x:i32 = param value=1 | goto b1 | "
      "b1: frequency=10 | p:i32 = phi x, q | q:i32 = phi 0, p | branch.lt p, q b2 b3 | "
      "b2: frequency=9 | s = state resume=1 AT | call method=T.f()V state=s | goto b1 | b3: | return o"};
  Allocation allocation_ = allocate_registers(parsed_.graph, lay_out(parsed_.graph), kSmallMachine);
};

TEST_F(AllocationChecker, AcceptsTheAllocator) { EXPECT_EQ(flaw(), ""); }

TEST_F(AllocationChecker, FindsAMissingMoveOnTheBackEdge) {
  step_of(Op::kGoto, 2).moves = {};
  EXPECT_NE(flaw().find("is not where it is read from"), std::string::npos);
}

TEST_F(AllocationChecker, FindsSlotsThatOverlap) {
  std::ranges::replace_if(allocation_.slots, [](int32_t slot) { return slot > 0; }, 0);
  EXPECT_NE(flaw().find("is not where"), std::string::npos);
}

TEST_F(AllocationChecker, FindsAReferenceThatTheMapLeavesOut) {
  Snapshot snapshot = *step_of(Op::kCall, 2).snapshot;
  snapshot.references_in_slots = {};
  step_of(Op::kCall, 2).snapshot = &snapshot;
  EXPECT_NE(flaw().find("v0 is not where"), std::string::npos);
}

}  // namespace
}  // namespace hearth::opt
