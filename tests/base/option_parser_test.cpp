#include "base/option_parser.h"

#include <gtest/gtest.h>

#include "base/files.h"
#include "base/flags.h"
#include "base/scratch_directory.h"
#include "base/text.h"

namespace hearth {
namespace {

struct Parsed : Options {
  explicit Parsed(std::vector<std::string> words) {
    std::vector<JavaVMOption> list;
    list.reserve(words.size());
    for (std::string& word : words) list.push_back({word.data(), nullptr});
    ok = parse_options({JNI_VERSION_1_2, static_cast<jint>(list.size()), list.data(), JNI_FALSE}, *this, messages);
  }

  bool ok;
  std::string messages;
};

Parsed parse(std::string_view line) {
  std::vector<std::string_view> words = split(line, ' ');
  return Parsed({words.begin(), words.end()});
}

std::string refusal(std::string_view line) {
  Parsed parsed = parse(line);
  EXPECT_FALSE(parsed.ok) << line;
  return parsed.messages;
}

class OptionParser : public testing::Test {
  void SetUp() override { TearDown(); }
  void TearDown() override {
    unsetenv("JAVA_TOOL_OPTIONS");
    unsetenv("_JAVA_OPTIONS");
  }
};

TEST_F(OptionParser, AcceptsWhatLaunchScriptsPass) {
  std::string text = read_file(HEARTH_TESTS_DIRECTORY "/base/launch_flags.txt").value_or("");
  ASSERT_GT(split(text, '\n').size(), 10U);
  for (std::string_view line : split(text, '\n')) {
    if (line.starts_with('#')) continue;
    Parsed parsed = parse(cut(line, ' ').second);
    EXPECT_TRUE(parsed.ok) << line << "\n" << parsed.messages;
  }
}

TEST_F(OptionParser, ReadsSizesAndTheLastOneWins) {
  Parsed parsed = parse("-Xmx1g -XX:MaxHeapSize=2G -Xms0x100000 -Xmn3m -Xss200001 -Xcodecachetotal64k");
  EXPECT_EQ(parsed.messages, "");
  EXPECT_EQ(parsed.max_heap_size, 2 * kGiB);
  EXPECT_EQ(parsed.initial_heap_size, kMiB);
  EXPECT_EQ(parsed.young_size, 3 * kMiB);
  EXPECT_EQ(parsed.max_young_size, 3 * kMiB);
  EXPECT_EQ(parsed.thread_stack_size, 196 * kKiB);
  EXPECT_EQ(parsed.code_cache_size, 64 * kKiB);
  EXPECT_EQ(parse("-XX:ThreadStackSize=512").thread_stack_size, 512 * kKiB);
  EXPECT_EQ(parse("-XX:MaxRAMFraction=2").max_ram_percentage, 50);
}

TEST_F(OptionParser, RefusesBadValuesWithTheValidRange) {
  EXPECT_EQ(refusal("-XX:ReservedCodeCacheSize=63k"),
            "Improperly specified VM option 'ReservedCodeCacheSize=63k': ReservedCodeCacheSize must be a size from 64k "
            "to 2g\n");
  for (const char* bad : {"-Xmx",
                          "-Xmx1q",
                          "-Xmx-1",
                          "-Xmx1gb",
                          "-Xmx99999999999t",
                          "-Xss2g",
                          "-Xms2g -Xmx1g",
                          "-XX:MaxRAMPercentage=101",
                          "-XX:MaxRAMPercentage=nan",
                          "-XX:UseG1GC",
                          "-XX:+MaxHeapSize",
                          "-XX:SurvivorRatio=x",
                          "-XX:+ShowHiddenFrames",
                          "-XX:G1NewSizePercent=3",
                          "-XX:",
                          "-XX:+",
                          "-XX:HearthStress=shake",
                          "-Xlog:gc=loud",
                          "-Xlog:gc::colour",
                          "--patch-module=x"}) {
    EXPECT_NE(refusal(bad), "");
  }
}

TEST_F(OptionParser, NamesWhatItDoesNotKnow) {
  EXPECT_EQ(refusal("-Xfoo"), "Unrecognized option: -Xfoo\n");
  EXPECT_EQ(refusal("-XX:+Foo"), "Unrecognized VM option 'Foo'\n");
  EXPECT_EQ(refusal("-XX:+UseG1Gc"), "Unrecognized VM option 'UseG1Gc'\nDid you mean '(+/-)UseG1GC'?\n");
  EXPECT_EQ(refusal("-XX:MaxHepSize=1g"),
            "Unrecognized VM option 'MaxHepSize=1g'\nDid you mean 'MaxHeapSize=<value>'?\n");
  EXPECT_TRUE(parse("-XX:+Foo -Xfoo -XX:+IgnoreUnrecognizedVMOptions").ok);
}

TEST_F(OptionParser, KeepsEachCommandForOutOfMemory) {
  EXPECT_EQ(parse("-XX:OnOutOfMemoryError=a -XX:OnOutOfMemoryError=b").on_out_of_memory_error, "a\nb");
}

TEST_F(OptionParser, TakesFractionsOfMemoryAsPercentages) {
  EXPECT_EQ(parse("-XX:MaxRAMFraction=2").max_ram_percentage, 50);
  EXPECT_EQ(parse("-XX:DefaultMaxRAMFraction=1").max_ram_percentage, 100);
  EXPECT_EQ(parse("-XX:InitialRAMFraction=8").initial_ram_percentage, 12.5);
}

TEST_F(OptionParser, WarnsOnlyOfBehaviourThatIsLacking) {
  EXPECT_EQ(parse("-XX:+UseG1GC -XX:-PrintCodeCache -Xshare:auto -Xlog:jit=off").messages, "");
  EXPECT_EQ(parse("-XX:OnError=true").messages, "Hearth warning: -XX:OnError is not implemented and has no effect\n");
  EXPECT_EQ(parse("-XX:+MethodFlushing -XX:+UseCompressedOops -XX:ObjectAlignmentInBytes=8 -XX:-UseZGC").messages, "");
  EXPECT_EQ(parse("-XX:-MethodFlushing").messages,
            "Hearth warning: -XX:-MethodFlushing is not implemented and has no effect\n");
  EXPECT_EQ(
      parse("-XX:ObjectAlignmentInBytes=16").messages,
      "Hearth warning: -XX:ObjectAlignmentInBytes has no effect: Hearth always has -XX:ObjectAlignmentInBytes=8\n");
}

TEST_F(OptionParser, InterpretingWins) {
  EXPECT_EQ(parse("-Xint -Xcomp -Xmixed").execution_mode, ExecutionMode::kInterpreted);
  EXPECT_EQ(parse("-Xcomp -XX:TieredStopAtLevel=0").execution_mode, ExecutionMode::kInterpreted);
  EXPECT_EQ(parse("-Xcomp").execution_mode, ExecutionMode::kCompiled);
}

TEST_F(OptionParser, TurnsModuleOptionsIntoProperties) {
  Parsed parsed = parse(
      "--add-modules=a -Dx=1 -javaagent:j.jar=o -Dx=2=3 -Dy --module-path=p -Djdk.module.path=q --patch-module=m=a:b "
      "-Xbootclasspath/a:c -Xbootclasspath/a:d -XX:MaxDirectMemorySize=1k -Djava.class.path=.");
  EXPECT_STREQ(parsed.property("jdk.module.addmods.0"), "a");
  EXPECT_STREQ(parsed.property("jdk.module.addmods.1"), "java.instrument");
  EXPECT_STREQ(parsed.property("x"), "2=3");
  EXPECT_STREQ(parsed.property("y"), "");
  EXPECT_STREQ(parsed.property("jdk.module.path"), "p");
  EXPECT_STREQ(parsed.property("jdk.module.patch.0"), "m=a:b");
  EXPECT_STREQ(parsed.property("jdk.boot.class.path.append"), "c:d");
  EXPECT_STREQ(parsed.property("sun.nio.MaxDirectMemorySize"), "1024");
  EXPECT_EQ(parsed.patch_modules.at(0).paths.size(), 2U);
  EXPECT_EQ(parsed.agents.at(0).arguments, "j.jar=o");
  EXPECT_EQ(parsed.vm_arguments.back(), "-XX:MaxDirectMemorySize=1k");
}

TEST_F(OptionParser, TheMostSpecificAssertionDirectiveDecides) {
  Parsed parsed = parse("-ea:a.b.C -da:a.b... -ea:a... -ea:... -esa");
  EXPECT_TRUE(parsed.assertions_enabled("a/b/C", false));
  EXPECT_FALSE(parsed.assertions_enabled("a/b/c/D", false));
  EXPECT_TRUE(parsed.assertions_enabled("a/bc/D", false));
  EXPECT_TRUE(parsed.assertions_enabled("Main", false));
  EXPECT_FALSE(parsed.assertions_enabled("z/D", false));
  EXPECT_TRUE(parsed.assertions_enabled("z/D", true));
}

TEST_F(OptionParser, ReadsTheEnvironmentAroundTheCommandLine) {
  setenv("JAVA_TOOL_OPTIONS", " -Xmx1g  -Xms1m -Da='b c'", 1);
  setenv("_JAVA_OPTIONS", "-Xms3m", 1);
  Parsed parsed = parse("-Xmx2g -Xms2m");
  EXPECT_EQ(parsed.max_heap_size, 2 * kGiB);
  EXPECT_EQ(parsed.initial_heap_size, 3 * kMiB);
  EXPECT_STREQ(parsed.property("a"), "b c");
  EXPECT_TRUE(parsed.messages.ends_with("Picked up _JAVA_OPTIONS: -Xms3m\n"));
}

TEST_F(OptionParser, ReadsFilesAsPeopleSaveThem) {
  ScratchDirectory directory;
  std::string flags = directory.write("flags", "\xEF\xBB\xBF# Don't\r\n\r\n  +CITime\r\nMaxHeapSize=1g");
  std::string words = directory.write("words", "\xEF\xBB\xBF-Xmx2g\r\n\"-Da=b c\"\r\n");
  Parsed parsed({"-XX:VMOptionsFile=" + words, "-XX:Flags=" + flags});
  EXPECT_EQ(parsed.messages, "");
  EXPECT_TRUE(parsed.ci_time);
  EXPECT_EQ(parsed.max_heap_size, 2 * kGiB);
  EXPECT_STREQ(parsed.property("a"), "b c");
  std::string loop = directory.path() + "/loop";
  directory.write("loop", "'-XX:VMOptionsFile=" + loop + "'");
  EXPECT_FALSE(Parsed({"-XX:VMOptionsFile=" + loop}).ok);
  EXPECT_FALSE(Parsed({"-XX:Flags=" + directory.path()}).ok);
}

TEST_F(OptionParser, OnlyTheLastXjitCounts) {
  JitOptions jit = parse("-Xjit:count=5 -Xjit:verbose,optlevel=hot,limit={java/*|A.f},exclude={*.hash*(*)I}").jit;
  EXPECT_FALSE(jit.count);
  EXPECT_EQ(jit.opt_level, OptLevel::kHot);
  EXPECT_TRUE(jit.allows("java/lang/String", "length", "()I"));
  EXPECT_FALSE(jit.allows("java/lang/String", "hashCode", "()I"));
  EXPECT_TRUE(jit.allows("A", "f", "(J)V"));
  EXPECT_FALSE(jit.allows("A", "ff", "(J)V"));
  EXPECT_NE(refusal("-Xjit:verbos").find("Did you mean 'verbose'?"), std::string::npos);
  for (const char* bad : {"-Xjit:count=-1", "-Xjit:limit={a", "-Xjit:traceIlGen", "-Xjit:verbose={x}"}) refusal(bad);
}

TEST(LogSelections, GiveTheLevelOfTheLastThatMatches) {
  constexpr std::string_view kSelections = "jfr*=debug,event+jfr=trace,jfr+system*=off,gc";
  EXPECT_EQ(selected_level(kSelections, "jfr"), LogLevel::kDebug);
  EXPECT_EQ(selected_level(kSelections, "jfr,event"), LogLevel::kTrace);
  EXPECT_EQ(selected_level(kSelections, "jfr,system,event"), LogLevel::kOff);
  EXPECT_EQ(selected_level(kSelections, "gc"), LogLevel::kInfo);
  EXPECT_EQ(selected_level(kSelections, "gc,heap"), std::nullopt);
}

TEST_F(OptionParser, ReadsXlog) {
  LogOutput output = parse("-Xlog:gc*,class+load:file=\"a:b\":tags,t:filecount=2,filesize=1k").log_outputs.at(0);
  EXPECT_EQ(output.name, "a:b");
  EXPECT_EQ(output.topics, LogOutput::kGc | LogOutput::kClassLoad);
  EXPECT_EQ(output.decorators, (std::vector{LogOutput::Decorator::kTime, LogOutput::Decorator::kTags}));
  EXPECT_EQ(output.file_size, 1024);
}

TEST_F(OptionParser, FlagsReadBackByName) {
  Parsed parsed = parse("-Xss2m -XX:+UseG1GC -XX:-UseCompressedOops -XX:+PrintCommandLineFlags");
  EXPECT_EQ(requested_flag_listings(parsed), "-XX:+PrintCommandLineFlags -XX:ThreadStackSize=2048 -XX:+UseG1GC \n");
  EXPECT_TRUE(parsed.use_compressed_references);
  for (const Flag& flag : all_flags()) {
    EXPECT_EQ(find_flag(flag.name).value_or(Flag{}).traits, flag.traits) << flag.name << " is listed twice";
  }
}

}  // namespace
}  // namespace hearth
