#include "report/history.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>

#include "base/files.h"
#include "base/text.h"
#include "report/findings.h"
#include "report/summary.h"

namespace hearth::report {
namespace {

std::string sample() { return read_file(HEARTH_TESTS_DIRECTORY "/report/sample.log").value_or(""); }

std::unique_ptr<History> history_of(std::string_view log) {
  auto history = std::make_unique<History>();
  history->add(split(log, '\n'));
  return history;
}

std::string replaced(std::string_view text, char old, std::string_view with) {
  std::string result;
  for (const char c : text) c == old ? result += with : result += c;
  return result;
}

std::string compilation(std::string_view method, int address, int size, std::string_view words = "-") {
  return fmt::format("+ (warm) {} @ 1000-{:X} OrdinaryMethod {} j9m={:X}\n", method, 0x1000 + size - 8, words, address);
}

TEST(ReportHistory, ReplaysTheCache) {
  const auto history = history_of(sample());
  EXPECT_EQ(history->stray_lines, 0);
  EXPECT_EQ(history->methods.size(), 3);
  EXPECT_EQ(history->methods[0].compilations, 4);
  EXPECT_EQ(history->methods[0].invalidations, 2);
  EXPECT_EQ(history->capacity, 65536);
  EXPECT_EQ(history->millis, 44);
  EXPECT_EQ(history->longest_queue, 7);
  EXPECT_EQ(history->peak_bytes, 4096 + 1024);
  EXPECT_EQ(history->peak_demand, 4096 + 1024 + 512);
  EXPECT_EQ(history->refusals, 1);
  const std::vector<DeoptimizationLoop> loops = worst_loops(*history, 5);
  ASSERT_EQ(loops.size(), 1);
  EXPECT_EQ(loops[0].site->count, 2);
  EXPECT_EQ(loops[0].site->place, "line 31 of shop/tax/Rate.of(Ljava/lang/String;)Lshop/tax/Rate;");
  EXPECT_EQ(bytes_by_package(*history, 5)[2].name, "shop/tax");
}

TEST(ReportHistory, ReadsAPastedLogLikeACleanOne) {
  const std::string clean = summary_of(*history_of(sample()));
  for (const std::string& log :
       {replaced(sample(), ' ', "  \t"), replaced(sample(), ' ', "\xc2\xa0"), replaced(sample(), '\n', "\r\n\n> "),
        replaced(sample(), '\n', "\n2031-01-02T03:04:05Z app-1 | "), replaced(sample(), '\n', "\nprogress: 50%"),
        "Hello (again)!\n+ 1 for this\n! important\n" + sample() + "(warm) regards\n"}) {
    EXPECT_EQ(summary_of(*history_of(log)), clean);
  }
}

TEST(ReportHistory, ReadsOpenJ9) {
  const auto history = history_of(
      "+ (AOT load) a/B.c()I @ 00007F0000000100-00007F0000000178 Q_SZ=2 Q_SZI=2 QW=4 j9m=00000000000A1000 bcsz=9\n"
      "#PERF: t=   120 a note\n"
      "+ (profiled very-hot) a/B.d()V @ 0x2000-0x2100/0x9000-0x90F8 OrdinaryMethod 31.25% T Q_SZ=0 time=40us\n"
      "+ (scorching) a/B.d()V @ 3000-30F8 OrdinaryMethod I Q_SZ=0 compThreadID=3\n"
      "+ (warm) a/B.d()V @ 4000-40F8 OrdinaryMethod I Q_SZ=0 compThreadID=3\n"
      "! a/B.e(J)V time=15us compilationHeapLimitExceeded memLimit=262144 KB freePhysicalMemory=29 MB\n"
      "! (AOT warm) a/B.e(J)V cannot be translated\n");
  EXPECT_EQ(history->stray_lines, 0);
  EXPECT_EQ(history->millis, 120);
  EXPECT_EQ(history->levels[0].bytes, 128);
  EXPECT_EQ(history->peak_bytes, 128 + 512);
  EXPECT_EQ(history->methods[1].invalidations, 1);
  EXPECT_EQ(history->failure_reasons.at("compilationHeapLimitExceeded"), 1);
  EXPECT_EQ(history->failure_reasons.at("cannot be translated"), 1);
}

TEST(ReportHistory, EvictsALoadedBodyAtItsOwnLevel) {
  const auto history =
      history_of("+ (AOT load) A.f()V @ 1000-1078 j9m=1\n#CODECACHE: Evicted (hot) A.f()V bytes=128 j9m=1\n" +
                 compilation("A.g()V", 2, 64));
  EXPECT_EQ(history->peak_bytes, 128);
  EXPECT_EQ(history->peak_demand, 128 + 64);
}

TEST(ReportHistory, KeepsNamesakesAndLoopsApart) {
  const auto history = history_of(compilation("A.f()V", 1, 160) + compilation("A.f()V", 2, 160) +
                                  compilation("A.f()V", 1, 320) + compilation("A.f()V", 1, 32, "- DLT@7"));
  EXPECT_EQ(history->peak_bytes, 160 + 320 + 32);
}

TEST(ReportHistory, CountsDiscardedCodeOnceAndUnloadedCodeNever) {
  const auto history = history_of(
      compilation("A.f()V", 1, 160) + "#HK:  t=3 Discarded (warm) A.f()V j9m=1: its class was redefined\n" +
      compilation("A.f()V", 1, 160, "I") +
      "#HK:  t=4 Discarded (warm) A.f()V j9m=1: a class that it names was unloaded\n" + compilation("A.f()V", 2, 160));
  EXPECT_EQ(history->methods.at(0).invalidations, 1);
  EXPECT_EQ(history->peak_bytes, 160);
}

TEST(ReportHistory, LearnsOfUnloadedCodeFromSweeps) {
  const auto history = history_of(compilation("A.f()V", 1, 10240) +
                                  "#CODECACHE:  Swept 1 methods 10K->0K(64K) 0.1ms\n" + compilation("A.f()V", 2, 4096));
  EXPECT_EQ(history->peak_bytes, 10240);
}

TEST(ReportHistory, TakesNamesWithBlanksAndKeepsControlsFromTheTerminal) {
  const auto history = history_of(compilation("x\x1b[2J\xc2\x9b/Spec.adds (two) numbers()V", 1, 160));
  EXPECT_EQ(history->name_of(history->methods.at(0)), "x\x1b[2J\xc2\x9b/Spec.adds (two) numbers()V");
  EXPECT_NE(summary_of(*history).find("\\x1b[2J\\x9b\n"), std::string::npos);
}

TEST(ReportHistory, AccountsForEveryByteOfADamagedLog) {
  std::minstd_rand random(1);
  for (int round = 0; round < 500; ++round) {
    std::string log = sample();
    for (int i = 0; i < 20; ++i) log[random() % log.size()] = log[random() % log.size()];
    const auto history = history_of(log);
    uint64_t compiled = 0;
    for (const LevelTotals& level : history->levels) compiled += level.bytes;
    EXPECT_LE(history->peak_demand, compiled + 1008) << log;
  }
}

}  // namespace
}  // namespace hearth::report
