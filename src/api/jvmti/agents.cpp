#include "api/jvmti/agents.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>

#include "api/jni/functions.h"
#include "api/jvmti/environment.h"
#include "base/options.h"
#include "runtime/native_scope.h"
#include "runtime/strings.h"
#include "runtime/upcalls.h"
#include "vm/properties.h"

namespace hearth::jvmti {
namespace {

// Libraries are never closed: an agent that has failed may already have threads or callbacks.
constinit Immortal<Guarded<std::vector<void*>, Rank::kService>> libraries;

struct OpenedAgent {
  void* library = nullptr;
  jint (*entry)(JavaVM*, char*, void*) = nullptr;
  std::string error{};
};

OpenedAgent open_agent(std::string_view name, bool is_path, const char* entry_name) {
  const std::string file = is_path ? std::string(name) : fmt::format("lib{}.so", name);
  void* library = is_path ? nullptr : dlopen(fmt::format("{}/lib/{}", java_home(), file).c_str(), RTLD_LAZY);
  if (library == nullptr && !name.empty()) library = dlopen(file.c_str(), RTLD_LAZY);
  if (library == nullptr) {
    const char* reason = name.empty() ? "the name is empty" : dlerror();  // NOLINT(concurrency-mt-unsafe): per thread.
    return {.error = fmt::format("Could not find agent library {} {}, with error: {}", name,
                                 is_path ? "in absolute path" : "on the library path", reason)};
  }
  void* entry = dlsym(library, entry_name);
  if (entry == nullptr)
    return {.error = fmt::format("Could not find {} function in the agent library {}", entry_name, name)};
  return {library, reinterpret_cast<decltype(OpenedAgent::entry)>(entry)};
}

// Some agents keep their options, and some write to them.
jint start(const OpenedAgent& agent, const char* arguments) {
  const jint status = agent.entry(java_vm(), arguments != nullptr ? strdup(arguments) : nullptr, nullptr);
  if (auto all = libraries->lock(); status == JNI_OK && std::ranges::count(*all, agent.library) == 0)
    all->push_back(agent.library);
  return status;
}

Result<void> load_module(Mutator& m, std::string_view name) {
  static constinit KnownMethod load{Known::kModules, "loadModule", "(Ljava/lang/String;)Ljava/lang/Module;"};
  const Rooted text(m, TRY(new_string(m, name)));
  return upcall(m, load, text);
}

}  // namespace

std::string load_startup_agents() {
  phase = JVMTI_PHASE_ONLOAD;
  start_listening();
  for (const Options::Agent& given : options().agents) {
    const OpenedAgent agent = open_agent(given.library, given.is_path, "Agent_OnLoad");
    if (!agent.error.empty()) return agent.error;
    if (start(agent, given.arguments.empty() ? nullptr : given.arguments.c_str()) != JNI_OK)
      return fmt::format("agent library failed to init: {}", given.library);
  }
  phase = JVMTI_PHASE_PRIMORDIAL;
  return {};
}

AttachOutcome attach_agent(Mutator& m, std::string_view library, bool is_path, std::string_view arguments) {
  if (!options().enable_dynamic_agent_loading)
    return {.error = "Dynamic agent loading is not enabled. Use -XX:+EnableDynamicAgentLoading to launch target VM."};
  if (library == "instrument" && !load_module(m, "java.instrument").ok()) {
    const Ref failure = m.take_exception();
    const Ref message = get(failure, field::Throwable_detailMessage);
    return {.error = fmt::format("{}: {}", failure.cls().external_name(), message ? text_of(message) : "")};
  }
  AttachOutcome outcome = NativeScope(m).run([&](JNIEnv* /*env*/) -> AttachOutcome {
    const OpenedAgent agent = open_agent(library, is_path, "Agent_OnAttach");
    if (!agent.error.empty()) return {.error = fmt::format("{} was not loaded.\n{}", library, agent.error)};
    return {start(agent, std::string(arguments).c_str())};
  });
  m.take_exception();
  return outcome;
}

void unload_agents() {
  const std::vector<void*> loaded = *libraries->lock();
  for (void* library : loaded) {
    if (void* unload = dlsym(library, "Agent_OnUnload")) reinterpret_cast<void (*)(JavaVM*)>(unload)(java_vm());
  }
}

void* find_in_agents(const char* symbol) {
  const std::vector<void*> loaded = *libraries->lock();
  for (void* library : loaded) {
    if (void* function = dlsym(library, symbol)) return function;
  }
  return nullptr;
}

}  // namespace hearth::jvmti
