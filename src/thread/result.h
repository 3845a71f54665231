#pragma once

#include <type_traits>
#include <utility>

#include "base/check.h"

namespace hearth {

// Says that an exception is pending in the current thread. Converts to any Result.
struct [[nodiscard]] Raised {};

// A value, or the news that a Java exception is pending.
template <class T>
class [[nodiscard]] Result {
 public:
  template <class U>
    requires std::is_convertible_v<U, T>
  Result(U&& value)  // NOLINT(google-explicit-constructor)
      : value_(std::forward<U>(value)), ok_(true) {}
  Result(Raised /*unused*/) : value_(), ok_(false) {}  // NOLINT(google-explicit-constructor)

  bool ok() const { return ok_; }
  T value() && {
    HEARTH_DCHECK(ok_);
    return std::move(value_);
  }
  const T& value() const& {
    HEARTH_DCHECK(ok_);
    return value_;
  }
  // For a boundary that checks the pending exception itself.
  T value_or_zero() && { return std::move(value_); }

 private:
  T value_;
  bool ok_;
};

template <>
class [[nodiscard]] Result<void> {
 public:
  Result() = default;
  Result(Raised /*unused*/) : ok_(false) {}  // NOLINT(google-explicit-constructor)

  bool ok() const { return ok_; }
  void value() const { HEARTH_DCHECK(ok_); }
  void value_or_zero() const {}

 private:
  bool ok_ = true;
};

}  // namespace hearth

// The value of a Result, or an early return if it raised.
#define TRY(...)                                     \
  ({                                                 \
    auto try_result = (__VA_ARGS__);                 \
    if (!try_result.ok()) return ::hearth::Raised{}; \
    std::move(try_result).value();                   \
  })
