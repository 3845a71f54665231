// jcmd's JFR commands, and the two flags that stand for them. jdk.jfr parses the options of all but JFR.configure.
#include <algorithm>

#include "api/commands/command.h"
#include "api/jfr/event_classes.h"
#include "api/jfr/flight_recorder.h"
#include "api/jfr/library.h"
#include "base/options.h"
#include "base/text.h"
#include "observe/log_outputs.h"
#include "runtime/allocation.h"
#include "runtime/boxing.h"
#include "runtime/exceptions.h"
#include "runtime/strings.h"
#include "runtime/upcalls.h"

namespace hearth::jfr {
namespace {

using commands::Arguments;

// The parameters of DCmdConfigure.execute after the first, as the command and as the flag name them.
struct Option {
  char name[20];
  char flag_name[20];
  BasicType type;
  char description[72];
};
constexpr Option kOptions[] = {
    {"repositorypath", "repository", BasicType::kReference, "The directory for chunks"},
    {"dumppath", "dumppath", BasicType::kReference, "Has no effect: after a crash, read the repository"},
    {"stackdepth", "stackdepth", BasicType::kInt, "Frames kept in a stack trace, up to 2048"},
    {"globalbuffercount", "numglobalbuffers", BasicType::kLong, "Has no effect: use memorysize"},
    {"globalbuffersize", "globalbuffersize", BasicType::kLong, "Has no effect: use memorysize"},
    {"thread_buffer_size", "threadbuffersize", BasicType::kLong, "Bytes for each thread's Java events"},
    {"memorysize", "memorysize", BasicType::kLong, "Bytes of events to hold in memory"},
    {"maxchunksize", "maxchunksize", BasicType::kLong, "The size at which a new chunk starts"},
    {"samplethreads", "samplethreads", BasicType::kBoolean, "Take execution samples"},
};

// jdk.jfr may be missing from the boot layer.
Result<Ref> new_command(Mutator& m, std::string_view name) {
  static constinit KnownMethod load_module{Known::kModules, "loadModule", "(Ljava/lang/String;)Ljava/lang/Module;"};
  if (!options().flight_recorder)
    return raise(m, Known::kIllegalStateException, "Flight Recorder is off, because of -XX:-FlightRecorder");
  const Rooted module(m, TRY(new_string(m, "jdk.jfr")));
  TRY(upcall(m, load_module, module));
  Class* cls = TRY(library_class(m, fmt::format("jdk/jfr/internal/dcmd/DCmd{}", name)));
  const Rooted command(m, TRY(allocate_instance(m, *cls)));
  TRY(call(m, library_method(*cls, "<init>", "()V"), command));
  return *command;
}

std::string joined(Ref lines) {
  std::string text;
  for (const Ref line : lines.elements<Ref>()) text += text_of(line) + "\n";
  return text;
}

Result<std::string> execute(Mutator& m, std::string_view name, const char* source, std::string_view line,
                            char16_t delimiter) {
  const Rooted command(m, TRY(new_command(m, name)));
  const Rooted source_text(m, TRY(new_string(m, source)));
  const Rooted line_text(m, TRY(new_platform_string(m, std::string(line).c_str())));
  Method& method =
      library_method(command->cls(), "execute", "(Ljava/lang/String;Ljava/lang/String;C)[Ljava/lang/String;");
  return joined(TRY(call<Ref>(m, method, command, source_text, line_text, delimiter)));
}

// Scripts expect a refused command to say why and still succeed, as it does on HotSpot.
Result<std::string> with_refusal_as_output(Mutator& m, Result<std::string> result) {
  if (result.ok() || m.pending_exception.cls().name != "jdk/jfr/internal/dcmd/DCmdException") return result;
  const Ref message = get(m.take_exception(), field::Throwable_detailMessage);
  return (message ? text_of(message) : "The command failed.") + "\n";
}

// JFR.start is the class DCmdStart, and so on.
Result<std::string> run_command(Mutator& m, const Arguments& arguments) {
  std::string name(cut(arguments.command->name, '.').second);
  name[0] += 'A' - 'a';
  const char* source = arguments.source == commands::Source::kAttach ? "attach" : "mbean";
  return with_refusal_as_output(m, execute(m, name, source, arguments.line, u' '));
}

Result<bool> parse_boolean(Mutator& m, std::string_view name, std::string_view text) {
  if (text != "true" && text != "false")
    return raise(m, Known::kIllegalArgumentException, "{} must be true or false, not '{}'", name, text);
  return text == "true";
}

Result<Ref> value_of(Mutator& m, const Option& option, std::string_view text) {
  if (option.type == BasicType::kReference) return new_platform_string(m, std::string(text).c_str());
  if (option.type == BasicType::kBoolean) return box(m, option.type, to_slot(TRY(parse_boolean(m, option.name, text))));
  const std::optional<int64_t> number = parse_scaled_integer(text);
  if (!number || *number <= 0 || (option.type == BasicType::kInt && !fits_int32(*number))) {
    return raise(m, Known::kIllegalArgumentException, "{} must be a positive number, such as 64 or 12m, not '{}'",
                 option.name, text);
  }
  return box(m, option.type, to_slot(*number));
}

using OptionValues = std::array<std::optional<std::string_view>, std::size(kOptions)>;

Result<std::string> configure(Mutator& m, const OptionValues& texts, bool is_verbose) {
  const Rooted command(m, TRY(new_command(m, "Configure")));
  RootedVector values(m);
  for (size_t i = 0; i < texts.size(); ++i)
    values.push_back(texts[i] ? TRY(value_of(m, kOptions[i], *texts[i])) : Ref());
  std::vector<Slot> slots{to_slot(command), to_slot(is_verbose)};
  for (const Ref value : values) slots.push_back(to_slot(value));
  Method& method =
      library_method(command->cls(), "execute",
                     "(ZLjava/lang/String;Ljava/lang/String;Ljava/lang/Integer;Ljava/lang/Long;Ljava/lang/Long;"
                     "Ljava/lang/Long;Ljava/lang/Long;Ljava/lang/Long;Ljava/lang/Boolean;)[Ljava/lang/String;");
  return joined(from_slot<Ref>(TRY(call_with_slots(m, method, slots))));
}

Result<std::string> run_configure(Mutator& m, const Arguments& arguments) {
  OptionValues texts;
  for (size_t i = 0; i < texts.size(); ++i) texts[i] = arguments.find(kOptions[i].name);
  return with_refusal_as_output(m, configure(m, texts, true));
}

Result<void> apply_flag_options(Mutator& m, std::string_view list) {
  OptionValues texts;
  for (const std::string_view setting : split(list, ',')) {
    const auto [name, text] = cut(trim(setting), '=');
    const Option* option = std::ranges::find(kOptions, name, &Option::flag_name);
    if (option != std::end(kOptions)) {
      texts[option - kOptions] = text;
    } else if (name == "retransform") {
      allows_retransformation = TRY(parse_boolean(m, name, text));
    } else if (name != "old-object-queue-size" && name != "sampleprotection") {  // These two only tune HotSpot.
      return raise(m, Known::kIllegalArgumentException, "-XX:FlightRecorderOptions has no option '{}'", name);
    }
  }
  TRY(configure(m, texts, false));
  return {};
}

}  // namespace

Result<void> obey_command_line(Mutator& m) {
  if (!options().flight_recorder_options.empty()) TRY(apply_flag_options(m, options().flight_recorder_options));
  for (const std::string& line : options().flight_recordings) {
    const std::string output = TRY(execute(m, "Start", "internal", line, u','));
    for (const std::string_view each : split(output, '\n')) write_log("jfr,startup", LogLevel::kInfo, each);
  }
  return {};
}

}  // namespace hearth::jfr

