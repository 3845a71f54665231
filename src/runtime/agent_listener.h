#pragma once

// How the runtime reaches up to agents. Unlike a sink of base/events.h, the listener may run Java code and collect.
// It leaves the pending exception as it finds it.

#include <span>
#include <string_view>
#include <vector>

#include "model/class.h"
#include "thread/safepoint.h"
#include "thread/thread.h"

namespace hearth {

// A class file on its way through the transformers.
class ClassBytes {
 public:
  explicit ClassBytes(std::span<const uint8_t> given) : untransformed_(given) {}

  std::span<const uint8_t> current() const { return is_transformed_ ? transformed_ : untransformed_; }
  // What a retransformation will start from; empty if that is `current`.
  std::span<const uint8_t> to_keep() const { return is_transformed_ ? untransformed_ : std::span<const uint8_t>(); }

  // By a transformer that will not run again. These come first.
  void replace_for_good(std::vector<uint8_t> bytes) { untransformed_ = replaced_ = std::move(bytes); }
  void replace(std::vector<uint8_t> bytes) {
    transformed_ = std::move(bytes);
    is_transformed_ = true;
  }

 private:
  std::span<const uint8_t> untransformed_;
  std::vector<uint8_t> replaced_;
  std::vector<uint8_t> transformed_;
  bool is_transformed_ = false;
};

struct ClassToTransform {
  LoaderData& loader;
  std::string_view name;  // Unknown if data() is null.
  Handle protection_domain;
  Class* redefined = nullptr;
  bool is_retransformed = false;
};

enum class MonitorEvent : uint8_t { kContended, kEntered, kWaiting, kWaited };

class AgentListener {
 public:
  // The module system is up; the system class loader is too; the VM is about to halt.
  virtual void vm_started(Mutator& m) = 0;
  virtual void vm_initialized(Mutator& m) = 0;
  virtual void vm_dying(Mutator& m) = 0;
  // Someone has asked for a thread dump with a signal.
  virtual void dump_requested(Mutator& m) = 0;

  virtual void transform(Mutator& m, const ClassToTransform& subject, ClassBytes& bytes) = 0;
  virtual void class_loaded(Mutator& m, Class& cls) = 0;
  virtual void class_linked(Mutator& m, Class& cls) = 0;
  virtual void class_redefined(const StoppedWorld& world, Class& cls) = 0;

  virtual void thread_started(Mutator& m) = 0;
  virtual void thread_ending(Mutator& m) = 0;
  // It runs no more Java code.
  virtual void thread_ended(Mutator& m) = 0;
  // `detail` is the timeout of kWaiting, and whether kWaited timed out.
  virtual void monitor_event(Mutator& m, MonitorEvent event, Handle object, int64_t detail = 0) = 0;
  // Before an OutOfMemoryError with this message.
  virtual void resource_exhausted(Mutator& m, std::string_view what) = 0;

 protected:
  ~AgentListener() = default;
};

// Null until an agent has asked for an environment.
inline constinit AgentListener* agent_listener = nullptr;

}  // namespace hearth
