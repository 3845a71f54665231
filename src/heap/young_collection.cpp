#include "heap/young_collection.h"

#include <cstring>
#include <vector>

#include "heap/access.h"
#include "heap/copy_buffers.h"
#include "heap/references.h"
#include "heap/root_tables.h"
#include "heap/spaces.h"
#include "heap/work_pool.h"
#include "heap/workers.h"
#include "thread/stack_walk.h"

namespace hearth {
namespace {

constexpr size_t kStripeSize = 2 * kMiB;  // Of the heap whose cards one worker scans.

// A copied object's header has this bit in its class word, and the copy's reference in its status word.
constexpr uint64_t kForwarded = 1;

std::atomic_ref<uint64_t> header_of(Ref object) { return std::atomic_ref(object.field<uint64_t>(0)); }
Ref forwardee(uint64_t header) { return Ref::from_bits(header >> 32); }

// Everything but the header. Most objects are a few words long, too short to pay for a call.
[[gnu::always_inline]] inline void copy_body(Ref from, Ref to, size_t bytes) {
  auto copy = [&](size_t offset, size_t count) {
    std::memcpy(&to.field<char>(offset), &from.field<char>(offset), count);
  };
  if (bytes <= 16) return copy(bytes - 8, 8);
  if (bytes > 128) return copy(8, bytes - 8);
  for (size_t offset = 8; offset + 16 < bytes; offset += 16) {
    copy(offset, 16);
    asm("");  // Or the compiler turns the loop back into a call.
  }
  copy(bytes - 16, 16);
}

// What an object refers to was mostly allocated just before or after it. Depth-first copying would wait for each line
// in turn, and breadth-first would part objects from their contents.
[[gnu::always_inline]] inline void prefetch_neighbours(Ref object) {
#pragma GCC unroll 4
  for (const int distance : {-768, -384, -128, 256})
    __builtin_prefetch(reinterpret_cast<void*>(object.address() + distance), 1);
}

// Other workers may be cleaning these cards; `take_card` decides who has one.
uint8_t* find_dirty_card(uint8_t* card, const uint8_t* end) {
  return static_cast<uint8_t*>(std::memchr(card, GcFastPaths::kDirtyCard, end - card));
}

// What the workers of one collection share.
struct Evacuation {
  AddressRange condemned;
  uint32_t tenuring_age;
  bool lists_cards;
  std::span<Thread* const> threads;
  std::vector<AddressRange> stripes;
  Claims roots;  // The tables, then each thread, then each stripe.
  WorkPool pool{};
};

// An even task is the address of a field or element that refers to a condemned object.
template <bool kParallel>
class alignas(64) Evacuator final : public Tracer {
 public:
  void run(Evacuation& shared) {
    shared_ = &shared;
    condemned_start_ = Ref::at(shared.condemned.start).bits();
    condemned_words_ = shared.condemned.size() / kObjectAlignment;
    tenuring_age_ = shared.tenuring_age;
    shared.pool.join();
    while (const std::optional<size_t> claim = shared.roots.next()) {
      scan_roots(*claim);
      drain();
    }
    while (shared.pool.refill(tasks_)) drain();
  }

  Ref survivor_of(Ref object) override {
    if (!is_condemned(object)) return object;
    const uint64_t header = header_of(object).load(std::memory_order_relaxed);
    return (header & kForwarded) != 0 ? forwardee(header) : Ref();
  }

  void revive_referents(std::span<const Ref> references) override {
    discovers_ = false;
    for (const Ref reference : references) push(&referent_slot(reference));
    while (!tasks_.empty()) process(tasks_.pop());
  }

  void finish(YoungOutcome& total) {
    survivors_.retire();
    old_.retire();
    holes_.retire();
    for (const uint32_t card : cards_to_dirty_) gc_fast_paths.card_table[card] = GcFastPaths::kDirtyCard;
    total.cleaned_cards.append_range(cleaned_cards_);
    for (size_t age = 0; age <= status::kMaxAge; ++age) total.survivor_bytes_by_age[age] += bytes_by_age_[age];
  }

  const std::vector<Ref>& discovered() const { return discovered_; }

 private:
  bool is_condemned(Ref object) const { return object.bits() - condemned_start_ < condemned_words_; }

  void scan_roots(size_t claim) {
    const auto visit = [this](Ref* root) {
      if (is_condemned(*root)) *root = evacuate(*root);
    };
    if (claim == 0) {
      visit(pending_list_root());
      visit_young_strong_roots(visit);
    } else if (claim <= shared_->threads.size()) {
      visit_thread_roots(*shared_->threads[claim - 1], visit, [](LoaderData& /*unused*/) {});
    } else {
      scan_cards(shared_->stripes[claim - 1 - shared_->threads.size()]);
    }
  }

