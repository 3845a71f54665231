#include "optimizer/passes/vectorize_plan.h"

#include <algorithm>

#include "optimizer/il/simplify.h"
#include "optimizer/passes/vectorize_reductions.h"
#include "optimizer/passes/vectorize_values.h"

namespace hearth::opt {
namespace {

constexpr int32_t kMaxOffset = 1 << 20;
constexpr size_t kMaxOverlapChecks = 16;

class Planner final : private VectorValues::Source {
 public:
  Planner(Graph& graph, const Loop& loop)
      : graph_(graph),
        loop_(loop),
        body_(graph, loop),
        values_(graph, body_, v_, *this),
        measure_(graph, graph.new_block(loop.preheader()->frequency)),
        launch_(graph, graph.new_block(loop.preheader()->frequency)),
        count_(graph.long_constant(kVectorStripLength)) {}

  std::optional<VectorPlan> plan() {
    for (Node* phi : loop_.header->phis) {
      graph_.add_phi(measure_.block(), phi->type, 2)->facts = phi->facts;
      if (body_.flat(phi->input(1)) == phi || body_.step_of(phi)) continue;
      const std::optional<Reduction> reduction = as_reduction(graph_, body_, phi);
      if (!reduction) return std::nullopt;
      reductions_.push_back(*reduction);
    }
    if (!read_body() || !translate()) return std::nullopt;
    const VectorProgram* program =
        v_.finish(graph_.arena, static_cast<int>(streams_.size()), direction(), most_lanes());
    if (program == nullptr) return std::nullopt;
    Node* count = count_;
    if (!exclude_overlaps(program->lanes)) return std::nullopt;
    VectorPlan plan{program, {}, measure_.block(), count, launch_.block(), nullptr, {}};
    launch(plan);
    return plan;
  }

 private:
  // Consecutive elements of an array. The first iteration's access at `index` is in range.
  struct Stream {
    Node* array;
    Linear index;
    BasicType type;
  };
  struct Access {
    Node* node;
    Block* block;
    int stream;
    int32_t offset;
    Node* stored;  // Flat; null for a load.
    VectorValue loaded = kNoVector;
  };
  struct Exit {
    Block* block;
    Test leaves;
  };

  int direction() const { return direction_ != 0 ? direction_ : 1; }
  Node* long_constant(int64_t number) { return graph_.long_constant(number); }
  Node* widen(Node* value) { return measure_.add(Op::kConvert, Type::kI64, {value}); }
  Node* at_start(const Node* phi) const {
    return measure_.block()->phis[std::ranges::find(loop_.header->phis, phi) - loop_.header->phis.begin()];
  }
  Node* at_start(const Linear& sum) {
    Node* total = graph_.int_constant(0);
    for (const auto& [term, factor] : sum.terms) {
      Node* value = body_.is_invariant(term) ? term : at_start(term);
      total = measure_.add(Op::kAdd, total,
                           measure_.add(Op::kMul, value, graph_.int_constant(static_cast<int32_t>(factor))));
    }
    return measure_.add(Op::kAdd, total, graph_.int_constant(static_cast<int32_t>(sum.constant)));
  }

  // How many iterations there are.

  void require(PendingCode& code, const Test& test) {
    count_ = code.add(graph_.make(Op::kSelect, Type::kI64, test, {count_, long_constant(0)}));
  }
  void require(const Test& test) override { require(measure_, test); }
  void limit_to(Node* count) {
    count_ = measure_.add(Op::kMin, count_, count);
    is_bounded_ = true;
  }

  // Ends the vector code before a test of an index would fail, if this is one.
  bool bound_by(Test stays) {
    if (stays.condition >= Condition::kNoCommonBits) return false;
    if (body_.is_invariant(stays.left)) stays = stays.swapped();
    const std::optional<Linear> index = body_.is_invariant(stays.right) ? body_.linear(stays.left) : std::nullopt;
    const int64_t stride = index ? body_.stride_of(*index).value_or(0) : 0;
    if (stride == 0) return false;
    Node* first = at_start(*index);
    if (stays.condition == Condition::kNotEqual && std::abs(stride) == 1) {
      Node* distance =
          stride > 0 ? measure_.add(Op::kSub, stays.right, first) : measure_.add(Op::kSub, first, stays.right);
      limit_to(measure_.add(Op::kBitcast, Type::kI64, {distance}));
      return true;
    }
    Node* lowest = long_constant(INT32_MIN);
    Node* highest = long_constant(INT32_MAX);
    const auto limit = [&](int64_t change) {
      return measure_.add(Op::kAdd, widen(stays.right), long_constant(change));
    };
    switch (stays.condition) {
      case Condition::kBelow: lowest = long_constant(0); [[fallthrough]];
      case Condition::kLess: highest = limit(-1); break;
      case Condition::kBelowOrEqual: lowest = long_constant(0); [[fallthrough]];
      case Condition::kLessOrEqual: highest = limit(0); break;
      case Condition::kGreater: lowest = limit(1); break;
      case Condition::kGreaterOrEqual: lowest = limit(0); break;
      default: return false;
    }
    first = widen(first);
    Node* step = long_constant(std::abs(stride));
    Node* room = stride > 0 ? measure_.add(Op::kSub, measure_.add(Op::kAdd, highest, step), first)
                            : measure_.add(Op::kSub, first, measure_.add(Op::kSub, lowest, step));
    limit_to(measure_.add(Op::kDiv, room, step));
    require(stride > 0 ? Test{Condition::kGreaterOrEqual, first, lowest}
                       : Test{Condition::kLessOrEqual, first, highest});
    return true;
  }

