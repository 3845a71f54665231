#pragma once

// Keeps optimized code's assumptions true: code is installed only if they hold, and whatever is about to break one
// first takes that code off every stack.

#include "codecache/body.h"
#include "model/object.h"
#include "thread/safepoint.h"
#include "thread/thread.h"

namespace hearth {

void start_invalidation();

enum class Installation { kInstalled, kNoRoom, kOutdated };
// As `install_body`; `installed` is set on success.
Installation install_optimized_body(CompiledMethod& compiled, const Body*& installed);

inline constexpr std::string_view kRedefined = "it, or a method that it had inlined, was redefined";
// Discards the code of these methods, and code that has inlined one.
void discard_code_of(const StoppedWorld& world, std::span<Method* const> methods, std::string_view cause);

// After the store.
void call_site_target_changed(Mutator& m, Ref site);

}  // namespace hearth
