#include "store/segment.h"

#include <gtest/gtest.h>
#include <sys/stat.h>

#include <map>
#include <random>

#include "base/scratch_directory.h"

namespace hearth::store {
namespace {

using Entries = std::map<Key, std::string>;

std::string text_of(Bytes bytes) { return {bytes.begin(), bytes.end()}; }

class SegmentTest : public testing::Test {
 protected:
  // Small keys collide in the table, and repeat.
  Entries publish(int count) {
    Entries entries;
    SegmentWriter writer(7);
    for (int index = 0; index < count; ++index) {
      const Key key = 1 + random_() % 64 * 256;
      entries[key] = std::string(1 + random_() % 20, static_cast<char>(random_()));
      writer.add(key, bytes_of<char>(entries[key]));
      if (random_() % 8 == 0) writer.flush(*directory_);
    }
    EXPECT_TRUE(writer.publish(*directory_, "whole"));
    return entries;
  }

  // A damaged file may lose entries, but never gives a wrong one.
  void expect_no_wrong_entry(const std::string& contents, const Entries& entries) const {
    chmod(scratch_.write("damaged", contents).c_str(), 0600);
    const std::optional<Segment> segment = Segment::from(directory_->map("damaged"));
    if (!segment) return;
    segment->for_each([&](Key key, Bytes bytes) { EXPECT_TRUE(bytes.empty() || entries.at(key) == text_of(bytes)); });
    for (const auto& [key, text] : entries)
      EXPECT_TRUE(segment->find(key).empty() || text_of(segment->find(key)) == text);
  }

  std::mt19937_64 random_{1};
  ScratchDirectory scratch_;
  std::optional<Directory> directory_ = Directory::open(scratch_.path(), Directory::IfMissing::kFail);
};

TEST_F(SegmentTest, GivesTheLastEntryOfEachKey) {
  for (const int count : {0, 1, 2, 50, 500}) {
    const Entries entries = publish(count);
    EXPECT_EQ(directory_->names(), std::vector<std::string>{"whole"});
    const std::optional<Segment> segment = Segment::from(directory_->map("whole"));
    ASSERT_TRUE(segment);
    EXPECT_EQ(segment->build(), 7U);
    Entries listed;
    segment->for_each([&](Key key, Bytes bytes) { listed[key] = text_of(bytes); });
    EXPECT_EQ(listed, entries);
    for (const auto& [key, text] : entries) EXPECT_EQ(text_of(segment->find(key)), text);
    EXPECT_TRUE(segment->find(2).empty());
  }
}

TEST_F(SegmentTest, SurvivesEveryCutAndFlippedBit) {
  const Entries entries = publish(4);
  const std::string whole = text_of(directory_->map("whole")->bytes());
  for (size_t size = 0; size < whole.size(); ++size) expect_no_wrong_entry(whole.substr(0, size), entries);
  for (size_t bit = 0; bit < 8 * whole.size(); ++bit) {
    std::string flipped = whole;
    flipped[bit / 8] = static_cast<char>(flipped[bit / 8] ^ 1 << bit % 8);
    expect_no_wrong_entry(flipped, entries);
  }
}

TEST_F(SegmentTest, IsNotReadIfOthersCouldHaveWrittenIt) {
  publish(1);
  chmod((scratch_.path() + "/whole").c_str(), 0620);
  EXPECT_FALSE(directory_->map("whole"));
  chmod(scratch_.path().c_str(), 0702);
  EXPECT_FALSE(Directory::open(scratch_.path(), Directory::IfMissing::kFail));
}

}  // namespace
}  // namespace hearth::store
