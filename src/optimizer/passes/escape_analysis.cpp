// Partial escape analysis, after Stadler, Wuerthinger and Moessenboeck (CGO 2014).
//
// One walk in reverse postorder carries, for each allocation, either its fields (it is *virtual*) or the node that
// has since allocated it. An object is allocated where it first escapes, at the latest checkpoint, with its fields
// as they are by then. The walk guesses that loops leave virtual objects alone. A wrong guess is noted and the walk
// starts over, so it only records its edits, and the last one's are applied.

#include <algorithm>
#include <set>
#include <tuple>

#include "model/class.h"
#include "optimizer/il/simplify.h"
#include "optimizer/passes/passes.h"
#include "runtime/boxing.h"
#include "runtime/debugging.h"

namespace hearth::opt {
namespace {

constexpr int kMaxWalks = 8;
constexpr size_t kMaxTrackedObjects = 64;
constexpr int64_t kMaxVirtualArrayLength = 16;

bool is_allocation(const Node* node) {
  return node->op == Op::kNewInstance || node->op == Op::kNewArray || node->op == Op::kBox;
}

struct FieldValue {
  int64_t offset;
  BasicType type;
  uint8_t location;
  Node* value;  // The allocation itself, if that is a tracked object.
};

struct ObjectState {
  Node* allocation;
  Node* real = nullptr;
  std::span<const FieldValue> fields = {};  // Those that have been stored to. Shared, so never changed in place.
  uint32_t lock_count = 0;

  bool is_virtual() const { return real == nullptr; }
  const FieldValue* field_at(int64_t offset) const {
    const auto found = std::ranges::find(fields, offset, &FieldValue::offset);
    return found != fields.end() ? &*found : nullptr;
  }
};

struct PathState {
  std::vector<ObjectState> objects;
  Node* checkpoint = nullptr;
  std::vector<Node*> nodes;  // What the block is to hold, but for its terminator.
  std::vector<Node*> new_phis;

  ObjectState* find(const Node* allocation) {
    const auto found = std::ranges::find(objects, allocation, &ObjectState::allocation);
    return found != objects.end() ? &*found : nullptr;
  }
};

// What earlier walks have found out.
struct Lessons {
  // A loop header, an allocation, and the offset, type and location of one of its fields.
  using VaryingField = std::tuple<const Block*, const Node*, int64_t, BasicType, uint8_t>;

  std::set<const Node*> never_virtual;
  std::set<std::pair<const Block*, const Node*>> real_in_loop;
  std::set<VaryingField> varying_fields;

  size_t size() const { return never_virtual.size() + real_in_loop.size() + varying_fields.size(); }
};

// The index of the last block in which each value may be needed.
SideTable<uint32_t> find_last_uses(Graph& graph) {
  const SideTable<uint32_t> last(graph.arena, graph.node_count());
  const auto use = [&](Node* value, const Block* block) {
    if (value->type != Type::kRef || value->block == nullptr) return;
    uint32_t index = block->index;
    for (const Loop* loop = block->loop; loop != nullptr && !loop->contains(value); loop = loop->parent)
      index = loop->last_index;
    last[value] = std::max(last[value], index);
    last[base_of(value)] = std::max(last[base_of(value)], index);
  };
  for (const Block* block : graph.blocks) {
    for (const Node* phi : block->phis) {
      for (size_t index = 0; index < phi->input_count; ++index) use(phi->input(index), block->predecessors[index]);
    }
    for (const Node* node : block->nodes) {
      for (Node* input : node->inputs()) use(input, block);
      if (node->state != nullptr) for_each_state_value(node->state, [&](Node* value) { use(value, block); });
    }
  }
  return last;
}

class Walk {
 public:
  Walk(Graph& graph, Lessons& lessons, const SideTable<uint32_t>& last_uses)
      : graph_(graph),
        lessons_(lessons),
        last_uses_(last_uses),
        stands_for_(graph.arena, last_uses.size()),
        needed_until_(graph.arena, last_uses.size()),
        states_(graph.blocks.size()),
        loop_entries_(graph.blocks.size()) {}

  // False if an object had to be allocated where there is no checkpoint.
  bool run() {
    for (Block* block : graph_.blocks) {
      PathState& state = states_[block->index];
      enter(block, state);
      for (Node* node : block->nodes) visit(node, state);
      if (block->successors.size() == 1 && block->successors[0]->index <= block->index)
        close_loop(block->successors[0], state);
    }
    return !stuck_;
  }

