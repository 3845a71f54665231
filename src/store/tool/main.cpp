// bin/hearth-store, a program of its own.

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <ranges>

#include "base/os.h"
#include "base/text.h"
#include "store/entries.h"
#include "store/upkeep.h"

namespace hearth::store {
namespace {

using IfMissing = Directory::IfMissing;

constexpr std::string_view kUsage = R"(Usage: hearth-store [--store DIR] COMMAND

  list          the programs that have entries, the least recently used first
  check         read every entry; the status is 1 if any is damaged
  clear         remove every entry
  export DIR    copy the store to a new directory, which anyone can read and no JVM writes to
  merge FILE    write the entries of the latest build as one segment, such as the boot snapshot;
                with --forms DIR before it, also that directory's classes of java.lang.invoke

The store is $HEARTH_STORE, $XDG_CACHE_HOME/hearth or ~/.cache/hearth.
)";
constexpr int kFailure = 1;
constexpr int kMisuse = 2;
constexpr uint64_t kLargestSegment = uint64_t{1} << 31;

int fail(std::string_view action, std::string_view path) {
  const char* cause = errno == EPERM ? "someone else owns it, or can write to it" : strerrordesc_np(errno);
  fmt::print(stderr, "hearth-store: cannot {} {}: {}\n", action, printable(path), cause);
  return kFailure;
}

struct Contents {
  std::vector<Segment> segments;  // The newest first.
  std::vector<std::string> broken;
};

Contents contents_of(const Directory& root, const Program& program) {
  Contents contents;
  const std::optional<Directory> directory = root.child(program.directory, IfMissing::kFail);
  const std::vector<Directory::File> files = directory ? files_of(*directory) : std::vector<Directory::File>();
  for (const Directory::File& file : std::views::reverse(files)) {
    if (!file.name.ends_with(kSegmentSuffix)) continue;
    std::optional<Segment> segment = Segment::from(directory->map(file.name));
    segment ? contents.segments.push_back(std::move(*segment)) : contents.broken.push_back(file.name);
  }
  return contents;
}

int list(const Directory& root) {
  uint64_t total = 0;
  fmt::print("{:>10}  {:>11}  {}\n", "KB", "hours idle", "program and build");
  for (const Program& program : programs_in(root)) {
    const int64_t idle_seconds = std::max<int64_t>(wall_clock_millis() / 1000 - program.used_seconds, 0);
    fmt::print("{:>10}  {:>11}  {}\n", program.size / 1024, idle_seconds / 3600, printable(program.directory));
    total += program.size;
  }
  fmt::print("{:>10}  in all\n", total / 1024);
  return 0;
}

int check(const Directory& root) {
  size_t sound = 0;
  size_t faults = 0;
  for (const Program& program : programs_in(root)) {
    const Contents contents = contents_of(root, program);
    size_t damaged = 0;
    for (const Segment& segment : contents.segments)
      segment.for_each([&](Key /*key*/, Bytes entry) { ++(entry.empty() ? damaged : sound); });
    if (damaged != 0) fmt::print("{}: damaged entries: {}\n", printable(program.directory), damaged);
    for (const std::string& name : contents.broken)
      fmt::print("{}/{}: not a whole segment, or others can write to it\n", printable(program.directory),
                 printable(name));
    faults += damaged + contents.broken.size();
  }
  fmt::print("{} entries are sound{}\n", sound,
             faults != 0 ? "; the VM passes over the rest, and makes them again" : "");
  return faults != 0 ? kFailure : 0;
}

int clear(const Directory& root) {
  int status = 0;
  for (const Program& program : programs_in(root)) {
    if (!remove_program(root, program.directory)) status = fail("remove", program.directory);
  }
  return status;
}

bool write_readable(SegmentWriter writer, std::span<const Segment> segments, const Directory& directory,
                    const std::string& name) {
  copy_entries(segments, kLargestSegment, writer, directory);
  return writer.publish(directory, name) && fchmodat(directory.descriptor(), name.c_str(), 0444, 0) == 0;
}

int export_to(const Directory& root, const std::string& path) {
  if (mkdir(path.c_str(), S_IRWXU) != 0) return fail("create", path);
  const std::optional<Directory> target = Directory::open(path, IfMissing::kFail);
  if (!target) return fail("open", path);
  for (const Program& program : programs_in(root)) {
    const Contents contents = contents_of(root, program);
    if (contents.segments.empty()) continue;
    const std::optional<Directory> copy = target->child(program.directory, IfMissing::kCreate);
    if (!copy ||
        !write_readable(SegmentWriter(contents.segments.front().build()), contents.segments, *copy,
                        fmt::format("0{}", kSegmentSuffix)) ||
        fchmod(copy->descriptor(), 0555) != 0) {
      return fail("write to", path);
    }
  }
  return fchmod(target->descriptor(), 0555) == 0 ? 0 : fail("finish", path);
}

bool add_forms(SegmentWriter& writer, const std::string& path) {
  const std::optional<Directory> forms = Directory::open(path, IfMissing::kFail);
  return forms && std::ranges::all_of(forms->names(), [&](const std::string& name) {
           const std::optional<MappedFile> file = forms->map(name);
           if (file)
             writer.add(key_of_forms_class(fmt::format("java/lang/invoke/{}", cut(name, '.').first)), file->bytes());
           return file.has_value();
         });
}

int merge_into(const Directory& root, const std::string& path, const std::string& forms) {
  const std::vector<Program> programs = programs_in(root);
  std::vector<Segment> segments;
  for (const Program& program : std::views::reverse(programs)) {
    for (Segment& segment : contents_of(root, program).segments) {
      if (segments.empty() || segment.build() == segments.front().build()) segments.push_back(std::move(segment));
    }
  }
  errno = ENODATA;
  if (segments.empty()) return fail("write", path);
  SegmentWriter writer(segments.front().build());
  if (!forms.empty() && !add_forms(writer, forms)) return fail("read", forms);
  const size_t name = path.rfind('/') + 1;
  const std::optional<Directory> directory = Directory::open_unchecked(path.substr(0, name) + '.');
  return directory && write_readable(std::move(writer), segments, *directory, path.substr(name)) ? 0
                                                                                                 : fail("write", path);
}

int run(std::span<char*> arguments) {
  std::string path = default_path();
  std::string forms;
  for (const auto& [option, value] : {std::pair("--store", &path), std::pair("--forms", &forms)}) {
    if (arguments.size() < 2 || arguments[0] != std::string_view(option)) continue;
    *value = arguments[1];
    arguments = arguments.subspan(2);
  }
  const std::string_view command = arguments.empty() ? "" : arguments[0];
  const bool has_target = command == "export" || command == "merge";
  if (arguments.size() != (has_target ? 2 : 1) ||
      (!has_target && command != "list" && command != "check" && command != "clear")) {
    const bool is_asked = command == "--help" || command == "-h";
    fmt::print(is_asked ? stdout : stderr, "{}", kUsage);
    return is_asked ? 0 : kMisuse;
  }
  const std::optional<Directory> root = Directory::open(path, IfMissing::kFail);
  if (!root && errno == ENOENT && !has_target) {
    fmt::print("There is no store at {}\n", printable(path));
    return 0;
  }
  if (!root) return fail("use", path);
  if (has_target) return command == "export" ? export_to(*root, arguments[1]) : merge_into(*root, arguments[1], forms);
  return command == "list" ? list(*root) : command == "check" ? check(*root) : clear(*root);
}

}  // namespace
}  // namespace hearth::store

int main(int count, char** arguments) { return hearth::store::run({arguments + 1, arguments + count}); }
