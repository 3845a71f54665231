// Library methods that are a few instructions. The interpreter and cold code call these instead of the bytecode or
// the native method. None has a frame, so each goes to its VmNative for anything that could fault or collect; the
// exception is Unsafe, whose faults are the caller's.

#include <string_view>

#include "model/known.h"
#include "runtime/allocation.h"
#include "runtime/native_methods.h"
#include "x64/cpu.h"
#include "x64/stub_generator.h"

namespace hearth::x64 {
namespace {

// Each emits the code up to the return, or says that this method or this processor is not served.
using Emit = bool (*)(MacroAssembler& a, Method& method);

BasicType argument_type(const Method& method, int index) { return method.arguments.get()[index].type; }
bool takes_wide(const Method& method) { return is_wide(argument_type(method, 0)); }

bool construct_object(MacroAssembler& a, Method& method) {
  method.state().vm_native = reinterpret_cast<const void*>(&vm_native<register_finalizer>);
  a.load_class(rax, rsi);
  a.test(byte[rax + offsetof(Class, flags)], Class::kFinalizable);
  a.jump_stub(Stub::kCallVmNative, When::kNotEqual);
  return true;
}

bool get_class(MacroAssembler& a, Method& /*method*/) {
  a.load_class(rax, rsi);
  a.mov(eax, dword[rax + offsetof(Class, mirror)]);
  return true;
}

bool hash_code(MacroAssembler& a, Method& method) {
  a.test(esi, esi);
  a.jump_stub(Stub::kCallVmNative, When::kEqual);
  a.mov(eax, dword[in_object(rsi, kStatusOffset)]);
  a.shr(eax, status::kHashShift);
  a.jump_stub(Stub::kCallVmNative, When::kEqual);
  return method.state().vm_native != nullptr;
}

bool current_thread(MacroAssembler& a, Method& /*method*/) {
  a.mov(eax, dword[THREAD_FIELD(java_thread)]);
  return true;
}

bool same_bits(MacroAssembler& a, Method& /*method*/) {
  a.mov(rax, rsi);
  return true;
}

bool square_root(MacroAssembler& a, Method& /*method*/) {
  a.movq(xmm0, rsi);
  a.sqrtsd(xmm0, xmm0);
  a.movq(rax, xmm0);
  return true;
}

template <uint8_t kMode>
bool round(MacroAssembler& a, Method& /*method*/) {
  constexpr uint8_t kNoInexactException = 8;
  a.movq(xmm0, rsi);
  a.roundsd(xmm0, xmm0, kMode | kNoInexactException);
  a.movq(rax, xmm0);
  return cpu().sse41;
}

bool fused_multiply_add(MacroAssembler& a, Method& method) {
  a.vmovq(xmm0, rsi);
  a.vmovq(xmm1, rdx);
  a.vmovq(xmm2, rcx);
  takes_wide(method) ? a.vfmadd213sd(xmm0, xmm1, xmm2) : a.vfmadd213ss(xmm0, xmm1, xmm2);
  a.vmovq(rax, xmm0);
  return cpu().fma;
}

bool multiply_high(MacroAssembler& a, Method& /*method*/) {
  a.mov(rax, rsi);
  a.imul(rdx);
  a.mov(rax, rdx);
  return true;
}

bool bit_count(MacroAssembler& a, Method& method) {
  a.popcnt(sized(rax, takes_wide(method)), sized(rsi, takes_wide(method)));
  return cpu().popcnt;
}

bool leading_zeros(MacroAssembler& a, Method& method) {
  a.lzcnt(sized(rax, takes_wide(method)), sized(rsi, takes_wide(method)));
  return cpu().lzcnt;
}

bool trailing_zeros(MacroAssembler& a, Method& method) {
  a.tzcnt(sized(rax, takes_wide(method)), sized(rsi, takes_wide(method)));
  return cpu().bmi;
}

bool reverse_bytes(MacroAssembler& a, Method& method) {
  a.mov(rax, rsi);
  a.bswap(sized(rax, takes_wide(method)));
  return true;
}

bool spin_wait(MacroAssembler& a, Method& /*method*/) {
  a.pause();
  return true;
}

bool fence(MacroAssembler& a, Method& method) {
  if (method.name() == "fullFence") a.full_fence();
  return true;
}

// Unsafe's accessors take (this, object, offset, values...).
const RegExp& unsafe_address() {
  static const RegExp address = rcx + rdx * 8;
  return address;
}

bool is_unsafe_accessor(const Method& method, int values) {
  return method.argument_count == 3 + values && method.descriptor().starts_with("(Ljava/lang/Object;J");
}

bool unsafe_get(MacroAssembler& a, Method& method) {
  if (!is_unsafe_accessor(method, 0)) return false;
  a.load_value(method.result, rax, unsafe_address());
  if (method.result == BasicType::kBoolean) {
    a.test(eax, eax);
    a.set_if(When::kNotEqual, rax);
  }
  return true;
}

bool unsafe_put(MacroAssembler& a, Method& method) {
  if (!is_unsafe_accessor(method, 1)) return false;
  const BasicType type = argument_type(method, 3);
  if (type == BasicType::kBoolean) a.narrow(type, r8);
  a.store_value(type, unsafe_address(), r8);
  if (type == BasicType::kReference) a.mark_card(unsafe_address());
  if (method.name().ends_with("Volatile")) a.full_fence();
  return true;
}

bool unsafe_compare_and_exchange(MacroAssembler& a, Method& method) {
  if (!is_unsafe_accessor(method, 2)) return false;
  const BasicType type = argument_type(method, 3);
  a.mov(rax, r8);
  a.lock();
  a.cmpxchg(ptr[unsafe_address()], sized(r9, is_wide(type)));
  if (method.result == BasicType::kBoolean) {
    a.set_if(When::kEqual, rax);
    a.movzx(eax, al);
  }
  if (type == BasicType::kReference) a.mark_card(unsafe_address());
  return true;
}

bool unsafe_get_and_update(MacroAssembler& a, Method& method) {
  const BasicType type = method.result;
  if (size_of(type) < 4) return false;
  const Reg32e value = sized(rax, is_wide(type));
  a.mov(rax, r8);
  if (method.name().starts_with("getAndSet")) {
    a.xchg(ptr[unsafe_address()], value);
  } else {
    a.lock();
    a.xadd(ptr[unsafe_address()], value);
  }
  if (type == BasicType::kReference) a.mark_card(unsafe_address());
  return true;
}

struct Intrinsic {
  const char* class_name;
  const char* name;  // With a trailing star, a prefix.
  Emit emit;
};

// Only native and @IntrinsicCandidate methods are looked up. The first row that matches decides.
constexpr Intrinsic kIntrinsics[] = {
    {"java/lang/Object", "<init>", construct_object},
    {"java/lang/Object", "getClass", get_class},
    {"java/lang/Object", "hashCode", hash_code},
    {"java/lang/System", "identityHashCode", hash_code},
    {"java/lang/Thread", "currentThread", current_thread},
    {"java/lang/Thread", "onSpinWait", spin_wait},
    {"java/lang/Float", "floatToRawIntBits", same_bits},
    {"java/lang/Float", "intBitsToFloat", same_bits},
    {"java/lang/Double", "doubleToRawLongBits", same_bits},
    {"java/lang/Double", "longBitsToDouble", same_bits},
    {"java/lang/StrictMath", "sqrt", square_root},
    {"java/lang/Math", "sqrt", square_root},
    {"java/lang/Math", "rint", round<0>},
    {"java/lang/Math", "floor", round<1>},
    {"java/lang/Math", "ceil", round<2>},
    {"java/lang/Math", "fma", fused_multiply_add},
    {"java/lang/Math", "multiplyHigh", multiply_high},
    {"java/lang/Integer", "bitCount", bit_count},
    {"java/lang/Integer", "numberOfLeadingZeros", leading_zeros},
    {"java/lang/Integer", "numberOfTrailingZeros", trailing_zeros},
    {"java/lang/Integer", "reverseBytes", reverse_bytes},
    {"java/lang/Long", "bitCount", bit_count},
    {"java/lang/Long", "numberOfLeadingZeros", leading_zeros},
    {"java/lang/Long", "numberOfTrailingZeros", trailing_zeros},
    {"java/lang/Long", "reverseBytes", reverse_bytes},
    {"jdk/internal/misc/Unsafe", "loadFence", fence},
    {"jdk/internal/misc/Unsafe", "storeFence", fence},
    {"jdk/internal/misc/Unsafe", "fullFence", fence},
    {"jdk/internal/misc/Unsafe", "getAnd*", unsafe_get_and_update},
    {"jdk/internal/misc/Unsafe", "get*", unsafe_get},
    {"jdk/internal/misc/Unsafe", "put*", unsafe_put},
    {"jdk/internal/misc/Unsafe", "compareAndSetInt", unsafe_compare_and_exchange},
    {"jdk/internal/misc/Unsafe", "compareAndSetLong", unsafe_compare_and_exchange},
    {"jdk/internal/misc/Unsafe", "compareAndSetReference", unsafe_compare_and_exchange},
    {"jdk/internal/misc/Unsafe", "compareAndExchangeInt", unsafe_compare_and_exchange},
    {"jdk/internal/misc/Unsafe", "compareAndExchangeLong", unsafe_compare_and_exchange},
    {"jdk/internal/misc/Unsafe", "compareAndExchangeReference", unsafe_compare_and_exchange},
};

bool matches(const Intrinsic& intrinsic, const Method& method) {
  if (method.holder->name != intrinsic.class_name) return false;
  const std::string_view name = intrinsic.name;
  return name.ends_with('*') ? method.name().starts_with(name.substr(0, name.size() - 1)) : method.name() == name;
}

}  // namespace

const uint8_t* intrinsic_entry(Method& method) {
  for (const Intrinsic& intrinsic : kIntrinsics) {
    if (!matches(intrinsic, method)) continue;
    MacroAssembler a;
    if (!intrinsic.emit(a, method)) return nullptr;
    a.ret();
    return a.install();
  }
  return nullptr;
}

}  // namespace hearth::x64
