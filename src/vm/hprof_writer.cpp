#include "vm/hprof_writer.h"

#include "base/os.h"

namespace hearth {
namespace {

constexpr size_t kRecordHeaderSize = 9;

}  // namespace

HprofWriter::HprofWriter(FunctionRef<void(std::string_view)> output) : output_(output) {
  bytes("JAVA PROFILE 1.0.2");
  u1(0);
  u4(kIdSize);
  id(wall_clock_millis());
}

void HprofWriter::begin(Record record, size_t size) {
  u1(raw(record));
  u4(0);  // Microseconds since the header's time.
  u4(size);
}

void HprofWriter::begin(Item item, size_t size) {
  if (segment_ == kNoSegment || used_ + 1 + size > kCapacity) {
    flush();
    begin(Record::kSegment, 1 + size);
    // An item that is larger than the buffer is a segment by itself.
    if (kRecordHeaderSize + 1 + size <= kCapacity) segment_ = used_;
  }
  u1(raw(item));
}

void HprofWriter::finish() {
  flush();
  begin(Record::kEndOfHeap, 0);
  flush();
}

void HprofWriter::bytes(std::string_view text) {
  while (!text.empty()) {
    if (used_ == kCapacity) flush();
    const size_t count = text.copy(&buffer_[used_], kCapacity - used_);
    used_ += count;
    text.remove_prefix(count);
  }
}

void HprofWriter::values(const void* first, size_t size, size_t count) {
  if (size == 1) return bytes({static_cast<const char*>(first), count});
  for (size_t i = 0; i < count; ++i) {
    size == 2   ? u2(static_cast<const uint16_t*>(first)[i])
    : size == 4 ? u4(static_cast<const uint32_t*>(first)[i])
                : id(static_cast<const uint64_t*>(first)[i]);
  }
}

void HprofWriter::flush() {
  if (segment_ != kNoSegment) {
    const uint32_t length = std::byteswap<uint32_t>(used_ - segment_);
    std::memcpy(&buffer_[segment_ - sizeof length], &length, sizeof length);
    segment_ = kNoSegment;
  }
  output_({buffer_.get(), std::exchange(used_, 0)});
}

}  // namespace hearth
