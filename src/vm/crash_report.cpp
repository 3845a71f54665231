// The process is damaged, so the report is written a line at a time, and a fault inside one section only ends that one.
#include "vm/crash_report.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <csetjmp>
#include <cstring>

#include "base/files.h"
#include "base/options.h"
#include "base/version.h"
#include "observe/jfr/recorder.h"
#include "runtime/java_threads.h"
#include "runtime/stack_trace.h"
#include "tiering/execution.h"
#include "vm/properties.h"

namespace hearth {
namespace {

constexpr int kMaxFrames = 200;
// The report may need a lock that the crashed code holds.
constexpr unsigned kSecondsToReport = 20;

std::atomic<int> reporting_thread = 0;
sigjmp_buf after_section;
int report_file = STDERR_FILENO;

template <class... Args>
void line(fmt::format_string<const Args&...> format, const Args&... arguments) {
  write_fully(report_file, fmt::vformat(format, fmt::make_format_args(arguments...)) + '\n');
}

void section(std::string_view title, FunctionRef<void()> body) {
  line("\n{}", title);
  if (sigsetjmp(after_section, 1) == 0) {  // NOLINT(cert-err52-cpp)
    body();
  } else {
    line("  (a fault cut this section short)");
  }
}

std::string describe_code(const uint8_t* pc) {
  if (is_generated_code(pc)) return describe_generated_code(pc);
  Dl_info found{};
  if (dladdr(pc, &found) == 0) return "unknown code";
  std::string text = fmt::format("{}+{:#x}", found.dli_fname, address_of(pc) - address_of(found.dli_fbase));
  if (found.dli_sname != nullptr)
    text += fmt::format(" {}+{:#x}", found.dli_sname, address_of(pc) - address_of(found.dli_saddr));
  return text;
}

std::string describe_interpreted_frame(FrameLink* frame) {
  const Method& method = *baseline_frame::at<LowPtr<Method>>(frame, baseline_frame::kMethod);
  const uintptr_t bci = baseline_frame::at<uintptr_t>(frame, baseline_frame::kInstruction) - address_of(method.code);
  return describe_frame(method, bci < method.code_length() ? bci : 0);
}

// By frame pointers, which the VM and all generated code keep. Other libraries may not.
void write_machine_frames(const ucontext_t& context) {
  const auto* pc = reinterpret_cast<const uint8_t*>(context.uc_mcontext.gregs[REG_RIP]);
  auto* frame = reinterpret_cast<FrameLink*>(context.uc_mcontext.gregs[REG_RBP]);
  auto lowest = static_cast<uintptr_t>(context.uc_mcontext.gregs[REG_RSP]);
  for (int depth = 0; depth < kMaxFrames; ++depth) {
    write_fully(report_file, fmt::format("  {:#014x} {}", address_of(pc), describe_code(pc)));
    line("{}", code_map.in_interpreter(pc) ? " " + describe_interpreted_frame(frame) : "");
    if (address_of(frame) < lowest) return;
    lowest = address_of(frame + 1);
    pc = frame->return_address;
    frame = frame->caller;
  }
}

void write_java_frames(const Thread& thread) {
  int depth = 0;
  for (FrameCursor frame(thread); !frame.done() && depth < kMaxFrames; frame.next(), ++depth) {
    line("  at {}", describe_frame(frame.method(), frame.bci()));
  }
}

void write_registers(const ucontext_t& context) {
  constexpr std::string_view kNames[] = {"r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15", "rdi",
                                         "rsi", "rbp", "rbx", "rdx", "rax", "rcx", "rsp", "rip"};
  for (size_t i = 0; i < std::size(kNames); ++i) {
    line("  {:3} {:#018x}", kNames[i], static_cast<uint64_t>(context.uc_mcontext.gregs[i]));
  }
}

// Returns the path, or nothing if the report goes to standard error.
std::string open_report() {
  const std::string name = with_process_id("hearth_err_pid%p.log");
  const std::string chosen = with_process_id(options().error_file);
  for (const std::string& path : {chosen, name, "/tmp/" + name}) {
    // Only a name that the user chose may replace a file.
    const int descriptor =
        open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | (path == chosen ? O_TRUNC : O_EXCL), 0600);
    if (descriptor < 0) continue;
    report_file = descriptor;
    return path;
  }
  return {};
}

}  // namespace

void report_crash_and_die(int signal, const siginfo_t& info, const ucontext_t& context) {
  int first = 0;
  if (!reporting_thread.compare_exchange_strong(first, gettid())) {
    if (first == gettid()) siglongjmp(after_section, 1);  // NOLINT(cert-err52-cpp)
    for (;;) pause();
  }
  std::signal(SIGALRM, SIG_DFL);
  alarm(kSecondsToReport);
  if (sigsetjmp(after_section, 1) == 0) {  // NOLINT(cert-err52-cpp)
    const auto* pc = reinterpret_cast<const uint8_t*>(context.uc_mcontext.gregs[REG_RIP]);
    const std::string summary = fmt::format("# {} {} has crashed: SIG{} at {}, address {:#x}, pid {}, tid {}\n",
                                            kVmName, hearth_version(), sigabbrev_np(signal), describe_code(pc),
                                            info.si_code > 0 ? address_of(info.si_addr) : 0, getpid(), gettid());
    const std::string path = open_report();
    if (!path.empty()) write_fully(STDERR_FILENO, fmt::format("{}# The report is in {}\n", summary, path));
    write_fully(report_file, summary);
    section("Native and generated frames:", [&] { write_machine_frames(context); });
    if (const Thread* thread = Thread::current()) {
      section("Java frames, from the last call out of Java:", [&] { write_java_frames(*thread); });
      section("Thread:", [&] { line("  \"{}\"", name_of_thread(*thread)); });
    }
    section("Registers:", [&] { write_registers(context); });
    section("VM arguments:", [] {
      for (const std::string& argument : options().vm_arguments) line("  {}", argument);
    });
    section("Memory map:", [] { line("{}", read_file("/proc/self/maps").value_or("")); });
  }
  if (sigsetjmp(after_section, 1) == 0) jfr::finish_chunk_after_crash();  // NOLINT(cert-err52-cpp)
  std::signal(SIGABRT, SIG_DFL);
  if (options().abort_hook != nullptr) reinterpret_cast<void (*)()>(options().abort_hook)();
  std::abort();
}

}  // namespace hearth
