#pragma once

// Event classes: the concrete subclasses of jdk.internal.event.Event. Each gets its hidden members when it is defined
// (event_members.h) and registers itself when it is initialized. jdk.jfr rewrites its methods when a recording first
// wants it: as it is defined, if the recording runs already, and otherwise by retransformation.

#include <atomic>
#include <cstdint>

#include "model/class.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth::jfr {

// Whether classes are rewritten as they are defined even with no recording, and whether they may be later.
inline constinit std::atomic<bool> forces_instrumentation = false;
inline constinit std::atomic<bool> allows_retransformation = true;

// Of an event class, an annotation or a setting.
int64_t type_id_of(const Class& cls);

// A java.util.List of those that have begun to be initialized.
Result<Ref> all_event_classes(Mutator& m);
int64_t unloaded_event_class_count();

// Null if the class has no place for a handler.
Ref* handler_slot_of(Class& cls);

// Has jdk.jfr rewrite each class of the array: an event class, or a library class that it knows.
Result<void> instrument_classes(Mutator& m, Handle classes);

}  // namespace hearth::jfr
