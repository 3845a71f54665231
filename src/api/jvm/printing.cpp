// The printf family of the JDK's native libraries.
#include <cstdarg>
#include <cstdint>
#include <cstdio>

#include "api/jvm/export.h"
#include "base/options.h"

namespace hearth {

// Always terminates the text, and gives -1 if it had to cut it.
HEARTH_EXPORT int jio_vsnprintf(char* buffer, size_t size, const char* format, va_list arguments) {
  if (static_cast<intptr_t>(size) <= 0) return -1;
  const int length = vsnprintf(buffer, size, format, arguments);
  return length >= 0 && static_cast<size_t>(length) < size ? length : -1;
}

HEARTH_EXPORT int jio_snprintf(char* buffer, size_t size, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = jio_vsnprintf(buffer, size, format, arguments);
  va_end(arguments);
  return length;
}

HEARTH_EXPORT int jio_vfprintf(FILE* stream, const char* format, va_list arguments) {
  const auto hook = reinterpret_cast<int (*)(FILE*, const char*, va_list)>(options().vfprintf_hook);
  return hook != nullptr ? hook(stream, format, arguments) : vfprintf(stream, format, arguments);
}

HEARTH_EXPORT int jio_fprintf(FILE* stream, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = jio_vfprintf(stream, format, arguments);
  va_end(arguments);
  return length;
}

}  // namespace hearth
