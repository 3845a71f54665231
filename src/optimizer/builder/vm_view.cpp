#include "optimizer/builder/vm_view.h"

#include <algorithm>

#include "codecache/body.h"
#include "model/known.h"
#include "model/loader_data.h"
#include "optimizer/il/simplify.h"
#include "runtime/class_loading.h"
#include "runtime/devirtualization.h"
#include "runtime/linking.h"

namespace hearth::opt {
namespace {

constexpr size_t kMaxObjectConstants = 2000;

PoolEntry entry_at(const Method& method, Instruction at) { return load_acquire(method.pool.get()[at.pool_index()]); }

// Classes whose final fields the library never rewrites, by reflection or otherwise.
bool has_trusted_finals(const Class& cls) {
  if (!cls.loader->is_boot()) return false;
  const std::string_view name = cls.name;
  if (name.starts_with("java/lang/invoke/") || name.starts_with("sun/invoke/")) return true;
  if (name.starts_with("java/util/concurrent/atomic/") && name.find("FieldUpdater$") != std::string_view::npos)
    return true;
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

}  // namespace

bool is_immutable(const Field& field) {
  if (!field.is_final() || field.is_static() || is_field(field, Known::kMethodHandle, "form")) return false;
  return field.is_stable || field.is_trusted_final() ||
         (has_trusted_finals(*field.holder) && field.holder != known(Known::kCallSite));
}

const Class* VmView::linked_class(const Method& method, uint16_t index) {
  return from_low_address<const Class>(load_acquire(method.pool.get()[index].link));
}

const Field* VmView::linked_field(const Method& method, Instruction at) {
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

LinkedCall VmView::linked_call(Method& method, Instruction at) {
  if (at.opcode() == Bytecode::k_invokestatic) {
    Method* callee = method.version->resolved_method(at.pool_index());
    return {callee != nullptr && callee->is_static() ? callee : nullptr};
  }
  const PoolEntry& live = at.opcode() == Bytecode::k_invokedynamic ? dynamic_site(method, at.bci()).entry
                                                                   : method.pool.get()[at.pool_index()];
  const PoolEntry entry = load_acquire(live);
  if (at.opcode() == Bytecode::k_invokespecial) {
    return {(entry.link & PoolEntry::kInvokeSpecial) != 0 ? from_low_address<Method>(entry.value) : nullptr};
  }
  auto* callee = from_low_address<Method>(entry.link & ~PoolEntry::kMethodBits);
  if ((entry.link & PoolEntry::kAppendix) == 0) return {callee};
  return {callee, object_constant(Ref::from_bits(entry.value),
                                  {ConstantOrigin::kFromRoot, low_address(&live), method.holder->loader})};
}

Node* VmView::linked_constant(const Method& method, Instruction at) {
  const ClassFile& file = method.version->file;
  const uint16_t index = at.pool_index();
  const Type type = type_of(basic_type_of(file.constant_descriptor(index)[0]));
  if (type != Type::kRef && file.tag(index) != PoolTag::kDynamic) {
    return graph_.constant(type, is_wide(type) ? file.long_at(index) : file.int_at(index));
  }
  const PoolEntry entry = entry_at(method, at);
  if (entry.link == 0) return nullptr;
  if (type != Type::kRef)
    return graph_.constant(type, is_wide(type) ? *from_low_address<int64_t>(entry.value) : entry.value);
  return object_constant(Ref::from_bits(entry.value),
                         {ConstantOrigin::kFromRoot, low_address(&method.pool.get()[index]), method.holder->loader});
}

// The verifier does not check assignments to interface types, so those say nothing.
Facts VmView::declared_facts(const Class& context, std::string_view descriptor) {
  const Class* cls = nullptr;
  if (descriptor[0] == '[') {
    const BasicType element = basic_type_of(descriptor[1]);
    const Class* component = element != BasicType::kReference ? &primitive_class(element)
                                                              : declared_facts(context, descriptor.substr(1)).cls;
    cls = component != nullptr ? component->array_class.acquire() : nullptr;
  } else if (descriptor == "Ljava/lang/Object;") {
    cls = known(Known::kObject);
  } else if (descriptor == "Ljava/lang/String;") {
    cls = known(Known::kString);
  } else if (descriptor[0] == 'L') {
    cls = find_loaded_class(context.loader->defining(), class_name_of(descriptor));
  }
  return cls == nullptr || cls->is_interface() ? Facts{} : Facts{cls, cls->is_leaf(), false};
}

const Profile* VmView::profile_of(const Method& method) {
  const MethodState* state = method.lazy_state.acquire();
  return state != nullptr ? load_acquire(state->profile) : nullptr;
}

uint32_t VmView::trap_count(const Method& method, uint32_t bci, Trap trap) {
  const Profile* profile = profile_of(method);
  return profile != nullptr ? profile->trap_count(bci, trap) : 0;
}

uint32_t VmView::optimized_size(const Method& method) {
  const MethodState* state = method.lazy_state.acquire();
  const Body* body = state != nullptr ? load_acquire(state->body) : nullptr;
  return body != nullptr && body->level() > OptLevel::kCold ? body->size() : 0;
}

SeenTypes VmView::seen_types(const Method& method, uint32_t bci) {
  const Profile* profile = profile_of(method);
  return profile != nullptr ? seen_types(profile->types_at(bci)) : SeenTypes{};
}

SeenTypes VmView::seen_types(const TypeProfile& live) {
  const TypeProfile types = live;
  SeenTypes seen{.other_count = types.other_count, .total = types.other_count, .saw_null = types.saw_null != 0};
  for (const TypeProfile::Row& row : types.rows) {
    if (row.cls == nullptr || row.count == 0) continue;
    seen.total += row.count;
    if (seen.row_count == 1 && seen.rows[0].cls == row.cls) continue;  // Two threads raced for the rows.
    use(*row.cls);
    seen.rows[seen.row_count++] = {row.cls, row.count};
  }
  if (seen.rows[1].count > seen.rows[0].count) std::swap(seen.rows[0], seen.rows[1]);
  return seen;
}

void VmView::use(const Class& cls) {
  if (cls.loader->is_permanent() || std::ranges::find(loaders_, cls.loader) != loaders_.end()) return;
  loaders_.push_back(cls.loader);
  kept_mirrors_.push_back(cls.mirror);
}

void VmView::use(ClassVersion& version) {
  if (version.serial == 0 || std::ranges::find(loaders_, version.storage) != loaders_.end()) return;
  loaders_.push_back(version.storage);
  versions_.emplace_back(version);
}

Method& VmView::current_version(Method& method) {
  use(*method.current().version);
  return method.current();
}

void VmView::assume(const Assumption& assumption) {
  if (std::ranges::find(assumptions_, assumption) == assumptions_.end()) assumptions_.push_back(assumption);
}

void VmView::note_inlined(Method& method) {
  if (std::ranges::find(inlined_, &method, &LowPtr<Method>::get) == inlined_.end()) inlined_.emplace_back(&method);
}

Method* VmView::devirtualize(Method& resolved, const Facts& receiver) {
  if (resolved.dispatch == 0) return &resolved;
  if (receiver.is_exact) return selected_so_far(*receiver.cls, resolved);
  if (resolved.dispatch < 0) return nullptr;
  const bool knows_more =
      receiver.cls != nullptr && !receiver.cls->is_interface() && receiver.cls->is_subtype_of(*resolved.holder);
  Class& context = knows_more ? const_cast<Class&>(*receiver.cls) : *resolved.holder;
  Method* target = unique_target(context, resolved);
  if (target == nullptr || target->is_final())
    return target != nullptr && context.is_subtype_of(*target->holder) ? target : nullptr;
  use(*target->holder);
  assume({.kind = Assumption::Kind::kUniqueTarget, .cls = &context, .method = &resolved, .target = target});
  return target;
}

Ref VmView::object_of(Node* node) const {
  node = base_of(node);
  if (node->op == Op::kMirrorConstant) return node->subject_class().mirror;
  return node->op == Op::kObjectConstant ? objects_[node->value] : Ref();
}

Node* VmView::object_constant(Ref object, ConstantOrigin origin, int stable_dimensions) {
  if (object.is_null()) return graph_.null();
  if (object.cls().kind == ClassKind::kMirror) return mirror_constant(graph_, class_of_mirror(object));
  const auto index = static_cast<size_t>(std::ranges::find(objects_, object) - objects_.begin());
  if (index == objects_.size()) {
    objects_.push_back(object);
    origins_.push_back(origin);
    stable_dimensions_.push_back(0);
  }
  stable_dimensions_[index] = std::max(stable_dimensions_[index], stable_dimensions);
  Node* node = graph_.floating(Op::kObjectConstant, Type::kRef, static_cast<int64_t>(index), nullptr);
  node->facts = {&object.cls(), true, true};
  return node;
}

Node* VmView::read(Node* holder, BasicType type, int64_t offset, int stable_dimensions, bool needs_non_default) {
  const Ref object = object_of(holder);
  const int64_t bits = read_primitive(object, type, offset);
  if (needs_non_default && bits == 0) return nullptr;
  if (type != BasicType::kReference) return graph_.constant(type_of(type), bits);
  if (objects_.size() >= kMaxObjectConstants) return nullptr;
  holder = base_of(holder);
  const ConstantOrigin origin =
      holder->op == Op::kMirrorConstant
          ? ConstantOrigin{ConstantOrigin::kFromRoot, static_cast<uint32_t>(object.address() + offset),
                           holder->subject_class().loader}
          : ConstantOrigin{static_cast<int32_t>(holder->value), static_cast<uint32_t>(offset),
                           origins_[holder->value].owner};
  return object_constant(Ref::from_bits(static_cast<uint32_t>(bits)), origin, stable_dimensions);
}

Node* VmView::constant_field(Node* holder, const Field& field) {
  const Ref object = object_of(holder);
  if (object.is_null() ||
      (field.is_static() ? !field.holder->is_initialized() : !object.cls().is_subtype_of(*field.holder)))
    return nullptr;
  if (is_field(field, Known::kCallSite, "target")) {
    Node* target = read(holder, field.type, field.offset, 0, true);
    if (target == nullptr) return nullptr;
    assume({.kind = Assumption::Kind::kCallSiteTarget,
            .site = static_cast<uint32_t>(base_of(holder)->value),
            .value = static_cast<uint32_t>(target->value)});
    return target;
  }
  // A handle's form is only ever replaced by an equivalent one. System's three streams are set through JNI.
  const bool is_fixed = field.is_static() ? field.is_final() && !(field.holder == known(Known::kSystem) &&
                                                                  (field.access_flags & kAccPublic) != 0)
                                          : is_immutable(field) || is_field(field, Known::kMethodHandle, "form") ||
                                                is_field(field, Known::kClass, "componentType");
  if (!is_fixed && !field.is_stable) return nullptr;
  return read(holder, field.type, field.offset,
              field.is_stable ? static_cast<int>(field.descriptor().find_first_not_of('[')) : 0, !is_fixed);
}

Node* VmView::constant_element(Node* array, BasicType type, int64_t index) {
  if (base_of(array)->op != Op::kObjectConstant) return nullptr;
  const int dimensions = stable_dimensions_[base_of(array)->value];
  const Ref object = object_of(array);
  if (dimensions == 0 || index < 0 || index >= object.length() || size_of(object.cls().element_type) != size_of(type))
    return nullptr;
  return read(array, type, kArrayElementsOffset + index * size_of(type), dimensions - 1, true);
}

Node* VmView::constant_length(Node* array) {
  const Ref object = object_of(array);
  return object && object.cls().is_array() ? graph_.int_constant(object.length()) : nullptr;
}

Method* VmView::target_of_member(Node* member_name) {
  const Ref object = object_of(member_name);
  return object && &object.cls() == known(Known::kMemberName) ? get(object, field::MemberName_target).get() : nullptr;
}

Method* VmView::target_of_handle(Node* handle) {
  const Ref object = object_of(handle);
  if (object.is_null() || !object.cls().is_subtype_of(*known(Known::kMethodHandle))) return nullptr;
  const Ref entry = get(get(object, field::MethodHandle_form), field::LambdaForm_vmentry);
  Method* target = entry ? get(entry, field::MemberName_target).get() : nullptr;
  if (target != nullptr) use(*target->holder);  // The handle may move on to another form.
  return target;
}

}  // namespace hearth::opt
