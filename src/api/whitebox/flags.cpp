// The VM's flags, and the options of single methods.

#include "base/flags.h"

#include <charconv>

#include "api/whitebox/white_box.h"
#include "base/compiler_control.h"
#include "base/text.h"
#include "model/method_label.h"
#include "runtime/boxing.h"
#include "runtime/strings.h"

namespace hearth {
namespace {

std::optional<Flag> flag_named(Ref name) { return name ? find_flag(text_of(name)) : std::nullopt; }

// Null if the value has another type.
template <class T>
Result<Ref> to_java(Mutator& m, const FlagValue& value) {
  const T* held = std::get_if<T>(&value);
  if (held == nullptr) return Ref();
  if constexpr (std::is_same_v<T, std::string>) {
    return new_string(m, *held);
  } else {
    return box(m,
               std::is_same_v<T, bool>     ? BasicType::kBoolean
               : std::is_same_v<T, double> ? BasicType::kDouble
                                           : BasicType::kLong,
               to_slot(*held));
  }
}

template <class T>
Result<Ref> get_flag(Mutator& m, Ref /*self*/, Ref name) {
  const std::optional<Flag> flag = flag_named(name);
  return flag ? to_java<T>(m, flag_value(*flag)) : Ref();
}

// As in HotSpot, nothing happens if the name, the type or the value is wrong.
template <class T>
void change_flag(Ref name, const T& value) {
  const std::optional<Flag> flag = flag_named(name);
  if (flag && std::holds_alternative<T>(flag_value(*flag)))
    static_cast<void>(set_flag(*flag, fmt::format("{}", value), FlagOrigin::kManagement));
}

template <class T>
void set_plain_flag(Mutator& /*m*/, Ref /*self*/, Ref name, T value) {
  change_flag(name, value);
}

void set_string_flag(Mutator& /*m*/, Ref /*self*/, Ref name, Ref value) {
  change_flag(name, value ? text_of(value) : "");
}

bool is_constant(Mutator& /*m*/, Ref /*self*/, Ref name) {
  const std::optional<Flag> flag = flag_named(name);
  return flag && flag->has(Flag::kFixed);
}

bool is_locked(Mutator& /*m*/, Ref /*self*/, Ref name) {
  const std::optional<Flag> flag = flag_named(name);
  return flag && !is_unlocked(*flag);
}

FlagValue typed(const std::string& text) {
  if (text == "true" || text == "false") return text == "true";
  if (const std::optional<int64_t> integer = parse_scaled_integer(text)) return *integer;
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && *end == '\0' ? FlagValue(number) : FlagValue(text);
}

template <class T>
Result<Ref> get_option(Mutator& m, Ref /*self*/, Ref method, Ref name) {
  if (method.is_null() || name.is_null()) return Ref();
  const std::optional<std::string> value =
      method_option(label_of(current_method_of(method)), Compiler::kOptimizer, lower_case(text_of(name)));
  return value ? to_java<T>(m, typed(*value)) : Ref();
}

constexpr std::array kNatives = {
    native<get_flag<bool>>("", "getBooleanVMFlag"),
    native<get_flag<int64_t>>("", "getIntVMFlag"),
    native<get_flag<int64_t>>("", "getUintVMFlag"),
    native<get_flag<int64_t>>("", "getIntxVMFlag"),
    native<get_flag<int64_t>>("", "getUintxVMFlag"),
    native<get_flag<int64_t>>("", "getUint64VMFlag"),
    native<get_flag<int64_t>>("", "getSizeTVMFlag"),
    native<get_flag<double>>("", "getDoubleVMFlag"),
    native<get_flag<std::string>>("", "getStringVMFlag"),
    native<set_plain_flag<bool>>("", "setBooleanVMFlag"),
    native<set_plain_flag<int64_t>>("", "setIntVMFlag"),
    native<set_plain_flag<int64_t>>("", "setUintVMFlag"),
    native<set_plain_flag<int64_t>>("", "setIntxVMFlag"),
    native<set_plain_flag<int64_t>>("", "setUintxVMFlag"),
    native<set_plain_flag<int64_t>>("", "setUint64VMFlag"),
    native<set_plain_flag<int64_t>>("", "setSizeTVMFlag"),
    native<set_plain_flag<double>>("", "setDoubleVMFlag"),
    native<set_string_flag>("", "setStringVMFlag"),
    native<is_constant>("", "isConstantVMFlag"),
    native<is_locked>("", "isLockedVMFlag"),
    native<get_option<bool>>("", "getMethodBooleanOption"),
    native<get_option<int64_t>>("", "getMethodIntxOption"),
    native<get_option<int64_t>>("", "getMethodUintxOption"),
    native<get_option<double>>("", "getMethodDoubleOption"),
    native<get_option<std::string>>("", "getMethodStringOption"),
};

}  // namespace

NativeTable white_box_flag_natives() { return kNatives; }

}  // namespace hearth
