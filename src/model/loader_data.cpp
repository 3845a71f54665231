#include "model/loader_data.h"

#include <algorithm>

#include "classfile/slot_maps.h"
#include "model/class.h"
#include "model/metadata_space.h"

namespace hearth {
namespace {

// Readers take no lock: an entry is added only at the head, and leaves only in a stopped world.
constinit Mutex list_mutex{Rank::kLeaf};
constinit std::atomic<LoaderData*> newest = nullptr;

constinit std::atomic<size_t> bytes_used = 0;
constinit std::atomic<size_t> unloadable_bytes = 0;

size_t first_chunk_size(const LoaderData* host, bool permanent) {
  if (host != nullptr) return 2 * kKiB;
  return permanent ? 64 * kKiB : 4 * kKiB;
}

}  // namespace

LoaderData::LoaderData(LoaderData* host, bool permanent)
    : host_(host), permanent_(permanent), arena_(metadata_space(), first_chunk_size(host, permanent)) {}

LoaderData::~LoaderData() {
  for (const Class* cls : classes_) {
    for (const Method& method : cls->methods()) {
      if (method.lazy_state != nullptr) delete method.lazy_state->slot_maps;
    }
  }
  bytes_used -= arena_.reserved_bytes();
  if (!permanent_) unloadable_bytes -= arena_.reserved_bytes();
}

LoaderData& LoaderData::create(LoaderData* host, bool permanent) {
  auto* data = new LoaderData(host, permanent);
  if (host != nullptr) data->add_dependency(*host);
  const LockGuard guard(list_mutex);
  data->next_ = newest;
  if (data->next_ != nullptr) data->next_->previous_ = data;
  newest = data;
  return *data;
}

void LoaderData::destroy(LoaderData& data) {
  if (data.next_ != nullptr) data.next_->previous_ = data.previous_;
  if (data.previous_ != nullptr) {
    data.previous_->next_ = data.next_;
  } else {
    newest = data.next_;
  }
  delete &data;
}

LoaderData& LoaderData::boot() {
  static LoaderData& data = create(nullptr, true);
  return data;
}

void LoaderData::for_each(FunctionRef<void(LoaderData&)> visit) {
  for (LoaderData* data = newest; data != nullptr;) visit(*std::exchange(data, data->next_));
}

void* LoaderData::allocate(size_t bytes) {
  const LockGuard guard(mutex);
  const size_t before = arena_.reserved_bytes();
  void* memory = arena_.allocate(bytes);
  if (const size_t growth = arena_.reserved_bytes() - before; growth != 0) {
    bytes_used += growth;
    if (!permanent_) unloadable_bytes += growth;
  }
  return memory;
}

void LoaderData::add_class(Class& cls) {
  const LockGuard guard(mutex);
  classes_.push_back(&cls);
}

void LoaderData::add_root(Ref* root) {
  const LockGuard guard(mutex);
  roots_.push_back(root);
}

void LoaderData::add_dependency(LoaderData& other) {
  if (&other == this || other.permanent_) return;
  const LockGuard guard(mutex);
  if (!std::ranges::contains(dependencies_, &other)) dependencies_.push_back(&other);
}

void LoaderData::remove_dependency(LoaderData& other) {
  const LockGuard guard(mutex);
  std::erase(dependencies_, &other);
}

size_t metadata_bytes_used() { return bytes_used; }
size_t unloadable_metadata_bytes() { return unloadable_bytes; }

}  // namespace hearth
