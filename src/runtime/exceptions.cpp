#include "runtime/exceptions.h"

#include <unistd.h>

#include <atomic>
#include <optional>

#include "base/files.h"
#include "base/options.h"
#include "heap/access.h"
#include "heap/global_refs.h"
#include "heap/heap.h"
#include "runtime/access_control.h"
#include "runtime/agent_listener.h"
#include "runtime/allocation.h"
#include "runtime/class_loading.h"
#include "runtime/linking.h"
#include "runtime/stack_trace.h"
#include "runtime/strings.h"
#include "runtime/upcalls.h"

namespace hearth {
namespace {

constexpr std::string_view kReservedMessages[] = {kHeapSpace, kMetaspace, kArraySizeLimit};

// What is thrown when the heap has no room even for the error. The first few failures get one of their own, with
// a stack trace if there is room for that; later ones share one for each message.
struct Reserve {
  static constexpr int kSingleUse = 4;
  Ref* shared[std::size(kReservedMessages)];
  Ref* single_use[kSingleUse];
  std::atomic<int> used;
};
constinit Reserve reserve{};
constinit std::atomic<bool> has_reserve = false;

Result<Ref> new_known_throwable(Mutator& m, Known type, std::optional<std::string_view> message, Handle cause) {
  m.take_exception();
  if (!has_reserve) give_up_starting(name_of(type), message.value_or(""));
  // The message may be a view into the heap.
  const Rooted text(m, message ? TRY(new_string(m, std::string(*message))) : Ref());
  return new_throwable(m, *TRY(load_known(m, type)), text, cause);
}

Raised raise_result(Mutator& m, const Result<Ref>& throwable) {
  return throwable.ok() ? raise(m, throwable.value()) : Raised{};
}

// No constructor runs, so the error takes no cause and no suppressed exceptions, and is safe to share.
Result<Ref> new_bare_out_of_memory_error(Mutator& m, std::string_view what) {
  const Rooted message(m, TRY(new_string(m, what)));
  const Ref error = TRY(allocate_instance(m, *known(Known::kOutOfMemoryError)));
  set(error, field::Throwable_detailMessage, *message);
  return error;
}

Ref reserved_error(Mutator& m, size_t message_index) {
  const Handle shared(reserve.shared[message_index]);
  const int index = reserve.used < Reserve::kSingleUse ? reserve.used++ : Reserve::kSingleUse;
  if (index >= Reserve::kSingleUse) return *shared;
  const Rooted error(m, *reserve.single_use[index]);
  delete_global_root(reserve.single_use[index]);
  set(*error, field::Throwable_detailMessage, get(*shared, field::Throwable_detailMessage));
  fill_in_stack_trace(m, error);
  return *error;
}

}  // namespace

void give_up_starting(std::string_view type, std::string_view message) {
  write_fully(vm_output(), fmt::format("Error occurred during initialization of VM\n{}{}{}\n", external_name(type),
                                       message.empty() ? "" : ": ", message));
  _exit(1);
}

Result<Ref> new_throwable(Mutator& m, Class& cls, Handle message, Handle cause) {
  TRY(ensure_initialized(m, cls));
  Method* constructor = message.is_null() ? cls.find_declared_method("<init>", "()V") : nullptr;
  if (constructor == nullptr) constructor = cls.find_declared_method("<init>", "(Ljava/lang/String;)V");
  if (constructor == nullptr) {
    return raise(m, Known::kNoSuchMethodError, "{}: method 'void <init>(java.lang.String)' not found",
                 cls.external_name());
  }
  const Rooted throwable(m, TRY(allocate_instance(m, cls)));
  TRY(constructor->argument_count == 1 ? call(m, *constructor, throwable) : call(m, *constructor, throwable, message));
  // Not initCause, which some constructors rule out.
  if (!cause.is_null()) set(*throwable, field::Throwable_cause, *cause);
  return *throwable;
}

Raised raise(Mutator& m, Known type) { return raise_result(m, new_known_throwable(m, type, std::nullopt, {})); }

Raised raise_formatted(Mutator& m, Known type, fmt::string_view format, fmt::format_args arguments) {
  return raise_result(m, new_known_throwable(m, type, fmt::vformat(format, arguments), {}));
}

Raised raise_with_cause(Mutator& m, Known type, std::string_view message, Handle cause) {
  return raise_result(
      m, new_known_throwable(m, type, message.data() != nullptr ? std::optional(message) : std::nullopt, cause));
}

bool is_pending(const Thread& thread, Known type) {
  const Class* cls = known(type);
  return cls != nullptr && thread.pending_exception && thread.pending_exception.cls().is_subtype_of(*cls);
}

Raised raise_stack_overflow(Mutator& m) {
  m.take_exception();
  if (!has_reserve) give_up_starting(name_of(Known::kStackOverflowError), "");
  const Result<Ref> allocated = allocate_instance(m, *known(Known::kStackOverflowError));
  if (!allocated.ok()) return {};
  const Rooted error(m, allocated.value());
  fill_in_stack_trace(m, error);
  return raise(m, *error);
}

Raised raise_out_of_memory(Mutator& m, std::string_view what) {
  m.take_exception();
  if (!has_reserve) give_up_starting(name_of(Known::kOutOfMemoryError), what);
  const size_t index = std::ranges::find(kReservedMessages, what) - std::begin(kReservedMessages);
  const bool is_reserved = index < std::size(kReservedMessages);
  if (is_reserved && on_out_of_memory != nullptr) on_out_of_memory(m, what);
  if (agent_listener != nullptr) agent_listener->resource_exhausted(m, what);
  if (what == kHeapSpace) return raise(m, reserved_error(m, index));
  const Result<Ref> allocated = new_bare_out_of_memory_error(m, what);
  if (!allocated.ok()) return is_reserved ? raise(m, *reserve.shared[index]) : Raised{};
  const Rooted error(m, allocated.value());
  fill_in_stack_trace(m, error);
  return raise(m, *error);
}

Raised raise_class_cast(Mutator& m, Class& from, Class& to) {
  return raise(m, Known::kClassCastException, "class {} cannot be cast to class {} ({})", from.external_name(),
               to.external_name(), describe_origins(from, to));
}

Result<void> prepare_exceptions(Mutator& m) {
  TRY(initialize_known(m, Known::kOutOfMemoryError));
  TRY(initialize_known(m, Known::kStackOverflowError));
  for (size_t i = 0; i < std::size(kReservedMessages); ++i) {
    reserve.shared[i] = new_global_root(TRY(new_bare_out_of_memory_error(m, kReservedMessages[i])));
  }
  for (Ref*& root : reserve.single_use) root = new_global_root(TRY(allocate_known(m, Known::kOutOfMemoryError)));
  has_reserve = true;
  return {};
}

}  // namespace hearth
