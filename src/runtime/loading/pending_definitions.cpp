#include "runtime/loading/pending_definitions.h"

#include <algorithm>
#include <vector>

namespace hearth {
namespace {

constinit Immortal<Guarded<std::vector<const PendingDefinition*>, Rank::kLeaf>> pending;

}  // namespace

PendingDefinition::PendingDefinition(const Thread& thread, const LoaderData& loader, std::string_view name,
                                     std::string_view supertype)
    : thread_(thread), loader_(loader), name_(name), supertype_(supertype) {
  pending->lock()->push_back(this);
}

PendingDefinition::~PendingDefinition() { std::erase(*pending->lock(), this); }

bool PendingDefinition::is_pending_in(const Thread& thread, const LoaderData& loader, std::string_view name) {
  return std::ranges::any_of(*pending->lock(), [&](const PendingDefinition* each) {
    return &each->thread_ == &thread && &each->loader_ == &loader && each->name_ == name;
  });
}

std::optional<std::string> PendingDefinition::supertype_awaited_elsewhere(const Thread& thread,
                                                                          const LoaderData& loader,
                                                                          std::string_view name) {
  std::optional<std::string> supertype;
  const auto all = pending->lock();
  for (const PendingDefinition* each : *all) {
    if (&each->loader_ != &loader || each->name_ != name) continue;
    if (&each->thread_ == &thread) return std::nullopt;
    supertype = each->supertype_;
  }
  return supertype;
}

}  // namespace hearth
