#include "runtime/redefinition.h"

#include <algorithm>

#include "base/lock.h"
#include "heap/heap.h"
#include "model/known.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/loading/definition.h"
#include "runtime/redefinition/compatibility.h"
#include "runtime/redefinition/versions.h"

namespace hearth {
namespace {

class Claim;
constinit Immortal<Guarded<std::vector<const Claim*>, Rank::kService>> claims;
constinit Condition claim_ended;

// Lets one thread at a time redefine a class, or the slower of two retransformations would undo the other.
// A transformer may itself redefine the class.
class Claim {
 public:
  Claim(Mutator& m, std::span<const NewDefinition> definitions) : thread_(m) {
    for (const NewDefinition& each : definitions) classes_.push_back(each.cls);
    std::ranges::sort(classes_);
    const Blocked blocked(m);
    auto held = claims->lock();
    while (std::ranges::any_of(*held, [this](const Claim* other) { return conflicts_with(*other); }))
      held.wait(claim_ended);
    held->push_back(this);
  }
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim() {
    std::erase(*claims->lock(), this);
    claim_ended.notify_all();
  }

  bool has_twice(Class* cls) const {
    const auto [first, end] = std::equal_range(classes_.begin(), classes_.end(), cls);
    return end - first > 1;
  }

 private:
  bool conflicts_with(const Claim& other) const {
    return &other.thread_ != &thread_ && std::ranges::any_of(other.classes_, [this](Class* cls) {
      return std::ranges::binary_search(classes_, cls);
    });
  }

  const Thread& thread_;
  std::vector<Class*> classes_;
};

Refusal refusal_for_exception(Mutator& m, Refusal otherwise) {
  const Refusal refusal = is_pending(m, Known::kOutOfMemoryError)               ? Refusal::kOutOfMemory
                          : is_pending(m, Known::kUnsupportedClassVersionError) ? Refusal::kVersion
                                                                                : otherwise;
  m.take_exception();
  return refusal;
}

Refusal parse(Class& cls, const ClassBytes& bytes, ParseResult& parsed) {
  parsed = parse_class_file(bytes.current(), parse_options_for(*cls.loader, cls.name));
  if (parsed.error)
    return parsed.error->kind == ParseErrorKind::kUnsupportedClassVersionError ? Refusal::kVersion : Refusal::kFormat;
  return ClassFile(bytes.current().data(), parsed.index.data()).name() == cls.name ? Refusal::kNone : Refusal::kName;
}

Refusal transform_and_parse(Mutator& m, Class& cls, bool retransforms, ClassBytes& bytes, ParseResult& parsed) {
  const Handle domain(&cls.mirror.field<Ref>(field::Class_protectionDomain.offset));
  if (agent_listener != nullptr)
    agent_listener->transform(m, {*cls.loader, cls.name, domain, &cls, retransforms}, bytes);
  const Refusal refusal = parse(cls, bytes, parsed);
  if (refusal != Refusal::kNone || vm_transformer == nullptr) return refusal;
  Result<std::vector<uint8_t>> changed = vm_transformer->transform(
      m, *cls.loader, ClassFile(bytes.current().data(), parsed.index.data()), cls.super, &cls);
  if (!changed.ok()) return refusal_for_exception(m, Refusal::kFormat);
  if (changed.value().empty()) return Refusal::kNone;
  bytes.replace(std::move(changed).value());
  return parse(cls, bytes, parsed);
}

std::span<const uint8_t> untransformed_bytes(const ClassVersion& version) {
  return version.untransformed.empty() ? version.file.bytes() : version.untransformed;
}

// Appends the version that the class is to have. Nothing else can see it yet.
Refusal prepare(Mutator& m, const NewDefinition& definition, bool retransforms, const Claim& claim,
                std::vector<NewVersion>& versions) {
  Class& cls = *definition.cls;
  if (load_acquire(cls.state) == ClassState::kErroneous) return Refusal::kInvalidClass;
  if (!link_class(m, cls).ok()) {
    return refusal_for_exception(m,
                                 is_pending(m, Known::kVerifyError) ? Refusal::kVerification : Refusal::kInvalidClass);
  }
  const PinnedVersion latest(cls.latest_version());
  ClassBytes bytes(retransforms ? untransformed_bytes(*latest) : definition.bytes);
  ParseResult parsed;
  if (const Refusal refusal = transform_and_parse(m, cls, retransforms, bytes, parsed); refusal != Refusal::kNone)
    return refusal;
  if (std::ranges::equal(bytes.current(), latest->file.bytes()) &&
      std::ranges::equal(bytes.to_keep(), latest->untransformed) && &*latest == &cls.latest_version() &&
      !claim.has_twice(&cls)) {
    versions.push_back({&cls, latest});
    return Refusal::kNone;
  }
  if (!make_room_for_metadata(m, bytes.current().size()).ok()) return refusal_for_exception(m, Refusal::kOutOfMemory);
  versions.push_back({&cls, make_version(cls, bytes, parsed.index)});
  ClassVersion& version = *versions.back().version;
  if (const Refusal refusal = find_incompatibility(cls, version); refusal != Refusal::kNone) return refusal;
  return verify_version(m, cls, version).ok() ? Refusal::kNone : refusal_for_exception(m, Refusal::kVerification);
}

Refusal redefine(Mutator& m, std::span<const NewDefinition> definitions, bool retransforms) {
  if (!std::ranges::all_of(definitions, [](const NewDefinition& each) { return is_modifiable(*each.cls); }))
    return Refusal::kUnmodifiable;
  const Claim claim(m, definitions);
  std::vector<NewVersion> versions;
  for (const NewDefinition& definition : definitions) {
    if (const Refusal refusal = prepare(m, definition, retransforms, claim, versions); refusal != Refusal::kNone)
      return refusal;
  }
  install_versions(StoppedWorld(m), versions);
  return Refusal::kNone;
}

}  // namespace

bool is_modifiable(const Class& cls) { return cls.version != nullptr && !cls.has(Class::kHidden); }

Refusal redefine_classes(Mutator& m, std::span<const NewDefinition> definitions) {
  return redefine(m, definitions, false);
}

Refusal retransform_classes(Mutator& m, std::span<Class* const> classes) {
  std::vector<NewDefinition> definitions;
  for (Class* cls : classes) definitions.push_back({cls, {}});
  return redefine(m, definitions, true);
}

}  // namespace hearth
