// HotSpotDiagnosticMXBean's view of the -XX flags.
#include "base/flags.h"

#include "api/jni/handles.h"
#include "api/management/interface.h"
#include "runtime/exceptions.h"
#include "runtime/object_arrays.h"
#include "runtime/strings.h"

namespace hearth::management {
namespace {

std::vector<Flag> unlocked_flags() {
  std::vector<Flag> flags = all_flags();
  std::erase_if(flags, [](const Flag& flag) { return !is_unlocked(flag); });
  return flags;
}

Result<void> describe(Mutator& m, const Flag& flag, VmGlobal& out) {
  out = {};
  const FlagValue value = flag_value(flag);
  out.origin = raw(flag_origin(flag));
  out.name = make_local<jstring>(m, TRY(new_string(m, flag.name)));
  out.is_writeable = out.is_external = flag.has(Flag::kManageable);
  if (const auto* text = std::get_if<std::string>(&value)) {
    out.type = VmGlobal::kString;
    out.value.l = make_local(m, TRY(new_string(m, *text)));
  } else if (const auto* number = std::get_if<double>(&value)) {
    out.type = VmGlobal::kDouble;
    out.value.d = *number;
  } else if (const auto* integer = std::get_if<int64_t>(&value)) {
    out.type = VmGlobal::kLong;
    out.value.j = *integer;
  } else {
    out.type = VmGlobal::kBoolean;
    out.value.z = std::get<bool>(value);
  }
  return {};
}

// With no names, describes every flag. An unknown name gets an entry with a null name.
jint get_globals(JNIEnv* env, jobjectArray names, VmGlobal* out, jint count) {
  return in_vm(env, [&](Mutator& m) -> Result<jint> {
    jint found = 0;
    if (names == nullptr) {
      for (const Flag& flag : unlocked_flags()) {
        if (found < count) TRY(describe(m, flag, out[found++]));
      }
      return found;
    }
    for (jint i = 0; i < std::min(count, decode(names).length()); ++i) {
      const Ref name = decode(names).elements<Ref>()[i];
      if (name.is_null()) return raise(m, Known::kNullPointerException, "flag name is null.");
      const std::optional<Flag> flag = find_flag(text_of(name));
      out[i] = {};
      if (!flag || !is_unlocked(*flag)) continue;
      TRY(describe(m, *flag, out[i]));
      ++found;
    }
    return found;
  });
}

jobjectArray get_global_names(JNIEnv* env) {
  return in_vm(env, [](Mutator& m) {
    const std::vector<Flag> flags = unlocked_flags();
    return new_object_array(m, Known::kString, flags.size(), [&](size_t i) { return new_string(m, flags[i].name); });
  });
}

std::string text_for(const Flag& flag, jvalue value) {
  switch (flag.type) {
    case Flag::Type::kBool: return value.z != 0 ? "true" : "false";
    case Flag::Type::kDouble: return fmt::format("{}", value.d);
    case Flag::Type::kString: return value.l == nullptr ? "" : text_of(decode(value.l));
    default: return std::to_string(value.j);
  }
}

void set_global(JNIEnv* env, jstring name, jvalue value) {
  in_vm(env, [&](Mutator& m) -> Result<void> {
    if (name == nullptr) return raise(m, Known::kNullPointerException, "flag name is null.");
    const std::string text = text_of(decode(name));
    const std::optional<Flag> flag = find_flag(text);
    const auto problem = set_manageable_flag(text, flag ? text_for(*flag, value) : "", FlagOrigin::kManagement);
    if (problem) return raise(m, Known::kIllegalArgumentException, "{}", *problem);
    return {};
  });
}

}  // namespace

void add_flag_functions(Table& table) {
  table.get_vm_global_names = get_global_names;
  table.get_vm_globals = get_globals;
  table.set_vm_global = set_global;
}

}  // namespace hearth::management