  void apply() {
    for (const auto& [slot, value] : edits_) *slot = value;
    for (const auto& [node, holds] : decided_) {
      node->condition = holds ? Condition::kEqual : Condition::kNotEqual;  // For the next pass to fold.
      node->input(0) = node->input(1) = graph_.int_constant(0);
    }
    for (Block* block : graph_.blocks) {
      PathState& state = states_[block->index];
      std::erase_if(block->phis, [&](const Node* phi) { return stands_for_[phi] != nullptr; });
      block->phis.append_range(state.new_phis);
      state.nodes.push_back(block->terminator());
      block->nodes.clear();
      for (Node* node : state.nodes) Graph::append(block, node);
    }
  }

 private:
  Node* resolve(Node* value) const {
    return stands_for_.covers(value) && stands_for_[value] != nullptr ? stands_for_[value] : value;
  }
  bool is_tracked(const Node* value) const { return stands_for_.covers(value) && stands_for_[value] == value; }
  ObjectState* virtual_object(Node* value, PathState& state) const {
    ObjectState* object = is_tracked(resolve(value)) ? state.find(resolve(value)) : nullptr;
    return object != nullptr && object->is_virtual() ? object : nullptr;
  }
  void stand_for(Node* node, Node* value) {
    stands_for_[node] = value;
    if (is_tracked(value)) needed_until_[value] = std::max(needed_until_[value], last_uses_[node]);
  }
  Node* zero(BasicType type) const { return graph_.constant(type_of(type), 0); }

  // States.

  struct Describing {
    PathState& state;
    std::vector<std::pair<const Node*, Node*>> objects = {};
  };

  Node* describe_value(Node* value, Describing& context) {
    value = resolve(value);
    if (!is_tracked(value)) return value;
    const ObjectState& object = *context.state.find(value);
    if (!object.is_virtual()) return object.real;
    for (const auto& [allocation, description] : context.objects) {
      if (allocation == value) return description;
    }
    const size_t first_field = value->op == Op::kNewArray ? 1 : 0;
    Node* description = graph_.make_with_inputs(Op::kVirtualObject, Type::kRef, first_field + object.fields.size());
    description->subject = value->subject;
    description->value = std::ssize(context.objects);
    context.objects.emplace_back(value, description);
    if (first_field != 0) description->input(0) = base_of(resolve(value->input(0)));
    for (size_t index = 0; index < object.fields.size(); ++index) {
      const FieldValue& field = object.fields[index];
      Node* entry = graph_.make(Op::kVirtualField, Type::kVoid, {describe_value(field.value, context)});
      entry->value = field.offset;
      entry->memory_type = field.type;
      description->input(first_field + index) = entry;
    }
    return description;
  }

  Node* describe_frame(Node* frame, Describing& context) {
    if (frame == nullptr) return nullptr;
    Node* caller = describe_frame(frame->state, context);
    const auto changes = [&](Node* value) {
      return value != nullptr && stands_for_.covers(value) && stands_for_[value] != nullptr;
    };
    if (caller == frame->state && std::ranges::none_of(frame->inputs(), changes)) return frame;
    Node* copy = graph_.clone(*frame);
    copy->state = caller;
    for (Node*& input : copy->inputs()) {
      if (input != nullptr) input = describe_value(input, context);
    }
    return copy;
  }

  Node* describe(Node* frame, PathState& state) {
    Describing context{state};
    return describe_frame(frame, context);
  }

  // Allocation.

  Node* make_store(Node* holder, const FieldValue& field, Node* value) {
    const bool is_array = holder->op == Op::kNewArray;
    const auto index = static_cast<int32_t>((field.offset - kArrayElementsOffset) / size_of(field.type));
    Node* store = is_array ? graph_.make(Op::kStoreElement, Type::kVoid, {holder, graph_.int_constant(index), value})
                           : graph_.make(Op::kStoreField, Type::kVoid, {holder, value});
    store->memory_type = field.type;
    store->location = field.location;
    store->value = is_array ? 0 : field.offset;
    return store;
  }

