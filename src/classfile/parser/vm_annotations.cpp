#include "classfile/parser/vm_annotations.h"

#include <array>
#include <utility>

namespace hearth {
namespace {

constexpr uint32_t kMaxNesting = 64;

constexpr auto kAnnotationTypes = std::to_array<std::pair<std::string_view, VmAnnotation>>({
    {"Ljdk/internal/vm/annotation/ForceInline;", VmAnnotation::kForceInline},
    {"Ljdk/internal/vm/annotation/IntrinsicCandidate;", VmAnnotation::kIntrinsicCandidate},
    {"Ljdk/internal/vm/annotation/Hidden;", VmAnnotation::kHidden},
    {"Ljava/lang/invoke/LambdaForm$Compiled;", VmAnnotation::kLambdaFormCompiled},
    {"Ljdk/internal/reflect/CallerSensitive;", VmAnnotation::kCallerSensitive},
    {"Ljdk/internal/vm/annotation/Stable;", VmAnnotation::kStable},
    {"Ljdk/internal/vm/annotation/DontInline;", VmAnnotation::kDontInline},
    {"Ljdk/internal/misc/ScopedMemoryAccess$Scoped;", VmAnnotation::kScoped},
    {"Ljdk/internal/vm/annotation/Contended;", VmAnnotation::kContended},
    {"Ljdk/internal/vm/annotation/ReservedStackAccess;", VmAnnotation::kReservedStackAccess},
    {"Ljava/lang/invoke/InjectedProfile;", VmAnnotation::kInjectedProfile},
});

// Skips a counted list of element values (JVMS 4.7.16.1), which have names in an annotation and none in an array.
bool skip_values(ByteReader& in, bool are_named, uint32_t depth) {
  if (depth > kMaxNesting) return false;
  for (uint32_t count = in.u2(); count > 0 && !in.overran(); --count) {
    if (are_named) in.u2();
    const uint8_t tag = in.u1();
    if (tag != '[') in.take(tag == 'e' ? 4 : 2);
    if ((tag == '[' || tag == '@') && !skip_values(in, tag == '@', depth + 1)) return false;
  }
  return !in.overran();
}

bool names_group(const ClassFile& file, ByteReader values) {
  if (values.u2() == 0) return false;
  values.u2();
  if (values.u1() != 's') return false;
  const uint16_t name = values.u2();
  return file.has_tag(name, PoolTag::kUtf8) && !file.utf8(name).empty();
}

}  // namespace

uint16_t scan_vm_annotations(const ClassFile& file, ByteReader body) {
  uint16_t found = 0;
  for (uint32_t count = body.u2(); count > 0; --count) {
    const uint16_t type_index = body.u2();
    const ByteReader values = body;
    if (!file.has_tag(type_index, PoolTag::kUtf8) || !skip_values(body, true, 0)) break;
    for (const auto& [type, annotation] : kAnnotationTypes) {
      if (file.utf8(type_index) != type) continue;
      const bool is_alone = annotation == VmAnnotation::kContended && !names_group(file, values);
      found |= is_alone ? kContendedAnnotations : static_cast<uint16_t>(annotation);
    }
  }
  return found;
}

}  // namespace hearth
