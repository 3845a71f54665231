#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <climits>

#include "base/files.h"
#include "base/flags.h"
#include "base/option_parser.h"
#include "base/options.h"
#include "base/os.h"
#include "base/text.h"
#include "heap/access.h"
#include "heap/heap.h"
#include "observe/observers.h"
#include "runtime/agent_listener.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/java_threads.h"
#include "runtime/loading/definition.h"
#include "runtime/loading/jdk_files.h"
#include "runtime/stack_trace.h"
#include "runtime/strings.h"
#include "runtime/upcalls.h"
#include "store/module_layer.h"
#include "store/store.h"
#include "tiering/execution.h"
#include "vm/counter_file.h"
#include "vm/lifecycle.h"
#include "vm/out_of_memory.h"
#include "vm/properties.h"
#include "vm/signals.h"

namespace hearth {
namespace {

constexpr std::string_view kFailureHeading = "Error occurred during initialization of VM\n";

// The order of a program's hash tables must not depend on how many hashes start-up took, which the store changes.
constexpr uint32_t kFirstHashSeed = 0x2545F491;

constinit std::atomic<int64_t> start_millis = 0;
constinit std::atomic<int64_t> ready_millis = 0;

[[noreturn]] void refuse_to_start(std::string_view reason) {
  write_fully(STDERR_FILENO, fmt::format("{}{}\n", kFailureHeading, reason));
  _exit(1);
}

// No library could be found in such a directory, and the search would not say why.
void check_library_path(std::string_view path) {
  for (const std::string_view directory : split(path, ':')) {
    if (directory.size() >= PATH_MAX) {
      give_up_starting(name_of(Known::kInternalError),
                       "The VM tried to use a path that exceeds the maximum path length for this system. "
                       "It is in sun.boot.library.path.");
    }
  }
}

void raise_open_file_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur == limit.rlim_max) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// Without Java's help, since its streams may not exist yet.
std::string describe_throwable(Ref throwable) {
  constexpr int kMaxCauses = 8;
  std::string text;
  for (int i = 0; throwable && i < kMaxCauses; ++i) {
    const Ref message = get(throwable, field::Throwable_detailMessage);
    text += fmt::format("{}{}{}\n", i == 0 ? "" : "Caused by: ", throwable.cls().external_name(),
                        message ? ": " + text_of(message) : "");
    for (const TraceFrame& frame : frames_of_throwable(throwable)) {
      if (const Method* method = frame.method_version())
        text += fmt::format("\tat {}\n", describe_frame(*method, frame.bci));
    }
    const Ref cause = get(throwable, field::Throwable_cause);
    throwable = cause != throwable ? cause : Ref();
  }
  return text;
}

// Its initializer stores zeros, which Unsafe must not yet have read.
Result<void> set_unsafe_constants(Mutator& m) {
  const Ref statics = TRY(initialize_known(m, Known::kUnsafeConstants))->mirror;
  set(statics, field::UnsafeConstants_ADDRESS_SIZE0, sizeof(void*));
  set(statics, field::UnsafeConstants_PAGE_SIZE, kPageSize);
  set(statics, field::UnsafeConstants_UNALIGNED_ACCESS, true);
  return {};
}

Result<void> boot_class_library(Mutator& m, const ApiHooks& api) {
  static constinit KnownMethod phase1{Known::kSystem, "initPhase1", "()V"};
  static constinit KnownMethod phase2{Known::kSystem, "initPhase2", "(ZZ)I"};
  static constinit KnownMethod phase3{Known::kSystem, "initPhase3", "()V"};
  TRY(bootstrap_classes(m));
  set(TRY(initialize_known(m, Known::kString))->mirror, field::String_COMPACT_STRINGS, options().compact_strings);
  for (const Known id : {Known::kSystem, Known::kClass, Known::kThreadGroup}) TRY(initialize_known(m, id));
  TRY(create_initial_thread(m));
  TRY(initialize_known(m, Known::kModule));
  TRY(set_unsafe_constants(m));
  // The first registers secrets that the second needs; the second starts the reference threads.
  for (const Known id : {Known::kReflectedMethod, Known::kFinalizer}) TRY(initialize_known(m, id));
  TRY(prepare_exceptions(m));
  TRY(upcall(m, phase1));
  // Their initializers use each other, so two threads that began with different ones could deadlock.
  for (const Known id : {Known::kMethodHandle, Known::kMemberName, Known::kMethodHandleNatives}) {
    TRY(initialize_known(m, id));
  }
  // The stubs of all method-handle primitives are made together, from its offsets, when a VarHandle may be their only
  // user.
  TRY(load_known(m, Known::kLambdaForm));
  const bool has_stored_layer = TRY(store::restore_module_layer(m));
  // It has printed why.
  if (TRY(upcall<int32_t>(m, phase2, false, false)) != 0) halt_vm(m, 1);
  if (!has_stored_layer) TRY(store::keep_module_layer(m));
  if (agent_listener != nullptr) agent_listener->vm_started(m);
  TRY(upcall(m, phase3));
  m.hash_seed = kFirstHashSeed;
  ready_millis = wall_clock_millis();
  note_end_of_startup();
  api.prepare_attach_listener(m);
  TRY(start_signal_dispatcher(m));
  if (!options().agents.empty()) agent_listener->vm_initialized(m);
  TRY(api.start_flight_recordings(m));
  return options().management_server ? api.start_management_agent(m) : Result<void>();
}

}  // namespace

jint create_vm(const JavaVMInitArgs& arguments, const ApiHooks& api) {
  start_millis = wall_clock_millis() - uptime_nanos() / 1'000'000;
  if (!parse_options(arguments)) return JNI_EINVAL;
  for (const std::string_view name : {"java.endorsed.dirs", "java.ext.dirs"}) {
    // Ignoring one would run the program without the classes that it expects.
    const char* value = options().property(name);
    if (value == nullptr || *value == '\0' || value == std::string_view("\"\"")) continue;
    write_fully(
        STDERR_FILENO,
        fmt::format("-D{}={} is not supported. Use the class path or --upgrade-module-path instead.\n", name, value));
    return JNI_EINVAL;
  }
  if (const char* path = options().property("sun.boot.library.path")) check_library_path(path);
  if (java_home().empty())
    refuse_to_start("There is no lib/modules in the JDK home of this libjvm.so or of its launcher");
  if (const std::string problem = open_jdk_files(java_home()); !problem.empty()) refuse_to_start(problem);
  if (options().max_fd_limit) raise_open_file_limit();
  install_signal_handlers();
  if (const std::string problem = options().agents.empty() ? "" : api.load_agents(); !problem.empty())
    refuse_to_start(problem);
  if (!initialize_heap() || !start_execution()) return JNI_ENOMEM;
  write_fully(vm_output(), requested_flag_listings());
  store::start(java_home());
  at_vm_exit(&store::stop);
  if (!start_observers(heap_end_address())) return JNI_ERR;
  at_vm_exit(&stop_observers);
  at_vm_exit(&withdraw_counters);
  on_out_of_memory = respond_to_out_of_memory;
  start_compilers();
  api.install_native_binder();
  jni_functions_of_new_threads = api.jni_functions;

  const InVm vm(attach_os_thread());
  if (!boot_class_library(vm.mutator(), api).ok()) {
    write_fully(vm_output(), fmt::format("{}{}\n", kFailureHeading, describe_throwable(vm.mutator().take_exception())));
    halt_vm(vm.mutator(), 1);
  }
  return JNI_OK;
}

int64_t vm_start_millis() { return start_millis; }
int64_t vm_ready_millis() { return ready_millis; }

}  // namespace hearth
