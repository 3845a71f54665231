#include "base/compiler_control.h"

#include <gtest/gtest.h>

#include "base/options.h"

namespace hearth {
namespace {

const MethodLabel kIndexOf{"java/lang/String", "indexOf", "(Ljava/lang/String;)I"};
const MethodLabel kMain{"App", "main", "()V"};

bool may_be_compiled(const MethodLabel& method) { return hearth::may_be_compiled(method, Compiler::kOptimizer); }

std::string problem_in(std::string_view text) { return parse_directives(text).problem.value_or("none"); }

class CompilerControl : public testing::Test {
 protected:
  void TearDown() override {
    mutable_options().compile_commands.clear();
    pop_directives(SIZE_MAX);
  }
  static std::optional<std::string> command(std::string_view text) {
    return parse_compile_command(text, mutable_options().compile_commands);
  }
};

TEST_F(CompilerControl, TakesEachSpellingOfAMethod) {
  for (const char* text :
       {"exclude,java.lang.String::indexOf", "Exclude java/lang/String.indexOf", "exclude,java/lang/String,indexOf",
        "exclude,*::index*", "exclude  java/lang/String indexOf (Ljava/lang/String;)I",
        "exclude java.lang.String indexOf", "exclude,*String.indexOf(Ljava/lang/String;)"}) {
    EXPECT_EQ(command(text), std::nullopt) << text;
    EXPECT_FALSE(may_be_compiled(kIndexOf)) << text;
    EXPECT_EQ(inlining_advice(kMain, kIndexOf), InliningAdvice::kNever) << text;
    EXPECT_TRUE(may_be_compiled(kMain)) << text;
    TearDown();
  }
  EXPECT_EQ(command("exclude,java.lang.String::index"), std::nullopt);
  EXPECT_EQ(command("exclude,java.lang.String::indexOf(I)"), std::nullopt);
  EXPECT_EQ(command("option,*::*,intx,MaxNodeLimit,9"), std::nullopt);
  EXPECT_TRUE(may_be_compiled(kIndexOf));
  EXPECT_NE(command("exlude,a::b").value_or("").find("'exlude'"), std::string::npos);
  EXPECT_NE(command("inline,App"), std::nullopt);
  EXPECT_EQ(command("exclude,A::b,C::d"), "column 14: 'C::d' follows the method; a command takes only one");
}

TEST_F(CompilerControl, SetsOptionsOfMethods) {
  EXPECT_EQ(command("option,App::main,intx,MaxNodeLimit,9,PrintInlining"), std::nullopt);
  EXPECT_EQ(command("BackgroundCompilation,App::*,false"), std::nullopt);
  EXPECT_EQ(command("print,App::main"), "column 1: print is not implemented and has no effect");
  EXPECT_EQ(method_option(kMain, Compiler::kCold, "maxnodelimit"), "9");
  EXPECT_EQ(method_option(kMain, Compiler::kCold, "printinlining"), "true");
  EXPECT_EQ(method_option(kMain, Compiler::kCold, "backgroundcompilation"), "false");
  EXPECT_EQ(method_option(kIndexOf, Compiler::kCold, "printinlining"), std::nullopt);
}

TEST_F(CompilerControl, CompileOnlyStillInlinesOthers) {
  for (const char* text : {"App", "::main", "Other::f,App.main", "App::*"}) {
    parse_compile_only(text, mutable_options().compile_commands);
    EXPECT_TRUE(may_be_compiled(kMain)) << text;
    EXPECT_FALSE(may_be_compiled(kIndexOf)) << text;
    EXPECT_EQ(inlining_advice(kMain, kIndexOf), InliningAdvice::kNone) << text;
    TearDown();
  }
}

TEST_F(CompilerControl, TheTopmostMatchingDirectiveWins) {
  EXPECT_EQ(command("exclude,App::main"), std::nullopt);
  push_directives(parse_directives(R"([ // A comment.
      {match: ["X.y", "App.*"], "c2": {Exclude: false}, inline: ["+*String.indexOf", "-*.*"], BackgroundCompilation: false},
      {match: "*.*", Exclude: true},])")
                      .directives);
  EXPECT_TRUE(may_be_compiled(kMain));
  EXPECT_FALSE(may_be_compiled(kIndexOf));
  EXPECT_EQ(method_option(kMain, Compiler::kOptimizer, "backgroundcompilation"), "false");
  EXPECT_EQ(inlining_advice(kMain, kIndexOf), InliningAdvice::kAlways);
  EXPECT_EQ(inlining_advice(kMain, kMain), InliningAdvice::kNever);
  pop_directives(2);
  EXPECT_FALSE(may_be_compiled(kMain));
}

TEST_F(CompilerControl, ADirectiveForOneCompilerLeavesTheOtherToThoseBelow) {
  push_directives(
      parse_directives(
          R"([{match: "*.*", c2: {Exclude: false}}, {match: "*.*", Exclude: true, c1: {Enable: false}}, {match: "App.*", c1: {Exclude: true}}])")
          .directives);
  EXPECT_TRUE(may_be_compiled(kMain));
  EXPECT_FALSE(hearth::may_be_compiled(kMain, Compiler::kCold));
  EXPECT_TRUE(hearth::may_be_compiled(kIndexOf, Compiler::kCold));
}

TEST(Directives, AnErrorNamesLineColumnAndCause) {
  EXPECT_EQ(problem_in(""), "line 1, column 1: expected '{', but found the end");
  EXPECT_EQ(problem_in("[\r\n {}]"), "line 2, column 3: this directive has no match");
  EXPECT_EQ(problem_in("{match: \"a.b\"\n Exclude: true}"),
            "line 2, column 2: expected ',' or '}', but found 'Exclude:'");
  EXPECT_EQ(problem_in("{match: \"a.b\", Exclude: 1}"), "line 1, column 25: Exclude must be true or false, not '1'");
  EXPECT_EQ(problem_in("{match: \"a.b\", c1: {c1: {}}}"), "line 1, column 21: 'c1' cannot stand inside c1 or c2");
  EXPECT_EQ(problem_in("{match: \"a.b}"), "line 1, column 9: this string is not closed");
  EXPECT_EQ(problem_in("/* {match: \"a.b\"}"), "line 1, column 1: this comment is not closed");
  EXPECT_EQ(problem_in(std::string(100'000, '[')), "line 1, column 2: expected '{', but found '[[[[[[[[[[[[[[[[[[[['");
  EXPECT_TRUE(parse_directives("[{match: \"a.b\"}, {}]").directives.empty());
}

}  // namespace
}  // namespace hearth
