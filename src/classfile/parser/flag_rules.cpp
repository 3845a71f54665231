#include "classfile/parser/flag_rules.h"

#include <bit>

#include "classfile/access_flags.h"

namespace hearth {
namespace {

constexpr uint32_t kVisibility = kAccPublic | kAccProtected | kAccPrivate;

bool has_all(uint32_t flags, uint32_t wanted) { return (flags & wanted) == wanted; }
bool has_none(uint32_t flags, uint32_t unwanted) { return (flags & unwanted) == 0; }
bool has_at_most_one(uint32_t flags, uint32_t group) { return std::popcount(flags & group) <= 1; }
uint32_t since_49(uint16_t major, uint32_t flags) { return major >= 49 ? flags : 0; }
uint32_t strict_until_60(uint16_t major) { return major <= 60 ? kAccStrict : 0; }

}  // namespace

uint16_t with_implied_class_flags(uint16_t flags, uint16_t major) {
  return major < 50 && has_all(flags, kAccInterface) ? flags | kAccAbstract : flags;
}

bool are_legal_class_flags(uint16_t flags, uint16_t major) {
  if (has_all(flags, kAccAbstract | kAccFinal)) return false;
  if (has_none(flags, kAccInterface)) return has_none(flags, since_49(major, kAccAnnotation));
  return has_all(flags, kAccAbstract) && has_none(flags, since_49(major, kAccSuper | kAccEnum));
}

bool are_legal_field_flags(uint16_t flags, uint16_t major, bool in_interface) {
  if (!has_at_most_one(flags, kVisibility) || !has_at_most_one(flags, kAccFinal | kAccVolatile)) return false;
  return !in_interface || (has_all(flags, kAccPublic | kAccStatic | kAccFinal) &&
                           has_none(flags, kAccTransient | since_49(major, kAccEnum)));
}

bool are_legal_interface_method_flags(uint16_t flags, uint16_t major) {
  if (major < 52) {
    const uint32_t later_bans = since_49(major, kAccPrivate | kAccProtected | kAccSynchronized | kAccStrict);
    return has_all(flags, kAccPublic | kAccAbstract) &&
           has_none(flags, kAccStatic | kAccFinal | kAccNative | later_bans);
  }
  if (has_all(flags, kAccPublic) == has_all(flags, kAccPrivate)) return false;
  if (!has_none(flags, kAccProtected | kAccFinal | kAccNative | kAccSynchronized)) return false;
  return has_none(flags, kAccAbstract) || has_none(flags, kAccPrivate | kAccStatic | strict_until_60(major));
}

bool are_legal_class_method_flags(uint16_t flags, uint16_t major, bool is_constructor) {
  constexpr uint32_t kAlwaysBanned = kAccStatic | kAccFinal | kAccNative;
  if (!has_at_most_one(flags, kVisibility)) return false;
  if (is_constructor) {
    return has_none(flags, kAlwaysBanned | kAccSynchronized | kAccAbstract | since_49(major, kAccBridge));
  }
  return has_none(flags, kAccAbstract) ||
         has_none(flags, kAlwaysBanned | kAccPrivate | since_49(major, kAccSynchronized | strict_until_60(major)));
}

}  // namespace hearth
