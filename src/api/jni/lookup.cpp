#include "api/jni/lookup.h"

#include <dlfcn.h>

#include "api/jvmti/agents.h"
#include "base/text.h"
#include "classfile/modified_utf8.h"
#include "model/loader_data.h"
#include "runtime/exceptions.h"
#include "runtime/strings.h"
#include "runtime/upcalls.h"
#include "vm/properties.h"

namespace hearth {
namespace {

// JNI specification, "Resolving Native Method Names". False for a name that would read as another's escape.
bool append_mangled(std::string_view text, std::string& symbol) {
  bool starts_word = true;
  for (const char16_t c : to_utf16(text)) {
    if (starts_word && c >= '0' && c <= '3') return false;
    starts_word = c == '/';
    if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9')) {
      symbol += static_cast<char>(c);
      continue;
    }
    switch (c) {
      case '/': symbol += '_'; break;
      case '_': symbol += "_1"; break;
      case ';': symbol += "_2"; break;
      case '[': symbol += "_3"; break;
      default: symbol += fmt::format("_0{:04x}", static_cast<unsigned>(c));
    }
  }
  return true;
}

// The class library loads every other library itself, with the help of this one.
void* libjava() {
  static void* const library = [] {
    void* handle = dlopen((java_home() + "/lib/libjava.so").c_str(), RTLD_LAZY);
    if (handle == nullptr) fatal("cannot load the class library's native code: {}", dlerror());
    return handle;
  }();
  return library;
}

// An overloaded native of libjava's must be found before Java code can be asked for anything.
const void* find_in_libjava(Mutator& m, std::span<const std::string> symbols) {
  const Blocked blocked(m);  // The dynamic linker's lock may be held by a thread that is stopped.
  for (const std::string& symbol : symbols) {
    if (const void* function = dlsym(libjava(), symbol.c_str())) return function;
  }
  return nullptr;
}

std::vector<std::string> symbols_of(const Method& method, std::string_view name) {
  std::string symbol = "Java_";
  if (!append_mangled(method.holder->name, symbol) || !append_mangled(name, symbol += '_')) return {};
  std::vector<std::string> symbols = {symbol};
  const std::string_view descriptor = method.descriptor();
  const std::string_view parameters =
      descriptor.substr(1, descriptor.size() - return_descriptor(descriptor).size() - 2);
  if (append_mangled(parameters, symbol += "__")) symbols.push_back(symbol);
  return symbols;
}

// Null if there is none.
Result<const void*> find_by_name(Mutator& m, const Method& method, std::string_view method_name) {
  static constinit KnownMethod find_native{Known::kClassLoader, "findNative",
                                           "(Ljava/lang/ClassLoader;Ljava/lang/String;)J"};
  LoaderData& loader = *method.holder->loader;
  const std::vector<std::string> symbols = symbols_of(method, method_name);
  if (const void* function = loader.is_boot() ? find_in_libjava(m, symbols) : nullptr) return function;
  for (const std::string& symbol : symbols) {
    const Rooted name(m, TRY(new_string(m, symbol)));
    const int64_t address = TRY(upcall<int64_t>(m, find_native, loader.loader_object(), name));
    if (address != 0) return reinterpret_cast<const void*>(address);
    const Blocked blocked(m);
    if (const void* function = jvmti::find_in_agents(symbol.c_str())) return function;
  }
  return nullptr;
}

// The name of the method that an agent has put in the native one's place; empty if there is none.
std::string_view wrapper_name_of(const Method& method) {
  std::string_view name = method.name();
  const std::vector<std::string> prefixes = jvmti::native_method_prefixes();
  for (auto prefix = prefixes.rbegin(); prefix != prefixes.rend(); ++prefix) consume_prefix(name, *prefix);
  const Method* wrapper = method.holder->find_declared_method(name, method.descriptor());
  return wrapper != nullptr && !wrapper->current().is_native() ? name : std::string_view();
}

}  // namespace

Result<const void*> find_jni_function(Mutator& m, Method& method) {
  const void* function = TRY(find_by_name(m, method, method.name()));
  const std::string_view wrapper = function == nullptr ? wrapper_name_of(method) : std::string_view();
  if (!wrapper.empty()) function = TRY(find_by_name(m, method, wrapper));
  if (function == nullptr) return raise(m, Known::kUnsatisfiedLinkError, "'{}'", method.external_name());
  return function;
}

Method& native_behind(Method& method) {
  std::string name(method.name());
  Method* inner = &method.current();
  for (const std::string& prefix : jvmti::native_method_prefixes()) {
    Method* renamed =
        inner->is_native() ? nullptr : method.holder->find_declared_method(prefix + name, method.descriptor());
    if (renamed == nullptr) continue;
    inner = &renamed->current();
    name = inner->name();
  }
  return *inner;
}

}  // namespace hearth
