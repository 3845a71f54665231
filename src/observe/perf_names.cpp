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

class JitDump final : Sink<Compiled>, Sink<CodeMoved> {
 public:
  explicit JitDump(int descriptor) : descriptor_(descriptor) {
    struct Header {
      uint32_t magic, version, size, machine, padding, process;
      int64_t nanos, flags;
    };
    constexpr uint32_t kMagic = 0x4a695444;
    write_fully(descriptor, bytes_of(Header{kMagic, 1, sizeof(Header), EM_X86_64, 0, static_cast<uint32_t>(getpid()),
                                            monotonic_nanos(), 0}));
    for_each_fixed_code([&](uintptr_t start, size_t size, std::string_view name) { record(start, size, name); });
    Sink<Compiled>::subscribe();
    Sink<CodeMoved>::subscribe();
  }

 private:
  // A later record hides the earlier ones at its addresses, so one kind serves for new code and for moved code.
  void record(uintptr_t start, size_t size, std::string_view name) {
    struct Load {
      uint32_t kind, size;
      int64_t nanos;
      int32_t process, thread;
      uint64_t address, code_address, code_size, index;
    };
    const LockGuard guard(mutex_);
    std::string bytes(bytes_of(Load{0, static_cast<uint32_t>(sizeof(Load) + name.size() + 1 + size), monotonic_nanos(),
                                    getpid(), gettid(), start, start, size, ++count_}));
    write_fully(descriptor_, bytes.append(name).append(1, '\0').append(reinterpret_cast<const char*>(start), size));
  }

  void on(const Compiled& event) override {
    record(event.code_start, event.code_end - event.code_start, name_for(event.method, event.level));
  }
  void on(const CodeMoved& event) override {
    record(event.body.start, event.body.size, name_for(event.body.method, event.body.level));
  }

  Mutex mutex_{Rank::kLog};
  int descriptor_;
  uint64_t count_ = 0;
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
