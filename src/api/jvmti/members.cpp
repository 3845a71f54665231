// What agents ask about fields and methods.

#include "api/jvmti/binding.h"
#include "classfile/byte_reader.h"

namespace hearth::jvmti {
namespace {

jvmtiError give_names(const ClassFile& file, const MemberInfo& member, char** name, char** descriptor, char** generic) {
  if (name != nullptr) *name = copy_text(file.name(member));
  if (descriptor != nullptr) *descriptor = copy_text(file.descriptor(member));
  if (generic != nullptr) *generic = copy_text(file.generic_signature(file.attributes(member)));
  return kOk;
}

bool is_synthetic(const ClassFile& file, const MemberInfo& member) {
  return (member.flags & kAccSynthetic) != 0 ||
         file.find_attribute(file.attributes(member), "Synthetic").data() != nullptr;
}

jvmtiError get_field_name(Mutator& /*m*/, Environment& /*env*/, Class& /*cls*/, Field& member, char** name,
                          char** descriptor, char** generic) {
  const ClassFile& file = member.holder->latest_version().file;
  return give_names(file, file.field(member.ordinal), name, descriptor, generic);
}

jvmtiError get_field_holder(Mutator& m, Environment& /*env*/, Class& /*cls*/, Field& member, jclass& out) {
  return give(make_local<jclass>(m, member.holder->mirror), out);
}

jvmtiError get_field_modifiers(Mutator& /*m*/, Environment& /*env*/, Class& /*cls*/, Field& member, jint& out) {
  return give(member.access_flags, out);
}

jvmtiError is_field_synthetic(Mutator& /*m*/, Environment& /*env*/, Class& /*cls*/, Field& member, jboolean& out) {
  const ClassFile& file = member.holder->file();
  return give(is_synthetic(file, file.field(member.ordinal)), out);
}

jvmtiError get_method_name(Mutator& /*m*/, Environment& /*env*/, Method& method, char** name, char** descriptor,
                           char** generic) {
  return give_names(method.version->file, *method.info, name, descriptor, generic);
}

jvmtiError get_method_holder(Mutator& m, Environment& /*env*/, Method& method, jclass& out) {
  return give(make_local<jclass>(m, method.holder->mirror), out);
}

jvmtiError get_method_modifiers(Mutator& /*m*/, Environment& /*env*/, Method& method, jint& out) {
  return give(method.access_flags, out);
}

jvmtiError check_not_native(const Method& method) { return method.is_native() ? JVMTI_ERROR_NATIVE_METHOD : kOk; }

jvmtiError get_max_locals(Mutator& /*m*/, Environment& /*env*/, Method& method, jint& out) {
  JVMTI_TRY(check_not_native(method));
  return give(method.max_locals, out);
}

jvmtiError get_arguments_size(Mutator& /*m*/, Environment& /*env*/, Method& method, jint& out) {
  JVMTI_TRY(check_not_native(method));
  return give(method.argument_slots, out);
}

jvmtiError get_locations(Mutator& /*m*/, Environment& /*env*/, Method& method, jlocation& first, jlocation& last) {
  JVMTI_TRY(check_not_native(method));
  first = method.code != nullptr ? 0 : -1;
  return give(jlocation{method.code_length()} - 1, last);
}

jvmtiError get_bytecodes(Mutator& /*m*/, Environment& /*env*/, Method& method, jint& count, unsigned char*& out) {
  JVMTI_TRY(check_not_native(method));
  return give_array(std::span(method.code, method.code_length()), count, out, std::identity());
}

jvmtiError get_lines(Mutator& /*m*/, Environment& /*env*/, Method& method, jint& count, jvmtiLineNumberEntry*& out) {
  JVMTI_TRY(check_not_native(method));
  const auto lines =
      method.code != nullptr ? method.version->file.line_numbers(*method.info) : std::vector<LineNumber>();
  if (lines.empty()) return JVMTI_ERROR_ABSENT_INFORMATION;
  return give_array(lines, count, out, [](LineNumber row) { return jvmtiLineNumberEntry{row.start_bci, row.line}; });
}

std::string_view generic_signature_of(const Method& method, const LocalVariable& variable) {
  const ClassFile& file = method.version->file;
  const std::span<const uint8_t> body =
      file.find_attribute(file.code_attributes(*method.info), "LocalVariableTypeTable");
  for (const LocalVariable row : ByteReader(body).table<LocalVariable>()) {
    if (row.slot == variable.slot && row.start_bci == variable.start_bci &&
        file.has_tag(row.descriptor_index, PoolTag::kUtf8))
      return file.utf8(row.descriptor_index);
  }
  return {};
}

jvmtiError get_variables(Mutator& /*m*/, Environment& /*env*/, Method& method, jint& count,
                         jvmtiLocalVariableEntry*& out) {
  JVMTI_TRY(check_not_native(method));
  const ClassFile& file = method.version->file;
  if (method.code == nullptr) return JVMTI_ERROR_ABSENT_INFORMATION;
  if (file.find_attribute(file.code_attributes(*method.info), "LocalVariableTable").data() == nullptr &&
      method.max_locals != 0)
    return JVMTI_ERROR_ABSENT_INFORMATION;
  return give_array(file.local_variables(*method.info), count, out, [&](const LocalVariable& row) {
    return jvmtiLocalVariableEntry{row.start_bci,
                                   row.length,
                                   copy_text(file.utf8(row.name_index)),
                                   copy_text(file.utf8(row.descriptor_index)),
                                   copy_text(generic_signature_of(method, row)),
                                   row.slot};
  });
}

jvmtiError is_native(Mutator& /*m*/, Environment& /*env*/, Method& method, jboolean& out) {
  return give(method.is_native(), out);
}

jvmtiError is_method_synthetic(Mutator& /*m*/, Environment& /*env*/, Method& method, jboolean& out) {
  return give(is_synthetic(method.version->file, *method.info), out);
}

// An obsolete id stays so after its version has been freed.
jvmtiError is_method_obsolete(Mutator& /*m*/, Environment& /*env*/, jmethodID id, jboolean& out) {
  return is_obsolete(id) || find_method(id) != nullptr ? give(is_obsolete(id), out) : JVMTI_ERROR_INVALID_METHODID;
}

}  // namespace

void add_member_functions(Table& table) {
  bind<get_field_name>(table.GetFieldName);
  bind<get_field_holder>(table.GetFieldDeclaringClass);
  bind<get_field_modifiers>(table.GetFieldModifiers);
  bind<is_field_synthetic, Capability::kSyntheticAttribute>(table.IsFieldSynthetic);
  bind<get_method_name>(table.GetMethodName);
  bind<get_method_holder>(table.GetMethodDeclaringClass);
  bind<get_method_modifiers>(table.GetMethodModifiers);
  bind<get_max_locals>(table.GetMaxLocals);
  bind<get_arguments_size>(table.GetArgumentsSize);
  bind<get_locations>(table.GetMethodLocation);
  bind<get_bytecodes, Capability::kBytecodes>(table.GetBytecodes);
  bind<get_lines, Capability::kLineNumbers>(table.GetLineNumberTable);
  bind<get_variables, Capability::kLocalVariables>(table.GetLocalVariableTable);
  bind<is_native>(table.IsMethodNative);
  bind<is_method_synthetic, Capability::kSyntheticAttribute>(table.IsMethodSynthetic);
  bind<is_method_obsolete>(table.IsMethodObsolete);
}

}  // namespace hearth::jvmti
