// Call<Type>Method and NewObject, in all their forms.
#include <array>
#include <cstdarg>

#include "api/jni/table.h"
#include "runtime/calls.h"
#include "runtime/exceptions.h"
#include "runtime/linking.h"
#include "runtime/reflection.h"
#include "runtime/upcalls.h"

namespace hearth::jni {
namespace {

enum class CallKind { kVirtual, kNonvirtual, kStatic, kNew };

constexpr size_t kMostArguments = 255;

std::span<const Argument> parameters_of(const Method& method) {
  return std::span(method.arguments.get(), method.argument_count).subspan(method.is_static() ? 0 : 1);
}

Slot slot_of(jvalue value, BasicType type) {
  switch (type) {
    case BasicType::kBoolean: return to_slot(value.z != 0);
    case BasicType::kByte: return to_slot(value.b);
    case BasicType::kChar: return to_slot(value.c);
    case BasicType::kShort: return to_slot(value.s);
    case BasicType::kInt:
    case BasicType::kFloat: return to_slot(value.i);
    case BasicType::kReference: return to_slot(decode(value.l));
    default: return to_slot(value.j);
  }
}

// `target` is the receiver, or the class of a static method or of a new object. A reference result is a jobject.
Result<Slot> invoke(Mutator& m, CallKind kind, jobject target, Method& method, const jvalue* values) {
  if (kind == CallKind::kStatic) TRY(ensure_initialized(m, *method.holder));
  Rooted receiver(m, decode(target));
  if (kind == CallKind::kNew) receiver.set(TRY(instantiate_checked(m, class_of_mirror(*receiver))));
  if (!method.is_static() && receiver.is_null()) return raise(m, Known::kNullPointerException);

  std::array<Slot, kMostArguments> slots;  // NOLINT(cppcoreguidelines-pro-type-member-init): 2 KB, mostly unused.
  size_t count = 0;
  if (!method.is_static()) slots[count++] = to_slot(*receiver);
  for (const Argument& parameter : parameters_of(method)) slots[count++] = slot_of(*values++, parameter.type);
  const auto call = kind == CallKind::kVirtual ? call_selected : call_with_slots;
  const Slot result = TRY(call(m, method, {slots.data(), count}));
  if (kind == CallKind::kNew) return address_of(make_local(m, *receiver));
  return method.result == BasicType::kReference ? address_of(make_local(m, from_slot<Ref>(result))) : result;
}

[[gnu::noinline]] Slot call(JNIEnv* env, CallKind kind, jobject target, jmethodID id, const jvalue* values) {
  return may_raise(env, [&](Mutator& m) { return invoke(m, kind, target, method_of(id), values); });
}

[[gnu::noinline]] Slot call(JNIEnv* env, CallKind kind, jobject target, jmethodID id, va_list list) {
  std::array<jvalue, kMostArguments> values;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  jvalue* value = values.data();
  va_list arguments;
  va_copy(arguments, list);  // The caller may use its list again.
  for (const Argument& parameter : parameters_of(method_of(id))) {
    switch (parameter.type) {
      case BasicType::kLong: value->j = va_arg(arguments, jlong); break;
      case BasicType::kFloat: value->f = static_cast<jfloat>(va_arg(arguments, jdouble)); break;
      case BasicType::kDouble: value->d = va_arg(arguments, jdouble); break;
      case BasicType::kReference: value->l = va_arg(arguments, jobject); break;
      default: value->i = va_arg(arguments, jint); break;  // The narrower members share its low bytes.
    }
    ++value;
  }
  va_end(arguments);
  return call(env, kind, target, id, values.data());
}

template <class R>
R result_as(Slot result) {
  if constexpr (std::is_same_v<R, jobject>) {
    return reinterpret_cast<jobject>(result);
  } else if constexpr (!std::is_void_v<R>) {
    return from_slot<R>(result);
  }
}

// The three forms of one function. `Ignored` is the class argument of a nonvirtual call, which the method implies.
template <class R, CallKind kKind, class Target, class... Ignored>
struct Forms {
  template <class Arguments>
  static R with(JNIEnv* env, Target target, Ignored... /*unused*/, jmethodID id, Arguments arguments) {
    return result_as<R>(call(env, kKind, target, id, arguments));
  }

  static R with_dots(JNIEnv* env, Target target, Ignored... /*unused*/, jmethodID id, ...) {
    va_list arguments;
    va_start(arguments, id);
    const Slot result = call(env, kKind, target, id, arguments);
    va_end(arguments);
    return result_as<R>(result);
  }

  static void add(auto& dots, auto& list, auto& array) {
    dots = with_dots;
    list = with;
    array = with;
  }
};

}  // namespace

void add_call_functions(Table& table) {
#define FORMS_OF(name) table.name, table.name##V, table.name##A
#define ADD(Name, R, ...)                                                                        \
  Forms<R, CallKind::kVirtual, jobject>::add(FORMS_OF(Call##Name##Method));                      \
  Forms<R, CallKind::kNonvirtual, jobject, jclass>::add(FORMS_OF(CallNonvirtual##Name##Method)); \
  Forms<R, CallKind::kStatic, jclass>::add(FORMS_OF(CallStatic##Name##Method));
  HEARTH_JNI_PRIMITIVES(ADD)
  ADD(Object, jobject)
  ADD(Void, void)
  Forms<jobject, CallKind::kNew, jclass>::add(FORMS_OF(NewObject));
#undef ADD
#undef FORMS_OF
}

}  // namespace hearth::jni
