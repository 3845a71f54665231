#include "heap/holes.h"

#include "heap/gaps.h"

namespace hearth {
namespace {

size_t bytes_in(const Holes::Batch& batch) {
  size_t bytes = 0;
  for (const Holes::Small hole : batch) bytes += hole.range().size();
  return bytes;
}

}  // namespace

void Holes::add_batch(Batch batch) {
  if (batch.empty()) return;
  bytes_ += bytes_in(batch);
  lists_.lock()->batches.push_back(std::move(batch));
}

Holes::Batch Holes::take_batch() {
  Batch batch;
  if (auto lists = lists_.lock(); !lists->batches.empty()) {
    batch = std::move(lists->batches.back());
    lists->batches.pop_back();
  }
  bytes_ -= bytes_in(batch);
  return batch;
}

void Holes::add_large(AddressRange hole) {
  if (hole.size() == 0) return;
  mark_gap(hole);
  if (hole.size() < kLeastLarge) return add_batch({{Ref::at(hole.start), Ref::at(hole.end)}});
  bytes_ += hole.size();
  lists_.lock()->large.emplace(hole.size(), hole.start);
}

uintptr_t Holes::take_large(size_t bytes) {
  if (bytes_ < bytes) return 0;
  AddressRange hole;
  {
    auto lists = lists_.lock();
    const auto best = lists->large.lower_bound(bytes);
    if (best == lists->large.end()) return 0;
    hole = {best->second, best->second + best->first};
    lists->large.erase(best);
  }
  bytes_ -= hole.size();
  add_large({hole.start + bytes, hole.end});
  return hole.start;
}

void Holes::clear() {
  *lists_.lock() = {};
  bytes_ = 0;
}

}  // namespace hearth