  // What an object refers to comes first, so that its own stores follow its allocation and need no barrier.
  void allocate(Node* allocation, PathState& state, Node* frame, std::vector<Node*>& unfinished,
                std::vector<std::pair<Node*, FieldValue>>& late) {
    if (state.find(allocation)->lock_count != 0) lessons_.never_virtual.insert(allocation);
    unfinished.push_back(allocation);
    const std::span<const FieldValue> fields = state.find(allocation)->fields;
    for (const FieldValue& field : fields) {
      if (virtual_object(field.value, state) != nullptr && !std::ranges::contains(unfinished, field.value)) {
        allocate(field.value, state, frame, unfinished, late);
      }
    }
    Node* real = graph_.clone(*allocation);
    real->state = frame;
    if (real->op == Op::kNewArray) real->input(0) = base_of(resolve(real->input(0)));
    state.nodes.push_back(real);
    state.find(allocation)->real = real;
    if (real->op == Op::kBox) {
      real->input(0) = state.find(allocation)->field_at(real->value)->value;
      return;
    }
    for (const FieldValue& field : fields) {
      if (field.value->is_constant() && field.value->value == 0) continue;
      if (virtual_object(field.value, state) != nullptr) {
        late.emplace_back(real, field);
        continue;
      }
      state.nodes.push_back(make_store(real, field, real_value(field.value, state)));
      state.nodes.back()->flags |= Node::kNeedsNoBarrier;
    }
  }

  Node* real_value(Node* value, PathState& state) {
    value = resolve(value);
    if (!is_tracked(value)) return value;
    if (state.find(value)->is_virtual()) {
      stuck_ |= state.checkpoint == nullptr;
      std::vector<Node*> unfinished;
      std::vector<std::pair<Node*, FieldValue>> late;
      allocate(value, state, describe(state.checkpoint, state), unfinished, late);
      for (const auto& [holder, field] : late)
        state.nodes.push_back(make_store(holder, field, real_value(field.value, state)));
    }
    return state.find(value)->real;
  }

  // Nodes.

  void set_field(ObjectState& object, const FieldValue& field) {
    const FieldValue* old = object.field_at(field.offset);
    const std::span<FieldValue> fields =
        graph_.arena.make_array<FieldValue>(object.fields.size() + (old != nullptr ? 0 : 1));
    std::ranges::copy(object.fields, fields.begin());
    (old != nullptr ? fields[old - object.fields.data()] : fields.back()) = field;
    object.fields = fields;
  }

  bool start_tracking(Node* node, PathState& state) {
    if (has_given_class(*node)) return false;
    if (node->op == Op::kNewArray) {
      const Node* length = base_of(resolve(node->input(0)));
      if (!length->is_constant() || length->integer() < 0 || length->integer() > kMaxVirtualArrayLength) return false;
    }
    const bool is_ordinary = node->op == Op::kNewArray || node->subject_class().kind == ClassKind::kInstance;
    if (!is_ordinary || state.objects.size() >= kMaxTrackedObjects || lessons_.never_virtual.contains(node))
      return false;
    stands_for_[node] = node;
    needed_until_[node] = last_uses_[node];
    state.objects.push_back({node});
    if (node->op == Op::kBox) {
      const BasicType type = is_wide(node->input(0)->type) ? BasicType::kLong : BasicType::kInt;
      set_field(state.objects.back(), {node->value, type, kImmutableLocation, resolve(node->input(0))});
      set_field(state.objects.back(), {kBoxCacheOffset, BasicType::kReference, kImmutableLocation, node->input(1)});
    }
    return true;
  }

  std::optional<int64_t> offset_accessed(const Node& access, const ObjectState& object) const {
    const Class& cls = object.allocation->subject_class();
    if (access.op == Op::kLoadField || access.op == Op::kStoreField) {
      return !cls.is_array() && access.value < cls.instance_size ? std::optional(access.value) : std::nullopt;
    }
    const Node* index = base_of(resolve(base_of(access.input(1))));
    if (!cls.is_array() || !index->is_constant() || size_of(access.memory_type) != size_of(cls.element_type))
      return std::nullopt;
    const bool is_in_range =
        index->integer() >= 0 && index->integer() < base_of(resolve(object.allocation->input(0)))->integer();
    return is_in_range ? std::optional(kArrayElementsOffset + index->integer() * size_of(access.memory_type))
                       : std::nullopt;
  }

  bool access_virtual(Node* node, ObjectState& object, PathState& state) {
    const std::optional<int64_t> offset = offset_accessed(*node, object);
    if (!offset) return false;
    if (node->has(kReads)) {
      const FieldValue* field = object.field_at(*offset);
      stand_for(node, field != nullptr ? field->value : zero(node->memory_type));
      return true;
    }
    Node* value = resolve(node->inputs().back());
    if (size_of(node->memory_type) < sizeof(int32_t) && node->memory_type != BasicType::kBoolean) {
      Node* narrowed = graph_.make(Op::kNarrow, Type::kI32, {value});
      narrowed->memory_type = node->memory_type;
      value = simplify(graph_, narrowed, [](Node* part) { return part; });
      if (value == narrowed) state.nodes.push_back(narrowed);
    }
    set_field(object, {*offset, node->memory_type, node->location, value});
    return true;
  }

