#pragma once

// Events name threads, classes, methods and stack traces by keys, which each chunk defines in its constant pools. An
// entry is encoded when the chunk first uses it, so it stays good whatever is unloaded later. A key never gets a second
// meaning, since readers carry entries over from one chunk to the next.

#include <tsl/robin_map.h>
#include <tsl/robin_set.h>

#include <atomic>
#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/known.h"
#include "observe/jfr/types.h"
#include "thread/thread.h"

namespace hearth::jfr {

using Key = uint64_t;  // 0 is null.

// A key that is kept outside Constants is good while this stays the same. It changes only in a stopped world.
inline constinit std::atomic<uint64_t> key_generation = 1;

// The low bits of an address, by which a map would place it, vary too little.
struct AddressHash {
  size_t operator()(const void* address) const { return std::rotl(address_of(address) * 0x9E3779B97F4A7C15, 32); }
};

// The innermost frames of a thread that is the current one, or is stopped.
class CapturedStack {
 public:
  enum class FrameType : uint32_t { kInterpreted, kCompiled, kInlined, kNative };
  struct Frame {
    const Method* method;
    uint32_t bci;
    FrameType type;
  };

  CapturedStack() = default;
  CapturedStack(const Thread& thread, int skipped, size_t depth);

  // A new innermost one.
  void push(const Frame& frame) { frames_.insert(frames_.begin(), frame); }

  uint64_t hash() const;
  std::span<const Frame> frames() const { return frames_; }
  bool is_truncated() const { return is_truncated_; }

 private:
  std::vector<Frame> frames_;
  bool is_truncated_ = false;
};

// Each function returns a key, and sees to it that the chunk defines it. No collection may run meanwhile.
class Constants {
 public:
  Key thread(const Thread& thread);
  Key java_thread(Ref object, int os_id);
  // Null unless the chunk has the Java thread with that id already.
  Key known_thread(int64_t id) const { return threads_.contains(id) ? id : 0; }
  Key cls(const Class* cls);
  Key loader(LoaderData& loader);
  Key method(const Method* method);
  Key stack_trace(const CapturedStack& stack);
  // In a pool whose entries are one string each.
  Key text(Type pool, std::string_view text);
  // Java chooses the keys of its strings.
  void define_string(Key key, std::string_view text);

  // Takes note of a loader's name while that can be read from the heap; the caller is running.
  void meet(LoaderData& loader);
  void forget(std::span<LoaderData* const> dead);

  // The pools of what has been defined since the last call, as a checkpoint holds them; empty if there is nothing.
  std::string take_pools();
  void start_chunk();

 private:
  struct Pool {
    std::string entries;
    size_t count = 0;
    Key last_key = 0;
  };
  // Classes and loaders keep their keys, which the consumer API shows.
  struct Lasting {
    Key key;
    uint64_t chunk;  // The last that defined it.
  };
  struct Loader : Lasting {
    const Class* type;
    std::string name;
  };

  template <class... Values>
  void define(Type pool, Key key, const Values&... values);
  template <class... Values>
  Key intern(Type pool, const Values&... values);
  Key intern_bytes(Type pool, std::string_view bytes);
  Key symbol(std::string_view name) { return name.empty() ? 0 : text(Type::kSymbol, name); }
  Key package(const Package* package);
  Key thread_group(Ref group);

  Pool pools_[kPoolCount];
  uint64_t chunk_ = 1;
  tsl::robin_map<const Class*, Lasting, AddressHash> classes_;
  tsl::robin_map<const LoaderData*, Loader, AddressHash> loaders_;
  // These are for this chunk only.
  tsl::robin_set<Key> threads_;
  tsl::robin_map<uint64_t, Key> by_content_;  // By a hash of the entry.
  tsl::robin_map<uint64_t, Key> by_address_;  // Shortcuts to methods and stack traces, until something is unloaded.
};

}  // namespace hearth::jfr
