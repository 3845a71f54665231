// A class's index, and what its verification depended on: the classes that were loaded for it, and their kinship.

#include "store/stored_classes.h"

#include <xxhash.h>

#include <algorithm>

#include "runtime/agent_listener.h"
#include "runtime/loading/jdk_files.h"
#include "runtime/loading/loaders.h"
#include "store/digests.h"
#include "store/entries.h"
#include "store/provenance.h"

namespace hearth::store {
namespace {

// Looking up a smaller one takes as long as verifying it.
constexpr size_t kLeastBytesToKeepVerification = 500;
// A program that has dropped so many classes may generate them for ever, and each entry takes memory until the exit.
constexpr uint64_t kUnloadedClassesUntilChurn = 2000;

std::string_view as_text(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

uint64_t kinship_with(Class& cls, std::span<Class* const> consulted) {
  std::vector<Class*> all{&cls};
  for (Class* each : consulted) all.push_back(const_cast<Class*>(&each->bottom()));
  for (Class* super = cls.super; super != nullptr; super = super->super) all.push_back(super);
  return kinship_of(all);
}

class StoredClasses final : public ClassStore {
 public:
  explicit StoredClasses(bool keeps_classes) : keeps_classes_(keeps_classes) {}

  Recognized recognize(Bytes bytes, bool is_in_image, const ParseOptions& options) override {
    const uint64_t how = (options.trusted ? 1 : 0) | (options.enable_preview ? 2 : 0) |
                         (options.honour_vm_annotations ? 4 : 0) | (options.relax_names ? 8 : 0) |
                         (options.honour_contended ? 16 : 0);
    const uint64_t digest = is_in_image ? hash_of({offset_in_image(bytes.data()), how})
                                        : XXH3_64bits_withSeed(bytes.data(), bytes.size(), how);
    const Bytes index = keeps_classes_ ? find(key_for(Kind::kClassIndex, digest)) : Bytes();
    return {digest, {reinterpret_cast<const uint32_t*>(index.data()), index.size() / sizeof(uint32_t)}};
  }

  void note_defined(Class& cls, const Recognized& recognized, const ClassDefinition& definition) override {
    const bool is_generated = !cls.has(Class::kTrusted) && !claims_file(definition);
    if (is_generated && unloaded_classes() > kUnloadedClassesUntilChurn) return;
    assign_digest(cls, recognized.digest);
    if (!find(key_for(Kind::kHasCode, cls.digest)).empty()) std::atomic_ref(cls.flags).fetch_or(Class::kHasStoredCode);
    if (!is_recording()) return;
    note_source(cls, definition);
    // An index has only offsets and flags, but one of a generated class would hardly be used again.
    if (keeps_classes_ && recognized.index.empty() && !cls.has(Class::kHidden) && !is_generated) {
      put(key_for(Kind::kClassIndex, recognized.digest), bytes_of(cls.file().index()));
    }
  }

  Result<bool> replay_verification(Mutator& m, Class& cls) override {
    // A digest is no defence against a class that is made to collide.
    if (!is_worth_keeping(cls) || has_security_manager()) return false;
    const Bytes entry = find(key_for(Kind::kVerification, cls.digest));
    if (entry.empty()) return false;
    Reader in(entry);
    std::vector<Class*> consulted(in.number());
    for (Class*& each : consulted) {
      const size_t offset = in.number();
      const std::string_view name = offset != 0 ? as_text(cls.file().bytes()).substr(offset, in.number()) : in.text();
      each = TRY(load_class_from(m, cls, name));
      if (digest_of(each->bottom()) != in.word()) return false;
    }
    return kinship_with(cls, consulted) == in.word();
  }

  // A name is kept as its place in the class's own bytes, since it may be the application's data.
  void note_verified(Class& cls, std::span<Class* const> consulted) override {
    if (!is_worth_keeping(cls) || !is_recording()) return;
    Writer out;
    out.number(consulted.size());
    for (const Class* each : consulted) {
      const bool is_spelled = each->bottom().has(Class::kTrusted) || each->bottom().is_primitive();
      const size_t offset = is_spelled ? 0 : as_text(cls.file().bytes()).find(each->name);
      if (offset == std::string_view::npos || digest_of(each->bottom()) == 0) return;
      out.number(offset);
      is_spelled ? out.text(each->name) : out.number(each->name.size());
      out.word(digest_of(each->bottom()));
    }
    out.word(kinship_with(cls, consulted));
    put(key_for(Kind::kVerification, cls.digest), out.bytes());
  }

  // An agent is shown the library's own.
  Bytes forms_class(std::string_view name) override {
    const bool may_be_one = keeps_classes_ && name.starts_with("java/lang/invoke/") && agent_listener == nullptr;
    return may_be_one ? find(key_of_forms_class(name)) : Bytes();
  }

 private:
  bool is_worth_keeping(const Class& cls) const {
    return keeps_classes_ && digest_of(cls) != 0 && cls.file().bytes().size() >= kLeastBytesToKeepVerification;
  }

  bool keeps_classes_;
};

}  // namespace

ClassStore& stored_classes(bool keeps_classes) {
  static Immortal<StoredClasses> store(keeps_classes);
  return *store;
}

}  // namespace hearth::store