  std::optional<bool> decide(const Node& node, PathState& state) {
    Node* left = resolve(node.input(0));
    Node* right = resolve(node.input(1));
    if (virtual_object(left, state) == nullptr && virtual_object(right, state) == nullptr) return std::nullopt;
    const auto may_be_cached = [](const Node* box, const Node* other) {
      return box->op == Op::kBox && other != box && !other->is_constant();
    };
    if (node.condition <= Condition::kNotEqual && (may_be_cached(left, right) || may_be_cached(right, left)))
      return std::nullopt;
    if (node.condition <= Condition::kNotEqual) return (left == right) == (node.condition == Condition::kEqual);
    return evaluate({node.condition, left, right}, left->facts);
  }

  // Says whether the node is gone.
  bool fold(Node* node, PathState& state) {
    if (is_allocation(node)) return start_tracking(node, state);
    if (node->input_count == 0) return false;
    Node* first = resolve(node->input(0));
    // A path that only now turns out to be dead may take the object for one of another class.
    if (node->op == Op::kRefine && is_tracked(first) && node->facts.cls != nullptr &&
        !first->subject_class().is_subtype_of(*node->facts.cls)) {
      stand_for(node, graph_.null());
      return true;
    }
    if ((node->op == Op::kRefine && is_tracked(first)) || (node->op == Op::kGuard && decide(*node, state) == true)) {
      stand_for(node, first);
      return true;
    }
    ObjectState* object = virtual_object(first, state);
    if (object == nullptr) return false;
    if (node->has(kReads | kWritesLocation)) return access_virtual(node, *object, state);
    switch (node->op) {
      case Op::kArrayLength:
        if (first->op != Op::kNewArray) return false;
        stand_for(node, base_of(resolve(first->input(0))));
        return true;
      case Op::kClassOf: stand_for(node, graph_.class_constant(first->subject_class())); return true;
      case Op::kLock:
        if (first->op == Op::kBox) return false;  // Other threads may know it from the cache.
        ++object->lock_count;
        return true;
      case Op::kUnlock: --object->lock_count; return true;
      default: return false;
    }
  }

  void edit(Node*& slot, Node* value) {
    if (slot != value) edits_.emplace_back(&slot, value);
  }

  void visit(Node* node, PathState& state) {
    if (!fold(node, state)) {
      size_t first_input = 0;
      if (const std::optional<bool> holds =
              node->has(kTests) && node->op != Op::kGuard ? decide(*node, state) : std::nullopt) {
        decided_.emplace_back(node, *holds);
        first_input = 2;
      }
      for (Node*& input : node->inputs().subspan(first_input)) edit(input, real_value(input, state));
      if (node->state != nullptr) edit(node->state, describe(node->state, state));
      if (!node->has(kTerminator)) state.nodes.push_back(node);
    }
    if (node->op == Op::kCheckpoint) state.checkpoint = node->state;
    if (node->has(kHasEffect)) state.checkpoint = nullptr;
  }

  // Control flow.

  // Keeps the objects that later code can reach.
  void forget_dead(PathState& state, uint32_t block_index) {
    if (state.objects.empty()) return;
    std::vector<const Node*> live;
    const auto keep = [&](Node* value) {
      value = resolve(value);
      if (is_tracked(value) && !std::ranges::contains(live, value)) live.push_back(value);
    };
    for (const ObjectState& object : state.objects) {
      if (needed_until_[object.allocation] >= block_index) keep(object.allocation);
    }
    if (state.checkpoint != nullptr) for_each_state_value(state.checkpoint, keep);
    for (size_t index = 0; index < live.size(); ++index) {
      const ObjectState* object = state.find(live[index]);
      if (object == nullptr || !object->is_virtual()) continue;
      for (const FieldValue& field : object->fields) keep(field.value);
    }
    std::erase_if(state.objects,
                  [&](const ObjectState& object) { return !std::ranges::contains(live, object.allocation); });
  }

  Node* make_phi(Block* block, Type type, size_t input_count) {
    Node* phi = graph_.make_with_inputs(Op::kPhi, type, input_count);
    phi->block = block;
    states_[block->index].new_phis.push_back(phi);
    return phi;
  }

