#pragma once

// Calls into the jdk.jfr module, which belongs to the boot loader.

#include <string_view>

#include "runtime/calls.h"
#include "runtime/class_loading.h"
#include "runtime/linking.h"

namespace hearth::jfr {

inline Result<Class*> library_class(Mutator& m, std::string_view name) {
  Class* cls = TRY(load_class(m, LoaderData::boot(), name));
  TRY(ensure_initialized(m, *cls));
  return cls;
}

// It may be inherited. A library without it is fatal.
inline Method& library_method(const Class& cls, std::string_view name, std::string_view descriptor) {
  for (const Class* holder = &cls; holder != nullptr; holder = holder->super) {
    if (Method* method = holder->find_declared_method(name, descriptor)) return *method;
  }
  fatal("the class library has no method {}.{}{}", cls.name, name, descriptor);
}

template <class R = void, class... Args>
Result<R> call_static(Mutator& m, std::string_view holder, std::string_view name, std::string_view descriptor,
                      const Args&... arguments) {
  const Class* cls = TRY(library_class(m, holder));
  return call<R>(m, library_method(*cls, name, descriptor), arguments...);
}

}  // namespace hearth::jfr
