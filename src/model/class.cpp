#include "model/class.h"

#include <xxhash.h>

#include <bit>

#include "model/loader_data.h"

namespace hearth {
namespace {

constexpr size_t kMaxScannedMembers = 6;

size_t table_size(size_t member_count) { return std::bit_ceil(member_count + member_count / 2); }

template <class Member>
const uint16_t* make_table(LoaderData& loader, std::span<const Member> members) {
  if (members.size() <= kMaxScannedMembers) return nullptr;
  const std::span<uint16_t> table = loader.make_array<uint16_t>(table_size(members.size()));
  const size_t mask = table.size() - 1;
  for (size_t ordinal = 0; ordinal < members.size(); ++ordinal) {
    size_t at = members[ordinal].signature_hash & mask;
    while (table[at] != 0) at = (at + 1) & mask;
    table[at] = static_cast<uint16_t>(ordinal + 1);
  }
  return table.data();
}

template <class Member, class Matches>
Member* find_member(std::span<Member> members, const uint16_t* table, uint32_t hash, const Matches& matches) {
  if (table == nullptr) {
    for (Member& member : members) {
      if (member.signature_hash == hash && matches(member)) return &member;
    }
    return nullptr;
  }
  const size_t mask = table_size(members.size()) - 1;
  for (size_t at = hash & mask; table[at] != 0; at = (at + 1) & mask) {
    Member& member = members[table[at] - 1];
    if (member.signature_hash == hash && matches(member)) return &member;
  }
  return nullptr;
}

auto has_signature(const Signature& signature) {
  return [&](const auto& member) {
    return member.name() == signature.name && member.descriptor() == signature.descriptor;
  };
}

}  // namespace

Signature::Signature(std::string_view member_name, std::string_view member_descriptor)
    : name(member_name),
      descriptor(member_descriptor),
      hash(static_cast<uint32_t>(XXH3_64bits(name.data(), name.size()) +
                                 31 * XXH3_64bits(descriptor.data(), descriptor.size()))) {}

std::string_view Field::name() const { return holder->file().name(holder->file().field(ordinal)); }
std::string_view Field::descriptor() const { return holder->file().descriptor(holder->file().field(ordinal)); }

bool Field::is_trusted_final() const {
  return is_final() && (is_static() || holder->has(Class::kHidden) || holder->has(Class::kRecord));
}

void ClassVersion::index_members(LoaderData& loader, std::span<const Field> fields) {
  method_table = make_table<Method>(loader, methods);
  field_table = make_table(loader, fields);
}

Method* ClassVersion::find_method(const Signature& signature) const {
  return find_member(methods, method_table, signature.hash, has_signature(signature));
}

PinnedVersion::PinnedVersion(ClassVersion& version) : version_(&version) {
  if (version_->serial != 0) ++version_->storage->pins;
}

PinnedVersion& PinnedVersion::operator=(const PinnedVersion& other) {
  PinnedVersion copy(other);
  std::swap(version_, copy.version_);
  return *this;
}

PinnedVersion::~PinnedVersion() {
  if (version_->serial != 0) --version_->storage->pins;
}

Method* Class::find_declared_method(const Signature& signature) const {
  if (version == nullptr) return nullptr;
  Method* found = version->find_method(signature);
  if (found != nullptr || history == nullptr) return found;
  const auto added =
      std::ranges::find_if(history->added, [&](Method* each) { return has_signature(signature)(*each); });
  return added != history->added.end() ? added->get() : nullptr;
}

std::vector<Method*> Class::declared_methods() const {
  std::vector<Method*> declared;
  declared.reserve(methods().size());
  for (Method& method : methods()) declared.push_back(&method);
  if (history == nullptr) return declared;
  declared.append_range(history->added);
  std::erase_if(declared, [](const Method* method) { return method->is_deleted(); });
  return declared;
}

void Class::for_each_method_version(FunctionRef<void(Method&)> visit) const {
  for (ClassVersion* each = version != nullptr ? &latest_version() : nullptr; each != nullptr; each = each->older) {
    for (Method& method : each->methods) visit(method);
  }
}

Method* Class::find_declared_method_like(const Method& other) const {
  if (version == nullptr) return nullptr;
  return find_member(version->methods, version->method_table, other.signature_hash, [&](const Method& method) {
    return method.name() == other.name() && method.descriptor() == other.descriptor();
  });
}

Field* Class::find_declared_field(const Signature& signature) const {
  if (version == nullptr) return nullptr;
  return find_member(fields, version->field_table, signature.hash, has_signature(signature));
}

std::string Class::external_name() const {
  std::string result = hearth::external_name(name);
  if (bottom().has(kHidden)) result[result.rfind('+')] = '/';
  return result;
}

std::string Class::descriptor() const {
  if (is_primitive()) return {descriptor_letter(element_type)};
  return is_array() ? std::string(name) : "L" + std::string(name) + ";";
}

}  // namespace hearth