void hearth::commands::add_recorder_commands(CommandTable& table) {
  using enum Parameter::Type;
  const auto add = [&](const char* name, const char* description, std::vector<Parameter> parameters) {
    table.push_back({.name = name,
                     .description = description,
                     .parameters = std::move(parameters),
                     .parses_own_line = true,
                     .run = jfr::run_command});
  };
  const Parameter recording{"name", "The recording's name or number"};
  const Parameter file{"filename", "The file to write the recording to"};
  const Parameter age{"maxage", "Leave out what is older, such as 10m"};
  const Parameter size{"maxsize", "Leave out the oldest data beyond this size, such as 50M"};
  add("JFR.start", "Start a flight recording.",
      {{"name", "A name for the recording"},
       {"settings", "default, profile, none, or a .jfc file"},
       {"delay", "Start later, such as 30s"},
       {"duration", "Stop after this time, such as 2m"},
       {"disk", "Keep it in the repository, not only in memory", kBoolean},
       file,
       age,
       size,
       {"dumponexit", "Write it to its file when the VM exits", kBoolean}});
  add("JFR.dump", "Copy what has been recorded to a file.",
      {recording, file, age, size, {"begin", "From this time, such as -5m"}, {"end", "Up to this time"}});
  add("JFR.stop", "Stop a flight recording.", {recording, file});
  add("JFR.check", "List the flight recordings.", {recording, {"verbose", "Show their settings too", kBoolean}});
  table.push_back(
      {.name = "JFR.configure", .description = "Show or change Flight Recorder's options.", .run = jfr::run_configure});
  for (const jfr::Option& option : jfr::kOptions) table.back().parameters.push_back({option.name, option.description});
}
