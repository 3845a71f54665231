#pragma once

#include <string>

#include "thread/thread.h"

namespace hearth {

struct ThreadDumpDetails {
  bool synchronizers = false;  // Finding them takes a young collection and a walk of the heap.
  bool allocation = false;
};

// Every thread's stack and locks, and any deadlocks, in the form that tools parse from jstack.
std::string thread_dump(Mutator& m, ThreadDumpDetails details);

// The answer to SIGQUIT, on standard output.
void print_data_dump(Mutator& m);

}  // namespace hearth
