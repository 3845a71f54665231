#include "runtime/linking/early_linking.h"

#include "classfile/instruction.h"
#include "runtime/access_control.h"
#include "runtime/class_loading.h"
#include "runtime/linking.h"
#include "runtime/loading/loaders.h"
#include "runtime/members.h"
#include "runtime/method_handles.h"

namespace hearth {
namespace {

template <class T>
bool succeeds(Mutator& m, const Result<T>& result) {
  if (!result.ok()) m.take_exception();
  return result.ok();
}

bool knows_its_nest(Mutator& m, Class& cls) {
  if (cls.nest_host.acquire() != nullptr) return true;
  const uint16_t index = cls.file().nest_host_index();
  return index == 0 || link_class_early(m, *cls.version, cls, index);
}

template <class Member>
bool is_accessible(Mutator& m, Class& accessor, Class& referenced, const Member* member) {
  if (member == nullptr) return false;
  Class& holder = *member->holder;
  if (&holder == &accessor || (member->access_flags & kAccPublic) != 0) return true;
  if ((member->access_flags & kAccPrivate) != 0 && !(knows_its_nest(m, accessor) && knows_its_nest(m, holder)))
    return false;
  const Result<bool> allowed = can_access_member(m, accessor, referenced, holder, member->access_flags);
  return succeeds(m, allowed) && allowed.value();
}

bool resolve_member_early(Mutator& m, ClassVersion& version, Class& holder, uint16_t index) {
  const MemberRef member = version.file.member_ref(index);
  if (!link_class_early(m, version, holder, member.class_index)) return false;
  Class& referenced = *from_low_address<Class>(load_acquire(version.pool.get()[member.class_index].link));
  if (version.file.tag(index) == PoolTag::kFieldref) {
    return version.resolved_field(index) != nullptr ||
           (is_accessible(m, holder, referenced, lookup_field(referenced, member.name, member.descriptor)) &&
            succeeds(m, resolve_field(m, version, holder, index)));
  }
  const Method* found = find_signature_polymorphic(referenced, member.name);
  if (found != nullptr && method_handle_primitive(member.name, member.descriptor) == nullptr) return false;
  if (version.resolved_method(index) != nullptr) return true;
  if (found == nullptr) found = lookup_method(referenced, member.name, member.descriptor);
  return (referenced.is_array() || is_accessible(m, holder, referenced, found)) &&
         succeeds(m, resolve_method(m, version, holder, index));
}

}  // namespace

bool link_class_early(Mutator& m, ClassVersion& version, Class& holder, uint16_t index) {
  if (load_acquire(version.pool.get()[index].link) != 0) return true;
  if (has_security_manager() || version.members.get()[index].acquire() != nullptr) return false;
  std::string_view name = version.file.class_name(index);
  if (name[0] == '[') {
    name.remove_prefix(name.find_first_not_of('['));
    name = name[0] == 'L' ? class_name_of(name) : std::string_view();
  }
  if (!name.empty() && index != version.file.this_index()) {
    const Class* cls = find_loaded_class(holder.loader->defining(), name);
    if (cls == nullptr || !can_access_class(holder, *cls)) return false;
  }
  return succeeds(m, resolve_class(m, version, holder, index));
}

void link_instruction_early(Mutator& m, Method& method, uint32_t bci) {
  const Instruction at(method.code, bci);
  ClassVersion& version = *method.version;
  switch (version.file.tag(at.pool_index())) {
    case PoolTag::kClass: link_class_early(m, version, *method.holder, at.pool_index()); return;
    case PoolTag::kString: break;
    case PoolTag::kFieldref:
    case PoolTag::kMethodref:
    case PoolTag::kInterfaceMethodref:
      if (!resolve_member_early(m, version, *method.holder, at.pool_index()) || at.opcode() == Bytecode::k_getstatic ||
          at.opcode() == Bytecode::k_putstatic || at.opcode() == Bytecode::k_invokestatic) {
        return;
      }
      break;
    default: return;
  }
  succeeds(m, link_instruction(m, method, bci));
}

}  // namespace hearth
