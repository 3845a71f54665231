// Stack traces, and a debugger's access to frames.

#include "api/jvmti/binding.h"
#include "classfile/local_types.h"
#include "model/loader_data.h"
#include "runtime/class_loading.h"
#include "runtime/debugging.h"
#include "runtime/java_threads.h"

namespace hearth::jvmti {
namespace {

jvmtiFrameInfo describe(const FrameCursor& frame) {
  return {id_of(frame.method()), frame.method().is_native() ? -1 : jlocation{frame.bci()}};
}

// Method-handle primitives, which the VM makes, never have frames.
std::vector<jvmtiFrameInfo> frames_of(const Thread& thread, size_t max_count = SIZE_MAX) {
  std::vector<jvmtiFrameInfo> frames;
  for (FrameCursor frame(thread); !frame.done() && frames.size() < max_count; frame.next())
    frames.push_back(describe(frame));
  return frames;
}

jvmtiError with_frame(Mutator& m, JavaThread thread, jint depth,
                      FunctionRef<jvmtiError(Thread&, const FrameCursor&)> use) {
  if (depth < 0) return JVMTI_ERROR_ILLEGAL_ARGUMENT;
  return with_stopped(m, thread, [&](Thread& record) {
    FrameCursor frame(record);
    for (jint skipped = 0; skipped < depth && !frame.done(); ++skipped) frame.next();
    return frame.done() ? JVMTI_ERROR_NO_MORE_FRAMES : use(record, frame);
  });
}

// Of a frame that has bytecode, in the current thread or a suspended one.
jvmtiError with_resting_frame(Mutator& m, JavaThread thread, jint depth,
                              FunctionRef<jvmtiError(Thread&, const FrameCursor&)> use) {
  return with_frame(m, thread, depth, [&](Thread& record, const FrameCursor& frame) {
    if (&record != &m && (record.requests & kSuspendRequest) == 0) return JVMTI_ERROR_THREAD_NOT_SUSPENDED;
    return frame.physical().as_exit() != nullptr ? JVMTI_ERROR_OPAQUE_FRAME : use(record, frame);
  });
}

jvmtiError get_count(Mutator& m, Environment& /*env*/, JavaThread thread, jint& out) {
  return with_stopped(m, thread, [&](const Thread& record) {
    out = 0;
    for (FrameCursor frame(record); !frame.done(); frame.next()) ++out;
    return kOk;
  });
}

jvmtiError get_location(Mutator& m, Environment& /*env*/, JavaThread thread, jint depth, jmethodID& method,
                        jlocation& at) {
  return with_frame(m, thread, depth, [&](Thread& /*record*/, const FrameCursor& frame) {
    method = describe(frame).method;
    return give(describe(frame).location, at);
  });
}

// A negative start counts from the bottom.
jvmtiError get_trace(Mutator& m, Environment& /*env*/, JavaThread thread, jint start, jint max_count,
                     jvmtiFrameInfo& first, jint& count) {
  if (max_count < 0) return JVMTI_ERROR_ILLEGAL_ARGUMENT;
  return with_stopped(m, thread, [&](const Thread& record) {
    const auto frames = frames_of(record, start >= 0 ? size_t{1} + start + max_count : SIZE_MAX);
    const int64_t skipped = start >= 0 ? start : std::ssize(frames) + start;
    if (start != 0 && (skipped < 0 || skipped >= std::ssize(frames))) return JVMTI_ERROR_ILLEGAL_ARGUMENT;
    count = static_cast<jint>(std::min<int64_t>(max_count, std::ssize(frames) - skipped));
    std::copy_n(frames.begin() + skipped, count, &first);
    return kOk;
  });
}

// The agent frees the records and their frames as one block.
jvmtiStackInfo* pack_traces(Mutator& m, const StoppedWorld& /*world*/, std::span<const Ref> threads, jint max_count) {
  std::vector<std::vector<jvmtiFrameInfo>> traces;
  size_t bytes = threads.size() * sizeof(jvmtiStackInfo);
  for (const Ref thread : threads) {
    const auto* record = reinterpret_cast<const Thread*>(get(thread, field::Thread_eetop));
    traces.push_back(record != nullptr ? frames_of(*record, max_count) : std::vector<jvmtiFrameInfo>());
    bytes += traces.back().size() * sizeof(jvmtiFrameInfo);
  }
  auto* infos = reinterpret_cast<jvmtiStackInfo*>(allocate<char>(bytes));
  auto* frames = reinterpret_cast<jvmtiFrameInfo*>(infos + threads.size());
  for (size_t i = 0; i < threads.size(); ++i) {
    infos[i] = {make_local(m, threads[i]), state_of(threads[i]), frames, static_cast<jint>(traces[i].size())};
    frames = std::ranges::copy(traces[i], frames).out;
  }
  return infos;
}

jvmtiError get_all_traces(Mutator& m, Environment& /*env*/, jint max_count, jvmtiStackInfo*& out, jint& thread_count) {
  if (max_count < 0) return JVMTI_ERROR_ILLEGAL_ARGUMENT;
  const StoppedWorld world(m);
  RootedVector threads(m);
  collect_java_threads(threads);
  out = pack_traces(m, world, threads, max_count);
  return give(threads.size(), thread_count);
}

jvmtiError get_listed_traces(Mutator& m, Environment& /*env*/, jint count, const jthread& first, jint max_count,
                             jvmtiStackInfo*& out) {
  if (count < 0 || max_count < 0) return JVMTI_ERROR_ILLEGAL_ARGUMENT;
  RootedVector threads(m);
  for (jthread thread : std::span(&first, count)) {
    if (!is_instance(thread, Known::kThread)) return JVMTI_ERROR_INVALID_THREAD;
    threads.push_back(decode(thread));
  }
  const StoppedWorld world(m);
  return give(pack_traces(m, world, threads, max_count), out);
}

jvmtiError notify_frame_pop(Mutator& m, Environment& env, JavaThread thread, jint depth) {
  return with_resting_frame(m, thread, depth, [&](Thread& record, const FrameCursor& frame) {
    return watch_frame(record, frame, &env) ? kOk : JVMTI_ERROR_DUPLICATE;
  });
}

template <class T>
constexpr BasicType kTypeOf = std::is_same_v<T, jint>      ? BasicType::kInt
                              : std::is_same_v<T, jlong>   ? BasicType::kLong
                              : std::is_same_v<T, jfloat>  ? BasicType::kFloat
                              : std::is_same_v<T, jdouble> ? BasicType::kDouble
                                                           : BasicType::kReference;

template <class T>
Slot slot_of(T value) {
  if constexpr (kTypeOf<T> == BasicType::kReference) {
    return to_slot(decode(value));
  } else {
    return to_slot(value);
  }
}

// Compiled code trusts declared types. No instance is of a class that has not been loaded, and an interface proves
// nothing to the verifier either.
bool fits(Ref object, const Method& context, std::string_view descriptor) {
  if (object.is_null()) return true;
  const std::string_view name = class_name_of(descriptor);
  if (const Class* declared = find_loaded_class(context.holder->loader->defining(), name))
    return object.cls().is_subtype_of(*declared);
  const auto is_named = [&](const Class* each) { return each->name == name; };
  for (const Class* each = &object.cls(); each != nullptr; each = each->super) {
    if (is_named(each)) return true;
  }
  return std::ranges::any_of(object.cls().all_interfaces, is_named);
}

bool fits_local(Ref object, const FrameCursor& frame, jint local) {
  const ClassFile& file = frame.method().version->file;
  return std::ranges::all_of(file.local_variables(*frame.method().info), [&](const LocalVariable& row) {
    return row.slot != local || frame.bci() - row.start_bci >= row.length ||
           fits(object, frame.method(), file.utf8(row.descriptor_index));
  });
}

// `use` gets the slot that holds the value.
jvmtiError with_local(Mutator& m, JavaThread thread, jint depth, jint local, BasicType type,
                      FunctionRef<jvmtiError(Thread&, const FrameCursor&, uint32_t)> use) {
  return with_frame(m, thread, depth, [&](Thread& record, const FrameCursor& frame) {
    const Method& method = frame.method();
    if (frame.physical().as_exit() != nullptr) return JVMTI_ERROR_OPAQUE_FRAME;
    if (local < 0 || local >= method.max_locals) return JVMTI_ERROR_INVALID_SLOT;
    const LocalTypes types(method.version->file, *method.info);
    const uint32_t slot = local + slot_count(type) - 1;
    // Around a subroutine, only the frame's own map tells references from other values.
    const bool is_as_mapped =
        frame.physical().is_optimized() || frame.reference_local(slot).has_value() == (type == BasicType::kReference);
    if (types.at(frame.bci(), slot) == type && is_as_mapped) return use(record, frame, slot);
    const bool is_assigned =
        types.at(frame.bci(), local) != BasicType::kVoid || is_wide(types.at(frame.bci(), local + 1));
    return is_assigned ? JVMTI_ERROR_TYPE_MISMATCH : JVMTI_ERROR_INVALID_SLOT;
  });
}

template <class T>
jvmtiError get_local(Mutator& m, Environment& /*env*/, JavaThread thread, jint depth, jint local, T& out) {
  return with_local(m, thread, depth, local, kTypeOf<T>, [&](Thread& record, const FrameCursor& frame, uint32_t slot) {
    if constexpr (kTypeOf<T> == BasicType::kReference) {
      return give(make_local(m, from_slot<Ref>(read_local(record, frame, slot))), out);
    } else {
      return give(from_slot<T>(read_local(record, frame, slot)), out);
    }
  });
}

template <class T>
jvmtiError set_local(Mutator& m, Environment& /*env*/, JavaThread thread, jint depth, jint local, T value) {
  constexpr bool kIsReference = kTypeOf<T> == BasicType::kReference;
  return with_local(m, thread, depth, local, kTypeOf<T>, [&](Thread& record, const FrameCursor& frame, uint32_t slot) {
    if (kIsReference && !fits_local(from_slot<Ref>(slot_of(value)), frame, local)) return JVMTI_ERROR_TYPE_MISMATCH;
    write_local(record, frame, slot, slot_of(value), kIsReference);
    return kOk;
  });
}

jvmtiError get_receiver(Mutator& m, Environment& /*env*/, JavaThread thread, jint depth, jobject& out) {
  return with_frame(m, thread, depth, [&](Thread& /*record*/, const FrameCursor& frame) {
    const std::optional<Ref> receiver = frame.method().is_static() ? std::nullopt : frame.reference_local(0);
    return receiver ? give(make_local(m, *receiver), out) : JVMTI_ERROR_INVALID_SLOT;
  });
}

jvmtiError pop(Mutator& m, Environment& /*env*/, JavaThread thread) {
  return with_resting_frame(m, thread, 1, [](Thread& record, const FrameCursor& /*caller*/) {
    return pop_frame(record) ? kOk : JVMTI_ERROR_OPAQUE_FRAME;
  });
}

// `value` is evaluated once objects stand still.
jvmtiError force_return(Mutator& m, JavaThread thread, BasicType type, FunctionRef<Slot()> value) {
  return with_resting_frame(m, thread, 0, [&](Thread& record, const FrameCursor& frame) {
    const Method& method = frame.method();
    const bool is_narrow = method.result != BasicType::kVoid && size_of(method.result) < sizeof(jint);
    if ((is_narrow ? BasicType::kInt : method.result) != type) return JVMTI_ERROR_TYPE_MISMATCH;
    if (type == BasicType::kReference && !fits(from_slot<Ref>(value()), method, return_descriptor(method.descriptor())))
      return JVMTI_ERROR_TYPE_MISMATCH;
    Slot result = value();
    if (method.result == BasicType::kBoolean) result &= 1;
    if (method.result == BasicType::kByte) result = to_slot(from_slot<jbyte>(result));
    if (method.result == BasicType::kChar) result = to_slot(from_slot<jchar>(result));
    if (method.result == BasicType::kShort) result = to_slot(from_slot<jshort>(result));
    return return_early(record, result) ? kOk : JVMTI_ERROR_OPAQUE_FRAME;
  });
}

template <class T>
jvmtiError force_value(Mutator& m, Environment& /*env*/, JavaThread thread, T value) {
  return force_return(m, thread, kTypeOf<T>, [&] { return slot_of(value); });
}

jvmtiError force_void(Mutator& m, Environment& /*env*/, JavaThread thread) {
  return force_return(m, thread, BasicType::kVoid, [] { return Slot{0}; });
}

}  // namespace

void add_frame_functions(Table& table) {
  using enum Capability;
  bind<get_count>(table.GetFrameCount);
  bind<get_location>(table.GetFrameLocation);
  bind<get_trace>(table.GetStackTrace);
  bind<get_all_traces>(table.GetAllStackTraces);
  bind<get_listed_traces>(table.GetThreadListStackTraces);
  bind<notify_frame_pop, kFramePopEvents>(table.NotifyFramePop);
  bind<get_receiver, kLocalVariables>(table.GetLocalInstance);
  bind<pop, kPopFrame>(table.PopFrame);
  bind<force_void, kEarlyReturn>(table.ForceEarlyReturnVoid);
#define BIND_FOR_TYPE(Name, T)                               \
  bind<get_local<T>, kLocalVariables>(table.GetLocal##Name); \
  bind<set_local<T>, kLocalVariables>(table.SetLocal##Name); \
  bind<force_value<T>, kEarlyReturn>(table.ForceEarlyReturn##Name)
  BIND_FOR_TYPE(Object, jobject);
  BIND_FOR_TYPE(Int, jint);
  BIND_FOR_TYPE(Long, jlong);
  BIND_FOR_TYPE(Float, jfloat);
  BIND_FOR_TYPE(Double, jdouble);
#undef BIND_FOR_TYPE
}

}  // namespace hearth::jvmti
