// The parsed form of a class: its unmodified bytes, and an index of offsets into them.
//
// Neither part holds a pointer or ever changes, so both can be copied or mapped from a file. ClassFile is a view of the
// pair. Its accessors check nothing: a pool index must be in range and have the tag that the accessor expects. The
// parser guarantees that for the indices in the structures it reads, and the verifier for those in bytecode.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "classfile/access_flags.h"
#include "classfile/big_endian.h"
#include "classfile/class_file_tables.h"

namespace hearth {

enum class AttributeKind : uint8_t;

enum class PoolTag : uint8_t {
  kInvalid = 0,  // Entry 0, and the entry after a long or a double.
  kUtf8 = 1,
  kInteger = 3,
  kFloat = 4,
  kLong = 5,
  kDouble = 6,
  kClass = 7,
  kString = 8,
  kFieldref = 9,
  kMethodref = 10,
  kInterfaceMethodref = 11,
  kNameAndType = 12,
  kMethodHandle = 15,
  kMethodType = 16,
  kDynamic = 17,
  kInvokeDynamic = 18,
  kModule = 19,
  kPackage = 20,
};

// JVMS table 5.4.3.5-A.
enum class ReferenceKind : uint8_t {
  kGetField = 1,
  kGetStatic,
  kPutField,
  kPutStatic,
  kInvokeVirtual,
  kInvokeStatic,
  kInvokeSpecial,
  kNewInvokeSpecial,
  kInvokeInterface,
};

// The class library's annotations that are addressed to the VM.
enum class VmAnnotation : uint16_t {
  kCallerSensitive = 1U << 0,
  kHidden = 1U << 1,
  kLambdaFormCompiled = 1U << 2,
  kForceInline = 1U << 3,
  kDontInline = 1U << 4,
  kStable = 1U << 5,
  kScoped = 1U << 6,
  kIntrinsicCandidate = 1U << 7,
  kContended = 1U << 8,
  kReservedStackAccess = 1U << 9,
  kInjectedProfile = 1U << 10,
  kContendedAlone = 1U << 11,  // It names no group.
};

// What a field and a method have in common. Here and below, an absent pool index is 0.
struct MemberInfo {
  uint16_t flags;
  uint16_t name_index;
  uint16_t descriptor_index;
  uint16_t vm_annotations;
  uint32_t attributes_offset;  // Of attributes_count.

  bool is_static() const { return (flags & kAccStatic) != 0; }
  bool has(VmAnnotation annotation) const { return (vm_annotations & static_cast<uint16_t>(annotation)) != 0; }
};

struct FieldInfo : MemberInfo {
  uint32_t constant_value_index;  // Only static fields have one.
};

struct MethodInfo : MemberInfo {
  uint32_t code_offset;  // Of the first instruction.
  uint16_t code_length;  // 0 for native and abstract methods.
  uint16_t max_stack;
  uint16_t max_locals;
  uint16_t handler_count;

  bool has_code() const { return code_length != 0; }
};

// The start of the index. After it come one offset for each pool entry, the fields, the methods, and one offset for
// each bootstrap method.
struct ClassIndexHeader {
  uint32_t byte_count;
  uint32_t interfaces_offset;  // Of interfaces_count.
  uint32_t attributes_offset;  // Of attributes_count.
  uint16_t pool_size;
  uint16_t flags;
  uint16_t this_index;
  uint16_t super_index;
  uint16_t field_count;
  uint16_t method_count;
  uint16_t bootstrap_count;
  uint16_t vm_annotations;
};

struct NameAndType {
  uint16_t name_index;
  uint16_t descriptor_index;
  std::string_view name;
  std::string_view descriptor;
};

struct MemberRef : NameAndType {
  uint16_t class_index;
  uint16_t name_and_type_index;
};

// A Dynamic or an InvokeDynamic constant.
struct DynamicRef : NameAndType {
  uint16_t bootstrap_index;
  uint16_t name_and_type_index;
};

struct MethodHandleRef {
  ReferenceKind kind;
  uint16_t member_index;
};

struct BootstrapMethod {
  uint16_t handle_index;
  IndexTable arguments;
};

struct EnclosingMethod {
  uint16_t class_index;
  uint16_t name_and_type_index;
};

struct RecordComponent {
  uint16_t name_index;
  uint16_t descriptor_index;
  AttributeTable attributes;
};

class ClassFile {
 public:
  ClassFile() = default;
  // `index` is what parse_class_file() gave for `bytes`. Both must outlive the view.
  ClassFile(const uint8_t* bytes, const uint32_t* index) : bytes_(bytes), index_(index) {}

