#include "api/attach/requests.h"

#include <cstring>

#include "api/attach/request_format.h"
#include "api/commands/agent_commands.h"
#include "api/commands/command.h"
#include "api/commands/vm_commands.h"
#include "base/files.h"
#include "base/flags.h"
#include "base/text.h"
#include "runtime/exceptions.h"
#include "runtime/strings.h"
#include "vm/class_histogram.h"
#include "vm/heap_dump.h"
#include "vm/thread_dump.h"

namespace hearth::attach {
namespace {

struct Reply {
  std::string text;
  Status status = kSuccess;
};

Result<Reply> success(Result<std::string> text) { return Reply{TRY(std::move(text))}; }

Reply print_flag(const std::string& name) {
  const std::optional<Flag> flag = find_flag(name);
  return {flag ? flag_as_argument(*flag) + "\n" : fmt::format("no such flag '{}'\n", name)};
}

Reply change_flag(const Arguments& arguments) {
  const std::optional<std::string> problem = set_manageable_flag(arguments[0], arguments[1], FlagOrigin::kAttach);
  return problem ? Reply{*problem + "\n", kFailure} : Reply();
}

Objects objects_for(std::string_view option) { return option == "-all" ? Objects::kAll : Objects::kLive; }

Reply inspect_heap(Mutator& m, Objects objects, const std::string& path) {
  std::string histogram = class_histogram(m, objects);
  if (path.empty()) return {std::move(histogram)};
  const Blocked blocked(m);
  if (!write_file(path, histogram))
    return {fmt::format("Unable to write {}: {}\n", path, std::strerror(errno)), kFailure};
  return {fmt::format("Heap inspection file created: {}\n", path)};
}

Reply write_heap(Mutator& m, const Arguments& arguments) {
  const std::string& path = arguments[0];
  const int64_t level = parse_scaled_integer(arguments[2]).value_or(0);
  if (!arguments[2].empty() && (level < 1 || level > kHighestGzipLevel))
    return {fmt::format("Compression level out of range (1-9): {}\n", arguments[2]), kFailure};
  const HeapDumpOutcome outcome = dump_heap(m, {path, objects_for(arguments[1]), static_cast<int>(level)});
  if (!outcome.succeeded) return {outcome.message + "\n", kFailure};
  return {fmt::format("Dumping heap to {} ...\n{}\n", path, outcome.message)};
}

Result<Reply> perform(Mutator& m, std::string_view operation, const Arguments& arguments) {
  const std::string& first = arguments[0];
  if (operation == "jcmd") return success(commands::execute(m, first, commands::Source::kAttach));
  if (operation == "load") return success(commands::attach_agent(m, {first, arguments[2], arguments[1] == "true"}));
  if (operation == "properties") return success(commands::stored_system_properties(m));
  if (operation == "agentProperties") return success(commands::stored_agent_properties(m));
  if (operation == "printflag") return print_flag(first);
  if (operation == "setflag") return change_flag(arguments);
  if (operation == "inspectheap") return inspect_heap(m, objects_for(first), arguments[1]);
  if (operation == "dumpheap") return write_heap(m, arguments);
  if (operation == "threaddump") {
    const auto has = [&](char letter) { return (first + arguments[1]).find(letter) != std::string::npos; };
    return Reply{thread_dump(m, {.synchronizers = has('l'), .allocation = has('e')})};
  }
  if (operation != "datadump") return Reply{fmt::format("Operation {} not recognized!\n", operation), kFailure};
  print_data_dump(m);
  return Reply();
}

// Runs no Java code, which may be what failed.
Reply failure_for(Ref throwable) {
  const Ref message = get(throwable, field::Throwable_detailMessage);
  return {fmt::format("{}{}\n", throwable.cls().external_name(), message ? ": " + text_of(message) : ""), kFailure};
}

Reply reply_to(Mutator& m, std::string_view bytes) {
  const Request request = parse_request(bytes);
  if (!request.problem.empty()) return {request.problem, request.status};
  Result<Reply> reply = perform(m, request.operation, request.arguments);
  return reply.ok() ? std::move(reply).value() : failure_for(m.take_exception());
}

}  // namespace

std::string answer(Mutator& m, std::string_view request) {
  const Reply reply = reply_to(m, request);
  return fmt::format("{}\n{}", raw(reply.status), reply.text);
}

}  // namespace hearth::attach
