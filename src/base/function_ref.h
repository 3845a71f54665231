#pragma once

#include <type_traits>
#include <utility>

namespace hearth {

template <class Signature>
class FunctionRef;

// A callback that borrows its callable: for parameters only. Name a plain function with `&`.
template <class R, class... Args>
class FunctionRef<R(Args...)> {
 public:
  template <class F>
    requires(!std::is_same_v<std::remove_cvref_t<F>, FunctionRef>)
  FunctionRef(const F& callable)  // NOLINT(google-explicit-constructor)
      : callable_(&callable), thunk_([](const void* target, Args... arguments) -> R {
          return (*static_cast<const F*>(target))(std::forward<Args>(arguments)...);
        }) {}

  R operator()(Args... arguments) const { return thunk_(callable_, std::forward<Args>(arguments)...); }

 private:
  const void* callable_;
  R (*thunk_)(const void*, Args...);
};

}  // namespace hearth
