// JVMTI.agent_load, and the JDK's own agent, which serves JMX.
#include "api/commands/agent_commands.h"

#include "api/commands/command.h"
#include "api/jvmti/agents.h"
#include "base/text.h"
#include "runtime/exceptions.h"
#include "runtime/strings.h"
#include "runtime/upcalls.h"

namespace hearth::commands {
namespace {

using enum Parameter::Type;
using enum Parameter::Kind;

// Each is a property's name, less "com.sun.management.".
constexpr std::string_view kAgentSettings =
    "config.file jmxremote.host jmxremote.port jmxremote.rmi.port jmxremote.ssl jmxremote.registry.ssl "
    "jmxremote.authenticate jmxremote.password.file jmxremote.login.config jmxremote.access.file "
    "jmxremote.ssl.enabled.cipher.suites jmxremote.ssl.enabled.protocols jmxremote.ssl.need.client.auth "
    "jmxremote.ssl.config.file jmxremote.autodiscovery jdp.port jdp.address jdp.source_addr jdp.ttl jdp.pause jdp.name";

Result<std::string> load(Mutator& m, const Arguments& arguments) {
  const std::string path = arguments.text("library path");
  const std::optional<std::string_view> given = arguments.find("agent option");
  if (!path.ends_with(".jar")) return attach_agent(m, {path, std::string(given.value_or("")), true});
  return attach_agent(m, {"instrument", given ? fmt::format("{}={}", path, *given) : path, false});
}

template <class R = void, class... Args>
Result<R> call_management_agent(Mutator& m, const char* name, const char* descriptor, const Args&... arguments) {
  static constinit KnownMethod load_module{Known::kModules, "loadModule", "(Ljava/lang/String;)Ljava/lang/Module;"};
  const Rooted module(m, TRY(new_string(m, "jdk.management.agent")));
  TRY(upcall(m, load_module, module));
  KnownMethod method{Known::kManagementAgent, name, descriptor};
  return upcall<R>(m, method, arguments...);
}

Result<std::string> start_remote(Mutator& m, const Arguments& arguments) {
  std::string settings;
  for (const Parameter& parameter : arguments.command->parameters) {
    if (const std::optional<std::string_view> value = arguments.find(parameter.name))
      settings += fmt::format("{}com.sun.management.{}={}", settings.empty() ? "" : ",", parameter.name, *value);
  }
  const Rooted text(m, TRY(new_string(m, settings)));
  TRY(call_management_agent(m, "startRemoteManagementAgent", "(Ljava/lang/String;)V", text));
  return "";
}

Result<std::string> start_local(Mutator& m, const Arguments& /*arguments*/) {
  TRY(call_management_agent(m, "startLocalManagementAgent", "()V"));
  return "";
}

Result<std::string> stop_remote(Mutator& m, const Arguments& /*arguments*/) {
  TRY(call_management_agent(m, "stopRemoteManagementAgent", "()V"));
  return "";
}

Result<std::string> status(Mutator& m, const Arguments& /*arguments*/) {
  return text_of(TRY(call_management_agent<Ref>(m, "getManagementAgentStatus", "()Ljava/lang/String;"))) + "\n";
}

std::vector<Parameter> agent_parameters() {
  static Immortal<std::vector<std::string>> names;
  for (const std::string_view name : split(kAgentSettings, ' ')) names->emplace_back(name);
  std::vector<Parameter> parameters;
  for (const std::string& name : *names) parameters.push_back({name.c_str(), "As the com.sun.management property"});
  return parameters;
}

}  // namespace

Result<std::string> attach_agent(Mutator& m, const Options::Agent& agent) {
  const jvmti::AttachOutcome outcome = jvmti::attach_agent(m, agent.library, agent.is_path, agent.arguments);
  return outcome.error.empty() ? fmt::format("return code: {}\n", outcome.return_code) : outcome.error + "\n";
}

Result<void> start_management_agent(Mutator& m) { return call_management_agent(m, "startAgent", "()V"); }

void add_agent_commands(CommandTable& table) {
  constexpr auto kAttachOnly = Command::Access::kAttachOnly;
  table.push_back({.name = "JVMTI.agent_load",
                   .description = "Load a native agent, or a Java agent's jar.",
                   .access = Command::Access::kControl,
                   .parameters = {{"library path", "The agent's absolute path", kString, kMandatory},
                                  {"agent option", "The text that the agent is given", kString, kOptional}},
                   .run = load});
  table.push_back({.name = "ManagementAgent.start",
                   .description = "Serve JMX on a port.",
                   .access = kAttachOnly,
                   .parameters = agent_parameters(),
                   .run = start_remote});
  table.push_back({.name = "ManagementAgent.start_local",
                   .description = "Serve JMX to this machine's tools.",
                   .access = kAttachOnly,
                   .run = start_local});
  table.push_back({.name = "ManagementAgent.stop",
                   .description = "Stop serving JMX on a port.",
                   .access = kAttachOnly,
                   .run = stop_remote});
  table.push_back({.name = "ManagementAgent.status",
                   .description = "Say where JMX is served.",
                   .access = kAttachOnly,
                   .run = status});
}

}  // namespace hearth::commands
