#pragma once

#include <ucontext.h>

#include "codecache/body.h"
#include "thread/frame.h"

namespace hearth {

// The caller's frame and the return address of a body that a signal has interrupted, wherever in it that was.
FrameLink link_of_interrupted_frame(const Body& body, const ucontext_t& context);

}  // namespace hearth
