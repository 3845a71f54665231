// Assembles class files for tests.
#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "classfile/bytecodes.h"
#include "classfile/class_file.h"

namespace hearth {

struct Bytes : std::vector<uint8_t> {
  struct Item {
    // NOLINTBEGIN(google-explicit-constructor)
    Item(int value) : bytes{static_cast<uint8_t>(value)} {}
    Item(Bytecode op) : bytes{static_cast<uint8_t>(op)} {}
    Item(const Bytes& more) : bytes(more) {}
    // NOLINTEND(google-explicit-constructor)
    std::vector<uint8_t> bytes;
  };

  Bytes() = default;
  Bytes(std::initializer_list<Item> items) {
    for (const Item& item : items) insert(end(), item.bytes.begin(), item.bytes.end());
  }
};

inline Bytes u2(size_t value) { return {static_cast<int>(value >> 8), static_cast<int>(value)}; }
inline Bytes u4(size_t value) { return {u2(value >> 16), u2(value)}; }

// A u2 count and the rows.
inline Bytes counted(const std::vector<Bytes>& rows) {
  Bytes table = u2(rows.size());
  for (const Bytes& row : rows) table.append_range(row);
  return table;
}

inline Bytes handler(int start, int end, int target) { return {u2(start), u2(end), u2(target), u2(0)}; }

struct Code {
  Bytes instructions;
  int max_stack = 4;
  int max_locals = 4;
  std::vector<Bytes> frames = {};
  std::vector<Bytes> handlers = {};
  std::vector<Bytes> attributes = {};
};

// Owns what a ClassFile views.
struct BuiltClass {
  Bytes bytes;
  ParseResult parsed;

  ClassFile file() const { return {bytes.data(), parsed.index.data()}; }
  const MethodInfo& method() const { return file().methods().back(); }
  std::string error() const { return parsed.error ? parsed.error->message : ""; }
};

// Functions that add a constant return its index as a u2.
class ClassBuilder {
 public:
  Bytes constant(PoolTag tag, const Bytes& body) {
    pool_.push_back({static_cast<int>(tag), body});
    Bytes index = u2(pool_.size());
    if (tag == PoolTag::kLong || tag == PoolTag::kDouble) pool_.emplace_back();
    return index;
  }
  Bytes utf8(std::string_view text) {
    Bytes body = u2(text.size());
    body.append_range(text);
    return constant(PoolTag::kUtf8, body);
  }
  Bytes class_ref(std::string_view name) { return constant(PoolTag::kClass, utf8(name)); }
  Bytes member_ref(PoolTag tag, std::string_view holder, std::string_view name, std::string_view descriptor) {
    return constant(tag, {class_ref(holder), constant(PoolTag::kNameAndType, {utf8(name), utf8(descriptor)})});
  }
  Bytes field_ref(std::string_view holder, std::string_view name, std::string_view descriptor) {
    return member_ref(PoolTag::kFieldref, holder, name, descriptor);
  }
  Bytes method_ref(std::string_view holder, std::string_view name, std::string_view descriptor) {
    return member_ref(PoolTag::kMethodref, holder, name, descriptor);
  }
  Bytes attribute(std::string_view name, const Bytes& body) { return {utf8(name), u4(body.size()), body}; }

  ClassBuilder& field(int access, std::string_view name, std::string_view descriptor,
                      const std::vector<Bytes>& extra = {}) {
    fields_.push_back({u2(access), utf8(name), utf8(descriptor), counted(extra)});
    return *this;
  }
  ClassBuilder& bodiless(int access, std::string_view name, std::string_view descriptor,
                         const std::vector<Bytes>& extra = {}) {
    methods_.push_back({u2(access), utf8(name), utf8(descriptor), counted(extra)});
    return *this;
  }
  ClassBuilder& method(int access, std::string_view name, std::string_view descriptor, Code code) {
    if (!code.frames.empty()) code.attributes.push_back(attribute("StackMapTable", counted(code.frames)));
    const Bytes body = {u2(code.max_stack), u2(code.max_locals),    u4(code.instructions.size()),
                        code.instructions,  counted(code.handlers), counted(code.attributes)};
    return bodiless(access, name, descriptor, {attribute("Code", body)});
  }
  ClassBuilder& static_method(std::string_view descriptor, const Code& code) {
    return method(kAccStatic, "test", descriptor, code);
  }

  BuiltClass build(const ParseOptions& options = {}) {
    const Bytes declaration = {u2(flags), class_ref("Subject"), class_ref(super_name), u2(0)};
    Bytes bytes = {u4(0xcafebabe), u2(minor), u2(major), u2(pool_.size() + 1)};
    for (const Bytes& entry : pool_) bytes.append_range(entry);
    bytes = {bytes, declaration, counted(fields_), counted(methods_), counted(attributes)};
    return {bytes, parse_class_file(bytes, options)};
  }

  int major = 61;
  int minor = 0;
  int flags = kAccPublic;
  std::string super_name = "java/lang/Object";
  std::vector<Bytes> attributes;

 private:
  std::vector<Bytes> pool_;
  std::vector<Bytes> fields_;
  std::vector<Bytes> methods_;
};

inline std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

}  // namespace hearth
