#pragma once

// The optimizer's only window on what can change in the VM. Each answer is recorded as a finding, each that could stop
// being true also as an assumption, and each class that could be unloaded by its loader. What is immutable in classes
// and methods is read directly, and so are profiles, which no result depends on.

#include <optional>
#include <span>
#include <vector>

#include "classfile/instruction.h"
#include "codecache/assumption.h"
#include "model/profile.h"
#include "optimizer/builder/finding.h"
#include "optimizer/code_store.h"
#include "optimizer/il/graph.h"
#include "thread/thread.h"

namespace hearth::opt {

// A snapshot of a TypeProfile, the most frequent class first.
struct SeenTypes {
  struct Row {
    const Class* cls;
    uint32_t count;
  };
  Row rows[2] = {};
  uint32_t row_count = 0;
  uint32_t other_count = 0;
  uint32_t total = 0;
  bool saw_null = false;
};

struct LinkedCall {
  Method* method = nullptr;  // Null if the instruction is not linked yet.
  Node* appendix = nullptr;
};

class VmView {
 public:
  // With a store, it minds which values the application may have computed. It withholds those if `keeps_secrets`.
  // Without a graph it gives no nodes.
  explicit VmView(Mutator& m, Graph* graph = nullptr, CodeStore* store = nullptr, bool keeps_secrets = false)
      : m_(m), graph_(graph), store_(store), keeps_secrets_(keeps_secrets), objects_(m), kept_mirrors_(m) {}

  // Lets a safepoint happen.
  void poll() { m_.poll(); }

  Subject ask(Question question, Subject about, Subject detail = {});

  // The operand of an instruction; null until something has linked it.
  const Class* linked_class(const Method& method, uint16_t index);
  const Field* linked_field(const Method& method, Instruction at);
  LinkedCall linked_call(Method& method, Instruction at);
  Node* linked_constant(const Method& method, Instruction at);
  // What a value declared with this descriptor is known to be.
  Facts declared_facts(const Class& context, std::string_view descriptor);
  bool is_initialized(const Class& cls) { return static_cast<bool>(ask(Question::kIsInitialized, Subject::of(&cls))); }
  void note_uses_monitors(Method& method) { ask(Question::kUsesMonitors, Subject::of(&method)); }

  static bool has_run(const Method& method);
  static const Profile* profile_of(const Method& method);
  static uint32_t trap_count(const Method& method, uint32_t bci, Trap trap);
  SeenTypes seen_types(const Method& method, uint32_t bci);
  SeenTypes seen_types(const TypeProfile& live);
  // Bytes of the method's optimized code; 0 if it has none.
  static uint32_t optimized_size(const Method& method);

  // Null if the call must stay virtual.
  Method* devirtualize(Method& resolved, const Facts& receiver);
  // The version that a call runs now.
  Method& current_version(Method& method);
  Method* selection(const Class& receiver, Method& resolved);
  void note_compiled(Method& method);
  void use(const Class& cls);
  void use(ClassVersion& version);

  // The value that a field or element of a constant will always have, or null.
  Node* constant_field(Node* holder, const Field& field);
  Node* constant_element(Node* array, BasicType type, int64_t index);
  Node* constant_length(Node* array);
  // What invokeBasic of a method handle, or linkTo* of a MemberName, calls; null unless that is a constant.
  Method* target_of_handle(Node* handle);
  Method* target_of_member(Node* member_name);

  std::span<const Ref> objects() const { return objects_; }
  // The loader whose root leads to it: the object lives as long as that does anyway.
  LoaderData& owner_of_object(size_t index) const { return *origins_[index].owner; }
  std::span<const Assumption> assumptions() const { return assumptions_; }
  std::span<const Finding> findings() const { return findings_; }  // Only with a store.
  bool has_told_secrets() const { return has_told_secrets_; }
  // The root and what it inlines.
  std::span<const LowPtr<Method>> compiled_methods() const { return compiled_methods_; }
  // Those that can be unloaded, and that between them keep alive every class that the code names.
  std::span<LoaderData* const> loaders() const { return loaders_; }

 private:
  // How an object was reached.
  struct Origin {
    LoaderData* owner;
    const Class* literal_in = nullptr;  // It is, or is part of, a string in this class's pool.
    bool is_of_library = false;         // A static field of the JDK leads to it, through no string.
    int stable_dimensions = 0;
  };

  // vm_answers.cpp
  Subject answer(Question question, Subject about, Subject detail);
  Subject answer_for_instruction(Question question, Method& method, Instruction at);
  Subject unique_target_of(Class& context, Method& resolved);
  Subject fixed_field(Subject holder, const Field& field);
  Subject fixed_element(Subject array, BasicType type, int64_t index);
  Subject read(Subject holder, BasicType type, int64_t offset, Origin origin, bool needs_non_default);
  Subject handle_target(Ref handle);
  Subject object_constant(Ref object, Origin origin);
  Ref object_of(Subject subject) const;
  Origin origin_of(Subject subject) const;
  bool is_secret(const Finding& finding) const;
  void assume(const Assumption& assumption);

  Subject ask_of_constant(Question question, Node* node, Subject detail = {});
  Node* node_for(Subject value, Type type);

  Mutator& m_;
  Graph* graph_;
  CodeStore* store_;
  bool keeps_secrets_;
  bool has_told_secrets_ = false;
  RootedVector objects_;
  RootedVector kept_mirrors_;
  std::vector<Origin> origins_;
  std::vector<Assumption> assumptions_;
  std::vector<Finding> findings_;
  std::vector<LowPtr<Method>> compiled_methods_;
  std::vector<LoaderData*> loaders_;
  std::vector<PinnedVersion> versions_;
};

// Whether nothing can change the field once its object is constructed.
bool is_immutable(const Field& field);

}  // namespace hearth::opt
