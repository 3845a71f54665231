#pragma once

// MemberNames, MethodTypes, and the primitives that lambda forms are built on.

#include <cstdint>
#include <string_view>

#include "model/class.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

// MemberName.flags: the member's access flags, these, and its ReferenceKind from bit 24.
namespace member_flag {
inline constexpr int32_t kMethod = 0x10000;
inline constexpr int32_t kConstructor = 0x20000;
inline constexpr int32_t kField = 0x40000;
inline constexpr int32_t kType = 0x80000;
inline constexpr int32_t kCallerSensitive = 0x100000;
inline constexpr int32_t kTrustedFinal = 0x200000;
inline constexpr int kKindShift = 24;
}  // namespace member_flag

// Sets `clazz`, `flags` and the target, as MethodHandleNatives.init does for a reflected member. Never collects.
void init_member_name(Ref member_name, Method& method);
void init_member_name(Ref member_name, Field& member, bool is_setter = false);

// MethodHandleNatives.resolve. False, with nothing raised, if `speculative` and there is no such member.
Result<bool> resolve_member_name(Mutator& m, Handle member_name, Class* caller, int32_t lookup_mode, bool speculative);

// The MethodType of a method descriptor, or the Class of a field descriptor, as `accessor` sees them.
Result<Ref> resolve_type(Mutator& m, Class& accessor, std::string_view descriptor);

// The VM-made invokeBasic or linkTo* for the erasure of `descriptor`; null for any other name. Never collects.
Method* method_handle_primitive(std::string_view name, std::string_view descriptor);

}  // namespace hearth
