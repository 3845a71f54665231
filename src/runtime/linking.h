#pragma once

// What generated code asks of the linker.

#include <cstdint>

#include "model/class.h"
#include "model/slot.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

// Resolves the pool entry of the instruction at `bci`, makes that instruction's own checks, and initializes the class
// if the instruction demands it (new, getstatic, putstatic, invokestatic). Returns the entry as the instruction needs
// it, permission included, even where that may not be published yet. A root in the result is as fresh as any Ref.
// For invokedynamic, it is the entry of the instruction's DynamicSite.
Result<PoolEntry> link_instruction(Mutator& m, Method& method, uint32_t bci);

Result<Class*> resolve_class(Mutator& m, ClassVersion& version, Class& holder, uint16_t index);

// The value that ldc pushes for any loadable entry, as a Slot.
Result<Slot> resolve_constant(Mutator& m, ClassVersion& version, Class& holder, uint16_t index);
// The member that a Fieldref, or a Methodref or InterfaceMethodref, names.
Result<Field*> resolve_field(Mutator& m, ClassVersion& version, Class& holder, uint16_t index);
Result<Method*> resolve_method(Mutator& m, ClassVersion& version, Class& holder, uint16_t index);

// The site of an invokedynamic instruction, made (unlinked) if it has none. Never collects.
DynamicSite& dynamic_site(Method& method, uint32_t bci);

// The method that a virtual or interface call of `resolved` runs for an instance of `receiver` (JVMS 5.4.6), entered
// in the receiver's selector table if `resolved` dispatches through that. Raises what the JVMS says if the receiver
// does not implement the interface, or if the selection is abstract, ambiguous or inaccessible.
// It collects only when it raises.
Result<Method*> select_method(Mutator& m, Class& receiver, Method& resolved);

// AbstractMethodError. `selected` is the abstract method that was selected, or null.
Raised raise_abstract_method(Mutator& m, const Class& receiver, const Method& resolved, const Method* selected);

// Whether `new` may make one.
inline bool is_instantiable(const Class& cls) {
  return !cls.is_abstract() && !cls.is_interface() && cls.kind != ClassKind::kMirror;
}

// Runs as the first part of every class's static initializer.
using InitializationHook = Result<void> (*)(Mutator& m, Class& cls);
inline constinit InitializationHook before_static_initializer = nullptr;

// JVMS 5.5. Returns at once if the current thread is the one initializing the class.
Result<void> initialize_class_slowly(Mutator& m, Class& cls);
inline Result<void> ensure_initialized(Mutator& m, Class& cls) {
  return cls.is_initialized() ? Result<void>() : initialize_class_slowly(m, cls);
}

}  // namespace hearth
