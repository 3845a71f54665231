#include "vm/heap_dump.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/files.h"
#include "base/os.h"
#include "vm/hprof_heap.h"

namespace hearth {
namespace {

constexpr mode_t kOwnerOnly = S_IRUSR | S_IWUSR;

// Loaded on demand. The JDK's libzip needs it too.
template <class Function>
Function* zlib_function(const char* name) {
  static void* const library = dlopen("libz.so.1", RTLD_LAZY);
  return library != nullptr ? reinterpret_cast<Function*>(dlsym(library, name)) : nullptr;
}

// These return 0, or the number of the first error.
int write_dump(Mutator& m, Objects objects, FunctionRef<bool(std::string_view)> write) {
  int error = EBUSY;  // Unless the heap can be collected.
  with_walkable_heap(m, objects, [&](const WalkableHeap& heap) {
    error = 0;
    const auto output = [&](std::string_view bytes) {
      if (error == 0 && !bytes.empty() && !write(bytes)) error = errno;
    };
    HprofWriter writer(output);
    write_hprof_heap(heap, writer);
  });
  return error;
}

int write_compressed_dump(Mutator& m, Objects objects, int descriptor, int level) {
  auto* const open_stream = zlib_function<void*(int, const char*)>("gzdopen");
  auto* const write = zlib_function<int(void*, const void*, unsigned)>("gzwrite");
  auto* const close_stream = zlib_function<int(void*)>("gzclose");
  if (open_stream == nullptr) return ELIBACC;
  void* stream = open_stream(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), fmt::format("wb{}", level).c_str());
  if (stream == nullptr) return errno;
  const int error =
      write_dump(m, objects, [&](std::string_view bytes) { return write(stream, bytes.data(), bytes.size()) > 0; });
  return close_stream(stream) != 0 && error == 0 ? errno : error;
}

}  // namespace

HeapDumpOutcome dump_heap(Mutator& m, const HeapDumpRequest& request) {
  const int64_t start = monotonic_nanos();
  const std::string path = with_process_id(request.path);
  // A new file, since others may have the old one open, or be allowed to.
  struct stat status{};
  if (request.overwrites && lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) unlink(path.c_str());
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kOwnerOnly);
  if (descriptor < 0) return {false, fmt::format("Unable to create {}: {}", path, std::strerror(errno))};
  int error =
      request.gzip_level != 0
          ? write_compressed_dump(m, request.objects, descriptor, request.gzip_level)
          : write_dump(m, request.objects, [&](std::string_view bytes) { return write_fully(descriptor, bytes); });
  const off_t size = lseek(descriptor, 0, SEEK_END);
  if (close(descriptor) != 0 && error == 0) error = errno;
  if (error != 0) return {false, fmt::format("Dump file {} is incomplete: {}", path, std::strerror(error))};
  return {true, fmt::format("Heap dump file created [{} bytes in {:.3f} secs]", size,
                            static_cast<double>(monotonic_nanos() - start) / 1e9)};
}

}  // namespace hearth
