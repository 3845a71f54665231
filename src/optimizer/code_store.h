#pragma once

// How the optimizer and the tiering policy reach the store's profiles and bodies.

#include "optimizer/optimizer.h"

namespace hearth {

namespace opt {
class VmView;
struct GeneratedCode;
}  // namespace opt

class CodeStore {
 public:
  // Whether the class's bytes are in a file anyway. Otherwise its constants may be the application's data.
  virtual bool is_from_file(const Class& cls) = 0;
  // Keeps the profiles that the code was made from, and the code too unless it holds the application's data.
  virtual void keep(const OptimizationRequest& request, const opt::VmView& vm, const opt::GeneratedCode& code) = 0;
  virtual void keep_cold(const CompiledMethod& compiled) = 0;
  // Nothing unless there is a cold body that is valid now.
  virtual std::optional<CompiledMethod> load_cold(Method& method, bool profiles) = 0;
  // Adds the counts of earlier runs.
  virtual void restore_profile(Method& method) = 0;

  struct Wanted {
    OptimizationRequest request;  // Its level is the highest that will do.
    OptLevel least_level;
    bool follows_discard;  // Bodies that are no better than one that this run has had would fail alike.
  };
  enum class Outcome : uint8_t { kNone, kWaiting, kInstalled };
  // Offers the best body that is valid now to `install`. Neither loads nor initializes a class.
  virtual Outcome load(Mutator& m, const Wanted& wanted, FunctionRef<bool(CompiledMethod&)> install) = 0;

 protected:
  ~CodeStore() = default;
};

// Null if there is none. Set before any Java runs.
inline constinit CodeStore* code_store = nullptr;

// Roots the code's constants, and makes its side tables.
CompiledMethod finish_body(const OptimizationRequest& request, const opt::VmView& vm, opt::GeneratedCode& generated);

}  // namespace hearth
