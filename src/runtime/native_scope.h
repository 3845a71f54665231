#pragma once

#include <jni.h>

#include "thread/thread.h"

namespace hearth {

// Runs `body(JNIEnv*)`, which calls one of the JDK's libraries, in native state. The local references that it makes
// die with the scope.
class NativeScope {
 public:
  explicit NativeScope(Mutator& m) : m_(m), marks_(m.local_refs.marks) { m.local_refs.marks.base = marks_.top; }
  NativeScope(const NativeScope&) = delete;
  NativeScope& operator=(const NativeScope&) = delete;
  ~NativeScope() { m_.local_refs.marks = marks_; }

  template <class Body>
  auto run(const Body& body) {
    const Blocked blocked(m_);
    return body(reinterpret_cast<JNIEnv*>(static_cast<Thread*>(&m_)));
  }

 private:
  Mutator& m_;
  LocalRefs::Marks marks_;
};

}  // namespace hearth
