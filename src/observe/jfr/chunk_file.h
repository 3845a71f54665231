#pragma once

// One chunk of a recording: a header, then events, checkpoints of constants and metadata in any order. Readers go by
// the header, so what is appended counts only once it has been published there.

#include <cstdint>
#include <string>
#include <string_view>

namespace hearth::jfr {

// One moment by two clocks. A tick is a nanosecond of the monotonic clock.
struct Stamp {
  int64_t epoch_nanos = 0;
  int64_t ticks = 0;
};
inline constexpr int64_t kTicksPerSecond = 1'000'000'000;

// The types of all events, as Java has encoded them.
struct Metadata {
  int64_t id = 0;
  std::string bytes;
};

// If a write fails, the chunk takes no more, and is finished as it was last published, or else left empty.
class ChunkFile {
 public:
  enum class Stage : uint8_t { kFlushed, kFinished, kLastOfAll };

  ChunkFile(const std::string& path, Stamp start);
  ChunkFile(const ChunkFile&) = delete;
  ChunkFile& operator=(const ChunkFile&) = delete;
  ~ChunkFile();

  void append(std::string_view records);
  // `pools` are the count and the content of the constant pools that are new.
  void publish(std::string_view pools, const Metadata& metadata, Stamp now, Stage stage);

  // As it was last published. It takes no lock and allocates nothing.
  void finish_after_crash();

  int64_t size() const { return size_; }
  // The errno of the first failure, or 0.
  int error() const { return error_; }

 private:
  struct Header {
    int64_t size = 0;
    int64_t checkpoint = 0;
    int64_t metadata = 0;
  };

  std::string checkpoint(int64_t ticks, uint8_t kind, std::string_view pools) const;
  std::string encode(const Header& header, Stamp now, Stage stage) const;
  void overwrite(int64_t position, std::string_view bytes);

  int descriptor_;
  int error_ = 0;
  Stamp start_;
  int64_t size_ = 0;
  int64_t last_checkpoint_ = 0;
  int64_t metadata_id_ = -1;
  uint8_t generation_ = 0;
  Header published_;
};

}  // namespace hearth::jfr
