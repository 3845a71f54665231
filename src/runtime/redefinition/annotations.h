#pragma once

// Reflection keeps annotations as bytes, and looks their constants up in the class's pool whenever it gets round to
// parsing them: perhaps several redefinitions later. So that pool is always the first version's. Later versions'
// annotations are translated to it, and constants that it lacks are appended.

#include <span>
#include <string_view>
#include <vector>

#include "model/class.h"

namespace hearth {

struct AnnotationConstant {
  LowPtr<AnnotationConstant> next;
  uint16_t index;
  PoolTag tag;
  int64_t bits;           // Of a number.
  std::string_view text;  // Of a Utf8.
};

// Null unless the index is that of an appended constant.
const AnnotationConstant* find_annotation_constant(const Class& cls, int32_t index);

// `body` belongs to the attribute `name` of `file`, a later version of the class. What is malformed stays so.
std::vector<uint8_t> translate_annotations(Class& cls, const ClassFile& file, std::string_view name,
                                           std::span<const uint8_t> body);

}  // namespace hearth