  void scan_cards(AddressRange stripe) {
    uint8_t* const table = gc_fast_paths.card_table;
    uint8_t* card = table + stripe.start / kCardSize;
    uint8_t* const end = table + align_up(stripe.end, kCardSize) / kCardSize;
    while ((card = find_dirty_card(card, end)) != nullptr) {
      take_card(card++ - table);
      if (tasks_.size() > kArraySliceLength) drain();
    }
  }

  // Whoever cleans a card has already read which slots it had. So once a worker has seen the cards of a hole clean, it
  // can fill the hole without another taking the new objects' slots for its own. No card is dirtied before `finish`.
  void take_card(size_t card) {
    const uintptr_t start = card * kCardSize;
    static_assert(kCardSize == 2 * SlotBitmap::kBytesPerWord);
    const uintptr_t middle = start + SlotBitmap::kBytesPerWord;
    const uint64_t low = spaces->slots.bits_at(start);
    const uint64_t high = spaces->slots.bits_at(middle);
    uint8_t& state = gc_fast_paths.card_table[card];
    if ((kParallel ? std::atomic_ref(state).exchange(0) : std::exchange(state, 0)) == 0) return;
    if (shared_->lists_cards) cleaned_cards_.push_back(card);
    SlotBitmap::for_each_slot(start, low, [this](Ref* slot) { push(slot); });
    SlotBitmap::for_each_slot(middle, high, [this](Ref* slot) { push(slot); });
  }

  void take_cards_of(AddressRange hole) {
    for (size_t card = hole.start / kCardSize; card * kCardSize < hole.end; ++card) {
      if (load_acquire(gc_fast_paths.card_table[card]) != 0) take_card(card);
    }
  }

  [[gnu::always_inline]] void remember(Task slot) {
    const auto card = static_cast<uint32_t>(slot / kCardSize);
    if (cards_to_dirty_.empty() || cards_to_dirty_.back() != card) cards_to_dirty_.push_back(card);
  }

  [[gnu::always_inline]] void push(Ref* slot) {
    if (!is_condemned(*slot)) return;
    __builtin_prefetch(&slot->field<char>(0), 1);
    tasks_.push(address_of(slot));
  }

  // Backwards, so that objects are copied in the order of the references to them.
  [[gnu::always_inline]] void push_run(Ref* first, size_t count) {
    while (count-- != 0) push(first + count);
  }

  [[gnu::noinline]] void drain() {
    while (!tasks_.empty()) {
      if (kParallel) shared_->pool.share_if_wanted(tasks_);
      process(tasks_.pop());
    }
  }

  [[gnu::always_inline]] void process(Task task) {
    if (is_array_task(task)) [[unlikely]] {
      const std::span<Ref> slice = tasks_.next_slice(task);
      return push_run(slice.data(), slice.size());
    }
    auto* slot = reinterpret_cast<Ref*>(task);
    const Ref copy = evacuate(*slot);
    *slot = copy;
    if (task < young_start_ && copy.address() >= young_start_) remember(task);
  }

  [[gnu::always_inline]] Ref evacuate(Ref object) {
    uint64_t header = header_of(object).load(std::memory_order_relaxed);
    if ((header & kForwarded) != 0) return forwardee(header);
    prefetch_neighbours(object);
    const Class& cls = *from_low_address<Class>(static_cast<uint32_t>(header));
    const size_t bytes = size_with_class(object, cls);

    constexpr int kAgeShift = 32 + status::kAgeShift;
    const uint32_t age = header >> kAgeShift & status::kMaxAge;
    uintptr_t address = age < tenuring_age_ ? survivors_.allocate(bytes) : 0;
    const bool promotes = address == 0;
    if (promotes) {
      if (age < tenuring_age_ && bytes <= CopyBuffer::kLargestObject) tenuring_age_ = 0;  // The survivor space is full.
      address = holes_.allocate(bytes, [this](AddressRange hole) { take_cards_of(hole); });
      if (address == 0) address = old_.allocate(bytes);
      HEARTH_CHECK(address != 0);
    }

    // A compare-and-swap waits for all earlier stores, so they must not miss the cache.
    constexpr size_t kBytesAhead = 512;
    if (kParallel) __builtin_prefetch(reinterpret_cast<void*>(address + kBytesAhead), 1);

    // Other workers only store the copy's address, so it may be published before it is filled.
    const Ref copy = Ref::at(address);
    const uint64_t forwarding = uint64_t{copy.bits()} << 32 | kForwarded;
    if (!kParallel) {
      header_of(object).store(forwarding, std::memory_order_relaxed);
    } else if (!header_of(object).compare_exchange_strong(header, forwarding, std::memory_order_relaxed)) {
      (promotes ? old_ : survivors_).undo(address, bytes);
      return forwardee(header);
    }
    copy_body(object, copy, bytes);
    if (promotes) {
      copy.field<uint64_t>(0) = header;
      spaces->slots.add_object(copy, cls, bytes);
    } else {
      copy.field<uint64_t>(0) = header + (uint64_t{1} << kAgeShift);
      bytes_by_age_[age + 1] += bytes;
    }
    push_contents(copy, cls);
    return copy;
  }

