#pragma once

#include <jni.h>

// A function that the JDK's libraries import. Its caller is in native code. No header declares these: the JDK does not
// ship jvm.h, and nothing in the VM calls them.
#define HEARTH_EXPORT extern "C" JNIEXPORT
