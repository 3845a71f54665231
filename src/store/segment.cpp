#include "store/segment.h"

#include <fmt/core.h>
#include <unistd.h>
#include <xxhash.h>

#include <bit>

#include "base/bits.h"
#include "base/os.h"

namespace hearth::store {
namespace {

constexpr uint64_t kMagic = 0x31'68'74'72'61'65'48'0A;  // "\nHearth1"
constexpr size_t kAlignment = 8;

struct Footer {
  uint64_t build;
  uint64_t slot_count;
  uint64_t magic;
};

uint64_t checksum_of(Key key, Bytes bytes) { return XXH3_64bits_withSeed(bytes.data(), bytes.size(), key); }

template <class T>
void append(std::string& out, std::span<const T> values) {
  out.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

}  // namespace

std::optional<Segment> Segment::from(std::optional<MappedFile> file) {
  if (!file || file->bytes().size() < sizeof(Footer) || file->bytes().size() % kAlignment != 0) return std::nullopt;
  const size_t before_footer = file->bytes().size() - sizeof(Footer);
  const auto& footer = *reinterpret_cast<const Footer*>(file->bytes().data() + before_footer);
  if (footer.magic != kMagic || !std::has_single_bit(footer.slot_count) ||
      footer.slot_count > before_footer / sizeof(SegmentSlot)) {
    return std::nullopt;
  }
  const std::span slots(reinterpret_cast<const SegmentSlot*>(&footer) - footer.slot_count, footer.slot_count);
  return Segment(std::move(*file), slots, footer.build);
}

Bytes Segment::checked(const SegmentSlot& slot) const {
  if (slot.offset % kAlignment != 0 || size_t{slot.offset} + sizeof(uint64_t) + slot.size > bytes().size()) return {};
  const Bytes entry = bytes().subspan(slot.offset + sizeof(uint64_t), slot.size);
  return Reader(bytes().subspan(slot.offset)).word() == checksum_of(slot.key, entry) ? entry : Bytes();
}

Bytes Segment::find(Key key) const {
  for (size_t tries = 0; tries < slots_.size(); ++tries) {
    const SegmentSlot& slot = slots_[(key + tries) & (slots_.size() - 1)];
    if (slot.key == key) return checked(slot);
    if (slot.key == 0) break;
  }
  return {};
}

void Segment::for_each(FunctionRef<void(Key, Bytes)> visit) const {
  for (const SegmentSlot& slot : slots_) {
    if (slot.key != 0) visit(slot.key, checked(slot));
  }
}

SegmentWriter::SegmentWriter(uint64_t build) : build_(build) {}

void SegmentWriter::add(Key key, Bytes bytes) {
  if (has_failed_) return;
  const uint64_t checksum = checksum_of(key, bytes);
  slots_.push_back({key, static_cast<uint32_t>(size()), static_cast<uint32_t>(bytes.size())});
  append<uint64_t>(buffer_, {&checksum, 1});
  append(buffer_, bytes);
  buffer_.resize(align_up(buffer_.size(), kAlignment));
}

bool SegmentWriter::flush(const Directory& directory) {
  if (has_failed_) return false;
  const bool creates = stem_.empty();
  if (creates) stem_ = fmt::format("{:016x}-{}", wall_clock_nanos(), getpid());
  if (size() > UINT32_MAX || !directory.write(stem_ + std::string(kUnfinishedSuffix), buffer_, creates))
    abandon(directory);
  written_ += buffer_.size();
  buffer_.clear();
  return !has_failed_;
}

bool SegmentWriter::publish(const Directory& directory, const std::string& name) {
  std::vector<SegmentSlot> table(std::bit_ceil(slots_.size() + slots_.size() / 2 + 1));
  for (const SegmentSlot& slot : slots_) {
    size_t at = slot.key & (table.size() - 1);
    while (table[at].key != 0 && table[at].key != slot.key) at = (at + 1) & (table.size() - 1);
    table[at] = slot;
  }
  const Footer footer{build_, table.size(), kMagic};
  append<SegmentSlot>(buffer_, table);
  append<Footer>(buffer_, {&footer, 1});
  if (flush(directory) && !directory.rename(stem_ + std::string(kUnfinishedSuffix),
                                            name.empty() ? stem_ + std::string(kSegmentSuffix) : name)) {
    abandon(directory);
  }
  return !has_failed_;
}

void SegmentWriter::abandon(const Directory& directory) {
  has_failed_ = true;
  if (!stem_.empty()) directory.remove(stem_ + std::string(kUnfinishedSuffix));
}

}  // namespace hearth::store
