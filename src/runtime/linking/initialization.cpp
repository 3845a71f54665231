// The procedure of JVMS 5.5.
#include "heap/access.h"
#include "runtime/boxing.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/java_threads.h"
#include "runtime/linking.h"
#include "runtime/loading/definition.h"
#include "runtime/strings.h"
#include "runtime/upcalls.h"

namespace hearth {
namespace {

// Guards every move to or from kInitializing.
constinit Mutex state_mutex{Rank::kClassInitialization};
constinit Condition state_changed;

// Steps 1 to 6. Returns kLinked if the current thread is now to initialize the class.
ClassState claim(Mutator& m, Class& cls) {
  for (;;) {
    {
      const LockGuard guard(state_mutex);
      const ClassState state = cls.state;
      if (state == ClassState::kLinked) {
        store_release(cls.initializing_thread, &m);
        store_release(cls.state, ClassState::kInitializing);
      }
      if (state != ClassState::kInitializing || cls.initializing_thread == &m) return state;
    }
    const Blocked blocked(m);
    const LockGuard guard(state_mutex);
    while (cls.state == ClassState::kInitializing) state_changed.wait(state_mutex);
  }
}

void finish(Class& cls, ClassState state) {
  {
    const LockGuard guard(state_mutex);
    store_release(cls.initializing_thread, nullptr);
    store_release(cls.state, state);
    if (state == ClassState::kInitialized && is_instantiable(cls)) {
      store_release(cls.allocation_words, cls.instance_size >> kReferenceShift);
    }
  }
  state_changed.notify_all();
}

Result<void> assign_constant_values(Mutator& m, Class& cls) {
  const PinnedVersion version(cls.latest_version());
  for (const Field& member : cls.fields) {
    const uint32_t index = version->file.field(member.ordinal).constant_value_index;
    if (index == 0) continue;
    store_value(cls.mirror, member.offset, member.type, TRY(resolve_constant(m, *version, cls, index)));
  }
  return {};
}

Result<void> initialize_supertypes(Mutator& m, Class& cls) {
  if (cls.is_interface() || cls.super == nullptr) return {};
  TRY(ensure_initialized(m, *cls.super));
  for (Class* direct : cls.interfaces) {
    for (Class* indirect : direct->all_interfaces) {
      if (indirect->has(Class::kDeclaresDefaults)) TRY(ensure_initialized(m, *indirect));
    }
    if (direct->has(Class::kDeclaresDefaults)) TRY(ensure_initialized(m, *direct));
  }
  return {};
}

// The cause of later NoClassDefFoundErrors. It copies the failure's text and trace, so as to keep no class alive.
Result<Ref> summarize_failure(Mutator& m, Handle failure) {
  static constinit KnownMethod get_trace{Known::kThrowable, "getStackTrace", "()[Ljava/lang/StackTraceElement;"};
  const Ref detail = get(*failure, field::Throwable_detailMessage);
  const Rooted message(
      m, TRY(new_string(m, fmt::format("Exception {}{} [in thread \"{}\"]", failure->cls().external_name(),
                                       detail ? ": " + text_of(detail) : "", name_of_thread(m)))));
  const Rooted summary(m, TRY(new_throwable(m, *TRY(load_known(m, Known::kExceptionInInitializerError)), message, {})));
  const Ref trace = TRY(upcall<Ref>(m, get_trace, failure));
  set(*summary, field::Throwable_stackTrace, trace);
  set(*summary, field::Throwable_backtrace, Ref());
  return *summary;
}

// The failure stays pending.
Raised become_erroneous(Mutator& m, Class& cls) {
  const Rooted failure(m, m.take_exception());
  if (const Result<Ref> summary = summarize_failure(m, failure); summary.ok()) {
    cls.initialization_error = summary.value();
    add_loader_root(*cls.loader, &cls.initialization_error);
  }
  finish(cls, ClassState::kErroneous);
  return raise(m, *failure);
}

Raised wrap_unless_error(Mutator& m) {
  static constinit KnownMethod constructor{Known::kExceptionInInitializerError, "<init>", "(Ljava/lang/Throwable;)V"};
  if (is_pending(m, Known::kError)) return {};
  const Rooted failure(m, m.take_exception());
  const Result<Ref> wrapped = construct(m, constructor, failure);
  return wrapped.ok() ? raise(m, wrapped.value()) : Raised{};
}

}  // namespace

Result<void> initialize_class_slowly(Mutator& m, Class& cls) {
  if (load_acquire(cls.initializing_thread) == &m) return {};
  TRY(check_native_stack(m));
  const Rooted keep_alive(m, cls.mirror);
  TRY(link_class(m, cls));
  const ClassState state = claim(m, cls);
  if (state == ClassState::kErroneous) {
    return raise_with_cause(m, Known::kNoClassDefFoundError, "Could not initialize class " + cls.external_name(),
                            Handle(&cls.initialization_error));
  }
  if (state != ClassState::kLinked) return {};

  if (!assign_constant_values(m, cls).ok() || !initialize_supertypes(m, cls).ok()) return become_erroneous(m, cls);
  Method* initializer = cls.find_declared_method("<clinit>", "()V");
  if ((before_static_initializer != nullptr && !before_static_initializer(m, cls).ok()) ||
      (initializer != nullptr && !call(m, *initializer).ok())) {
    static_cast<void>(become_erroneous(m, cls));
    return wrap_unless_error(m);
  }
  finish(cls, ClassState::kInitialized);
  return {};
}

}  // namespace hearth
