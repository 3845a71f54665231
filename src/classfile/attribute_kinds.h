// The known attributes and their rules, derived from attributes.def.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace hearth {

enum class AttributeKind : uint8_t {
#define ATTRIBUTE(name, since_major, sites, count) k##name,
#include "classfile/attributes.def"
#undef ATTRIBUTE
  kUnknown,
};

enum AttributeSite : uint8_t {
  kOnClass = 1U << 0,
  kOnField = 1U << 1,
  kOnMethod = 1U << 2,
  kOnCode = 1U << 3,
  kOnRecordComponent = 1U << 4,
  kOnDeclaration = kOnClass | kOnField | kOnMethod | kOnRecordComponent,
};

struct AttributeRule {
  enum Count : uint8_t { kOne, kMany };

  std::string_view name;
  uint16_t since_major;
  uint8_t sites;
  Count count;
};

inline constexpr std::array kAttributeRules = {
#define ATTRIBUTE(name, since_major, sites, count) AttributeRule{#name, since_major, sites, AttributeRule::count},
#include "classfile/attributes.def"
#undef ATTRIBUTE
};

constexpr const AttributeRule& rule_of(AttributeKind kind) { return kAttributeRules[static_cast<uint8_t>(kind)]; }

// A known name in the wrong place, or in a class file that predates it, is unknown.
constexpr AttributeKind attribute_kind(std::string_view name, AttributeSite site, uint16_t major_version) {
  for (size_t i = 0; i < kAttributeRules.size(); ++i) {
    const AttributeRule& rule = kAttributeRules[i];
    if (rule.name != name) continue;
    if ((rule.sites & site) == 0 || major_version < rule.since_major) break;
    return static_cast<AttributeKind>(i);
  }
  return AttributeKind::kUnknown;
}

}  // namespace hearth