  // What the body does.

  bool read_body() {
    for (Block* block : graph_.blocks_of(loop_)) {
      for (Node* node : block->nodes) {
        if (!read(block, node)) return false;
      }
    }
    Block* fork = loop_.header;
    for (Block* block : graph_.blocks_of(loop_)) {
      if (!body_.is_unconditional(block)) continue;
      if (body_.forks(fork) && fork != block) merge_stores(fork, block);
      fork = block;
    }
    const bool stores = std::ranges::any_of(accesses_, &Access::stored);
    return is_bounded_ && (stores || !reductions_.empty() || !exits_.empty());
  }

  bool read(Block* block, Node* node) {
    switch (node->op) {
      case Op::kGuard: {
        const Test stays = body_.flat(Test::of(*node));
        if (!body_.is_checked_before_loop(node) && !bound_by(stays)) exits_.push_back({block, stays.negated()});
        return true;
      }
      case Op::kBranch: {
        if (body_.forks(block)) return true;
        const Test test = body_.flat(Test::of(*node));
        const Test stays = loop_.contains(block->successors[0]) ? test : test.negated();
        if (!body_.is_unconditional(block) || !bound_by(stays)) exits_.push_back({block, stays.negated()});
        return true;
      }
      case Op::kLoadElement: return body_.is_invariant(body_.flat(node)) || read_access(block, node);
      case Op::kStoreElement: return read_access(block, node);
      default: return true;
    }
  }

  // Every lane makes the access, whichever path its iteration takes.
  bool read_access(Block* block, Node* node) {
    if (node->memory_type == BasicType::kReference || node->value != 0 || !body_.is_checked_before_loop(node->input(0)))
      return false;
    Node* array = body_.flat(node->input(0));
    Node* flat_index = body_.flat(node->input(1));
    const std::optional<Linear> index = body_.linear(flat_index);
    const int32_t stride = index ? body_.stride_of(*index).value_or(0) : 0;
    if ((stride != 1 && stride != -1) || (direction_ != 0 && stride != direction_)) return false;
    direction_ = stride;
    // An index that is known to be in range only on this path.
    if (node->input(1)->has(kRefines) && loop_.contains(node->input(1))) {
      Node* length = body_.before_loop().add(Op::kArrayLength, Type::kI32, {array});
      const bool is_view = node->location != element_location(node->memory_type);  // The chars in a byte[].
      if (is_view) length = body_.before_loop().add(Op::kShr, length, graph_.int_constant(1));
      bound_by({Condition::kBelow, flat_index, length});
    }
    const auto offset_in = [&](const Stream& stream) {
      return static_cast<int32_t>(index->constant - stream.index.constant);
    };
    auto stream = std::ranges::find_if(streams_, [&](const Stream& each) {
      return base_of(each.array) == base_of(array) && each.type == node->memory_type &&
             each.index.terms == index->terms && std::abs(int64_t{offset_in(each)}) < kMaxOffset;
    });
    if (stream == streams_.end()) stream = streams_.insert(stream, {array, *index, node->memory_type});
    accesses_.push_back({node, block, static_cast<int>(stream - streams_.begin()), offset_in(*stream),
                         node->op == Op::kStoreElement ? body_.flat(node->input(2)) : nullptr});
    return streams_.size() <= VectorProgram::kMaxStreams;
  }

