#include "base/service_thread.h"

#include <pthread.h>

#include <csignal>
#include <initializer_list>

namespace hearth {

bool start_service_thread(const char* name, size_t stack_size, void (*run)()) {
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) sigdelset(&blocked, fault);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_size);
  pthread_attr_setsigmask_np(&attributes, &blocked);
  const auto start = [](void* function) -> void* {
    reinterpret_cast<void (*)()>(function)();
    return nullptr;
  };
  pthread_t thread = 0;
  const bool started = pthread_create(&thread, &attributes, start, reinterpret_cast<void*>(run)) == 0;
  pthread_attr_destroy(&attributes);
  if (started) pthread_setname_np(thread, name);
  return started;
}

}  // namespace hearth
