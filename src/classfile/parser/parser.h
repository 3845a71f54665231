// One pass over a class file that builds its index and checks its format. Private to parse_class_file().
//
// The first error wins, and a function that returns false has recorded one. Messages keep HotSpot's wording, which
// tools and their users search for.
#pragma once

#include <fmt/core.h>

#include <cstring>
#include <vector>

#include "classfile/attribute_kinds.h"
#include "classfile/byte_reader.h"
#include "classfile/class_file.h"

namespace hearth {

class ClassFileParser {
 public:
  ClassFileParser(std::span<const uint8_t> bytes, const ParseOptions& options);
  ParseResult parse() &&;

 private:
  // What a Utf8 entry is used as.
  enum class Role : uint8_t { kClassName, kFieldName, kMethodName, kFieldDescriptor, kMethodDescriptor };

  // Remembered for each Utf8 entry, so that a long text costs the same however often it is used.
  struct TextFacts {
    uint64_t hash = 0;
    uint32_t parameter_slots = 0;
    uint8_t valid_roles = 0;
  };

  // parser.cpp
  bool parse_version();
  bool check_not_module(uint16_t flags);
  bool parse_class_declaration();
  bool check_supertypes(IndexTable interfaces);
  bool parse_member_head(MemberInfo& member, std::string_view kind);
  bool parse_field();
  bool parse_method();
  bool check_method_declaration(MethodInfo& method);
  template <class Member>
  bool check_unique(std::span<const Member> members, std::string_view kind);

  // pool.cpp
  bool parse_pool();
  bool check_entry_references(uint32_t i);
  bool check_entry_meaning(uint32_t i);
  bool check_method_handle(uint32_t i);
  bool check_method_signature(uint16_t name_index, uint16_t descriptor_index);
  bool check_field_signature(uint16_t name_index, uint16_t descriptor_index);
  bool check_bootstrap_indices();
  bool is_valid_as(Role role, uint16_t utf8_index);
  uint64_t text_hash(uint16_t utf8_index);

  // attributes.cpp
  // Calls `parse_body(kind, reader)` for the known attributes that are particular to `site`.
  template <class ParseBody>
  bool parse_attributes(ByteReader& in, AttributeSite site, uint16_t& flags, uint16_t& annotations,
                        ParseBody parse_body);
  bool parse_field_attributes(FieldInfo& field);
  bool parse_constant_value(ByteReader& body, FieldInfo& field);
  bool parse_method_attributes(MethodInfo& method);
  bool parse_code(ByteReader& body, MethodInfo& method);
  bool check_code_attributes(ByteReader& body, const MethodInfo& method);
  bool check_local_variables(ByteReader& body, const MethodInfo& method, AttributeKind kind);
  bool match_local_variables();
  bool parse_class_attributes();
  bool check_class_attribute(AttributeKind kind, ByteReader& body);
  bool parse_bootstrap_methods(ByteReader& body);
  bool check_inner_classes(ByteReader& body);
  bool check_record(ByteReader& body);
  bool check_class_index(uint16_t index, std::string_view what);
  bool check_class_list(ByteReader& body, std::string_view what);

  // The part of the class that has been indexed so far. Appending to the index invalidates it.
  ClassFile file() const { return {bytes_.data(), index_.data()}; }
  void publish_header() { std::memcpy(index_.data(), &header_, sizeof header_); }
  template <class Record>
  void append(const Record& record) {
    constexpr size_t kWords = sizeof(Record) / sizeof(uint32_t);
    index_.resize(index_.size() + kWords);
    std::memcpy(index_.data() + index_.size() - kWords, &record, sizeof record);
  }
  uint32_t offset_of(const uint8_t* at) const { return static_cast<uint32_t>(at - bytes_.data()); }
  bool is_checking() const { return !options_.trusted; }
  bool is_utf8(uint32_t i) const { return file().has_tag(i, PoolTag::kUtf8); }
  bool is_class(uint32_t i) const { return file().has_tag(i, PoolTag::kClass); }

  // A ClassFormatError. In `format`, "{0}" is the class's name and the arguments count from 1.
  template <class... Args>
  bool fail(const char* format, Args... args) {
    return record_error(ParseErrorKind::kClassFormatError, format, fmt::make_format_args(name_, args...));
  }
  [[gnu::cold]] bool record_error(ParseErrorKind kind, const char* format, fmt::format_args args);
  bool check_not_truncated() { return !in_.overran() || fail("Truncated class file"); }

  std::span<const uint8_t> bytes_;
  const ParseOptions& options_;
  ByteReader in_;
  std::string_view name_;
  uint16_t major_ = 0;
  ClassIndexHeader header_{};
  std::vector<uint32_t> index_;
  std::optional<ParseError> error_;
  std::vector<TextFacts> facts_;
  // The identities of the current method's LocalVariableTable and LocalVariableTypeTable rows.
  std::vector<uint64_t> variables_;
  std::vector<uint64_t> generic_variables_;
};

}  // namespace hearth
