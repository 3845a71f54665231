#pragma once

#include <cstdint>

#include "classfile/byte_reader.h"
#include "classfile/class_file.h"

namespace hearth {

inline constexpr uint16_t kContendedAnnotations =
    static_cast<uint16_t>(VmAnnotation::kContended) | static_cast<uint16_t>(VmAnnotation::kContendedAlone);

// The VmAnnotation bits in a RuntimeVisibleAnnotations body. Damage ends the scan and is no error: reflection reports
// it.
uint16_t scan_vm_annotations(const ClassFile& file, ByteReader body);

}  // namespace hearth
