// The VM's end of the JDK's attach protocol, by which jcmd, jstack, jmap, jinfo and agents' loaders reach it.
//
// A tool creates .attach_pid<pid> and sends SIGQUIT. The VM then listens on the socket /tmp/.java_pid<pid>, which only
// its own user and root may use, and serves one request on each connection, one at a time.
#pragma once

#include "thread/result.h"
#include "thread/thread.h"

namespace hearth::attach {

// Once the class library has booted: starts listening, or arranges to at the first request, as the options say.
void prepare_listener(Mutator& m);

}  // namespace hearth::attach
