#pragma once

// The classes whose supertypes are being loaded, which is how a circle of supertypes shows (JVMS 5.3.5).

#include <optional>
#include <string>
#include <string_view>

#include "model/loader_data.h"
#include "thread/thread.h"

namespace hearth {

// For a scope in which a thread loads one supertype of a class. The names outlive it.
class PendingDefinition {
 public:
  PendingDefinition(const Thread& thread, const LoaderData& loader, std::string_view name, std::string_view supertype);
  PendingDefinition(const PendingDefinition&) = delete;
  PendingDefinition& operator=(const PendingDefinition&) = delete;
  ~PendingDefinition();

  static bool is_pending_in(const Thread& thread, const LoaderData& loader, std::string_view name);
  // The supertype that another thread is loading for the class, unless this one is at it too.
  static std::optional<std::string> supertype_awaited_elsewhere(const Thread& thread, const LoaderData& loader,
                                                                std::string_view name);

 private:
  const Thread& thread_;
  const LoaderData& loader_;
  std::string_view name_;
  std::string_view supertype_;
};

}  // namespace hearth
