#pragma once

// A segment is one file of entries, which never changes once it has its name:
//
//   entries   each a checksum, then its bytes, padded to 8
//   slots     an open-addressed table: key, offset, size
//   footer    the build that wrote it, the number of slots, and a magic number
//
// A checksum is seeded with the entry's key, so it also covers the slot. Nothing is read until it is asked for.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/function_ref.h"
#include "store/bytes.h"
#include "store/directory.h"

namespace hearth::store {

// Never 0.
using Key = uint64_t;

inline constexpr std::string_view kSegmentSuffix = ".segment";
inline constexpr std::string_view kUnfinishedSuffix = ".unfinished";

struct SegmentSlot {
  Key key;
  uint32_t offset;
  uint32_t size;
};

class Segment {
 public:
  // Nothing if the file is not a whole segment.
  static std::optional<Segment> from(std::optional<MappedFile> file);

  uint64_t build() const { return build_; }
  Bytes bytes() const { return file_.bytes(); }
  // Aligned to 8. Empty if there is no such entry, or if it is damaged.
  Bytes find(Key key) const;
  void for_each(FunctionRef<void(Key, Bytes)> visit) const;

 private:
  Segment(MappedFile file, std::span<const SegmentSlot> slots, uint64_t build)
      : file_(std::move(file)), slots_(slots), build_(build) {}
  Bytes checked(const SegmentSlot& slot) const;

  MappedFile file_;
  std::span<const SegmentSlot> slots_;
  uint64_t build_;
};

// Writes under a temporary name. After a failure it writes nothing more, and leaves nothing behind.
class SegmentWriter {
 public:
  explicit SegmentWriter(uint64_t build);

  // Takes the place of an earlier one with that key. `bytes` is not empty.
  void add(Key key, Bytes bytes);
  size_t size() const { return written_ + buffer_.size(); }
  size_t buffered() const { return buffer_.size(); }
  bool flush(const Directory& directory);
  // Without a name, under one that sorts after those of earlier segments.
  bool publish(const Directory& directory, const std::string& name = {});
  void abandon(const Directory& directory);

 private:
  uint64_t build_;
  std::string stem_;
  std::string buffer_;
  std::vector<SegmentSlot> slots_;
  size_t written_ = 0;
  bool has_failed_ = false;
};

}  // namespace hearth::store
