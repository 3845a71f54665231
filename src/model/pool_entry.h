#pragma once

#include <cstdint>

#include "base/low_memory.h"

namespace hearth {

// What a constant-pool entry is linked to, in the form that generated code reads with one 8-byte load. All zero
// until linked. A permission bit is published only when using it needs no further check, so never while the class
// that the instruction must initialize is still being initialized.
//
//   tag                 value                               link
//   Class               the mirror                          the Class
//   other ldc constant  its 32 bits (a root if a reference) 1
//   ldc2_w constant     address of its 64 bits              1
//   Fieldref            offset, or a static's address       permissions | traits | BasicType << kTypeShift
//   (Interface)Methodref
//     static, special   the selected Method                 kInvokeStatic or kInvokeSpecial, beside the next row
//     virtual, interface                                    the resolved Method (see Method::dispatch)
//     with an appendix  the appendix (a root)               a static Method | kAppendix; the appendix is passed last
//   InvokeDynamic       the first DynamicSite               0
struct alignas(8) PoolEntry {
  enum FieldBits : uint32_t {
    kGetField = 1,
    kPutField = 2,
    kPutFinalField = 4,  // Instead of kPutField where only <init> may write (JVMS 6.5, class files from 53).
    kGetStatic = 8,
    kPutStatic = 16,
    kPutFinalStatic = 32,
    kVolatile = 64,
    kTypeShift = 8,
  };
  enum MethodBits : uint32_t { kInvokeStatic = 1, kInvokeSpecial = 2, kAppendix = 4, kMethodBits = 7 };

  uint32_t value;
  uint32_t link;
};

// One invokedynamic instruction. `entry` is as for a Methodref's resolved static Method, with or without an appendix.
struct DynamicSite {
  PoolEntry entry;
  const uint8_t* instruction;
  LowPtr<DynamicSite> next;  // Another instruction that names the same pool entry.
  LowPtr<void> failure;      // The linker's record of why it failed to link.
};

}  // namespace hearth
