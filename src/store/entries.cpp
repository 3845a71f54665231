#include "store/entries.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <ranges>

#include "base/bits.h"
#include "base/lock.h"
#include "base/os.h"
#include "base/service_thread.h"
#include "store/upkeep.h"

namespace hearth::store {
namespace {

using IfMissing = Directory::IfMissing;

constexpr size_t kBufferSize = 96 * kKiB;
constexpr size_t kFilesBeforeMerging = 3;
constexpr size_t kMostSegments = 24;
// Each takes memory until it is published, and a program may generate classes for as long as it runs.
constexpr uint32_t kMostEntriesPerRun = 100'000;
// A program that is killed keeps what it had added by the last of these times, each this much later than the last.
constexpr unsigned kFirstPublicationSeconds = 8;
constexpr unsigned kPublicationSlowing = 4;
constexpr int kPublications = 5;
// Shares of the store's size.
constexpr uint64_t kProgramShare = 8;
constexpr uint64_t kRunShare = 16;
constexpr uint64_t kHeadroomShare = 8;
constexpr uint64_t kShareBetweenTrims = 64;

struct Opened {
  Location location;
  std::vector<Segment> segments;  // The newest first.
  bool needs_merging = false;
};
struct Additions {
  std::optional<SegmentWriter> writer;
  uint64_t bytes = 0;
  uint32_t count = 0;
};
Immortal<Opened> opened;
constinit Immortal<Guarded<Additions, Rank::kLeaf>> additions;
constinit std::atomic<bool> recording = false;

// False if it cannot be written.
bool in_directories(FunctionRef<void(const Directory& root, const Directory& program)> act) {
  const Location& location = opened->location;
  const std::optional<Directory> root = Directory::open(location.root, IfMissing::kCreate);
  if (!root) return false;
  const std::optional<Directory> program = root->child(location.program, IfMissing::kCreate);
  if (program && program->is_writable()) act(*root, *program);
  return program && program->is_writable();
}

// Looking at every program takes milliseconds, so a small segment only has a small chance to set that off.
void publish(Additions& locked) {
  if (!locked.writer) return;
  in_directories([&](const Directory& root, const Directory& program) {
    const uint64_t limit = opened->location.size_limit;
    const uint64_t chance = hash_of({static_cast<uint64_t>(monotonic_nanos())}) % (limit / kShareBetweenTrims);
    if (locked.writer->publish(program) && chance < locked.writer->size()) trim(root, limit - limit / kHeadroomShare);
  });
  locked.writer.reset();
}

void keep_up() {
  if (opened->needs_merging) {
    in_directories([](const Directory& /*root*/, const Directory& program) {
      merge_segments(program, opened->location.build, opened->location.size_limit / kProgramShare);
    });
  }
  for (unsigned round = 0, seconds = kFirstPublicationSeconds; round < kPublications;
       ++round, seconds *= kPublicationSlowing) {
    sleep(seconds);
    publish(*additions->lock());
  }
}

void start_upkeep() {
  static constinit std::atomic<bool> is_started = false;
  if (!is_started.exchange(true)) start_service_thread("Hearth Store", 128 * kKiB, keep_up);
}

bool add_segment(std::optional<MappedFile> file) {
  std::optional<Segment> segment = Segment::from(std::move(file));
  if (!segment || segment->build() != opened->location.build) return false;
  opened->segments.push_back(std::move(*segment));
  return true;
}

std::string open_program() {
  const Location& location = opened->location;
  const auto problem = [] {
    recording = errno == ENOENT;
    if (errno == ENOENT) return std::string("empty");
    return fmt::format("not used: {}", errno == EPERM ? "others could have written it" : strerrordesc_np(errno));
  };
  const std::optional<Directory> root = Directory::open(location.root, IfMissing::kFail);
  if (!root) return problem();
  const std::optional<Directory> program = root->child(location.program, IfMissing::kFail);
  if (!program) return problem();
  const std::vector<std::string> names = program->names();
  for (const std::string& name : std::views::reverse(names)) {
    if (name.ends_with(kSegmentSuffix) && opened->segments.size() < kMostSegments) add_segment(program->map(name));
  }
  if (!program->is_writable()) return "read-only";
  futimens(program->descriptor(), nullptr);
  recording = opened->segments.size() < kMostSegments;
  opened->needs_merging = names.size() > kFilesBeforeMerging;
  return fmt::format("{} segments", opened->segments.size());
}

}  // namespace

uint64_t hash_of(std::initializer_list<uint64_t> words) {
  return XXH3_64bits(words.begin(), words.size() * sizeof(uint64_t));
}

Key key_of_forms_class(std::string_view name) {
  return key_for(Kind::kFormsClass, XXH3_64bits(name.data(), name.size()));
}

std::vector<std::string> open_entries(Location location) {
  opened->location = std::move(location);
  const Location& at = opened->location;
  std::vector<std::string> lines;
  if (!at.root.empty()) lines.push_back(fmt::format("store={}/{} ({})", at.root, at.program, open_program()));
  if (!at.snapshot.empty()) {
    const bool is_used = add_segment(MappedFile::open(at.snapshot));
    lines.push_back(
        fmt::format("snapshot={}{}", at.snapshot, is_used ? "" : " (not used: missing, or of another build or JDK)"));
  }
  if (opened->needs_merging) start_upkeep();
  return lines;
}

Bytes find(Key key) {
  for (const Segment& segment : opened->segments) {
    if (const Bytes entry = segment.find(key); !entry.empty()) return entry;
  }
  return {};
}

bool is_recording() { return recording; }

void put(Key key, Bytes bytes) {
  const auto locked = additions->lock();
  if (!recording || locked->count == kMostEntriesPerRun ||
      locked->bytes + bytes.size() > opened->location.size_limit / kRunShare) {
    return;
  }
  if (!locked->writer) locked->writer.emplace(opened->location.build);
  locked->writer->add(key, bytes);
  locked->bytes += bytes.size();
  ++locked->count;
  if (locked->writer->buffered() < kBufferSize) return;
  bool is_flushed = false;
  in_directories(
      [&](const Directory& /*root*/, const Directory& program) { is_flushed = locked->writer->flush(program); });
  recording = is_flushed;
  is_flushed ? start_upkeep() : locked->writer.reset();
}

void close_entries() {
  const auto locked = additions->lock();
  recording = false;
  publish(*locked);
}

}  // namespace hearth::store
