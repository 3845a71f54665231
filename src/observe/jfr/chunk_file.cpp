#include "observe/jfr/chunk_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "base/files.h"
#include "observe/jfr/encoder.h"
#include "observe/jfr/types.h"

namespace hearth::jfr {
namespace {

constexpr size_t kHeaderSize = 68;
constexpr size_t kStatePosition = 64;
constexpr uint8_t kUpdating = 255;  // A state; 0 is finished, and any other counts the updates.
constexpr int64_t kMetadataRecord = 0;
constexpr int64_t kCheckpointRecord = 1;
// Flags of the header.
constexpr uint8_t kCompressedIntegers = 1;
constexpr uint8_t kFinalChunk = 2;
// Kinds of checkpoint.
constexpr uint8_t kEndsFlush = 1;
constexpr uint8_t kHoldsHeader = 2;

}  // namespace

ChunkFile::ChunkFile(const std::string& path, Stamp start)
    : descriptor_(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)), start_(start) {
  if (descriptor_ < 0) error_ = errno;
  append(encode({.size = kHeaderSize}, start, Stage::kFlushed));
}

ChunkFile::~ChunkFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

void ChunkFile::append(std::string_view records) {
  if (error_ == 0 && !write_fully(descriptor_, records)) error_ = errno;
  size_ += static_cast<int64_t>(records.size());
}

void ChunkFile::overwrite(int64_t position, std::string_view bytes) {
  if (pwrite(descriptor_, bytes.data(), bytes.size(), position) < 0 && error_ == 0) error_ = errno;
}

std::string ChunkFile::checkpoint(int64_t ticks, uint8_t kind, std::string_view pools) const {
  std::string bytes;
  Encoder out(bytes);
  out.begin_record(kCheckpointRecord);
  out.put_all(ticks, 0, last_checkpoint_ != 0 ? last_checkpoint_ - size_ : 0, kind);
  bytes += pools;
  out.end_record();
  return bytes;
}

std::string ChunkFile::encode(const Header& header, Stamp now, Stage stage) const {
  constexpr uint32_t kVersion = 2 << 16 | 1;
  std::string bytes("FLR", 4);
  Encoder out(bytes);
  out.put_big_endian(kVersion);
  for (const int64_t value : {header.size, header.checkpoint, header.metadata, start_.epoch_nanos,
                              now.epoch_nanos - start_.epoch_nanos, start_.ticks, kTicksPerSecond}) {
    out.put_big_endian(value);
  }
  out.put_big_endian<uint16_t>(stage >= Stage::kFinished ? 0 : (generation_ + 1) << 8);
  out.put_big_endian<uint16_t>(kCompressedIntegers | (stage == Stage::kLastOfAll ? kFinalChunk : 0));
  return bytes;
}

void ChunkFile::publish(std::string_view pools, const Metadata& metadata, Stamp now, Stage stage) {
  Header header = published_;
  if (!pools.empty()) {
    const std::string record = checkpoint(now.ticks, 0, pools);
    last_checkpoint_ = size_;
    append(record);
  }
  if (std::exchange(metadata_id_, metadata.id) != metadata.id) {
    std::string record;
    Encoder out(record);
    out.begin_record(kMetadataRecord);
    out.put_all(now.ticks, 0, metadata.id);
    record += metadata.bytes;
    out.end_record();
    header.metadata = size_;
    append(record);
  }

  // The last checkpoint ends with a copy of the header, for those who receive the file as a stream.
  generation_ = (generation_ + 1) % (kUpdating - 1);
  std::string copy;
  Encoder(copy).put_all(1, info_of(Type::kChunkHeader).id, 1, 1, kHeaderSize);
  copy.append(kHeaderSize, '\0');
  std::string record = checkpoint(now.ticks, kHoldsHeader | (stage == Stage::kFlushed ? kEndsFlush : 0), copy);
  header.checkpoint = last_checkpoint_ = size_;
  header.size = size_ + static_cast<int64_t>(record.size());
  append(record.replace(record.size() - kHeaderSize, kHeaderSize, encode(header, now, stage)));

  if (error_ == 0) {
    published_ = header;
  } else if (ftruncate(descriptor_, published_.size) != 0 || published_.size == 0) {
    return;
  }
  // A reader takes the header if the state is the same before and after it, so the state is written last.
  const std::string bytes = encode(published_, now, stage);
  overwrite(kStatePosition, std::string(1, static_cast<char>(kUpdating)) + bytes.substr(kStatePosition + 1));
  overwrite(0, bytes.substr(0, kStatePosition));
  overwrite(kStatePosition, bytes.substr(kStatePosition, 1));
}

void ChunkFile::finish_after_crash() {
  constexpr char kStateAndFlags[] = {0, 0, 0, kCompressedIntegers | kFinalChunk};
  if (ftruncate(descriptor_, published_.size) == 0 && published_.size != 0)
    overwrite(kStatePosition, {kStateAndFlags, sizeof kStateAndFlags});
}

}  // namespace hearth::jfr