  [[gnu::always_inline]] void push_contents(Ref object, const Class& cls) {
    if (cls.kind == ClassKind::kPrimitiveArray) return;
    if (cls.kind == ClassKind::kReferenceArray) {
      const std::span<Ref> elements = object.elements<Ref>();
      if (elements.size() > kArraySliceLength) return tasks_.push(array_task(object, 0));
      return push_run(elements.data(), elements.size());
    }
    for_each_field_run(object, cls, [this](Ref* first, size_t count) { push_run(first, count); });
    if (is_reference_kind(cls.kind)) [[unlikely]] {
      discover(object, cls.kind);
    }
  }

  // Only a collection of the old space knows enough about free memory to clear a soft reference.
  [[gnu::noinline]] void discover(Ref reference, ClassKind kind) {
    if (!is_condemned(referent_slot(reference))) return;
    if (discovers_ && kind != ClassKind::kSoftReference && is_discoverable(reference, kind)) {
      discovered_.push_back(reference);
    } else {
      push(&referent_slot(reference));
    }
  }

  TaskStack tasks_;
  uint32_t condemned_start_ = 0;  // These two in units of references.
  uint32_t condemned_words_ = 0;
  uint32_t tenuring_age_ = 0;
  bool discovers_ = true;
  const uintptr_t young_start_ = spaces->old.reserved().end;
  CopyBuffer survivors_{spaces->next_survivors()};
  CopyBuffer old_{spaces->old, &spaces->holes};
  HoleBuffer holes_{spaces->holes};
  Evacuation* shared_ = nullptr;
  std::array<size_t, status::kMaxAge + 1> bytes_by_age_{};
  std::vector<Ref> discovered_;
  std::vector<uint32_t> cleaned_cards_;
  std::vector<uint32_t> cards_to_dirty_;
};

template <bool kParallel>
YoungOutcome evacuate_all(Evacuation& shared, int workers) {
  std::vector<Evacuator<kParallel>> evacuators(workers);
  run_on_workers(workers, [&](int number) { evacuators[number].run(shared); });

  std::vector<Ref> discovered;
  for (const auto& each : evacuators) discovered.append_range(each.discovered());
  process_references(discovered, evacuators[0]);
  visit_young_weak_roots([&](Ref* root) { *root = evacuators[0].survivor_of(*root); });

  YoungOutcome outcome;
  for (auto& each : evacuators) each.finish(outcome);
  return outcome;
}

}  // namespace

YoungOutcome collect_young(std::span<Thread* const> threads, uint32_t tenuring_age, bool lists_cards, int workers) {
  Space& eden = spaces->eden;
  Space& survivors = spaces->survivors();
  const AddressRange condemned{std::min(eden.start(), survivors.start()), std::max(eden.top(), survivors.top())};
  std::vector<AddressRange> stripes;
  for (const AddressRange range : {spaces->mirrors.in_use(), spaces->old.in_use()}) {
    for (uintptr_t at = range.start; at < range.end; at += kStripeSize) {
      stripes.push_back({at, std::min(at + kStripeSize, range.end)});
    }
  }
  const size_t root_count = 1 + threads.size() + stripes.size();
  Evacuation shared{
      condemned, std::min(tenuring_age, status::kMaxAge), lists_cards, threads, std::move(stripes), Claims(root_count)};

  const size_t old_before = spaces->old_occupied();
  YoungOutcome outcome = workers > 1 ? evacuate_all<true>(shared, workers) : evacuate_all<false>(shared, 1);
  outcome.promoted_bytes = std::max(spaces->old_occupied(), old_before) - old_before;
  eden.reset_top(eden.start());
  survivors.reset_top(survivors.start());
  spaces->survivor_index ^= 1;
  return outcome;
}

}  // namespace hearth
