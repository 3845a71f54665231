#include "optimizer/builder/vm_view.h"

#include <algorithm>

#include "codecache/body.h"
#include "model/known.h"
#include "model/loader_data.h"
#include "optimizer/il/simplify.h"
#include "runtime/class_loading.h"

namespace hearth::opt {

Node* VmView::node_for(Subject value, Type type) {
  if (!value) return nullptr;
  if (value.kind == Subject::Kind::kBits) return graph_->constant(type, value.number);
  if (value.kind == Subject::Kind::kMirror) return mirror_constant(*graph_, *value.cls());
  Node* node = graph_->floating(Op::kObjectConstant, Type::kRef, value.number, nullptr);
  node->facts = {value.cls(), true, true};
  return node;
}

Subject VmView::ask_of_constant(Question question, Node* node, Subject detail) {
  node = base_of(node);
  if (node->op == Op::kMirrorConstant)
    return ask(question, {Subject::Kind::kMirror, 0, &node->subject_class()}, detail);
  if (node->op != Op::kObjectConstant) return {};
  return ask(question, {Subject::Kind::kObject, node->value, &objects_[node->value].cls()}, detail);
}

const Class* VmView::linked_class(const Method& method, uint16_t index) {
  return ask(Question::kLinkedClass, Subject::of(&method), Subject::bits(index)).cls();
}

const Field* VmView::linked_field(const Method& method, Instruction at) {
  return ask(Question::kLinkedField, Subject::of(&method), Subject::bits(at.bci())).field();
}

LinkedCall VmView::linked_call(Method& method, Instruction at) {
  Method* callee = ask(Question::kLinkedCall, Subject::of(&method), Subject::bits(at.bci())).method();
  if (callee == nullptr || at.opcode() == Bytecode::k_invokestatic || at.opcode() == Bytecode::k_invokespecial)
    return {callee};
  return {callee, node_for(ask(Question::kAppendix, Subject::of(&method), Subject::bits(at.bci())), Type::kRef)};
}

Node* VmView::linked_constant(const Method& method, Instruction at) {
  const ClassFile& file = method.version->file;
  const uint16_t index = at.pool_index();
  const Type type = type_of(basic_type_of(file.constant_descriptor(index)[0]));
  if (type != Type::kRef && file.tag(index) != PoolTag::kDynamic) {
    return graph_->constant(type, is_wide(type) ? file.long_at(index) : file.int_at(index));
  }
  return node_for(ask(Question::kLinkedConstant, Subject::of(&method), Subject::bits(at.bci())), type);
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
    // No loader can have another class of the name of one in java.*.
    if (cls != nullptr && !cls->is_interface() && cls != &context && !cls->name.starts_with("java/"))
      cls = ask(Question::kSees, Subject::of(&context), Subject::of(cls)) ? cls : nullptr;
  }
  return cls == nullptr || cls->is_interface() ? Facts{} : Facts{cls, cls->is_leaf(), false};
}

bool VmView::has_run(const Method& method) {
  const MethodState* state = method.lazy_state.acquire();
  return method.entry != Method::first_entry ||
         (state != nullptr && (load_acquire(state->profile) != nullptr || state->stored != MethodState::Stored::kNo));
}

const Profile* VmView::profile_of(const Method& method) {
  using enum MethodState::Stored;
  MethodState* state = method.lazy_state.acquire();
  if (state == nullptr) return nullptr;
  if (load_acquire(state->stored) == kCode && std::atomic_ref(state->stored).exchange(kCodeAndProfile) == kCode) {
    if (CodeStore* store = code_store) store->restore_profile(const_cast<Method&>(method));
  }
  return load_acquire(state->profile);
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
  if (cls.loader->is_permanent() || std::ranges::contains(loaders_, cls.loader)) return;
  loaders_.push_back(cls.loader);
  kept_mirrors_.push_back(cls.mirror);
}

void VmView::use(ClassVersion& version) {
  if (version.serial == 0 || std::ranges::contains(loaders_, version.storage)) return;
  loaders_.push_back(version.storage);
  versions_.emplace_back(version);
}

Method& VmView::current_version(Method& method) {
  use(*method.current().version);
  return method.current();
}

void VmView::note_compiled(Method& method) {
  if (std::ranges::find(compiled_methods_, &method, &LowPtr<Method>::get) == compiled_methods_.end())
    compiled_methods_.emplace_back(&method);
}

Method* VmView::selection(const Class& receiver, Method& resolved) {
  if (resolved.dispatch == 0) return &resolved;
  return ask(Question::kSelection, Subject::of(&receiver), Subject::of(&resolved)).method();
}

Method* VmView::devirtualize(Method& resolved, const Facts& receiver) {
  if (resolved.dispatch == 0) return &resolved;
  if (receiver.is_exact) return selection(*receiver.cls, resolved);
  if (resolved.dispatch < 0) return nullptr;
  const bool knows_more =
      receiver.cls != nullptr && !receiver.cls->is_interface() && receiver.cls->is_subtype_of(*resolved.holder);
  const Class* context = knows_more ? receiver.cls : resolved.holder.get();
  return ask(Question::kUniqueTarget, Subject::of(context), Subject::of(&resolved)).method();
}

Node* VmView::constant_field(Node* holder, const Field& field) {
  return node_for(ask_of_constant(Question::kFixedField, holder, Subject::of(&field)), type_of(field.type));
}

Node* VmView::constant_element(Node* array, BasicType type, int64_t index) {
  return node_for(ask_of_constant(Question::kFixedElement, array, Subject::bits(index * 16 + raw(type))),
                  type_of(type));
}

Node* VmView::constant_length(Node* array) { return node_for(ask_of_constant(Question::kLength, array), Type::kI32); }

Method* VmView::target_of_member(Node* member_name) {
  return ask_of_constant(Question::kMemberTarget, member_name).method();
}

Method* VmView::target_of_handle(Node* handle) { return ask_of_constant(Question::kHandleTarget, handle).method(); }

}  // namespace hearth::opt
