#include "observe/jfr/constants.h"

#include <pthread.h>
#include <xxhash.h>

#include "model/known.h"
#include "model/loader_data.h"
#include "observe/jfr/encoder.h"
#include "runtime/modules.h"
#include "runtime/reflection.h"
#include "runtime/strings.h"
#include "thread/stack_walk.h"

namespace hearth::jfr {
namespace {

// The key of a Java thread is its id. The VM's own threads have this plus their id in the system.
constexpr Key kVmThreadKeys = Key{1} << 40;
constexpr char kFrameTypeNames[][16] = {"Interpreted", "JIT compiled", "Inlined", "Native"};

CapturedStack::FrameType type_of(const FrameCursor& frame) {
  using enum CapturedStack::FrameType;
  if (frame.method().is_native()) return kNative;
  return frame.is_inlined() ? kInlined : frame.is_compiled() ? kCompiled : kInterpreted;
}

Ref group_field(Ref group, std::string_view name, std::string_view descriptor) {
  return group.field<Ref>(known(Known::kThreadGroup)->find_declared_field(name, descriptor)->offset);
}

}  // namespace

CapturedStack::CapturedStack(const Thread& thread, int skipped, size_t depth) {
  frames_.reserve(std::min<size_t>(depth, 64));
  for (FrameCursor frame(thread); !frame.done() && !is_truncated_; frame.next()) {
    if (skipped-- > 0) continue;
    is_truncated_ = frames_.size() == depth;
    if (!is_truncated_) frames_.push_back({&frame.method(), frame.bci(), type_of(frame)});
  }
}

uint64_t CapturedStack::hash() const {
  return XXH3_64bits_withSeed(frames().data(), frames().size_bytes(), is_truncated_ ? 1 : 0);
}

template <class... Values>
void Constants::define(Type pool, Key key, const Values&... values) {
  ++pools_[raw(pool)].count;
  Encoder(pools_[raw(pool)].entries).put_all(key, values...);
}

template <class... Values>
Key Constants::intern(Type pool, const Values&... values) {
  std::string bytes;
  Encoder(bytes).put_all(values...);
  return intern_bytes(pool, bytes);
}

Key Constants::intern_bytes(Type pool, std::string_view bytes) {
  Key& key = by_content_[XXH3_64bits_withSeed(bytes.data(), bytes.size(), raw(pool))];
  if (key == 0) {
    key = ++pools_[raw(pool)].last_key;
    define(pool, key);
    pools_[raw(pool)].entries += bytes;
  }
  return key;
}

Key Constants::text(Type pool, std::string_view text) { return intern(pool, text); }

void Constants::define_string(Key key, std::string_view text) { define(Type::kString, key, text); }

Key Constants::thread_group(Ref group) {
  if (group.is_null()) return 0;
  const Ref name = group_field(group, "name", "Ljava/lang/String;");
  return intern(Type::kThreadGroup, thread_group(group_field(group, "parent", "Ljava/lang/ThreadGroup;")),
                name ? text_of(name) : "");
}

Key Constants::java_thread(Ref object, int os_id) {
  const Key key = get(object, field::Thread_tid);
  if (key == 0 || !threads_.insert(key).second) return key;
  const std::string name = text_of(get(object, field::Thread_name));
  define(Type::kThread, key, name, os_id, name, key, thread_group(get(object, field::Thread_group)));
  return key;
}

Key Constants::thread(const Thread& thread) {
  if (thread.java_thread) return java_thread(thread.java_thread, thread.os_id);
  const Key key = kVmThreadKeys + thread.os_id;
  if (threads_.insert(key).second) {
    char name[16] = {};
    pthread_getname_np(thread.pthread, name, sizeof name);
    define(Type::kThread, key, std::string_view(name), thread.os_id, std::string_view(), 0, 0);
  }
  return key;
}

void Constants::meet(LoaderData& loader) {
  const Ref object = *loader.loader_object();
  if (loaders_.contains(&loader.defining()) || (object.is_null() && !loader.is_boot())) return;
  Loader& known = loaders_[&loader.defining()];
  known.key = ++pools_[raw(Type::kClassLoader)].last_key;
  known.type = object ? &object.cls() : nullptr;
  const Ref name = object ? get(object, field::ClassLoader_name) : Ref();
  known.name = name ? text_of(name) : object ? "" : "bootstrap";
}

Key Constants::loader(LoaderData& loader) {
  const auto found = loaders_.find(&loader.defining());
  if (found == loaders_.end()) return 0;
  Loader& known = found.value();
  if (std::exchange(known.chunk, chunk_) != chunk_)
    define(Type::kClassLoader, known.key, cls(known.type), symbol(known.name));
  return known.key;
}

Key Constants::package(const Package* package) {
  if (package == nullptr || package->name.empty()) return 0;
  const Module& module = *package->module;
  const Key module_key = intern(Type::kModule, symbol(module.name), symbol(module.version), symbol(module.location),
                                loader(*module.loader));
  return intern(Type::kPackage, symbol(package->name), module_key,
                package->exported_to_all || module.is_open || !module.is_named());
}

Key Constants::cls(const Class* cls) {
  if (cls == nullptr) return 0;
  Lasting& known = classes_[cls];
  if (known.key == 0) known.key = ++pools_[raw(Type::kClass)].last_key;
  const Key key = known.key;  // The map may grow below.
  if (std::exchange(known.chunk, chunk_) != chunk_) {
    define(Type::kClass, key, loader(*cls->loader), symbol(cls->name), package(cls->package), modifiers_of(*cls),
           cls->has(Class::kHidden));
  }
  return key;
}

Key Constants::method(const Method* method) {
  if (method == nullptr) return 0;
  Key& key = by_address_[AddressHash()(method)];
  if (key == 0) {
    key = intern(Type::kMethod, cls(method->holder), symbol(method->name()), symbol(method->descriptor()),
                 method->access_flags, method->has(Method::kHidden));
  }
  return key;
}

Key Constants::stack_trace(const CapturedStack& stack) {
  const std::span<const CapturedStack::Frame> frames = stack.frames();
  if (frames.empty()) return 0;
  const uint64_t hash = stack.hash();
  if (const auto found = by_address_.find(hash); found != by_address_.end()) return found->second;
  Key frame_types[std::size(kFrameTypeNames)];
  for (size_t i = 0; i < std::size(frame_types); ++i) frame_types[i] = text(Type::kFrameType, kFrameTypeNames[i]);
  std::string bytes;
  Encoder out(bytes);
  out.put_all(stack.is_truncated(), frames.size());
  for (const CapturedStack::Frame& frame : frames)
    out.put_all(method(frame.method), std::max(frame.method->line_at(frame.bci), -1), frame.bci,
                frame_types[raw(frame.type)]);
  const Key key = intern_bytes(Type::kStackTrace, bytes);
  by_address_[hash] = key;
  return key;
}

void Constants::forget(std::span<LoaderData* const> dead) {
  for (const LoaderData* loader : dead) {
    loaders_.erase(loader);
    for (const Class* cls : loader->classes()) {
      for (; cls != nullptr; cls = cls->array_class) classes_.erase(cls);
    }
  }
  by_address_.clear();
  ++key_generation;
}

std::string Constants::take_pools() {
  const auto count = std::ranges::count_if(pools_, [](const Pool& pool) { return pool.count != 0; });
  std::string bytes;
  Encoder out(bytes);
  if (count != 0) out.put(count);
  for (size_t i = 0; i < kPoolCount; ++i) {
    if (pools_[i].count == 0) continue;
    out.put_all(info_of(static_cast<Type>(i)).id, std::exchange(pools_[i].count, 0));
    bytes += std::exchange(pools_[i].entries, {});
  }
  return bytes;
}

void Constants::start_chunk() {
  take_pools();
  ++chunk_;
  threads_.clear();
  by_content_.clear();
  by_address_.clear();
  ++key_generation;
}

}  // namespace hearth::jfr
