#include "base/compiler_control.h"

#include <gtest/gtest.h>

#include "base/options.h"

namespace hearth {
namespace {

const MethodLabel kIndexOf{"java/lang/String", "indexOf", "(Ljava/lang/String;)I"};
const MethodLabel kMain{"App", "main", "()V"};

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
        "exclude,*String.indexOf(Ljava/lang/String;)"}) {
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
  std::vector<Directive> directives;
  EXPECT_EQ(parse_directives(R"([ // A comment.
      {match: ["X.y", "App.*"], "c2": {Exclude: false, PrintAssembly: true}, inline: ["+*String.indexOf", "-*.*"], BackgroundCompilation: false},
      {match: "*.*", Exclude: true},])",
                             directives),
            std::nullopt);
  push_directives(directives);
  EXPECT_TRUE(may_be_compiled(kMain) && is_compiled_in_foreground(kMain));
  EXPECT_FALSE(may_be_compiled(kIndexOf) || is_compiled_in_foreground(kIndexOf));
  EXPECT_EQ(inlining_advice(kMain, kIndexOf), InliningAdvice::kAlways);
  EXPECT_EQ(inlining_advice(kMain, kMain), InliningAdvice::kNever);
  pop_directives(2);
  EXPECT_FALSE(may_be_compiled(kMain));
  for (const char* bad :
       {"", "[{}]", "{match: \"a.b\"", "{match: \"a.b\", Exclude: 1}", "{match: \"a.b\", c1: {c1: {}}}"}) {
    EXPECT_NE(parse_directives(bad, directives), std::nullopt) << bad;
  }
}

}  // namespace
}  // namespace hearth
