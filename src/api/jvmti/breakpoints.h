#pragma once

#include "api/jvmti/environment.h"
#include "model/class.h"
#include "thread/safepoint.h"

namespace hearth::jvmti {

// Sends the events of the breakpoints and watches at the top frame's instruction.
void report_stop(Mutator& m, Method& method, uint32_t bci);

void remove_stops_of(Mutator& m, const Environment& env);
// Watches apply to new code too. Redefinition clears the class's breakpoints.
void place_stops_in_linked(Mutator& m, const Class& cls);
void place_stops_in_redefined(const StoppedWorld& world, const Class& cls);

}  // namespace hearth::jvmti
