#pragma once

#include <unordered_map>

#include "api/jvmti/environment.h"
#include "base/function_ref.h"
#include "thread/thread.h"

namespace hearth::jvmti {

// One environment's tags, by identity hash. They do not keep their objects alive. The caller is running.
class TagTable {
 public:
  // Made on first use.
  static TagTable& of(Environment& env);

  jlong get(Ref object);
  // 0 removes the tag.
  void set(Thread& thread, Ref object, jlong tag);
  void for_each(FunctionRef<void(Ref, jlong)> visit);
  // Removes the tags of objects that have been collected, and returns them.
  std::vector<jlong> take_freed();

 private:
  struct Entry {
    Ref* weak_root;
    jlong tag;
  };
  using Entries = std::unordered_multimap<uint32_t, Entry>;

  static Entries::iterator find(Entries& entries, Ref object);

  Guarded<Entries, Rank::kService> entries_;
};

// Sends ObjectFree for each.
void report_freed_objects(Mutator& m);

}  // namespace hearth::jvmti
