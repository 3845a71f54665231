#include "store/upkeep.h"

#include <fmt/core.h>
#include <sys/file.h>
#include <tsl/robin_set.h>

#include <algorithm>
#include <cerrno>
#include <ranges>

#include "base/bits.h"
#include "base/os.h"

namespace hearth::store {
namespace {

constexpr size_t kBuildDigits = 16;
constexpr int64_t kSecondsUntilAbandoned = 600;

bool is_program_name(std::string_view name) {
  const size_t dash = name.find_last_not_of("0123456789abcdef");
  return dash != std::string_view::npos && name[dash] == '-' && name.size() - dash - 1 == kBuildDigits;
}

}  // namespace

std::string program_directory_name(std::string_view program, uint64_t build) {
  return fmt::format("{}-{:0{}x}", program, build, kBuildDigits);
}

std::vector<Directory::File> files_of(const Directory& program) {
  std::vector<Directory::File> files = program.files();
  std::erase_if(files, [](const Directory::File& file) {
    return !file.name.ends_with(kSegmentSuffix) && !file.name.ends_with(kUnfinishedSuffix);
  });
  return files;
}

std::vector<Program> programs_in(const Directory& root) {
  std::vector<Program> programs;
  for (const Directory::File& entry : root.files()) {
    if (!is_program_name(entry.name)) continue;
    const std::optional<Directory> directory = root.child(entry.name, Directory::IfMissing::kFail);
    if (!directory) continue;
    Program& program = programs.emplace_back(Program{entry.name, 0, entry.modified_seconds});
    for (const Directory::File& file : files_of(*directory)) program.size += file.size;
  }
  std::ranges::stable_sort(programs, {}, &Program::used_seconds);
  return programs;
}

bool remove_program(const Directory& root, const std::string& directory) {
  if (const std::optional<Directory> program = root.child(directory, Directory::IfMissing::kFail)) {
    for (const Directory::File& file : files_of(*program)) program->remove(file.name);
  }
  return root.remove(directory);
}

void trim(const Directory& root, uint64_t size) {
  const std::vector<Program> programs = programs_in(root);
  uint64_t total = 0;
  for (const Program& program : std::views::reverse(programs)) {
    if ((total += program.size + kPageSize) > size) remove_program(root, program.directory);
  }
}

void copy_entries(std::span<const Segment> segments, uint64_t limit, SegmentWriter& writer,
                  const Directory& directory) {
  tsl::robin_set<Key> seen;
  for (const Segment& segment : segments) {
    segment.for_each([&](Key key, Bytes entry) {
      if (!entry.empty() && writer.size() < limit && seen.insert(key).second) writer.add(key, entry);
      if (writer.buffered() > kMiB) writer.flush(directory);
    });
  }
}

void merge_segments(const Directory& program, uint64_t build, uint64_t limit) {
  if (flock(program.descriptor(), LOCK_EX | LOCK_NB) != 0) return;
  const std::vector<Directory::File> files = files_of(program);
  std::vector<Segment> segments;
  std::vector<std::string> names;
  uint64_t total = 0;
  for (const Directory::File& file : std::views::reverse(files)) {
    const bool is_finished = file.name.ends_with(kSegmentSuffix);
    std::optional<Segment> segment = is_finished ? Segment::from(program.map(file.name)) : std::nullopt;
    if (segment && segment->build() == build) {
      total += file.size;
      segments.push_back(std::move(*segment));
      names.push_back(file.name);
    } else if (is_finished || wall_clock_millis() / 1000 - file.modified_seconds > kSecondsUntilAbandoned) {
      program.remove(file.name);
    }
  }
  // The bulk is not copied for the sake of a few additions.
  if (!segments.empty() && total <= limit && segments.back().bytes().size() > total / 3 * 2) {
    segments.pop_back();
    names.pop_back();
  }
  if (segments.size() < 2) return;
  SegmentWriter writer(build);
  copy_entries(segments, limit, writer, program);
  if (!writer.publish(program, names.front())) return;
  for (const std::string& name : std::span(names).subspan(1)) program.remove(name);
}

}  // namespace hearth::store
