// As the library does it: measure all the parts, then fill one array from its end.

#include <algorithm>
#include <ranges>

#include "runtime/linking/sites/standard_site.h"

namespace hearth {
namespace {

using enum Bytecode;

constexpr std::string_view kHelper = "java/lang/StringConcatHelper";
constexpr std::string_view kString = "Ljava/lang/String;";
constexpr char kArgumentMark = '\1';
constexpr char kConstantMark = '\2';
constexpr uint32_t kMaxSlots = 200;

// An argument, after the text that precedes it.
struct Part {
  std::string_view prefix;
  BasicType type;  // A float or a double becomes a string first.
  uint32_t local;

  std::string descriptor() const {
    return type == BasicType::kReference ? std::string(kString) : std::string(1, descriptor_letter(type));
  }
};

void push_text(ClassWriter& writer, std::string_view text) {
  text.empty() ? writer.emit(k_aconst_null) : writer.emit(k_ldc_w, writer.string_constant(text));
}

void turn_into_string(ClassWriter& writer, Part& part) {
  const bool is_object = part.type == BasicType::kReference;
  if (!is_object && part.type != BasicType::kFloat && part.type != BasicType::kDouble) return;
  writer.load(part.type, part.local);
  writer.call(k_invokestatic, is_object ? kHelper : "java/lang/String", is_object ? "stringOf" : "valueOf",
              fmt::format("({}){}", is_object ? "Ljava/lang/Object;" : part.descriptor(), kString));
  writer.store(part.type = BasicType::kReference, part.local);
}

void write_body(ClassWriter& writer, std::span<Part> parts, uint32_t spare_local) {
  for (Part& part : parts) turn_into_string(writer, part);
  writer.call(k_invokestatic, kHelper, "initialCoder", "()J");
  for (const Part& part : parts) {
    if (!part.prefix.empty()) {
      push_text(writer, part.prefix);
      writer.call(k_invokestatic, kHelper, "mix", fmt::format("(J{})J", kString));
    }
    writer.load(part.type, part.local);
    writer.call(k_invokestatic, kHelper, "mix", fmt::format("(J{})J", part.descriptor()));
  }
  writer.emit(k_dup2);
  writer.call(k_invokestatic, kHelper, "newArray", "(J)[B");
  writer.emit(k_dup_x2);
  writer.store(BasicType::kReference, spare_local);
  for (const Part& part : std::views::reverse(parts)) {
    writer.load(BasicType::kReference, spare_local);
    writer.load(part.type, part.local);
    push_text(writer, part.prefix);
    writer.call(k_invokestatic, kHelper, "prepend", fmt::format("(J[B{}{})J", part.descriptor(), kString));
  }
  writer.call(k_invokestatic, kHelper, "newString", fmt::format("([BJ){}", kString));
  writer.emit(k_areturn);
}

}  // namespace

Result<std::optional<PoolEntry>> link_concatenation(const StandardSite& site) {
  if (site.arguments.size() != 1 || site.file().tag(site.arguments[0]) != PoolTag::kString ||
      return_descriptor(site.call.descriptor) != kString || parameter_slot_count(site.call.descriptor) > kMaxSlots) {
    return std::nullopt;
  }
  std::string_view recipe = site.file().string(site.arguments[0]);
  std::vector<Part> parts;
  std::string erased = "(";
  uint32_t local = 0;
  for (const std::string_view parameter : Parameters(site.call.descriptor)) {
    const size_t mark = recipe.find(kArgumentMark);
    if (mark == std::string_view::npos || recipe.contains(kConstantMark)) return std::nullopt;
    const BasicType type = basic_type_of(parameter[0]);
    parts.push_back({recipe.substr(0, mark), type, local});
    erased += type == BasicType::kReference && parameter != kString ? "Ljava/lang/Object;" : parameter;
    local += slot_count(type);
    recipe.remove_prefix(mark + 1);
  }
  if (parts.empty() || recipe.contains(kArgumentMark)) return std::nullopt;
  TRY(site.load_types(site.call.descriptor));

  ClassWriter writer("java/lang/String$$Concat");
  if (!recipe.empty()) {
    push_text(writer, recipe);
    parts.push_back({{}, BasicType::kReference, local});
    local = writer.store(BasicType::kReference, local);
  }
  write_body(writer, parts, local);
  writer.add_method(StandardSite::kTargetFlags, StandardSite::kTargetName, fmt::format("{}){}", erased, kString), 7);
  return StandardSite::entry_of(*TRY(site.define(writer, false)));
}

}  // namespace hearth