  // Where all paths between two blocks end by storing to the same element, one store without a mask does for them.
  void merge_stores(Block* fork, Block* merge) {
    const auto is_inside = [&](const Access& access) {
      return access.block->index > fork->index && access.block->index < merge->index;
    };
    for (const Access& model : std::vector(accesses_)) {
      const auto is_replaced = [&](const Access& access) {
        return access.stored != nullptr && is_inside(access) && access.node->location == model.node->location;
      };
      if (!is_replaced(model) || std::ranges::none_of(accesses_, is_replaced)) continue;
      bool is_complete = true;
      Node* value =
          body_.value_by_paths(fork, [&](Block* arm) { return last_stored(model, arm, merge, nullptr, is_complete); });
      if (!is_complete) continue;
      std::erase_if(accesses_, is_replaced);
      const auto later =
          std::ranges::find_if(accesses_, [&](const Access& access) { return access.block->index >= merge->index; });
      accesses_.insert(later, {model.node, merge, model.stream, model.offset, value});
    }
  }

  Node* last_stored(const Access& model, Block* block, const Block* merge, Node* value, bool& is_complete) {
    if (block == merge || !is_complete) {
      is_complete &= value != nullptr;
      return value;
    }
    for (const Access& access : accesses_) {
      if (access.block != block || access.node->location != model.node->location) continue;
      is_complete &=
          access.stored != nullptr ? access.stream == model.stream && access.offset == model.offset : value == nullptr;
      if (access.stored != nullptr) value = access.stored;
    }
    return body_.value_by_paths(block,
                                [&](Block* next) { return last_stored(model, next, merge, value, is_complete); });
  }

  // The vector code.

  VectorMask reaches(Block* block) {
    if (body_.is_unconditional(block)) return {};
    const auto known = masks_.find(block);
    if (known != masks_.end()) return known->second;
    Block* from = block->predecessors[0];
    VectorMask mask = reaches(from);
    if (body_.forks(from)) {
      const VectorMask taken = values_.holds(body_.flat(Test::of(*from->terminator())));
      mask = v_.both(mask, from->successors[0] == block ? taken : taken.negated());
    }
    for (Block* other : std::span(block->predecessors).subspan(1)) mask = v_.either(mask, reaches(other));
    return masks_[block] = mask;
  }

  // Accesses that may be to the same array stay in their order.
  VectorValue loaded(Node* load) override {
    const auto access = std::ranges::find(accesses_, load, &Access::node);
    if (access == accesses_.end()) return v_.fail();
    if (access->loaded != kNoVector) return access->loaded;
    const auto is_pending = [&](const Access& other) {
      return other.stored != nullptr && other.node->location == load->location;
    };
    if (std::any_of(std::min(access, accesses_.begin() + first_pending_), access, is_pending)) return v_.fail();
    return access->loaded = v_.load(access->stream, access->offset, static_cast<int>(size_of(load->memory_type)));
  }

  VectorValue induction(Node* phi) override {
    const std::optional<int32_t> step = body_.step_of(phi);
    if (!step) return v_.fail();
    const int64_t factor = int64_t{*step} * direction();
    const VectorValue gained = factor == 1 ? v_.position() : v_.integer(Op::kMul, v_.position(), v_.splat(4, factor));
    return v_.integer(Op::kAdd, gained, values_.whole(at_start(phi)));
  }

  bool translate() {
    for (const Exit& exit : exits_) {
      const VectorMask leaves = values_.holds(exit.leaves);
      v_.exit_if(v_.both(reaches(exit.block), leaves));
    }
    for (const Access& store : accesses_) {
      if (store.stored != nullptr) {
        const VectorValue value = values_.low_bytes(store.stored, static_cast<int>(size_of(store.node->memory_type)));
        const VectorMask where = reaches(store.block);
        for (const Access& earlier : std::span(accesses_).first(first_pending_)) {
          if (earlier.stored == nullptr && earlier.node->location == store.node->location) loaded(earlier.node);
        }
        v_.store(store.stream, store.offset, value, where);
      }
      ++first_pending_;
    }
    for (const Reduction& each : reductions_) {
      if (each.multiplier != 1 && direction() < 0) return false;
      const bool is_sum = each.op == Op::kAdd && each.multiplier == 1;
      v_.accumulate(each.op, each.phi->type, each.multiplier,
                    is_sum ? values_.summands(each.operand) : values_.whole(each.operand));
    }
    return !v_.has_failed();
  }

  // Launching it.

  Node* address_of(Node* array, Node* index, BasicType type) {
    Node* address = graph_.make(Op::kElementAddress, Type::kI64, {array, index});
    address->memory_type = type;
    return launch_.add(address);
  }
  Node* address_of(const Stream& stream) { return address_of(stream.array, at_start(stream.index), stream.type); }

  // Requires that `to`, moved by `bytes`, is not among the first `span` bytes from `from` in the streams' direction.
  void require_apart(Node* from, Node* to, int64_t bytes, Node* span) {
    Node* distance = direction() > 0 ? launch_.add(Op::kSub, to, from) : launch_.add(Op::kSub, from, to);
    require(launch_,
            {Condition::kAboveOrEqual, launch_.add(Op::kAdd, distance, long_constant(bytes * direction())), span});
  }

