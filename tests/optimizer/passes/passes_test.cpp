#include "optimizer/passes/passes.h"

#include <fmt/core.h>

#include "optimizer/il_text.h"

namespace hearth::opt {
namespace {

constexpr auto kNumbers = "b0: | x:i32 = param | y:i32 = param value=1 | ";
constexpr auto kObject = "b0: | o:ref = param null=never | x:i32 = param value=1 | ";

std::string with(std::string_view start, std::string_view rest) { return std::string(start).append(rest); }

// for (i = 0; i < n; i++) body
std::string loop(std::string_view before, std::string_view body, std::string_view limit = "n") {
  return fmt::format(
      "b0: | a:ref = param null=never | n:i32 = param value=1 | size:i32 = length a | s = state AT | checkpoint "
      "state=s | {} goto b1 | "
      "b1: frequency=100 | i:i32 = phi 0, next | branch.lt i, {} b2 b3 | "
      "b2: frequency=99 | {} | next:i32 = add i, 1 | goto b1 | b3: | return",
      before, limit, body);
}

TEST(DeadStores, GoUnlessSomethingMayLook) {
  const std::string store = "store o, x of=I location=9 | ";
  expect_pass(remove_dead_stores, with(kObject, "store o, 1 of=I location=9 | " + store + "return"),
              with(kObject, store + "return"));
  expect_unchanged(remove_dead_stores, with(kObject, store + "v:i32 = load o of=I location=9 | " + store + "return v"));
  expect_unchanged(remove_dead_stores, with(kObject, store + "fence | " + store + "return"));
}

TEST(Gvn, MergesCommutedAdds) {
  expect_pass(number_values, with(kNumbers, "p:i32 = add x, y | q:i32 = add y, x | return q"),
              with(kNumbers, "p:i32 = add x, y | return p"));
}

TEST(Gvn, FoldsByJavasRules) {
  expect_pass(number_values, "b0: | p:i32 = div -2147483648, -1 | q:i32 = sar p, 33 | return q",
              "b0: | return -1073741824");
  expect_unchanged(number_values, "b0: | x:f64 = param | p:f64 = add x, 0d | return p");
}

TEST(Gvn, ForwardsAStoreAsTheFieldWouldHoldIt) {
  expect_pass(number_values, with(kObject, "store o, x of=B location=9 | v:i32 = load o of=B location=9 | return v"),
              with(kObject, "v:i32 = narrow x of=B | store o, x of=B location=9 | return v"));
}

TEST(Gvn, ReloadsAfterWhatMayWrite) {
  const std::string load = " = load o of=I location=9 | ";
  expect_unchanged(number_values,
                   with(kObject, "p:i32" + load + "fence | q:i32" + load + "r:i32 = sub p, q | return r"));
}

TEST(Gvn, DecidesABranchByTheOneAboveIt) {
  expect_pass(
      number_values,
      with(kNumbers,
           "branch.lt x, y b1 b2 | b1: | branch.gt y, x b3 b4 | b3: | return 1 | b4: | return 2 | b2: | return 3"),
      with(kNumbers, "branch.lt x, y b1 b2 | b1: | return 1 | b2: | return 3"));
}

TEST(Dce, DropsUnusedValuesButNotThoseOfStates) {
  expect_pass(remove_dead_code, with(kNumbers, "p:i32 = neg x | q:i32 = neg y | s = state q AT | deopt state=s"),
              "b0: | y:i32 = param value=1 | q:i32 = neg y | s = state q AT | deopt state=s");
}

constexpr auto kFilled =
    "s = state AT | checkpoint state=s | c:ref = new class=C state=s | store c, x value=8 of=I location=9 | ";

TEST(Escape, ReplacesAnObjectAndItsLock) {
  expect_pass(
      replace_objects,
      with(kNumbers, with(kFilled, "lock c state=s | v:i32 = load c value=8 of=I location=9 | unlock c | return v")),
      with(kNumbers, "s = state AT | checkpoint state=s | return x"));
}

TEST(Escape, DescribesTheObjectInStates) {
  expect_pass(replace_objects, with(kNumbers, with(kFilled, "t = state c AT | deopt state=t")),
              with(kNumbers,
                   "s = state AT | checkpoint state=s | f = field x value=8 of=I | c:ref = virtual f class=C | t = "
                   "state c AT | deopt state=t"));
}

TEST(Escape, AllocatesOnlyOnThePathThatEscapes) {
  expect_pass(
      replace_objects,
      with(kNumbers,
           with(kFilled,
                "t = state AT | checkpoint state=t | branch.lt y, 0 b1 b2 | b1: | return c | b2: | return null")),
      with(kNumbers,
           "s = state AT | checkpoint state=s | t = state AT | checkpoint state=t | branch.lt y, 0 b1 b2 | "
           "b1: | c:ref = new class=C state=t | store c, x value=8 of=I location=9 flags=2 | return c | b2: | return "
           "null"));
}

TEST(Licm, HoistsALoadUnlessTheLoopWritesItsLocation) {
  const std::string load = "v:i32 = load a of=I location=9 |";
  expect_pass(hoist_invariants, loop("", load + " store a, v value=4 of=I location=10"),
              loop(load, "store a, v value=4 of=I location=10"));
  expect_unchanged(hoist_invariants, loop("", load + " store a, i of=I location=9"));
}

TEST(Licm, GivesAHoistedGuardTheLoopsState) {
  expect_pass(hoist_invariants,
              loop("", "t = state i AT | d:i32 = guard.ne n, 0 trap=Exception state=t | q:i32 = div i, d"),
              loop("d:i32 = guard.ne n, 0 trap=LoopHoisting state=s AT |", "q:i32 = div i, d"));
}

TEST(Ranges, DropsTheCheckOfALoopOverTheArray) {
  expect_pass(remove_range_checks, loop("", "k:i32 = guard.ult i, size state=s | astore a, k, 1 of=I", "size"),
              loop("", "astore a, i, 1 of=I", "size"));
}

TEST(Ranges, ChecksAnyOtherLimitBeforeTheLoop) {
  ParsedGraph parsed(loop("", "k:i32 = guard.ult i, size state=s | astore a, k, 1 of=I"));
  remove_range_checks(parsed.graph);
  EXPECT_EQ(find_flaw(parsed.graph), "");
  const std::string text = parsed.text();
  EXPECT_LT(text.find("trap=LoopRange"), text.find("b1:"));
  EXPECT_EQ(text.find("guard", text.find("b1:")), std::string::npos);
}

TEST(Ranges, KeepsTheCheckOfAnIndexThatIsNotLinear) {
  expect_unchanged(remove_range_checks,
                   loop("", "j:i32 = mul i, i | k:i32 = guard.ult j, size state=s | astore a, k, 1 of=I"));
}

TEST(Idle, StartsALoopThatOnlyCountsAtItsEnd) {
  std::string after = loop("last:i32 = max n, 0 |", "");
  after.replace(after.find("phi 0"), 5, "phi last");
  for (const char* frequency : {" frequency=100", " frequency=99"})
    after.erase(after.find(frequency), std::strlen(frequency));
  expect_pass(skip_idle_loops, loop("", ""), after);
  expect_unchanged(skip_idle_loops, loop("", "store a, i of=I location=9"));
}

std::string diamond(std::string_view operation) {
  return with(
      kNumbers,
      fmt::format(
          "branch.lt x, y b1 b2 | b1: | p:i32 = {} x, y | goto b3 | b2: | goto b3 | b3: | r:i32 = phi p, 7 | return r",
          operation));
}

TEST(Selects, ConvertsADiamondUnlessAnArmMayTrap) {
  expect_pass(convert_branches, diamond("add"),
              with(kNumbers, "p:i32 = add x, y | r:i32 = select.lt x, y, p, 7 | return r"));
  expect_unchanged(convert_branches, diamond("div"));
}

TEST(Lower, LeavesANullCheckToTheAccess) {
  expect_pass(
      lower,
      "b0: | o:ref = param | s = state AT | checkpoint state=s | p:ref = guard.ne o, null trap=NullCheck state=s | "
      "v:i32 = load p value=8 of=I | return v",
      "b0: | o:ref = param | s = state AT | v:i32 = load o value=8 of=I flags=4 trap=NullCheck state=s | return v");
}

TEST(Lower, MergesAMaskIntoItsTest) {
  expect_pass(lower, with(kNumbers, "m:i32 = and x, y | branch.eq m, 0 b1 b2 | b1: | return 1 | b2: | return 2"),
              with(kNumbers, "branch.nobits x, y b1 b2 | b1: | return 1 | b2: | return 2"));
}

TEST(LockCoarsening, KeepsALockUnlessAStateComesBetween) {
  const std::string start = with(kObject, "s = state AT | lock o state=s | ");
  expect_pass(coarsen_locks, start + "unlock o | y:i32 = add x, 1 | lock o state=s | unlock o | return y",
              start + "y:i32 = add x, 1 | unlock o | return y");
  const std::string guarded = start + "unlock o | k:i32 = guard.ne x, 0 state=s | lock o state=s | unlock o | return k";
  expect_pass(coarsen_locks, guarded, guarded);
}

}  // namespace
}  // namespace hearth::opt
