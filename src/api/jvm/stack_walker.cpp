// java.lang.StackWalker. A walk's cursor lives in the C++ frame of JVM_CallStackWalk, and its address is Java's anchor.
#include "api/jni/handles.h"
#include "api/jvm/export.h"
#include "heap/access.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/method_handles.h"
#include "runtime/object_arrays.h"
#include "runtime/stack_trace.h"
#include "runtime/upcalls.h"

namespace hearth {
namespace {

// StackStreamFactory's mode bits.
enum WalkMode : jlong { kClassesOnly = 0x2, kGetCallerClass = 0x4, kShowHidden = 0x20, kLiveFrames = 0x100 };

bool belongs_to_walker(const Class& holder) {
  const Class* walker = known(Known::kAbstractStackWalker);
  return &holder == walker || holder.super == walker || holder.name == "java/lang/StackWalker";
}

// A primitive slot is shown with all its 64 bits, as its type is not known.
Result<Ref> slots_of(Mutator& m, const FrameCursor& cursor, bool of_locals) {
  static constinit KnownMethod as_primitive{Known::kLiveStackFrameInfo, "asPrimitive",
                                            "(J)Ljava/lang/LiveStackFrame$PrimitiveSlot;"};
  RootedVector references(m);
  std::vector<std::optional<Slot>> primitives;
  cursor.for_each_slot([&](bool is_local, bool is_reference, Slot bits) {
    if (is_local != of_locals) return;
    references.push_back(is_reference ? from_slot<Ref>(bits) : Ref());
    primitives.push_back(is_reference ? std::nullopt : std::optional(bits));
  });
  return new_object_array(m, Known::kObject, references.size(), [&](size_t i) {
    return primitives[i] ? upcall<Ref>(m, as_primitive, *primitives[i]) : references[i];
  });
}

Result<void> fill_live_frame(Mutator& m, Handle info, const FrameCursor& cursor) {
  constexpr int32_t kInterpreted = 1;
  constexpr int32_t kCompiled = 2;
  set(*info, field::LiveStackFrameInfo_mode, cursor.is_compiled() ? kCompiled : kInterpreted);
  RootedVector monitors(m);
  for (const LockRecord& lock : m.locks()) {
    if (cursor.holds(lock)) monitors.push_back(lock.object);
  }
  TRY(assign(info, field::LiveStackFrameInfo_monitors, new_object_array(m, Known::kObject, monitors)));
  TRY(assign(info, field::LiveStackFrameInfo_locals, slots_of(m, cursor, true)));
  return assign(info, field::LiveStackFrameInfo_operands, slots_of(m, cursor, false));
}

// Fills up to `count` elements from `start`, and returns the index after the last.
Result<jint> fill_batch(Mutator& m, FrameCursor& cursor, jlong mode, jint count, jint start, Handle frames) {
  if (frames->length() - start < count)
    return raise(m, Known::kIllegalArgumentException, "not enough space in buffers");
  const bool shows_hidden = (mode & (kShowHidden | kGetCallerClass)) == kShowHidden;
  jint end = start;
  for (; !cursor.done() && end - start < count; cursor.next()) {
    Method& method = cursor.method();
    if (!shows_hidden && is_hidden_frame(method)) continue;
    if ((mode & kGetCallerClass) != 0 && end == start && method.has(Method::kCallerSensitive)) {
      return raise(m, Known::kUnsupportedOperationException,
                   "StackWalker::getCallerClass called from @CallerSensitive '{}' method", method.external_name());
    }
    if ((mode & kClassesOnly) != 0) {
      store_element(*frames, end++, method.holder->mirror);
      continue;
    }
    const Rooted info(m, frames->elements<Ref>()[end++]);
    set(*info, field::StackFrameInfo_bci, static_cast<int32_t>(cursor.bci()));
    set(*info, field::StackFrameInfo_version, TraceFrame::at(method, 0).serial);
    init_member_name(get(*info, field::StackFrameInfo_memberName), method.identity());
    if ((mode & kLiveFrames) != 0) TRY(fill_live_frame(m, info, cursor));
  }
  return end;
}

}  // namespace

HEARTH_EXPORT jobject JVM_CallStackWalk(JNIEnv* env, jobject walker, jlong mode, jint skip, jint count, jint start,
                                        jobjectArray frames) {
  return in_vm(env, [&](Mutator& m) -> Result<Ref> {
    static constinit KnownMethod do_walk{Known::kAbstractStackWalker, "doStackWalk", "(JIIII)Ljava/lang/Object;"};
    FrameCursor cursor(m);
    while (!cursor.done() && belongs_to_walker(*cursor.method().holder)) cursor.next();
    for (jint i = 0; i < skip && !cursor.done(); ++i) cursor.next();
    const jint end = TRY(fill_batch(m, cursor, mode, count, start, handle_of(frames)));
    return upcall<Ref>(m, do_walk, handle_of(walker), address_of(&cursor), skip, count, start, end);
  });
}

// Java checks that the walk is still open, and that this is its thread.
HEARTH_EXPORT jint JVM_MoreStackWalk(JNIEnv* env, jobject /*walker*/, jlong mode, jlong anchor, jint count, jint start,
                                     jobjectArray frames) {
  return in_vm(env, [&](Mutator& m) {
    return fill_batch(m, *reinterpret_cast<FrameCursor*>(anchor), mode, count, start, handle_of(frames));
  });
}

HEARTH_EXPORT void JVM_InitStackTraceElement(JNIEnv* env, jobject element, jobject info) {
  in_vm(env, [&](Mutator& m) {
    Method& method = *get(get(decode(info), field::StackFrameInfo_memberName), field::MemberName_target);
    TraceFrame frame = TraceFrame::at(method, get(decode(info), field::StackFrameInfo_bci));
    frame.serial = get(decode(info), field::StackFrameInfo_version);
    return fill_stack_trace_element(m, handle_of(element), frame);
  });
}

}  // namespace hearth
