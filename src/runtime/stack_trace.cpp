// A backtrace is a long[] of TraceFrames. If some of their classes can be unloaded, it is instead an Object[] of that
// array followed by the mirrors that keep them alive.
#include "runtime/stack_trace.h"

#include <algorithm>

#include "base/options.h"
#include "heap/access.h"
#include "heap/heap.h"
#include "model/loader_data.h"
#include "runtime/exceptions.h"
#include "runtime/modules.h"
#include "runtime/object_arrays.h"
#include "runtime/reflection.h"
#include "runtime/strings.h"
#include "runtime/upcalls.h"

namespace hearth {
namespace {

static_assert(sizeof(TraceFrame) == sizeof(int64_t));

std::vector<TraceFrame> capture_from(FrameCursor cursor, RootedVector& keep_alive, size_t max_depth) {
  constexpr size_t kUsualDepth = 120;
  std::vector<TraceFrame> frames;
  frames.reserve(kUsualDepth);
  const LoaderData* kept = nullptr;
  bool top_is_hidden = false;
  cursor.for_each_left([&](const Method& method, uint32_t bci) {
    if (frames.size() == max_depth) return false;
    if (is_hidden_frame(method)) {
      top_is_hidden |= frames.empty();
      return true;
    }
    frames.push_back(TraceFrame::at(method, bci));
    if (std::exchange(top_is_hidden, false)) frames.back().is_below_hidden_frame = 1;
    const Class& holder = *method.holder;
    if (holder.loader != kept && !holder.loader->is_permanent()) {
      kept = holder.loader;
      keep_alive.push_back(holder.mirror);
    }
    return true;
  });
  return frames;
}

Ref try_allocate_array(Mutator& m, Class& array_class, size_t length) {
  const Ref array = try_allocate(m, array_class, array_class.array_size(static_cast<int32_t>(length)));
  if (array) array.field<int32_t>(kArrayLengthOffset) = static_cast<int32_t>(length);
  return array;
}

Ref try_make_backtrace(Mutator& m, std::span<const TraceFrame> frames, const RootedVector& keep_alive) {
  const Rooted packed(m, try_allocate_array(m, primitive_array_class(BasicType::kLong), frames.size()));
  if (packed.is_null()) return {};
  std::ranges::copy(frames, packed->elements<TraceFrame>().begin());
  if (keep_alive.empty()) return *packed;
  // Object[] exists long before any loader that can be unloaded.
  const Ref wrapper = try_allocate_array(m, *known(Known::kObject)->array_class, keep_alive.size() + 1);
  if (wrapper.is_null()) return {};
  store_element(wrapper, 0, *packed);
  for (size_t i = 0; i < keep_alive.size(); ++i) store_element(wrapper, i + 1, keep_alive[i]);
  return wrapper;
}

}  // namespace

TraceFrame TraceFrame::at(const Method& method, uint32_t bci) {
  TraceFrame frame{&method.identity(), static_cast<uint16_t>(bci), 0, 0};
  if (method.has(Method::kReplacement)) frame.serial = method.version->serial;
  return frame;
}

Method* TraceFrame::method_version() const {
  if (serial == 0) return method;
  const ClassVersion* version = &method->holder->latest_version();
  while (version != nullptr && version->serial != serial) version = version->older;
  return version != nullptr ? version->find_method(signature_of(*method)) : nullptr;
}

bool is_hidden_frame(const Method& method) { return method.has(Method::kHidden) && !options().show_hidden_frames; }

void fill_in_stack_trace(Mutator& m, Handle throwable) {
  if (!options().stack_trace_in_throwable) return;
  FrameCursor cursor(m);
  for (const std::string_view own_method : {"fillInStackTrace", "<init>"}) {
    while (!cursor.done() && throwable->cls().is_subtype_of(*cursor.method().holder) &&
           cursor.method().name() == own_method) {
      cursor.next();
    }
  }
  RootedVector keep_alive(m);
  const int limit = options().max_java_stack_trace_depth;
  const std::vector<TraceFrame> frames = capture_from(cursor, keep_alive, limit == 0 ? SIZE_MAX : limit);
  const Ref backtrace = try_make_backtrace(m, frames, keep_alive);
  set(*throwable, field::Throwable_backtrace, backtrace);
  set(*throwable, field::Throwable_depth, backtrace.is_null() ? 0 : static_cast<int32_t>(frames.size()));
}

std::span<const TraceFrame> frames_of_throwable(Ref throwable) {
  Ref backtrace = get(throwable, field::Throwable_backtrace);
  if (backtrace.is_null()) return {};
  if (backtrace.cls().kind == ClassKind::kReferenceArray) backtrace = backtrace.elements<Ref>()[0];
  return backtrace.elements<TraceFrame>();
}

std::vector<TraceFrame> capture_frames(const Thread& thread, RootedVector& keep_alive, size_t max_depth) {
  return capture_from(FrameCursor(thread), keep_alive, max_depth);
}

Result<void> fill_stack_trace_element(Mutator& m, Handle element, TraceFrame frame, Handle neighbour) {
  const Method* ran = frame.method_version();
  const Method& method = ran != nullptr ? *ran : frame.method->current();
  const PinnedVersion version(*method.version);
  Class& holder = *method.holder;
  set(*element, field::StackTraceElement_declaringClassObject, holder.mirror);
  set(*element, field::StackTraceElement_lineNumber, ran != nullptr ? method.line_at(frame.bci) : -1);
  if (const Ref loader = *holder.loader->loader_object()) {
    set(*element, field::StackTraceElement_classLoaderName, get(loader, field::ClassLoader_name));
  }
  TRY(assign(element, field::StackTraceElement_declaringClass, class_name_string(m, holder)));
  TRY(assign(element, field::StackTraceElement_methodName, intern(m, method.name())));
  const Class* other =
      *neighbour ? &class_of_mirror(get(*neighbour, field::StackTraceElement_declaringClassObject)) : nullptr;
  const auto name = [&](const auto& field, bool is_shared, std::string_view text) {
    return assign(element, field, is_shared ? Result<Ref>(get(*neighbour, field)) : intern_or_null(m, text));
  };
  const Module& module = module_of(holder);
  const bool shares_module = other != nullptr && &module_of(*other) == &module;
  TRY(name(field::StackTraceElement_fileName, other == &holder && holder.history == nullptr,
           version->file.source_file()));
  TRY(name(field::StackTraceElement_moduleName, shares_module, module.name));
  return name(field::StackTraceElement_moduleVersion, shares_module, module.version);
}

Result<Ref> new_stack_trace(Mutator& m, std::span<const TraceFrame> frames) {
  return new_object_array(m, Known::kStackTraceElement, frames.size(), [&](size_t i) -> Result<Ref> {
    const Rooted element(m, TRY(allocate_known(m, Known::kStackTraceElement)));
    TRY(fill_stack_trace_element(m, element, frames[i]));
    return *element;
  });
}

std::string describe_frame(const Method& method, uint32_t bci) {
  const Module& module = module_of(*method.holder);
  std::string place;
  if (module.is_named()) place = fmt::format("{}{}{}/", module.name, module.version.empty() ? "" : "@", module.version);
  const std::string_view source = method.version->file.source_file();
  if (method.is_native()) {
    place += "Native Method";
  } else if (source.data() == nullptr) {
    place += "Unknown Source";
  } else {
    const int32_t line = method.line_at(bci);
    place += line < 0 ? std::string(source) : fmt::format("{}:{}", source, line);
  }
  return fmt::format("{}.{}({})", method.holder->external_name(), method.name(), place);
}

bool is_reflection_frame(const Method& method) {
  if (method.has(Method::kLambdaForm) || method.has(Method::kVmMade)) return true;
  const Class& holder = *method.holder;
  if (&holder == known(Known::kReflectedMethod)) return method.name() == "invoke";
  const Class* accessor = known(Known::kMethodAccessorImpl);
  return accessor != nullptr && holder.is_subtype_of(*accessor);
}

Class* caller_class(const Thread& thread, int depth) {
  for (FrameCursor cursor(thread); !cursor.done(); cursor.next()) {
    if (!is_reflection_frame(cursor.method()) && depth-- == 0) return cursor.method().holder;
  }
  return nullptr;
}

// The asking method may itself be Method.invoke, so it is passed over by position.
Result<Ref> caller_of_sensitive_method(Mutator& m) {
  FrameCursor cursor(m);
  cursor.next();
  if (cursor.done()) return Ref();
  if (!cursor.method().has(Method::kCallerSensitive)) {
    return raise(m, Known::kInternalError, "CallerSensitive annotation expected at frame 1");
  }
  for (cursor.next(); !cursor.done(); cursor.next()) {
    if (!is_reflection_frame(cursor.method())) return cursor.method().holder->mirror;
  }
  return Ref();
}

}  // namespace hearth
