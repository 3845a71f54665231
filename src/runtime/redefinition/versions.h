#pragma once

// The life of a class's later versions.

#include <span>

#include "model/class.h"
#include "runtime/agent_listener.h"
#include "thread/safepoint.h"

namespace hearth {

// A version in storage of its own, which only the pin keeps alive. `index` is the parser's. Never collects.
PinnedVersion make_version(Class& cls, const ClassBytes& bytes, std::span<const uint32_t> index);

struct NewVersion {
  Class* cls;
  PinnedVersion version;  // Compatible and verified.
};
// Makes each the latest of its class, replaces the methods that differ, and discards the code that has an old one.
void install_versions(const StoppedWorld& world, std::span<const NewVersion> versions);

}  // namespace hearth
