// The DiagnosticCommand bean's view of the table of commands.
#include "api/commands/command.h"
#include "api/jni/handles.h"
#include "api/management/interface.h"
#include "runtime/exceptions.h"
#include "runtime/object_arrays.h"
#include "runtime/strings.h"

namespace hearth::management {
namespace {

using commands::Command;
using commands::Parameter;
constexpr auto kSource = commands::Source::kBean;

Result<const Command*> command_named(Mutator& m, Ref name) {
  if (name.is_null()) return raise(m, Known::kNullPointerException, "Command name cannot be null.");
  const Command* command = commands::find_command(text_of(name), kSource);
  if (command == nullptr) return raise(m, Known::kIllegalArgumentException, "Unknown diagnostic command");
  return command;
}

jobjectArray get_names(JNIEnv* env) {
  return in_vm(env, [](Mutator& m) {
    const std::vector<const Command*> all = commands::commands_for(kSource);
    return new_object_array(m, Known::kString, all.size(), [&](size_t i) { return new_string(m, all[i]->name); });
  });
}

void describe_commands(JNIEnv* env, jobjectArray names, CommandInfo* out) {
  in_vm(env, [&](Mutator& m) -> Result<void> {
    // The library reads every entry before it looks for an exception.
    std::fill_n(out, decode(names).length(), CommandInfo());
    for (int i = 0; i < decode(names).length(); ++i) {
      const Command& command = *TRY(command_named(m, decode(names).elements<Ref>()[i]));
      out[i] = {command.name,
                command.description,
                command.impact,
                "java.lang.management.ManagementPermission",
                command.access == Command::Access::kControl ? "control" : "monitor",
                nullptr,
                static_cast<jint>(command.parameters.size()),
                JNI_TRUE};
    }
    return {};
  });
}

void describe_parameters(JNIEnv* env, jstring name, ParameterInfo* out, jint count) {
  in_vm(env, [&](Mutator& m) -> Result<void> {
    const std::vector<Parameter>& parameters = TRY(command_named(m, decode(name)))->parameters;
    jint position = 0;
    for (jint i = 0; i < std::min<jint>(count, std::ssize(parameters)); ++i) {
      const Parameter& parameter = parameters[i];
      const bool is_option = parameter.kind == Parameter::Kind::kOption;
      out[i] = {parameter.name,
                parameter.description,
                commands::name_of(parameter.type),
                parameter.fallback,
                parameter.kind == Parameter::Kind::kMandatory,
                is_option,
                JNI_FALSE,
                is_option ? -1 : position++};
    }
    return {};
  });
}

jstring execute(JNIEnv* env, jstring line) {
  return in_vm(env, [&](Mutator& m) -> Result<Ref> {
    if (line == nullptr) return raise(m, Known::kNullPointerException, "Command line cannot be null.");
    return new_string(m, TRY(commands::execute(m, text_of(decode(line)), kSource)));
  });
}

}  // namespace

void add_command_functions(Table& table) {
  table.get_diagnostic_commands = get_names;
  table.get_diagnostic_command_info = describe_commands;
  table.get_diagnostic_command_arguments_info = describe_parameters;
  table.execute_diagnostic_command = execute;
  // The only notification is that the table has changed, and it never does.
  table.set_diagnostic_notification_enabled = [](JNIEnv* /*env*/, jboolean /*enabled*/) {};
}

}  // namespace hearth::management
