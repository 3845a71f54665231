// The formats are those of jit-interface.txt and jitdump-specification.txt in Linux's tools/perf/Documentation.
#include "observe/perf_names.h"

#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <map>

#include "base/files.h"
#include "base/os.h"
#include "codecache/code_cache.h"
#include "observe/log_file.h"
#include "observe/method_text.h"
#include "thread/physical_frame.h"
#include "x64/stubs.h"

namespace hearth {
namespace {

using CodeVisitor = FunctionRef<void(uintptr_t start, size_t size, std::string_view name)>;

// Each piece reaches to the next. The last takes in the stubs that are made on first use.
void for_each_fixed_code(CodeVisitor visit) {
  const uint8_t* start = code_cache_usage().fixed_start;
  std::map<const uint8_t*, std::string> names = {
      {start, "stubs"}, {code_map.interpreter_start, "Interpreter"}, {code_map.interpreter_end, "stubs"}};
  for (const uint8_t* stub : x64::stub_addresses) {
    if (stub != nullptr && !code_map.in_interpreter(stub))
      names[stub] = fmt::format("stub {}", x64::name_of_stub_at(stub));
  }
  for (auto piece = names.begin(); piece != names.end(); ++piece) {
    const uint8_t* end = std::next(piece) != names.end() ? std::next(piece)->first : start + kFixedCodeCapacity;
    visit(address_of(piece->first), end - piece->first, piece->second);
  }
}

std::string name_for(const MethodLabel& method, OptLevel level) {
  return fmt::format("{} [{}]", dotted_method_text(method), name_of(level));
}

// Whatever has the name is replaced, not written through: the directory may be shared. -1 on failure.
int create_private_file(const std::string& path) {
  unlink(path.c_str());
  return open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

template <class T>
std::string_view bytes_of(const T& record) {
  return {reinterpret_cast<const char*>(&record), sizeof record};
}

// A later record hides the earlier ones at its addresses, so freed code needs none. A body's index is its compile id.
class JitDump final : Sink<Compiled>, Sink<CodeMoved> {
 public:
  explicit JitDump(int descriptor) : file_(descriptor) {
    struct Header {
      uint32_t magic, version, size, machine, padding;
      int32_t process;
      int64_t nanos, flags;
    };
    constexpr uint32_t kMagic = 0x4a695444;
    file_.write(bytes_of(Header{kMagic, 1, sizeof(Header), EM_X86_64, 0, process_, monotonic_nanos(), 0}));
    uint64_t index = UINT32_MAX;
    for_each_fixed_code(
        [&](uintptr_t start, size_t size, std::string_view name) { record_load(++index, start, size, name); });
    Sink<Compiled>::subscribe();
    Sink<CodeMoved>::subscribe();
  }

 private:
  enum Kind : uint32_t { kLoad, kMove };
  struct Prefix {
    Kind kind;
    uint32_t size;
    int64_t nanos;
    int32_t process, thread;
    uint64_t address;
  };

  Prefix prefix(Kind kind, size_t size, uintptr_t address) const {
    return {kind, static_cast<uint32_t>(size), monotonic_nanos(), process_, gettid(), address};
  }

  void record_load(uint64_t index, uintptr_t start, size_t size, std::string_view name) {
    struct Load {
      Prefix prefix;
      uint64_t start, size, index;
    };
    std::string bytes(bytes_of(Load{prefix(kLoad, sizeof(Load) + name.size() + 1 + size, start), start, size, index}));
    file_.write(bytes.append(name).append(1, '\0').append(reinterpret_cast<const char*>(start), size));
  }

  void on(const Compiled& event) override {
    record_load(event.compile_id, event.code_start, event.code_end - event.code_start,
                name_for(event.method, event.level));
  }

  void on(const CodeMoved& event) override {
    struct Move {
      Prefix prefix;
      uint64_t old_start, start, size, index;
    };
    const BodyLabel& body = event.body;
    file_.write(bytes_of(
        Move{prefix(kMove, sizeof(Move), body.start), event.old_start, body.start, body.size, body.compile_id}));
  }

  LogFile file_;
  const int32_t process_ = getpid();
};

}  // namespace

std::optional<std::string> write_perf_map() {
  std::string text;
  const auto add = [&](uintptr_t start, size_t size, std::string_view name) {
    text += fmt::format("{:#018x} {:#018x} {}\n", start, size, name);
  };
  for_each_fixed_code(add);
  // Retired code may have run for most of the recording.
  for_each_unfreed_body([&](const Body& body) {
    add(address_of(body.code()), body.size(), name_for(body.label().method, body.level()));
  });
  const std::string path = with_process_id("/tmp/perf-%p.map");
  const int descriptor = create_private_file(path);
  const int error = descriptor >= 0 && write_fully(descriptor, text) ? 0 : errno;
  if (descriptor >= 0) close(descriptor);
  return error == 0 ? std::nullopt : std::optional(fmt::format("cannot write {}: {}", path, std::strerror(error)));
}

bool start_jit_dump() {
  const std::string path = with_process_id("jit-%p.dump");
  const int descriptor = create_private_file(path);
  // perf learns of the file from an executable mapping of it.
  if (descriptor < 0 || mmap(nullptr, kPageSize, PROT_READ | PROT_EXEC, MAP_PRIVATE, descriptor, 0) == MAP_FAILED) {
    write_fully(STDERR_FILENO,
                fmt::format("Error creating '{}' for -XX:+PerfJitDump: {}\n", path, std::strerror(errno)));
    return false;
  }
  new JitDump(descriptor);  // NOLINT(bugprone-unused-return-value): sinks are never freed.
  return true;
}

}  // namespace hearth
