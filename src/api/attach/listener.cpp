#include "api/attach/listener.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>

#include "api/attach/request_format.h"
#include "api/attach/requests.h"
#include "base/files.h"
#include "base/options.h"
#include "runtime/java_threads.h"
#include "vm/lifecycle.h"
#include "vm/signals.h"

namespace hearth::attach {
namespace {

// A tool that stalls for this long loses its turn.
constexpr int kPatienceSeconds = 5;
constexpr int kBacklog = 16;

constinit std::atomic<int> listening = -1;
constinit bool has_thread = false;  // For whichever thread answers SIGQUIT.

std::string socket_path() { return fmt::format("/tmp/.java_pid{}", getpid()); }

void remove_socket() { unlink(socket_path().c_str()); }

bool is_trusted(uid_t user) { return user == geteuid() || user == 0; }

bool has_been_asked() {
  return std::ranges::any_of(std::array{".", "/tmp"}, [](const char* directory) {
    struct stat status{};
    return lstat(fmt::format("{}/.attach_pid{}", directory, getpid()).c_str(), &status) == 0 &&
           is_trusted(status.st_uid);
  });
}

bool is_socket_in_place() {
  struct stat status{};
  return listening >= 0 && lstat(socket_path().c_str(), &status) == 0 && S_ISSOCK(status.st_mode) &&
         status.st_uid == geteuid();
}

// The socket has its owner and mode before it listens, and gets its name last. -1 on failure, with errno set.
int open_socket() {
  const std::string temporary = socket_path() + ".tmp";
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  temporary.copy(address.sun_path, sizeof address.sun_path - 1);
  unlink(temporary.c_str());
  const int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (descriptor < 0) return -1;
  if (bind(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
      chmod(temporary.c_str(), S_IRUSR | S_IWUSR) == 0 && lchown(temporary.c_str(), geteuid(), getegid()) == 0 &&
      listen(descriptor, kBacklog) == 0 && rename(temporary.c_str(), socket_path().c_str()) == 0) {
    return descriptor;
  }
  const int error = errno;
  unlink(temporary.c_str());
  close(descriptor);
  errno = error;
  return -1;
}

// -1 if no trusted peer has connected in that time.
int accept_tool(int socket, int timeout_millis) {
  pollfd waiting{socket, POLLIN, 0};
  if (poll(&waiting, 1, timeout_millis) <= 0) return -1;
  const int connection = accept4(socket, nullptr, nullptr, SOCK_CLOEXEC);
  if (connection < 0) {
    constexpr useconds_t kPauseMicros = 50'000;  // The process may be out of descriptors.
    usleep(kPauseMicros);
    return -1;
  }
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || !is_trusted(peer.uid) ||
      (peer.uid != 0 && peer.gid != getegid())) {
    close(connection);
    return -1;
  }
  const timeval patience{kPatienceSeconds, 0};
  setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  return connection;
}

// Up to the last of its fields, the end of the input, or a length that no request has.
std::string read_request(int connection) {
  std::string bytes(kLongestRequest + 1, '\0');
  size_t size = 0;
  while (size < bytes.size() && std::count(bytes.data(), bytes.data() + size, '\0') < kRequestFields) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(connection, bytes.data() + size, bytes.size() - size));
    if (count <= 0) break;
    size += count;
  }
  return bytes.substr(0, size);
}

void reply_and_close(int connection, std::string_view reply) {
  // A reader may be a pager, and slow; but one that never reads must not shut out the other tools for good.
  constexpr timeval kReaderPatience{60, 0};
  setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &kReaderPatience, sizeof kReaderPatience);
  write_fully(connection, reply);
  // Closing with input unread would reset the connection, and the tool would lose the reply.
  shutdown(connection, SHUT_RDWR);
  for (char rest[4096]; read(connection, rest, sizeof rest) > 0;) {
  }
  close(connection);
}

// False if no tool came.
bool serve_one(Mutator& m, int socket, int timeout_millis) {
  const Blocked blocked(m);
  const int connection = accept_tool(socket, timeout_millis);
  if (connection < 0) return false;
  const std::string request = read_request(connection);
  // A tool's first connection only tests the socket.
  const std::string reply = request.empty() ? "" : answer(InVm(m).mutator(), request);
  reply_and_close(connection, reply);  // Safe again, so a slow reader holds up no collection.
  return true;
}

void serve_forever(Mutator& m) {
  for (int socket = listening;;) {
    serve_one(m, socket, -1);
    if (socket != listening) close(std::exchange(socket, listening));
  }
}

// Also makes the socket anew if a cleaner of /tmp has removed it.
void start_listening(Mutator& m) {
  const int socket = open_socket();
  if (socket < 0) {
    write_fully(STDERR_FILENO, fmt::format("Hearth warning: tools cannot attach, since {} cannot be created: {}\n",
                                           socket_path(), std::strerror(errno)));
    return;
  }
  if (const int earlier = listening.exchange(socket); earlier >= 0) shutdown(earlier, SHUT_RDWR);
  if (has_thread) return;
  at_vm_exit(&remove_socket);
  has_thread = start_service_thread(m, "Attach Listener", serve_forever).ok();
  if (has_thread) return;
  // With no memory for a thread, a histogram or a dump is just what is wanted. So this thread serves for a while.
  m.take_exception();
  while (serve_one(m, socket, kPatienceSeconds * 1000)) {
  }
  remove_socket();
  close(listening.exchange(-1));
}

bool answer_quit_signal(Mutator& m) {
  if (is_socket_in_place() || !has_been_asked()) return false;
  start_listening(m);
  return true;
}

}  // namespace

void prepare_listener(Mutator& m) {
  remove_socket();  // A killed process may have had the same id.
  if (options().disable_attach_mechanism) return;
  if (options().start_attach_listener || options().reduce_signal_usage) start_listening(m);
  claims_quit_signal = answer_quit_signal;
}

}  // namespace hearth::attach
