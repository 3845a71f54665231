#include "runtime/linking/pool.h"

#include <optional>

#include "heap/access.h"
#include "runtime/exceptions.h"
#include "runtime/loading/loader_tables.h"
#include "runtime/strings.h"

namespace hearth {
namespace {

// Enough to make a like throwable. The original would keep the classes of its stack trace alive.
struct ThrowableSketch {
  Class* type;
  std::string_view message;  // A null data() is no message.
};

struct Failure {
  ThrowableSketch error;
  ThrowableSketch cause;
};

// Decides between a thread that failed and one that succeeded.
constinit Mutex outcome_mutex{Rank::kLinking};

ThrowableSketch sketch_of(LoaderData& loader, Ref throwable) {
  loader.add_dependency(*throwable.cls().loader);
  const Ref message = get(throwable, field::Throwable_detailMessage);
  return {&throwable.cls(), message ? copy_text(loader, text_of(message)) : std::string_view()};
}

Result<Ref> recreate(Mutator& m, const ThrowableSketch& sketch, Handle cause) {
  const Rooted message(m, sketch.message.data() != nullptr ? TRY(new_string(m, sketch.message)) : Ref());
  return new_throwable(m, *sketch.type, message, cause);
}

}  // namespace

PoolEntry publish_once(LoaderData& storage, PoolEntry& entry, PoolEntry linked, bool value_is_root,
                       Class* linked_class) {
  PoolEntry existing{};
  if (!std::atomic_ref(entry).compare_exchange_strong(existing, linked)) return existing;
  if (value_is_root && linked.value != 0) add_loader_root(storage, reinterpret_cast<Ref*>(&entry.value));
  if (linked_class != nullptr) storage.add_dependency(*linked_class->loader);
  return linked;
}

Result<void> check_past_failure(Mutator& m, const LowPtr<void>& record) {
  const auto* failure = static_cast<const Failure*>(record.acquire());
  if (failure == nullptr) return {};
  Rooted cause(m);
  if (failure->cause.type != nullptr) {
    // A cause of any class may lack the usual constructors; the error then goes without.
    cause.set(recreate(m, failure->cause, {}).value_or_zero());
    m.take_exception();
  }
  return raise(m, TRY(recreate(m, failure->error, cause)));
}

Result<PoolEntry> settle_failure(Mutator& m, LoaderData& storage, LowPtr<void>& record, const PoolEntry& entry) {
  if (!is_pending(m, Known::kLinkageError)) return Raised{};
  const LockGuard guard(outcome_mutex);
  if (const PoolEntry linked = load_acquire(entry); linked.link != 0) {
    m.take_exception();
    return linked;
  }
  if (record.acquire() == nullptr) {
    Failure& failure = storage.make_array<Failure>(1)[0];
    failure.error = sketch_of(storage, m.pending_exception);
    const Ref cause = get(m.pending_exception, field::Throwable_cause);
    if (cause && cause != m.pending_exception) failure.cause = sketch_of(storage, cause);
    record.publish(&failure);
  }
  return Raised{};
}

Result<PoolEntry> settle_success(Mutator& m, LoaderData& storage, const LowPtr<void>& record, PoolEntry& entry,
                                 PoolEntry linked, bool value_is_root, Class* linked_class) {
  {
    const LockGuard guard(outcome_mutex);
    if (record.acquire() == nullptr) return publish_once(storage, entry, linked, value_is_root, linked_class);
  }
  static_cast<void>(check_past_failure(m, record));
  return Raised{};
}

}  // namespace hearth
