#include "store/symbols.h"

#include <algorithm>

#include "runtime/allocation.h"
#include "store/digests.h"

namespace hearth::store {
namespace {

using opt::Subject;

// What code may hold of a method beyond its address.
uint64_t identity_of(const Method& method) {
  return uint64_t{method.signature_hash} << 32 | static_cast<uint32_t>(method.dispatch);
}

}  // namespace

std::optional<uint32_t> ordinal_of(const Method& method) {
  const std::span<const Method> methods = method.holder->methods();
  const size_t ordinal = (address_of(&method) - address_of(methods.data())) / sizeof(Method);
  return ordinal < methods.size() ? std::optional<uint32_t>(ordinal) : std::nullopt;
}

uint32_t dimensions_of(const Class& cls) { return cls.is_array() ? 1 + dimensions_of(*cls.component) : 0; }

void SymbolWriter::write(Writer& out, const Class& cls) {
  const auto [entry, is_new] = numbers_.try_emplace(&cls.bottom(), classes_.size());
  if (is_new) classes_.push_back(const_cast<Class*>(&cls.bottom()));
  out.number(entry->second);
  out.number(dimensions_of(cls));
}

void SymbolWriter::write(Writer& out, const Method& method) {
  const auto [entry, is_new] = numbers_.try_emplace(&method, methods_.size());
  out.number(entry->second);
  if (!is_new) return;
  methods_.push_back(&method);
  write(method_rows_, *method.holder);
  method_rows_.number(ordinal_of(method).value_or(UINT32_MAX) + 1);
  method_rows_.word(identity_of(method));
}

void SymbolWriter::write(Writer& out, const Subject& subject) {
  out.number(raw(subject.kind));
  switch (subject.kind) {
    case Subject::Kind::kNone: return;
    case Subject::Kind::kBits: return out.number(subject.number);
    case Subject::Kind::kMethod: return write(out, *subject.method());
    case Subject::Kind::kField: out.number(subject.field()->ordinal); return write(out, *subject.field()->holder);
    default: out.number(subject.number); return write(out, *subject.cls());
  }
}

const Class* SymbolWriter::holder_of_static(uint32_t address) const {
  const auto found = std::ranges::find_if(
      classes_, [address](const Class* cls) { return address - cls->mirror.address() < cls->mirror_size; });
  return found != classes_.end() ? *found : nullptr;
}

bool SymbolWriter::write_table(Writer& out) const {
  out.number(classes_.size());
  for (const Class* cls : classes_) out.word(digest_of(*cls));
  out.word(kinship_of(classes_));
  out.number(methods_.size());
  out.append(method_rows_.bytes());
  return std::ranges::all_of(classes_, [](const Class* cls) { return digest_of(*cls) != 0; }) &&
         std::ranges::none_of(methods_, [](const Method* method) { return method->holder->is_array(); });
}

bool SymbolReader::are_classes_loaded(Reader in) {
  for (uint64_t count = in.number(); count > 0; --count) {
    if (!is_loaded(in.word())) return false;
  }
  return true;
}

SymbolReader::SymbolReader(Reader& in, Mutator& m, opt::VmView& vm, LoaderData& context)
    : m_(m),
      vm_(vm),
      context_(context),
      digests_(in.array<uint64_t>()),
      classes_(digests_.size()),
      kinship_(in.word()) {
  methods_.resize(in.number());
  for (MethodRow& row : methods_) {
    row.holder = in.number();
    in.number();  // No dimensions.
    row.ordinal = in.number();
    row.identity = in.word();
  }
}

bool SymbolReader::bind_class(size_t number, const Class& cls) {
  if (classes_[number] == nullptr && digest_of(cls) == digests_[number]) {
    classes_[number] = const_cast<Class*>(&cls);
    vm_.use(cls);
  }
  return classes_[number] == &cls;
}

Class* SymbolReader::class_at(size_t number) {
  if (const Class* found = classes_[number] == nullptr ? find_class(digests_[number], context_) : nullptr)
    bind_class(number, *found);
  return classes_[number];
}

Class* SymbolReader::read_class(Reader& in) {
  Class* cls = class_at(in.number());
  for (uint64_t dimensions = in.number(); dimensions > 0 && cls != nullptr; --dimensions) {
    cls = array_class_of(m_, *cls).value_or_zero();
    if (cls == nullptr) m_.take_exception();
  }
  return cls;
}

Method* SymbolReader::read_method(Reader& in) {
  MethodRow& row = methods_[in.number()];
  if (row.bound != nullptr || row.ordinal == 0 || class_at(row.holder) == nullptr) return row.bound;
  Method& method = classes_[row.holder]->methods()[row.ordinal - 1];
  return row.bound = identity_of(method) == row.identity ? &method : nullptr;
}

std::optional<Subject> SymbolReader::read_subject(Reader& in) {
  Subject subject{static_cast<Subject::Kind>(in.number())};
  if (subject.kind == Subject::Kind::kNone) return subject;
  if (subject.kind == Subject::Kind::kMethod) {
    subject.pointer = read_method(in);
  } else {
    subject.number = static_cast<int64_t>(in.number());
    if (subject.kind == Subject::Kind::kBits) return subject;
    subject.pointer = read_class(in);
  }
  if (subject.pointer == nullptr) return std::nullopt;
  return subject.kind == Subject::Kind::kField ? Subject::of(&subject.cls()->fields[subject.number]) : subject;
}

bool SymbolReader::matches_class(Reader& in, const Class& cls) {
  return bind_class(in.number(), cls.bottom()) && in.number() == dimensions_of(cls);
}

bool SymbolReader::matches(Reader& in, Method& method) {
  MethodRow& row = methods_[in.number()];
  if (row.bound == nullptr && identity_of(method) == row.identity &&
      ordinal_of(method).value_or(UINT32_MAX) + 1 == row.ordinal && bind_class(row.holder, *method.holder)) {
    row.bound = &method;
  }
  return row.bound == &method;
}

bool SymbolReader::matches(Reader& in, const Subject& subject) {
  if (in.number() != raw(subject.kind)) return false;
  switch (subject.kind) {
    case Subject::Kind::kBits: return in.number() == static_cast<uint64_t>(subject.number);
    case Subject::Kind::kMethod: return matches(in, *subject.method());
    case Subject::Kind::kField:
      return in.number() == subject.field()->ordinal && matches_class(in, *subject.field()->holder);
    default: return in.number() == static_cast<uint64_t>(subject.number) && matches_class(in, *subject.cls());
  }
}

bool SymbolReader::finish() {
  for (size_t number = 0; number < classes_.size(); ++number) {
    if (class_at(number) == nullptr) return false;
  }
  return kinship_of(classes_) == kinship_;
}

}  // namespace hearth::store
