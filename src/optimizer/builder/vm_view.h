#pragma once

// The optimizer's only window on what can change in the VM. Each answer that could stop being true is recorded as an
// assumption, each object as a path from a root, and each class that could be unloaded by its loader. What is
// immutable in classes and methods is read directly.

#include <optional>
#include <span>
#include <vector>

#include "classfile/instruction.h"
#include "codecache/assumption.h"
#include "model/profile.h"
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
  VmView(Mutator& m, Graph& graph) : m_(m), graph_(graph), objects_(m), kept_mirrors_(m) {}

  // Lets a safepoint happen.
  void poll() { m_.poll(); }

  // The operand of an instruction; null until something has linked it.
  static const Class* linked_class(const Method& method, uint16_t index);
  static const Field* linked_field(const Method& method, Instruction at);
  LinkedCall linked_call(Method& method, Instruction at);
  Node* linked_constant(const Method& method, Instruction at);
  // What a value declared with this descriptor is known to be.
  static Facts declared_facts(const Class& context, std::string_view descriptor);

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
  void note_inlined(Method& method);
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
  std::span<const ConstantOrigin> origins() const { return origins_; }
  std::span<const Assumption> assumptions() const { return assumptions_; }
  std::span<const LowPtr<Method>> inlined() const { return inlined_; }
  // Those that can be unloaded, and that between them keep alive every class that the code names.
  std::span<LoaderData* const> loaders() const { return loaders_; }

 private:
  Ref object_of(Node* node) const;
  Node* object_constant(Ref object, ConstantOrigin origin, int stable_dimensions = 0);
  Node* read(Node* holder, BasicType type, int64_t offset, int stable_dimensions, bool needs_non_default);
  void assume(const Assumption& assumption);

  Mutator& m_;
  Graph& graph_;
  RootedVector objects_;
  RootedVector kept_mirrors_;
  std::vector<ConstantOrigin> origins_;
  std::vector<int> stable_dimensions_;
  std::vector<Assumption> assumptions_;
  std::vector<LowPtr<Method>> inlined_;
  std::vector<LoaderData*> loaders_;
  std::vector<PinnedVersion> versions_;
};

// Whether nothing can change the field once its object is constructed.
bool is_immutable(const Field& field);

}  // namespace hearth::opt
