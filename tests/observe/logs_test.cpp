#include "base/files.h"
#include "base/scratch_directory.h"
#include "observe/compile_times.h"
#include "observe/tagged_log.h"
#include "observe/verbose_log.h"

namespace hearth {
namespace {

const Compiled kLoopEntry{.method = {"a/B", "f\n", "(I)J", nullptr},
                          .level = OptLevel::kCold,
                          .profiled = true,
                          .code_start = 0xA000,
                          .code_end = 0xA100,
                          .bytecode_size = 22,
                          .total_bytecode_size = 22,
                          .loop_entry_bci = 4,
                          .synchronous = true,
                          .queue = {3, 2, 8},
                          .cpu_nanos = 2000};

TEST(VerboseLog, PrintsEveryFieldOnOneLine) {
  EXPECT_EQ(verbose_log_line(kLoopEntry, {96, 48, 95}, true, 7),
            "+ (profiled cold) a/B.f\\x0a(I)J @ 000000000000A000-000000000000A100 OrdinaryMethod - Q_SZ=3 Q_SZI=2 QW=8 "
            "j9m=0000000000000000 bcsz=22 sync DLT@4 time=2us t=7 compThread=0 CpuLoad=96%(48%avg) JvmCpu=95%\n");
}

TEST(VerboseLog, HeaderRepeatsTheOptions) {
  JitOptions jit;
  ASSERT_FALSE(parse_jit_options("traceIlGen,log=x,verbose", jit));
  std::string header = verbose_log_header(jit, uintptr_t{1} << 33);
  for (const char* line : {" traceIlGen,log=x,verbose\n", " traceILGen\n", " verbose=1\n", "isLowMemHeap=0\n"}) {
    EXPECT_NE(header.find(line), std::string::npos) << line;
  }
}

TEST(CompileTimes, AddsUpALevel) {
  CompileTimes times;
  times.subscribe();
  emit(kLoopEntry);
  emit(kLoopEntry);
  times.unsubscribe();
  EXPECT_FALSE(event_enabled<Compiled>());
  EXPECT_TRUE(
      times.report().ends_with("cold               2              44          512     0.000004          11000000\n"))
      << times.report();
}

TEST(TaggedLog, KeepsAnEarlierLogAndRotates) {
  ScratchDirectory directory;
  std::string path = directory.write("log", "earlier\n");
  TaggedLog log({path, LogOutput::kClassLoad, "", {LogOutput::Decorator::kTags}, 2, 40});
  ASSERT_TRUE(log.start());
  for (const char* name : {"a/A", "a/B", "a/C"}) emit(ClassLoaded{name, "here"});
  log.set_topics(LogOutput::kClassLoad, false);
  emit(ClassLoaded{"a/D", "here"});
  EXPECT_EQ(read_file(path + ".0"), "earlier\n");
  EXPECT_EQ(read_file(path + ".1"), "[class,load] a.A source: here\n[class,load] a.B source: here\n");
  EXPECT_EQ(read_file(path), "[class,load] a.C source: here\n");
}

}  // namespace
}  // namespace hearth