  std::span<const uint8_t> bytes() const { return {bytes_, header().byte_count}; }
  std::span<const uint32_t> index() const { return {index_, bootstrap_offsets() + bootstrap_count()}; }

  uint16_t minor_version() const { return load_u2(bytes_ + 4); }
  uint16_t major_version() const { return load_u2(bytes_ + 6); }
  uint16_t flags() const { return header().flags; }
  bool is_interface() const { return (flags() & kAccInterface) != 0; }
  bool has(VmAnnotation annotation) const { return (header().vm_annotations & static_cast<uint16_t>(annotation)) != 0; }
  uint16_t this_index() const { return header().this_index; }
  uint16_t super_index() const { return header().super_index; }
  std::string_view name() const { return class_name(this_index()); }
  // Empty for java/lang/Object.
  std::string_view super_name() const { return super_index() == 0 ? std::string_view() : class_name(super_index()); }
  // Class constants.
  IndexTable interfaces() const { return IndexTable::counted(bytes_ + header().interfaces_offset); }

  uint32_t pool_size() const { return header().pool_size; }
  PoolTag tag(uint32_t i) const { return static_cast<PoolTag>(bytes_[pool_offsets()[i]]); }
  // Accepts any index.
  bool has_tag(uint32_t i, PoolTag expected) const { return i < pool_size() && tag(i) == expected; }
  std::string_view utf8(uint32_t i) const { return {reinterpret_cast<const char*>(entry(i) + 2), load_u2(entry(i))}; }
  int32_t int_at(uint32_t i) const { return load_s4(entry(i)); }
  int64_t long_at(uint32_t i) const { return static_cast<int64_t>(load_u8(entry(i))); }
  float float_at(uint32_t i) const { return std::bit_cast<float>(int_at(i)); }
  double double_at(uint32_t i) const { return std::bit_cast<double>(long_at(i)); }
  // The Utf8 entry behind a Class, String or MethodType constant.
  uint16_t utf8_index_of(uint32_t i) const { return load_u2(entry(i)); }
  std::string_view class_name(uint32_t i) const { return utf8(utf8_index_of(i)); }
  std::string_view string(uint32_t i) const { return utf8(utf8_index_of(i)); }
  std::string_view method_type(uint32_t i) const { return utf8(utf8_index_of(i)); }
  NameAndType name_and_type(uint32_t i) const {
    return {first_half(i), second_half(i), utf8(first_half(i)), utf8(second_half(i))};
  }
  // Of a Fieldref, Methodref or InterfaceMethodref.
  MemberRef member_ref(uint32_t i) const { return {name_and_type(second_half(i)), first_half(i), second_half(i)}; }
  DynamicRef dynamic(uint32_t i) const { return {name_and_type(second_half(i)), first_half(i), second_half(i)}; }
  // Of a member reference, Dynamic or InvokeDynamic.
  std::string_view referenced_descriptor(uint32_t i) const { return utf8(second_half(second_half(i))); }
  MethodHandleRef method_handle(uint32_t i) const {
    return {static_cast<ReferenceKind>(*entry(i)), load_u2(entry(i) + 1)};
  }
  // The descriptor of the value that ldc pushes for entry `i`; empty if the entry is not loadable.
  std::string_view constant_descriptor(uint32_t i) const;
  uint32_t bootstrap_count() const { return header().bootstrap_count; }
  BootstrapMethod bootstrap_method(uint32_t i) const {
    const uint8_t* at = bytes_ + bootstrap_offsets()[i];
    return {load_u2(at), IndexTable::counted(at + 2)};
  }

  // In class file order.
  std::span<const FieldInfo> fields() const {
    return {reinterpret_cast<const FieldInfo*>(pool_offsets() + pool_size()), header().field_count};
  }
  std::span<const MethodInfo> methods() const {
    return {reinterpret_cast<const MethodInfo*>(fields().data() + fields().size()), header().method_count};
  }
  uint32_t field_count() const { return header().field_count; }
  uint32_t method_count() const { return header().method_count; }
  const FieldInfo& field(uint32_t ordinal) const { return fields()[ordinal]; }
  const MethodInfo& method(uint32_t ordinal) const { return methods()[ordinal]; }
  std::string_view name(const MemberInfo& member) const { return utf8(member.name_index); }
  std::string_view descriptor(const MemberInfo& member) const { return utf8(member.descriptor_index); }

