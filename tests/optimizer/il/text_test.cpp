#include "optimizer/il_text.h"

namespace hearth::opt {
namespace {

std::string flaw_in(const std::string& text) {
  const ParsedGraph parsed(text);
  return parsed.problem.empty() ? find_flaw(parsed.graph) : parsed.problem;
}

TEST(IlText, ParsesBackWhatItPrints) {
  const std::string text = R"(b0:
  v1:ref = param is=a/B null=never
  v2:i32 = load v1 value=8 of=S location=9 flags=1
  v3 = state v2, _, mirror<a/B> value=1 resume=1 at=a/B.f(I)V@3
  v4 = field v5 value=12 of=L
  v5:ref = virtual v4 class=a/C
  v6 = state v5, -0f, 1e+100d, -infd, f#7fc00001, -9223372036854775808L, null state=v3 at=a/C.<init>()V@0
  v7:ref = guard.exact v1, class<a/C> exact=a/C trap=ClassCheck state=v6 at=a/B.f(I)V@3
  v8:i64 = kernel object#2<a/B> kernel=sweep
  switch v2 cases=-5:0;7:0; b1 b2
b1: frequency=0.75 b0
  call v7, v8 method=a/C.g(J)V value=1 state=v3
  return
b2: frequency=0.25 b0
  deopt trap=Unreached state=v6
)";
  const ParsedGraph first(text);
  ASSERT_EQ(first.problem, "");
  EXPECT_EQ(find_flaw(first.graph), "");
  EXPECT_EQ(ParsedGraph(first.text()).text(), first.text());
  EXPECT_EQ(first.text().size(), text.size());
  EXPECT_NE(first.text().find("-0f, 1e+100d, -infd, f#7fc00001, -9223372036854775808L, null"), std::string::npos);
}

TEST(IlText, ParsesBackAVectorLoop) {
  const std::string program =
      "shape:0:3:1:-1:16:4:3:2:0:1:0;kLoad:4:-1:-1:-1:0:-7:1:1;pslld:4:0:-1:-1:3:0:1:2;kAccumulate:4:1:-1:-1:0:0:0:-1;"
      "literal:-1:2:3:4:5:6:7:8;reduction:3:6:4:4:0:31;";
  const ParsedGraph parsed("b0: | n:i32 = vloop 9L, 0L, 0 program=" + program + " | return n");
  ASSERT_EQ(parsed.problem, "");
  EXPECT_NE(parsed.text().find(" program=" + program + "\n"), std::string::npos);
  EXPECT_EQ(flaw_in("b0: | n:i32 = vloop program=kLoad:4; | return n"), "line 2: nothing is called 'kLoad:4;'");
}

TEST(IlText, NamesWhatIsWrong) {
  EXPECT_EQ(flaw_in("b0: | x:i32 = plus 1, 2 | return x"), "line 2: unknown word 'plus'");
  EXPECT_EQ(flaw_in("b0: | return y"), "line 2: nothing is called 'y'");
  EXPECT_EQ(flaw_in("b0: | goto b1"), "line 2: there is no terminator in 'b1'");
  EXPECT_EQ(flaw_in("b0: | x:i32 = param value=z | return"), "line 2: expected a number, not 'z'");
}

TEST(IlVerifier, FindsAUseThatIsNotDominated) {
  EXPECT_EQ(flaw_in("b0: | x:i32 = neg y | y:i32 = param | return x"),
            "v0 (neg) uses a value that does not dominate it: v1");
  EXPECT_EQ(flaw_in("b0: | p:i32 = param | branch.lt p, 0 b1 b2 | b1: | x:i32 = neg p | return | b2: | s = state x AT "
                    "| deopt state=s"),
            "v6 (deopt) uses a value that does not dominate it: v3");
}

TEST(IlVerifier, FindsBadTypesStatesAndEdges) {
  EXPECT_EQ(flaw_in("b0: | x:i32 = add 1, 2L | return x"), "v0 (add) is badly typed");
  EXPECT_EQ(flaw_in("b0: | poll | return"), "v0 (poll) lacks a state, or needs none");
  EXPECT_EQ(flaw_in("b0: | s = state AT | call method=T.f()V state=s | return"), "v1 (call) resumes in the wrong way");
  EXPECT_EQ(flaw_in("b0: | branch.lt 1, 0 b1 b2 | b1: | goto b2 | b2: | return"), "b0 starts a critical edge");
  EXPECT_EQ(flaw_in("b0: | branch.lt 1, 1 b1 b2 | b1: | goto b3 | b2: | goto b3 | b3: | x:i32 = phi 1 | return x"),
            "v4 (phi) has not one input for each predecessor");
}

}  // namespace
}  // namespace hearth::opt