  static bool may_conflict(const Access& one, const Access& other) {
    return (one.stored != nullptr || other.stored != nullptr) && one.node->location == other.node->location;
  }

  // An access must not touch, in an earlier iteration of the same vector, what one before it touches in a later one.
  // Within a stream the distances are known, and limit the lanes.
  int most_lanes() const {
    int64_t lanes = sizeof(VectorLiteral);
    for (const Access& later : accesses_) {
      for (const Access& earlier : std::span<const Access>(accesses_.data(), &later)) {
        const int64_t distance = (int64_t{later.offset} - earlier.offset) * direction();
        if (earlier.stream == later.stream && may_conflict(earlier, later) && distance > 0)
          lanes = std::min(lanes, distance);
      }
    }
    return static_cast<int>(std::bit_floor(static_cast<uint64_t>(lanes)));
  }

  // Between streams they are checked at the launch.
  bool exclude_overlaps(int lanes) {
    size_t checks = 0;
    for (const Access& later : accesses_) {
      const int64_t size = size_of(later.node->memory_type);
      for (const Access& earlier : std::span<const Access>(accesses_.data(), &later)) {
        if (earlier.stream == later.stream || !may_conflict(earlier, later)) continue;
        const int64_t ahead = int64_t{later.offset} - earlier.offset - direction();
        if (earlier.node->memory_type != later.node->memory_type) {
          require(launch_, {Condition::kNotEqual, streams_[earlier.stream].array, streams_[later.stream].array});
        } else {
          require_apart(address_of(streams_[earlier.stream]), address_of(streams_[later.stream]), ahead * size,
                        long_constant((lanes - 1) * size));
          ++checks;
        }
      }
      for (const Node* load : body_.hoisted_loads()) {
        if (later.stored == nullptr || load->location != later.node->location) continue;
        if (load->memory_type != later.node->memory_type || load->value != 0) return false;
        require_apart(address_of(streams_[later.stream]), address_of(load->input(0), load->input(1), load->memory_type),
                      -later.offset * size, launch_.add(Op::kMul, count_, long_constant(size)));
      }
    }
    return checks <= kMaxOverlapChecks;
  }

  void launch(VectorPlan& plan) {
    const auto bits_of = [](Type type) { return is_wide(type) ? Type::kI64 : Type::kI32; };
    const auto as = [&](Type type, Node* value) {
      return value->type == type ? value : launch_.add(Op::kBitcast, type, {value});
    };
    std::vector<Node*> inputs{count_};
    for (const Stream& stream : streams_) inputs.push_back(address_of(stream));
    inputs.append_range(values_.invariants());
    for (const Reduction& each : reductions_) inputs.push_back(as(bits_of(each.phi->type), at_start(each.phi)));
    plan.done = launch_.add(graph_.make(Op::kVectorLoop, Type::kI32, inputs));
    plan.done->subject = plan.program;
    std::vector<Node*> reduced;
    for (const Reduction& each : reductions_) {
      Node* result = graph_.make(Op::kVectorResult, bits_of(each.phi->type));
      result->value = std::ssize(reduced);
      reduced.push_back(launch_.add(result));
    }
    for (Node* phi : loop_.header->phis) {
      const auto reduction = std::ranges::find(reductions_, phi, &Reduction::phi);
      if (reduction != reductions_.end()) {
        plan.results.push_back(as(phi->type, reduced[reduction - reductions_.begin()]));
      } else if (const std::optional<int32_t> step = body_.step_of(phi)) {
        plan.results.push_back(
            launch_.add(Op::kAdd, at_start(phi), launch_.add(Op::kMul, plan.done, graph_.int_constant(*step))));
      } else {
        plan.results.push_back(at_start(phi));
      }
    }
    plan.before_loop = body_.before_loop().nodes();
    for (const PendingCode* code : {&measure_, &launch_})
      code->block()->nodes.assign(code->nodes().begin(), code->nodes().end());
  }

  Graph& graph_;
  const Loop& loop_;
  FlatBody body_;
  VectorBuilder v_;
  VectorValues values_;
  PendingCode measure_;
  PendingCode launch_;
  Node* count_;
  bool is_bounded_ = false;
  int direction_ = 0;
  std::vector<Reduction> reductions_;
  std::vector<Stream> streams_;
  std::vector<Access> accesses_;  // In the body's order.
  ptrdiff_t first_pending_ = 0;   // The stores before this access have been translated.
  std::vector<Exit> exits_;
  std::map<const Block*, VectorMask> masks_;
};

}  // namespace

std::optional<VectorPlan> plan_vector_loop(Graph& graph, const Loop& loop) { return Planner(graph, loop).plan(); }

}  // namespace hearth::opt
