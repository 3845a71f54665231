#include "x64/kernel_stubs.h"

#include <algorithm>
#include <vector>

#include "base/lock.h"
#include "x64/stub_generator.h"

namespace hearth::x64 {
namespace {

struct KernelStub {
  const void* function;
  const uint8_t* code;
};
constinit Immortal<Guarded<std::vector<KernelStub>, Rank::kCompileQueue>> stubs;

}  // namespace

const uint8_t* stub_for_kernel(const void* function) {
  const auto locked = stubs->lock();
  const auto found = std::ranges::find(*locked, function, &KernelStub::function);
  if (found != locked->end()) return found->code;
  const uint8_t* code = generate_fixed([&](MacroAssembler& a) {
    a.push(rbp);
    a.mov(rbp, rsp);
    a.and_(rsp, ~15U);
    a.call_cpp(function);
    a.leave();
    a.ret();
  });
  locked->push_back({function, code});
  return code;
}

const void* kernel_of_stub(const uint8_t* stub) {
  const auto locked = stubs->lock();
  const auto found = std::ranges::find(*locked, stub, &KernelStub::code);
  return found != locked->end() ? found->function : nullptr;
}

}  // namespace hearth::x64
