// equals, hashCode and toString of a record, with the results and the order of calls that ObjectMethods gives.

#include <algorithm>
#include <ranges>

#include "runtime/linking.h"
#include "runtime/linking/sites/standard_site.h"
#include "runtime/strings.h"
#include "runtime/upcalls.h"

namespace hearth {
namespace {

using enum Bytecode;
using Components = std::span<const Field* const>;

constexpr std::string_view kObject = "Ljava/lang/Object;";
constexpr size_t kMaxNameLength = 1000;

void load_component(ClassWriter& writer, uint32_t record, const Field& component) {
  writer.load(BasicType::kReference, record);
  writer.access_field(k_getfield, component.holder->name, component.name(), component.descriptor());
}

void return_unless(ClassWriter& writer, Bytecode branch, Bytecode result) {
  constexpr uint16_t kPastReturn = 5;
  writer.emit(branch, kPastReturn);
  writer.emit(result);
  writer.emit(k_ireturn);
}

void write_equals(ClassWriter& writer, const Class& record, Components components) {
  writer.load(BasicType::kReference, 0);
  writer.load(BasicType::kReference, 1);
  return_unless(writer, k_if_acmpne, k_iconst_1);
  writer.load(BasicType::kReference, 1);
  writer.emit(k_instanceof, writer.class_constant(record.name));
  return_unless(writer, k_ifne, k_iconst_0);
  writer.load(BasicType::kReference, 1);
  writer.emit(k_checkcast, writer.class_constant(record.name));
  writer.store(BasicType::kReference, 1);
  for (const Field* component : std::views::reverse(components)) {
    load_component(writer, 0, *component);
    load_component(writer, 1, *component);
    const BasicType type = component->type;
    if (type == BasicType::kReference) {
      writer.call(k_invokestatic, "java/util/Objects", "equals", fmt::format("({0}{0})Z", kObject));
      return_unless(writer, k_ifne, k_iconst_0);
    } else if (is_wide(type) || type == BasicType::kFloat) {
      writer.call(k_invokestatic, box_class_name(type), "compare", fmt::format("({0}{0})I", component->descriptor()));
      return_unless(writer, k_ifeq, k_iconst_0);
    } else {
      return_unless(writer, k_if_icmpeq, k_iconst_0);
    }
  }
  writer.emit(k_iconst_1);
  writer.emit(k_ireturn);
}

void write_hash_code(ClassWriter& writer, Components components) {
  writer.emit(k_iconst_0);
  for (const Field* component : components) {
    writer.emit(k_sipush, 31);
    writer.emit(k_imul);
    load_component(writer, 0, *component);
    const bool is_object = component->type == BasicType::kReference;
    writer.call(k_invokestatic, is_object ? "java/util/Objects" : box_class_name(component->type), "hashCode",
                fmt::format("({})I", is_object ? kObject : component->descriptor()));
    writer.emit(k_iadd);
  }
  writer.emit(k_ireturn);
}

void write_to_string(ClassWriter& writer, const std::string& simple_name, Components components) {
  constexpr std::string_view kBuilder = "java/lang/StringBuilder";
  const auto append = [&](std::string_view descriptor) {
    writer.call(k_invokevirtual, kBuilder, "append", fmt::format("({})L{};", descriptor, kBuilder));
  };
  const auto append_text = [&](std::string_view text) {
    writer.emit(k_ldc_w, writer.string_constant(text));
    append("Ljava/lang/String;");
  };
  writer.emit(k_new, writer.class_constant(kBuilder));
  writer.emit(k_dup);
  writer.call(k_invokespecial, kBuilder, "<init>", "()V");
  append_text(simple_name + '[');
  for (const Field* const& component : components) {
    append_text(fmt::format("{}{}=", &component != components.data() ? ", " : "", component->name()));
    load_component(writer, 0, *component);
    const bool is_narrow = component->type == BasicType::kByte || component->type == BasicType::kShort;
    append(component->type == BasicType::kReference ? kObject : is_narrow ? "I" : component->descriptor());
  }
  append_text("]");
  writer.call(k_invokevirtual, kBuilder, "toString", "()Ljava/lang/String;");
  writer.emit(k_areturn);
}

// Nothing unless the arguments are the host, the names of some of its fields, and their getters.
Result<std::optional<std::vector<const Field*>>> components_of(const StandardSite& site) {
  const ClassFile& file = site.file();
  if (site.arguments.size() < 2 || site.arguments.size() > UINT8_MAX || site.arguments[0] != file.this_index() ||
      file.tag(site.arguments[1]) != PoolTag::kString) {
    return std::nullopt;
  }
  std::vector<const Field*> components;
  std::string names;
  for (uint32_t argument = 2; argument < site.arguments.size(); ++argument) {
    if (file.tag(site.arguments[argument]) != PoolTag::kMethodHandle) return std::nullopt;
    const MethodHandleRef getter = file.method_handle(site.arguments[argument]);
    if (getter.kind != ReferenceKind::kGetField) return std::nullopt;
    const Field* component = TRY(resolve_field(site.m, site.version, site.host, getter.member_index));
    if (component->holder != &site.host || component->is_static() || component->name().size() > kMaxNameLength)
      return std::nullopt;
    TRY(site.load_types(fmt::format("(){}", component->descriptor())));
    names.append(components.empty() ? "" : ";").append(component->name());
    components.push_back(component);
  }
  return names == file.string(site.arguments[1]) ? std::optional(components) : std::nullopt;
}

}  // namespace

Result<std::optional<PoolEntry>> link_record_method(const StandardSite& site) {
  static constinit KnownMethod simple_name{Known::kClass, "getSimpleName", "()Ljava/lang/String;"};
  if (site.host.name.size() > kMaxNameLength) return std::nullopt;
  const std::optional<std::vector<const Field*>> components = TRY(components_of(site));
  if (!components) return std::nullopt;
  const auto is = [&](std::string_view name, std::string_view after_record) {
    return site.call.name == name && site.call.descriptor == fmt::format("({}{}", site.host.descriptor(), after_record);
  };
  ClassWriter writer(fmt::format("{}$$Record", site.host.name));
  if (is("equals", "Ljava/lang/Object;)Z")) {
    write_equals(writer, site.host, *components);
  } else if (is("hashCode", ")I")) {
    write_hash_code(writer, *components);
  } else if (is("toString", ")Ljava/lang/String;")) {
    write_to_string(writer, text_of(TRY(upcall<Ref>(site.m, simple_name, site.host))), *components);
  } else {
    return std::nullopt;
  }
  writer.add_method(StandardSite::kTargetFlags, StandardSite::kTargetName, site.call.descriptor, 4);
  return StandardSite::entry_of(*TRY(site.define(writer, true)));
}

}  // namespace hearth