  void enter(Block* block, PathState& state) {
    if (block->predecessors.empty()) return;
    if (block->is_loop_header()) return open_loop(block, state);
    if (block->predecessors.size() > 1) return merge(block, state);
    const PathState& before = states_[block->predecessors[0]->index];
    state.objects = before.objects;
    state.checkpoint = before.checkpoint;
    if (state.objects.size() > kMaxTrackedObjects / 4) forget_dead(state, block->index);
  }

  Node* field_or_zero(PathState& state, const Node* allocation, const FieldValue& like) {
    const FieldValue* field = state.find(allocation)->field_at(like.offset);
    return field != nullptr ? field->value : zero(like.type);
  }

  // The objects of a merge, each with the fields of all its versions. Allocates in the predecessors what cannot stay
  // virtual, and says whether there was any.
  bool gather(Block* block, std::span<PathState* const> paths, PathState& merged) {
    bool allocated = false;
    const auto make_real = [&](FunctionRef<Node*(size_t)> value_on) {
      for (size_t index = 0; index < paths.size(); ++index) {
        if (virtual_object(value_on(index), *paths[index]) == nullptr) continue;
        real_value(value_on(index), *paths[index]);
        allocated = true;
      }
    };
    const auto make_real_unless_same = [&](FunctionRef<Node*(size_t)> value_on) {
      for (size_t index = 1; index < paths.size(); ++index) {
        if (resolve(value_on(index)) == resolve(value_on(0))) continue;
        make_real(value_on);
        return false;
      }
      return true;
    };
    for (Node* phi : block->phis) {
      if (phi->type == Type::kRef && make_real_unless_same([&](size_t index) { return phi->input(index); }) &&
          is_tracked(resolve(phi->input(0)))) {
        stand_for(phi, resolve(phi->input(0)));
      }
    }
    merged.objects.clear();
    for (const ObjectState& object : paths[0]->objects) {
      if (!std::ranges::all_of(paths, [&](PathState* path) { return path->find(object.allocation) != nullptr; }))
        continue;
      ObjectState all = object;
      for (PathState* path : paths) {
        const ObjectState& version = *path->find(object.allocation);
        if (!version.is_virtual()) all.real = version.real;
        if (version.fields.data() == all.fields.data()) continue;
        for (const FieldValue& field : version.fields) {
          const FieldValue* known = all.field_at(field.offset);
          if (known == nullptr || known->value != field.value)
            set_field(all, {field.offset, field.type, field.location, zero(field.type)});
        }
      }
      merged.objects.push_back(all);
    }
    forget_dead(merged, block->index);
    for (const ObjectState& object : merged.objects) {
      if (!object.is_virtual()) {
        make_real([&](size_t /*index*/) { return object.allocation; });
        continue;
      }
      for (const FieldValue& field : object.fields) {
        make_real_unless_same([&](size_t index) { return field_or_zero(*paths[index], object.allocation, field); });
      }
    }
    return allocated;
  }

  Node* merge_values(Block* block, std::span<PathState* const> paths, FunctionRef<Node*(PathState&)> value_on) {
    Node* first = value_on(*paths[0]);
    if (std::ranges::all_of(paths, [&](PathState* path) { return value_on(*path) == first; })) return first;
    Node* phi = make_phi(block, first->type, paths.size());
    for (size_t index = 0; index < paths.size(); ++index)
      phi->input(index) = real_value(value_on(*paths[index]), *paths[index]);
    return phi;
  }

  void merge(Block* block, PathState& merged) {
    std::vector<PathState*> paths;
    for (const Block* predecessor : block->predecessors) paths.push_back(&states_[predecessor->index]);
    const bool shares_checkpoint =
        std::ranges::all_of(paths, [&](const PathState* path) { return path->checkpoint == paths[0]->checkpoint; });
    merged.checkpoint = shares_checkpoint ? paths[0]->checkpoint : nullptr;
    while (gather(block, paths, merged)) {
    }
    for (Node* phi : block->phis) {
      for (size_t index = 0; index < paths.size() && stands_for_[phi] == nullptr; ++index) {
        edit(phi->input(index), real_value(phi->input(index), *paths[index]));
      }
    }
    for (ObjectState& object : merged.objects) {
      if (!object.is_virtual()) {
        object.real = merge_values(block, paths, [&](PathState& path) { return path.find(object.allocation)->real; });
        object.real->facts = object.allocation->facts;
        continue;
      }
      for (FieldValue field : object.fields) {
        Node* value =
            merge_values(block, paths, [&](PathState& path) { return field_or_zero(path, object.allocation, field); });
        if (std::exchange(field.value, value) != value) set_field(object, field);
      }
    }
  }

