#pragma once

// What the rest of the API layer needs of Flight Recorder. observe/jfr/recorder.h has the design.

#include <string_view>

#include "model/method.h"
#include "runtime/native_methods.h"

namespace hearth::jfr {

// For a method of jdk.jfr.internal.JVM.
VmNative find_native(const Method& method);

// Before any class is loaded.
void install_event_class_hooks();

// Carries out -XX:FlightRecorderOptions and -XX:StartFlightRecording, once the class library is up.
Result<void> obey_command_line(Mutator& m);

}  // namespace hearth::jfr
