#include <gtest/gtest.h>

#include "api/commands/arguments.h"

namespace hearth::commands {
namespace {

class CommandArguments : public testing::Test {
 protected:
  std::string parse(std::string_view line) {
    arguments_ = {&command_, Source::kAttach, line, {}};
    return parse_arguments(arguments_).value_or("fine");
  }

  const Command command_{.name = "dump",
                         .description = "",
                         .parameters = {{"-all", "", Parameter::Type::kBoolean},
                                        {"-gz", "", Parameter::Type::kInteger, Parameter::Kind::kOption, "3"},
                                        {"filename", "", Parameter::Type::kString, Parameter::Kind::kMandatory}}};
  Arguments arguments_;
};

TEST_F(CommandArguments, TakesOptionsAnywhereAndQuotedSpaces) {
  EXPECT_EQ(parse("  'a b.hprof'   -all"), "fine");
  EXPECT_EQ(arguments_.text("filename"), "a b.hprof");
  EXPECT_TRUE(arguments_.is_set("-all"));
  EXPECT_EQ(arguments_.integer("-gz"), 3);
  EXPECT_EQ(parse("-gz=9 filename=\"it's here\" -all=false"), "fine");
  EXPECT_EQ(arguments_.text("filename"), "it's here");
  EXPECT_FALSE(arguments_.is_set("-all"));
  EXPECT_EQ(arguments_.integer("-gz"), 9);
  EXPECT_EQ(parse("/day=1/bob's"), "fine");
  EXPECT_EQ(arguments_.text("filename"), "/day=1/bob's");
}

TEST_F(CommandArguments, SaysWhatIsWrong) {
  EXPECT_EQ(parse("-all"), "The argument 'filename' is mandatory.");
  EXPECT_EQ(parse("-al"), "Unknown argument '-al' in diagnostic command. See 'help dump'.");
  EXPECT_EQ(parse("a b"), "Unknown argument 'b' in diagnostic command. See 'help dump'.");
  EXPECT_EQ(parse("-gz=x a"), "The argument '-gz' must be a whole number, not 'x'.");
  EXPECT_EQ(parse("-all -all a"), "The argument '-all' is given twice.");
  EXPECT_EQ(parse("\"a"), "A quote is not closed.");
}

}  // namespace
}  // namespace hearth::commands
