// jit-report: what a -Xjit:verbose log says, for a terminal or as a page.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <span>

#include "base/files.h"
#include "base/lock.h"
#include "report/findings.h"
#include "report/page.h"
#include "report/summary.h"

namespace hearth::report {
namespace {

constexpr std::string_view kUsage =
    "usage: jit-report [-o PAGE.html] LOG\n\n"
    "Summarizes the log of -Xjit:verbose, Hearth's or OpenJ9's. LOG may be - for standard input.\n"
    "  -o PAGE.html  write one self-contained page instead; - is standard output\n\n"
    "The fullest log:  java '-Xjit:verbose={compilePerformance|codecache},vlog=run' ...\n";
constexpr int kMisuse = 2;
// A method's three names have at most 64 KB each, and a line has at most two methods.
constexpr size_t kLongestLine = kMiB;

template <class... Args>
[[noreturn]] void fail(int status, fmt::format_string<Args...> format, Args&&... arguments) {
  write_fully(STDERR_FILENO, fmt::format("jit-report: {}\n", fmt::format(format, std::forward<Args>(arguments)...)));
  _exit(status);
}

struct Request {
  std::string log;
  std::string page;
};

Request parse_arguments(std::span<char*> arguments) {
  Request request;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view argument = arguments[i];
    if (argument == "-h" || argument == "--help") _exit(write_fully(STDOUT_FILENO, kUsage) ? 0 : 1);
    if (argument == "-o") {
      if (++i == arguments.size() || *arguments[i] == '\0') fail(kMisuse, "-o needs the name of the page");
      request.page = arguments[i];
    } else if (argument.starts_with('-') && argument != "-") {
      fail(kMisuse, "there is no option {}\n{}", argument, kUsage);
    } else if (!request.log.empty()) {
      fail(kMisuse, "a report is of one run, but both {} and {} were given", request.log, argument);
    } else {
      request.log = argument;
    }
  }
  if (request.log.empty()) fail(kMisuse, "no log was given\n{}", kUsage);
  return request;
}

// A line ends with LF, CR or both. One that is too long to be the log's is passed over.
void read_log(int descriptor, const std::string& name, History& history) {
  std::string buffer(kLongestLine, '\0');
  std::vector<std::string_view> lines;
  size_t filled = 0;
  for (bool is_overlong = false;;) {
    const ssize_t count = read(descriptor, buffer.data() + filled, buffer.size() - filled);
    if (count < 0) fail(1, "cannot read {}: {}", name, std::strerror(errno));
    std::string_view text(buffer.data(), filled + count);
    for (size_t at = filled; (at = text.find('\r', at)) != std::string_view::npos;) buffer[at] = '\n';
    lines.clear();
    for (size_t end = text.find('\n', filled); end != std::string_view::npos; end = text.find('\n')) {
      if (!std::exchange(is_overlong, false)) lines.push_back(text.substr(0, end));
      text.remove_prefix(end + 1);
    }
    if (count == 0 && !is_overlong) lines.push_back(text);
    history.add(lines);
    if (count == 0) return;
    if (text.size() == buffer.size()) {
      history.stray_lines += std::exchange(is_overlong, true) ? 0 : 1;
      text = {};
    }
    filled = text.size();
    if (filled != 0 && text.data() != buffer.data()) std::memmove(buffer.data(), text.data(), filled);
  }
}

bool is_same_file(int descriptor, const std::string& path) {
  struct stat first{};
  struct stat second{};
  return fstat(descriptor, &first) == 0 && stat(path.c_str(), &second) == 0 && S_ISREG(first.st_mode) &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

void write_output(const std::string& path, std::string_view text) {
  const int descriptor = path == "-" ? STDOUT_FILENO : open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666);
  if (descriptor < 0 || !write_fully(descriptor, text) || close(descriptor) != 0)
    fail(1, "cannot write {}: {}", path == "-" ? "the report" : path, std::strerror(errno));
}

void run(const Request& request) {
  const std::string name = request.log == "-" ? "standard input" : request.log;
  const int descriptor = request.log == "-" ? STDIN_FILENO : open(request.log.c_str(), O_RDONLY);
  if (descriptor < 0) fail(1, "cannot read {}: {}", name, std::strerror(errno));
  if (is_same_file(descriptor, request.page)) fail(kMisuse, "the page would overwrite the log {}", request.page);
  Immortal<History> history;  // Freeing it would only cost time.
  read_log(descriptor, name, *history);
  if (history->lines == 0) fail(1, "{} has no line of a -Xjit:verbose log, as uncompressed UTF-8 text", name);
  if (history->stray_lines != 0) {
    write_fully(STDERR_FILENO,
                fmt::format("jit-report: lines passed over as not the log's: {} of {}\n",
                            count_text(history->stray_lines), count_text(history->lines + history->stray_lines)));
  }
  if (request.page.empty()) return write_output("-", summary_of(*history));
  write_output(request.page, page_of(*history, name.substr(name.rfind('/') + 1)));
}

}  // namespace
}  // namespace hearth::report

int main(int count, char** arguments) {
  hearth::report::run(hearth::report::parse_arguments({arguments + 1, arguments + count}));
}