  std::span<const uint8_t> code(const MethodInfo& method) const {
    return {bytes_ + method.code_offset, method.code_length};
  }
  PackedTable<ExceptionHandler> exception_table(const MethodInfo& method) const {
    return {bytes_ + method.code_offset + method.code_length + 2, method.handler_count};
  }
  // -1 if unknown.
  int32_t line_number_at(const MethodInfo& method, uint32_t bci) const;
  // Of all the method's LineNumberTable or LocalVariableTable attributes.
  std::vector<LineNumber> line_numbers(const MethodInfo& method) const;
  std::vector<LocalVariable> local_variables(const MethodInfo& method) const;
  // Empty if unknown.
  std::string_view local_variable_name(const MethodInfo& method, uint32_t slot, uint32_t bci) const;
  // Class constants.
  IndexTable checked_exceptions(const MethodInfo& method) const;
  // Reflection validates the entries; the parser does not.
  std::optional<PackedTable<MethodParameter>> method_parameters(const MethodInfo& method) const;

  AttributeTable attributes() const { return AttributeTable(bytes_ + header().attributes_offset); }
  AttributeTable attributes(const MemberInfo& member) const {
    return AttributeTable(bytes_ + member.attributes_offset);
  }
  // Of a method that has code.
  AttributeTable code_attributes(const MethodInfo& method) const {
    return AttributeTable(exception_table(method).limit());
  }
  // The body of the first attribute of that name. An absent one has a null data().
  std::span<const uint8_t> find_attribute(AttributeTable table, std::string_view name) const;

  // An absent text has a null data().
  std::string_view source_file() const;
  std::string_view generic_signature(AttributeTable table) const;
  PackedTable<InnerClass> inner_classes() const;
  std::optional<EnclosingMethod> enclosing_method() const;
  uint16_t nest_host_index() const;
  // Class constants.
  IndexTable nest_members() const;
  IndexTable permitted_subclasses() const;
  // Also if it permits none.
  bool is_sealed() const;
  // Present if the class has a Record attribute.
  std::optional<std::vector<RecordComponent>> record_components() const;

 private:
  const ClassIndexHeader& header() const { return *reinterpret_cast<const ClassIndexHeader*>(index_); }
  const uint32_t* pool_offsets() const { return index_ + sizeof(ClassIndexHeader) / sizeof(uint32_t); }
  const uint32_t* bootstrap_offsets() const {
    return reinterpret_cast<const uint32_t*>(methods().data() + methods().size());
  }
  const uint8_t* entry(uint32_t i) const { return bytes_ + pool_offsets()[i] + 1; }
  uint16_t first_half(uint32_t i) const { return load_u2(entry(i)); }
  uint16_t second_half(uint32_t i) const { return load_u2(entry(i) + 2); }
  // Null if the attribute is absent, or if its name had no meaning in this version.
  const uint8_t* attribute_body(AttributeTable table, AttributeKind kind) const;

  const uint8_t* bytes_ = nullptr;
  const uint32_t* index_ = nullptr;
};

inline constexpr uint16_t kMinMajorVersion = 45;
inline constexpr uint16_t kMaxMajorVersion = 61;

struct ParseOptions {
  // Skips the checks of pool references, text, flags and debug tables. Truncation is still found.
  bool trusted = false;
  bool enable_preview = false;
  // For boot and platform classes, and those that they define as privileged.
  bool honour_vm_annotations = false;
  bool honour_contended = false;  // Even where the others are not.
  // Lets members have any name, and classes before version 49 names that are not Java identifiers. HotSpot does so
  // for the boot and platform loaders.
  bool relax_names = false;
  // What messages call the class until its own name has been read.
  std::string_view name = {};
};

enum class ParseErrorKind : uint8_t { kClassFormatError, kUnsupportedClassVersionError, kNoClassDefFoundError };

struct ParseError {
  ParseErrorKind kind;
  std::string message;
};

struct ParseResult {
  std::vector<uint32_t> index;  // Meaningless after an error.
  std::optional<ParseError> error;
};

// Checks the format (JVMS 4.8). Comparing the class's name with the requested one is left to the caller.
ParseResult parse_class_file(std::span<const uint8_t> bytes, const ParseOptions& options = {});

}  // namespace hearth
