#include "api/jfr/event_members.h"

#include <algorithm>
#include <utility>

#include "classfile/bytecodes.h"

namespace hearth::jfr {
namespace {

constexpr size_t kPoolCountOffset = 8;
constexpr size_t kFlagsBeforeAttributes = 6;  // A member's flags, name and descriptor.
constexpr size_t kFlagsBeforeInterfaces = 6;  // The class's flags, name and superclass.

// More rows for the end of a counted table.
struct Rows {
  void u2(size_t value) { bytes.insert(bytes.end(), {static_cast<uint8_t>(value >> 8), static_cast<uint8_t>(value)}); }
  void u4(size_t value) {
    u2(value >> 16);
    u2(value);
  }

  size_t count;  // With the rows that it has already.
  std::vector<uint8_t> bytes = {};
};

class MemberAdder {
 public:
  explicit MemberAdder(const ClassFile& file)
      : file_(file), pool_{file.pool_size()}, fields_{file.field_count()}, methods_{file.method_count()} {}

  void add_field(uint16_t flags, std::string_view name, std::string_view descriptor) {
    if (has(file_.fields(), name, descriptor)) return;
    add_member(fields_, flags, name, descriptor);
    fields_.u2(0);
  }

  void add_method(std::string_view name, std::string_view descriptor, std::initializer_list<uint8_t> code) {
    constexpr size_t kCodeOverhead = 12;
    if (has(file_.methods(), name, descriptor)) return;
    add_member(methods_, kAccPublic, name, descriptor);
    methods_.u2(1);
    methods_.u2(add_text("Code"));
    methods_.u4(kCodeOverhead + code.size());
    methods_.u2(1);  // The stack.
    methods_.u2(1);  // The locals.
    methods_.u4(code.size());
    methods_.bytes.insert(methods_.bytes.end(), code);
    methods_.u4(0);  // No handlers and no attributes.
  }

  std::vector<uint8_t> finish() const {
    if (std::max({pool_.count, fields_.count, methods_.count}) > UINT16_MAX) return {};
    const uint8_t* start = file_.bytes().data();
    const uint8_t* fields = file_.interfaces().limit();
    const uint8_t* pool_end = fields - 2 * (file_.interfaces().size() + 1) - kFlagsBeforeInterfaces;
    const uint8_t* methods = end_of(file_.fields(), fields);
    Rows out{0};
    const uint8_t* copied = start;
    const auto copy_to = [&](const uint8_t* end) {
      out.bytes.insert(out.bytes.end(), std::exchange(copied, end), end);
    };
    const auto extend = [&](const uint8_t* table, const uint8_t* end, const Rows& rows) {
      copy_to(table);
      out.u2(rows.count);
      copied += 2;
      copy_to(end);
      out.bytes.append_range(rows.bytes);
    };
    extend(start + kPoolCountOffset, pool_end, pool_);
    extend(fields, methods, fields_);
    extend(methods, end_of(file_.methods(), methods), methods_);
    copy_to(start + file_.bytes().size());
    return std::move(out.bytes);
  }

 private:
  template <class Members>
  bool has(const Members& members, std::string_view name, std::string_view descriptor) const {
    return std::ranges::any_of(members, [&](const MemberInfo& member) {
      return file_.name(member) == name && file_.descriptor(member) == descriptor;
    });
  }

  template <class Members>
  const uint8_t* end_of(const Members& members, const uint8_t* table) const {
    return members.empty() ? table + 2 : file_.attributes(members.back()).limit();
  }

  size_t add_text(std::string_view text) {
    pool_.bytes.push_back(static_cast<uint8_t>(PoolTag::kUtf8));
    pool_.u2(text.size());
    pool_.bytes.append_range(text);
    return pool_.count++;
  }

  void add_member(Rows& table, uint16_t flags, std::string_view name, std::string_view descriptor) {
    ++table.count;
    table.u2(flags | kAccSynthetic);
    table.u2(add_text(name));
    table.u2(add_text(descriptor));
  }

  const ClassFile& file_;
  Rows pool_;
  Rows fields_;
  Rows methods_;
};

}  // namespace

std::vector<uint8_t> with_event_members(const ClassFile& file) {
  constexpr auto kReturn = static_cast<uint8_t>(Bytecode::k_return);
  constexpr auto kFalse = static_cast<uint8_t>(Bytecode::k_iconst_0);
  constexpr auto kReturnInt = static_cast<uint8_t>(Bytecode::k_ireturn);
  MemberAdder adder(file);
  adder.add_field(kAccPrivate | kAccStatic, kHandlerName, kHandlerDescriptor);
  for (const std::string_view name : {"startTime", "duration"}) adder.add_field(kAccPrivate | kAccTransient, name, "J");
  for (const std::string_view name : {"begin", "end", "commit"}) adder.add_method(name, "()V", {kReturn});
  for (const std::string_view name : {"isEnabled", "shouldCommit"}) adder.add_method(name, "()Z", {kFalse, kReturnInt});
  return adder.finish();
}

std::vector<uint8_t> without_final_methods(const ClassFile& file) {
  std::vector<uint8_t> bytes(file.bytes().begin(), file.bytes().end());
  for (const MethodInfo& method : file.methods())
    bytes[method.attributes_offset - kFlagsBeforeAttributes + 1] &= ~kAccFinal;
  return bytes;
}

}  // namespace hearth::jfr
