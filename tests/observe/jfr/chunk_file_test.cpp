#include "observe/jfr/chunk_file.h"

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <csignal>

#include "base/files.h"
#include "base/scratch_directory.h"
#include "classfile/big_endian.h"
#include "observe/jfr/encoder.h"

namespace hearth::jfr {
namespace {

template <class T>
std::string encoded(const T& value) {
  std::string bytes;
  Encoder(bytes).put(value);
  return bytes;
}

TEST(JfrEncoder, WritesIntegersInSevenBitsButTheNinthByte) {
  EXPECT_EQ(encoded(127), "\x7f");
  EXPECT_EQ(encoded(128), "\x80\x01");
  EXPECT_EQ(encoded(-1), "\xff\xff\xff\xff\x0f");
  EXPECT_EQ(encoded(INT64_MIN), std::string(9, '\x80'));
}

TEST(JfrEncoder, CountsARecordsSizeInThatSize) {
  for (size_t content = 120; content < 135; ++content) {
    std::string bytes;
    Encoder out(bytes);
    out.begin_record(5);
    bytes.append(content, 'x');
    out.end_record();
    EXPECT_TRUE(bytes.starts_with(encoded(bytes.size()) + "\x05x")) << content;
  }
}

TEST(JfrChunkFile, EndsAtItsLastFlushWhenTheDiskIsFull) {
  const ScratchDirectory directory;
  const std::string path = directory.write("chunk.jfr", "");
  const Metadata metadata{1, "types"};
  ChunkFile file(path, {10, 1});
  file.publish({}, metadata, {20, 11}, ChunkFile::Stage::kFlushed);
  const int64_t flushed = file.size();

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{1000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  file.append(std::string(2000, 'x'));
  file.publish({}, metadata, {30, 21}, ChunkFile::Stage::kFinished);
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  const std::string bytes = read_file(path).value_or("");
  EXPECT_EQ(file.error(), EFBIG);
  ASSERT_EQ(bytes.size(), flushed);
  EXPECT_EQ(load_u8(reinterpret_cast<const uint8_t*>(bytes.data()) + 8), flushed);
  EXPECT_EQ(bytes[64], 0);
}

}  // namespace
}  // namespace hearth::jfr