  std::vector<Lessons::VaryingField> varying_fields_of(const Block* header, const Node* allocation) const {
    return {lessons_.varying_fields.lower_bound({header, allocation, 0, {}, 0}),
            lessons_.varying_fields.lower_bound({header, allocation, INT64_MAX, {}, 0})};
  }

  void open_loop(Block* header, PathState& state) {
    PathState& before = states_[header->predecessors[0]->index];
    for (Node* phi : header->phis) edit(phi->input(0), real_value(phi->input(0), before));
    state.objects = before.objects;
    forget_dead(state, header->index);
    for (const ObjectState& object : state.objects) {
      if (lessons_.real_in_loop.contains({header, object.allocation})) real_value(object.allocation, before);
      if (!before.find(object.allocation)->is_virtual()) continue;
      for (const auto& [block, allocation, offset, type, location] : varying_fields_of(header, object.allocation)) {
        real_value(field_or_zero(before, allocation, {offset, type, location, nullptr}), before);
      }
    }
    for (ObjectState& object : state.objects) {
      object = *before.find(object.allocation);
      if (!object.is_virtual()) continue;
      for (const auto& [block, allocation, offset, type, location] : varying_fields_of(header, object.allocation)) {
        Node* phi = make_phi(header, type_of(type), 2);
        phi->input(0) = real_value(field_or_zero(before, allocation, {offset, type, location, nullptr}), before);
        set_field(object, {offset, type, location, phi});
      }
    }
    for (const ObjectState& object : state.objects) {
      needed_until_[object.allocation] = std::max(needed_until_[object.allocation], header->loop->last_index);
    }
    loop_entries_[header->index] = state.objects;
  }

  void close_loop(Block* header, PathState& latch) {
    for (Node* phi : header->phis) edit(phi->input(1), real_value(phi->input(1), latch));
    const std::vector<ObjectState>& entries = loop_entries_[header->index];
    const auto is_own_phi = [&](const Node* value) {
      return !stands_for_.covers(value) && value->op == Op::kPhi && value->block == header;
    };
    for (const ObjectState& entry : entries) {
      if (!entry.is_virtual() || !latch.find(entry.allocation)->is_virtual()) continue;
      for (const FieldValue& field : entry.fields) {
        if (is_own_phi(field.value))
          field.value->input(1) = real_value(field_or_zero(latch, entry.allocation, field), latch);
      }
    }
    for (const ObjectState& entry : entries) {
      if (!entry.is_virtual()) continue;
      const ObjectState& now = *latch.find(entry.allocation);
      if (!now.is_virtual()) lessons_.real_in_loop.emplace(header, entry.allocation);
      for (const FieldValue& field : now.fields) {
        const FieldValue* before = entry.field_at(field.offset);
        if (before != nullptr ? before->value == field.value || is_own_phi(before->value)
                              : field.value == zero(field.type))
          continue;
        lessons_.varying_fields.emplace(header, entry.allocation, field.offset, field.type, field.location);
      }
    }
  }

  Graph& graph_;
  Lessons& lessons_;
  const SideTable<uint32_t>& last_uses_;
  SideTable<Node*> stands_for_;  // For a tracked allocation, itself.
  SideTable<uint32_t> needed_until_;
  std::vector<PathState> states_;  // By block index: at its end.
  std::vector<std::vector<ObjectState>> loop_entries_;
  std::vector<std::pair<Node**, Node*>> edits_;
  std::vector<std::pair<Node*, bool>> decided_;
  bool stuck_ = false;
};

}  // namespace

void replace_objects(Graph& graph) {
  if (is_debuggable) return;  // A debugger may ask for any object.
  const auto allocates = [](const Block* block) { return std::ranges::any_of(block->nodes, is_allocation); };
  if (std::ranges::none_of(graph.blocks, allocates)) return;
  const SideTable<uint32_t> last_uses = find_last_uses(graph);
  Lessons lessons;
  for (int count = 0; count < kMaxWalks; ++count) {
    const size_t known_before = lessons.size();
    Walk walk(graph, lessons, last_uses);
    const bool is_complete = walk.run();
    if (lessons.size() != known_before) continue;
    if (is_complete) walk.apply();
    return;
  }
}

}  // namespace hearth::opt
