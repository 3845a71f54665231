#include "model/method.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "model/class.h"
#include "model/loader_data.h"

namespace hearth {
namespace {

// Most methods have few arguments, so their shapes are shared: the nodes of a tree that grows by one type at a time.
struct SharedShape {
  Argument arguments[kRegisterArguments];
  LowPtr<SharedShape> longer[raw(BasicType::kVoid) - raw(BasicType::kBoolean)];
};

SharedShape* new_shared_shape(std::span<const Argument> arguments) {
  SharedShape* shape = LoaderData::boot().make_array<SharedShape>(1).data();
  std::ranges::copy(arguments, shape->arguments);
  return shape;
}

// Threads may race to add a node. Either one's will do.
const Argument* shared_arguments(std::span<const Argument> arguments) {
  static SharedShape* const root = new_shared_shape({});
  SharedShape* shape = root;
  for (size_t i = 0; i < arguments.size(); ++i) {
    LowPtr<SharedShape>& next = shape->longer[raw(arguments[i].type) - raw(BasicType::kBoolean)];
    if (next.acquire() == nullptr) next.publish(new_shared_shape(arguments.first(i + 1)));
    shape = next.acquire();
  }
  return shape->arguments;
}

}  // namespace

void Method::set_shape(std::string_view method_descriptor) {
  std::array<Argument, UINT8_MAX + 1> list;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled as needed.
  uint32_t count = 0;
  uint32_t slots = 0;
  const auto add = [&](BasicType type) {
    slots += slot_count(type);
    list[count++] = {static_cast<int16_t>(-8 * static_cast<int32_t>(slots - 1)), type};
  };
  if (!is_static()) add(BasicType::kReference);
  const char* at = method_descriptor.data() + 1;
  while (*at != ')') {
    add(basic_type_of(*at));
    while (*at == '[') ++at;
    at = (*at == 'L' ? static_cast<const char*>(rawmemchr(at, ';')) : at) + 1;
  }
  result = basic_type_of(at[1]);
  argument_count = static_cast<uint8_t>(count);
  argument_slots = static_cast<uint8_t>(slots);
  max_locals = std::max<uint16_t>(max_locals, argument_slots);
  if (count > kRegisterArguments) {
    const std::span<Argument> own = storage().make_array<Argument>(count);
    std::copy_n(list.begin(), count, own.begin());
    arguments = own.data();
    return;
  }
  arguments = shared_arguments({list.data(), count});
  if (slots == count) flags |= kPlainShape;
}

std::string_view Method::name() const { return info != nullptr ? version->file.name(*info) : name_text.get(); }

std::string_view Method::descriptor() const {
  return info != nullptr ? version->file.descriptor(*info) : name_text.get() + std::strlen(name_text) + 1;
}

std::string Method::external_name() const {
  return external_method_name(holder->external_name(), name(), descriptor());
}

uint32_t Method::code_length() const { return info != nullptr ? info->code_length : 0; }

int32_t Method::line_at(uint32_t bci) const {
  if (is_native()) return -2;
  return code != nullptr ? version->file.line_number_at(*info, bci) : -1;
}

Method& Method::declaration() const {
  Method* found = holder->history != nullptr ? holder->history->latest->find_method(signature_of(*this)) : nullptr;
  return found != nullptr ? *found : current();
}

LoaderData& Method::storage() const { return *version->storage; }

MethodState& Method::state() {
  if (MethodState* existing = lazy_state.acquire()) return *existing;
  LowPtr<MethodState> expected;
  std::atomic_ref(lazy_state).compare_exchange_strong(expected, storage().make_array<MethodState>(1).data());
  return *lazy_state.acquire();
}

std::string external_method_name(std::string_view external_class, std::string_view name, std::string_view descriptor) {
  std::string text = external_type_name(return_descriptor(descriptor)) + ' ';
  if (!external_class.empty()) text.append(external_class).append(".");
  return text.append(name).append("(").append(external_parameters(descriptor)).append(")");
}

}  // namespace hearth
