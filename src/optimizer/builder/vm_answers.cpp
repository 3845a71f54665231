// The answer to each Question.

#include <algorithm>

#include "model/known.h"
#include "model/loader_data.h"
#include "optimizer/builder/vm_view.h"
#include "runtime/class_loading.h"
#include "runtime/devirtualization.h"
#include "runtime/linking.h"

namespace hearth::opt {
namespace {

using Kind = Subject::Kind;

constexpr size_t kMaxObjectConstants = 2000;
// The library's larger numbers are seeds, addresses and the like; its smaller ones are offsets, sizes and switches.
constexpr int64_t kLeastSecretNumber = 1 << 16;

PoolEntry entry_at(const Method& method, Instruction at) { return load_acquire(method.pool.get()[at.pool_index()]); }

// Classes whose final fields the library never rewrites, by reflection or otherwise.
bool has_trusted_finals(const Class& cls) {
  if (!cls.loader->is_boot()) return false;
  const std::string_view name = cls.name;
  if (name.starts_with("java/lang/invoke/") || name.starts_with("sun/invoke/")) return true;
  if (name.starts_with("java/util/concurrent/atomic/") && name.contains("FieldUpdater$")) return true;
  return package_of(name) == "java/lang" &&
         (cls.super->name == "java/lang/Number" || name == "java/lang/Boolean" || name == "java/lang/Character");
}

bool is_field(const Field& field, Known holder, std::string_view name) {
  return field.holder == known(holder) && field.name() == name;
}

int64_t read_primitive(Ref object, BasicType type, int64_t offset) {
  switch (type) {
    case BasicType::kBoolean: return object.field<uint8_t>(offset);
    case BasicType::kByte: return object.field<int8_t>(offset);
    case BasicType::kChar: return object.field<uint16_t>(offset);
    case BasicType::kShort: return object.field<int16_t>(offset);
    default: return is_wide(type) ? object.field<int64_t>(offset) : object.field<int32_t>(offset);
  }
}

const Field* field_of(const Method& method, Instruction at) {
  using enum Bytecode;
  const Field* field = method.version->resolved_field(at.pool_index());
  if (field == nullptr || field->is_static() != (at.opcode() == k_getstatic || at.opcode() == k_putstatic))
    return nullptr;
  if (at.opcode() == k_getfield || at.opcode() == k_getstatic || !field->is_final()) return field;
  if (at.opcode() == k_putstatic)
    return field->holder == method.holder && method.name() == "<clinit>" ? field : nullptr;
  const uint32_t permissions = method.put_permissions & (PoolEntry::kPutField | PoolEntry::kPutFinalField);
  return (entry_at(method, at).link & permissions) != 0 ? field : nullptr;
}

PoolEntry entry_of_call(Method& method, Instruction at) {
  return at.opcode() == Bytecode::k_invokedynamic ? load_acquire(dynamic_site(method, at.bci()).entry)
                                                  : entry_at(method, at);
}

Method* callee_of(Method& method, Instruction at) {
  if (at.opcode() == Bytecode::k_invokestatic) {
    Method* callee = method.version->resolved_method(at.pool_index());
    return callee != nullptr && callee->is_static() ? callee : nullptr;
  }
  const PoolEntry entry = entry_of_call(method, at);
  if (at.opcode() != Bytecode::k_invokespecial) return from_low_address<Method>(entry.link & ~PoolEntry::kMethodBits);
  return (entry.link & PoolEntry::kInvokeSpecial) != 0 ? from_low_address<Method>(entry.value) : nullptr;
}

}  // namespace

bool is_immutable(const Field& field) {
  if (!field.is_final() || field.is_static() || is_field(field, Known::kMethodHandle, "form")) return false;
  return field.is_stable || field.is_trusted_final() ||
         (has_trusted_finals(*field.holder) && field.holder != known(Known::kCallSite));
}

Subject VmView::ask(Question question, Subject about, Subject detail) {
  const Finding finding{question, about, detail, answer(question, about, detail)};
  if (store_ == nullptr || !finding.answer) return finding.answer;
  if (is_secret(finding)) {
    if (keeps_secrets_) return {};
    has_told_secrets_ = true;
  }
  return findings_.emplace_back(finding).answer;
}

bool VmView::is_secret(const Finding& finding) const {
  if (finding.answer.kind != Kind::kBits) return false;
  if (finding.question == Question::kLinkedConstant) return true;
  if (finding.question < Question::kFixedField) return false;
  const Origin origin = origin_of(finding.about);
  if (origin.literal_in != nullptr) return !store_->is_from_file(*origin.literal_in);
  if (finding.answer.number <= -kLeastSecretNumber || finding.answer.number >= kLeastSecretNumber) return true;
  if (origin.is_of_library || finding.question != Question::kFixedField) return !origin.is_of_library;
  // A handle's own fields describe what it calls. Those of a species are the values that are bound to it.
  const Field& field = *finding.detail.field();
  const std::string_view holder = field.holder->name;
  return field.name() != "$assertionsDisabled" &&
         (!holder.starts_with("java/lang/invoke/") || holder.contains("$Species"));
}

Subject VmView::answer(Question question, Subject about, Subject detail) {
  switch (question) {
    case Question::kLinkedClass:
      return Subject::of(from_low_address<const Class>(load_acquire(about.method()->pool.get()[detail.number].link)));
    case Question::kUsesMonitors: about.method()->set(Method::kUsesMonitors); return Subject::truth(true);
    case Question::kIsInitialized: return Subject::truth(about.cls()->is_initialized());
    case Question::kSees:
      return Subject::truth(find_loaded_class(about.cls()->loader->defining(), detail.cls()->name) == detail.cls());
    case Question::kSelection: return Subject::of(selected_so_far(*about.cls(), *detail.method()));
    case Question::kUniqueTarget: return unique_target_of(*about.cls(), *detail.method());
    case Question::kFixedField: return fixed_field(about, *detail.field());
    case Question::kFixedElement:
      return fixed_element(about, static_cast<BasicType>(detail.number & 15), detail.number >> 4);
    case Question::kLength:
      return object_of(about).cls().is_array() ? Subject::bits(object_of(about).length()) : Subject();
    case Question::kMemberTarget:
      if (&object_of(about).cls() != known(Known::kMemberName)) return {};
      return Subject::of(get(object_of(about), field::MemberName_target).get());
    case Question::kHandleTarget: return handle_target(object_of(about));
    default: return answer_for_instruction(question, *about.method(), Instruction(about.method()->code, detail.number));
  }
}

Subject VmView::answer_for_instruction(Question question, Method& method, Instruction at) {
  if (question == Question::kLinkedField) return Subject::of(field_of(method, at));
  if (question == Question::kLinkedCall) return Subject::of(callee_of(method, at));
  const PoolEntry entry = entry_of_call(method, at);
  Origin origin{method.holder->loader};
  if (question == Question::kAppendix)
    return (entry.link & PoolEntry::kAppendix) != 0 ? object_constant(Ref::from_bits(entry.value), origin) : Subject();
  if (entry.link == 0) return {};
  const ClassFile& file = method.version->file;
  const BasicType type = basic_type_of(file.constant_descriptor(at.pool_index())[0]);
  if (type != BasicType::kReference)
    return Subject::bits(is_wide(type) ? *from_low_address<int64_t>(entry.value) : entry.value);
  if (file.tag(at.pool_index()) == PoolTag::kString) origin.literal_in = method.holder;
  return object_constant(Ref::from_bits(entry.value), origin);
}

void VmView::assume(const Assumption& assumption) {
  if (!std::ranges::contains(assumptions_, assumption)) assumptions_.push_back(assumption);
}

Subject VmView::unique_target_of(Class& context, Method& resolved) {
  Method* target = unique_target(context, resolved);
  if (target == nullptr || target->is_final())
    return Subject::of(target != nullptr && context.is_subtype_of(*target->holder) ? target : nullptr);
  use(*target->holder);
  assume({.kind = Assumption::Kind::kUniqueTarget, .cls = &context, .method = &resolved, .target = target});
  return Subject::of(target);
}

Ref VmView::object_of(Subject subject) const {
  return subject.kind == Kind::kMirror ? subject.cls()->mirror : objects_[subject.number];
}

VmView::Origin VmView::origin_of(Subject subject) const {
  if (subject.kind == Kind::kObject) return origins_[subject.number];
  return {.owner = subject.cls()->loader, .is_of_library = subject.cls()->has(Class::kTrusted)};
}

Subject VmView::object_constant(Ref object, Origin origin) {
  if (object.is_null()) return Subject::bits(0);
  if (object.cls().kind == ClassKind::kMirror) return {Kind::kMirror, 0, &class_of_mirror(object)};
  const auto index = std::ranges::find(objects_, object) - objects_.begin();
  if (index == std::ssize(objects_)) {
    objects_.push_back(object);
    origins_.push_back(origin);
  }
  origins_[index].stable_dimensions = std::max(origins_[index].stable_dimensions, origin.stable_dimensions);
  return {Kind::kObject, index, &object.cls()};
}

// `origin` is the holder's, with the stable dimensions of what it holds.
Subject VmView::read(Subject holder, BasicType type, int64_t offset, Origin origin, bool needs_non_default) {
  const Ref object = object_of(holder);
  const int64_t bits = read_primitive(object, type, offset);
  if (needs_non_default && bits == 0) return {};
  if (type != BasicType::kReference) return Subject::bits(bits);
  if (objects_.size() >= kMaxObjectConstants) return {};
  origin.is_of_library &= &object.cls() != known(Known::kString);
  return object_constant(Ref::from_bits(static_cast<uint32_t>(bits)), origin);
}

Subject VmView::fixed_field(Subject holder, const Field& field) {
  if (field.is_static() ? !field.holder->is_initialized() : !object_of(holder).cls().is_subtype_of(*field.holder))
    return {};
  Origin origin = origin_of(holder);
  origin.stable_dimensions = field.is_stable ? static_cast<int>(field.descriptor().find_first_not_of('[')) : 0;
  if (is_field(field, Known::kCallSite, "target")) {
    const Subject target = read(holder, field.type, field.offset, origin, true);
    if (target) {
      assume({.kind = Assumption::Kind::kCallSiteTarget,
              .site = static_cast<uint32_t>(holder.number),
              .value = static_cast<uint32_t>(target.number)});
    }
    return target;
  }
  // A handle's form is only ever replaced by an equivalent one. System's three streams are set through JNI.
  const bool is_fixed = field.is_static() ? field.is_final() && !(field.holder == known(Known::kSystem) &&
                                                                  (field.access_flags & kAccPublic) != 0)
                                          : is_immutable(field) || is_field(field, Known::kMethodHandle, "form") ||
                                                is_field(field, Known::kClass, "componentType");
  return is_fixed || field.is_stable ? read(holder, field.type, field.offset, origin, !is_fixed) : Subject();
}

Subject VmView::fixed_element(Subject array, BasicType type, int64_t index) {
  Origin origin = origin_of(array);
  const Ref object = object_of(array);
  if (origin.stable_dimensions-- == 0 || index < 0 || index >= object.length() ||
      size_of(object.cls().element_type) != size_of(type)) {
    return {};
  }
  return read(array, type, kArrayElementsOffset + index * size_of(type), origin, true);
}

Subject VmView::handle_target(Ref handle) {
  if (!handle.cls().is_subtype_of(*known(Known::kMethodHandle))) return {};
  const Ref entry = get(get(handle, field::MethodHandle_form), field::LambdaForm_vmentry);
  Method* target = entry ? get(entry, field::MemberName_target).get() : nullptr;
  if (target != nullptr) use(*target->holder);  // The handle may move on to another form.
  return Subject::of(target);
}

}  // namespace hearth::opt
