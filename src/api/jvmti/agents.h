#pragma once

// Loading agents: native libraries that use JVMTI. A Java agent is the JDK's library "instrument".

#include <string>
#include <string_view>
#include <vector>

#include "thread/thread.h"

namespace hearth::jvmti {

// Calls Agent_OnLoad of each agent on the command line, if there is one, before the VM has a heap. Returns what went
// wrong, or nothing.
std::string load_startup_agents();

struct AttachOutcome {
  int return_code = 0;  // Agent_OnAttach's.
  std::string error{};  // If not empty, the agent was not called.
};
// Loads an agent into the live VM. `library` is a path, or a name such as "instrument". The current thread has its
// java.lang.Thread, and no exception is pending before or after.
AttachOutcome attach_agent(Mutator& m, std::string_view library, bool is_path, std::string_view arguments);

// Calls each agent's Agent_OnUnload.
void unload_agents();

// For JNI's GetEnv. The environment is null if the version is not supported.
bool is_jvmti_version(int version);
void* new_environment(int version);

// For linking native methods: an agent's library may have the function, and an agent may have renamed the method by
// putting some of these before its name, the first innermost.
void* find_in_agents(const char* symbol);
std::vector<std::string> native_method_prefixes();

}  // namespace hearth::jvmti
