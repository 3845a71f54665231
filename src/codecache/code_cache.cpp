#include "codecache/code_cache.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>

#include "base/lock.h"
#include "base/os.h"
#include "codecache/accounts.h"
#include "codecache/free_space.h"
#include "heap/fast_paths.h"

namespace hearth {
namespace {

constexpr size_t kFixedCodeAlignment = 32;
// A block is a Body* and then the code, which starts on a granule.
constexpr uint32_t kGranule = 16;
constexpr uint32_t kBlockHeader = sizeof(Body*);

struct State {
  FreeSpace space;
  std::vector<Body*> bodies;
  std::map<const HeldRoom*, std::unique_ptr<HeldRoom>> held_rooms;
  CodeCacheUsage usage;  // But for what `space` knows.
};

// Set once.
uint8_t* reservation = nullptr;
uint8_t* bodies_start = nullptr;
uint8_t* bodies_end = nullptr;
std::atomic<uint64_t>* start_bits = nullptr;  // One for each granule: whether a body's code starts there.
Guarded<State, Rank::kCodeCache>* state = nullptr;

uint32_t block_size(size_t code_size) { return static_cast<uint32_t>(align_up(code_size + kBlockHeader, kGranule)); }
size_t granule_of(const uint8_t* pc) { return static_cast<size_t>(pc - bodies_start) / kGranule; }

void copy_and_patch(const RelocatableCode& code, uint8_t* destination) {
  std::memcpy(destination, code.bytes.data(), code.bytes.size());
  for (const auto& [offset, symbol] : code.relocations) {
    uint32_t bits = symbol.value;
    if (symbol.kind == Symbol::Kind::kStub) bits -= static_cast<uint32_t>(destination + offset + 4 - reservation);
    if (symbol.kind == Symbol::Kind::kStaticFieldCard)
      bits = low_address(gc_fast_paths.card_table) + (bits >> GcFastPaths::kCardShift);
    std::memcpy(destination + offset, &bits, sizeof(bits));
  }
}

void mark_start(Body* body) {
  *reinterpret_cast<Body**>(const_cast<uint8_t*>(body->code()) - kBlockHeader) = body;
  start_bits[granule_of(body->code()) / 64] |= uint64_t{1} << (granule_of(body->code()) % 64);
}

void unmark_start(const Body& body) {
  start_bits[granule_of(body.code()) / 64] &= ~(uint64_t{1} << (granule_of(body.code()) % 64));
}

// Of the pages that `freed` touches, those that lie wholly in `free`.
void release_pages(FreeSpace::Range freed, FreeSpace::Range free) {
  const uintptr_t origin = address_of(bodies_start) - kBlockHeader;
  const uintptr_t first =
      std::max(align_up(origin + free.start, kPageSize), align_down(origin + freed.start, kPageSize));
  const uintptr_t last = std::min(align_down(origin + free.start + free.size, kPageSize),
                                  align_up(origin + freed.start + freed.size, kPageSize));
  if (first < last) madvise(reinterpret_cast<void*>(first), last - first, MADV_DONTNEED);
}

// A superseded method can still get code, for its frames' loops, but calls never enter that.
void set_entry(Method& method, const void* entry) {
  if (!method.is_superseded()) store_release(method.entry, entry);
}

void retire(State& locked, Body& body, std::string_view cause) {
  if (body.is_retired.exchange(true)) return;
  if (event_enabled<Retired>()) emit(Retired{body.label(), cause});
  locked.usage.retired += block_size(body.size());
  if (body.is_optimized()) locked.usage.optimized -= block_size(body.size());
  MethodState& method_state = body.method().state();
  if (method_state.body == &body) {
    store_release(method_state.body, nullptr);
    set_entry(body.method(), Method::first_entry);
  }
  for (Body** link = &method_state.loop_bodies; *link != nullptr; link = &(*link)->next_loop_body) {
    if (*link != &body) continue;
    *link = body.next_loop_body;
    break;
  }
}

void free_body(State& locked, Body* body, std::vector<OwnedSafepointTable>& tables) {
  if (event_enabled<CodeFreed>()) emit(CodeFreed{body->label()});
  unmark_start(*body);
  const auto start = static_cast<uint32_t>(body->code() - bodies_start);
  const uint32_t size = block_size(body->size());
  release_pages({start, size}, locked.space.give_back({start, size}));
  CodeCacheUsage& usage = locked.usage;
  usage.side_tables -= body->side_table_bytes();
  usage.profiled -= body->is_profiling() ? size : 0;
  usage.profiled_bodies -= body->is_profiling() ? 1 : 0;
  ++usage.reclaimed_bodies;
  usage.reclaimed_bytes += size;
  if (body->is_optimized()) tables.push_back(body->take_safepoints());
  delete body;
}

void count_held_room(CodeCacheUsage& usage, const HeldRoom& room, int sign) {
  const size_t change = sign * int64_t{room.size};
  usage.held += change;
  usage.profiled += room.segment == Segment::kProfiled ? change : 0;
  usage.non_method += room.segment == Segment::kNonMethod ? change : 0;
}

void* map(size_t bytes, int protection) {
  void* memory = mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return memory == MAP_FAILED ? nullptr : memory;
}

}  // namespace

bool reserve_code_cache(size_t budget) {
  budget = align_down(std::min(budget, 2 * kGiB - 2 * kFixedCodeCapacity), kGranule);
  reservation = static_cast<uint8_t*>(map(kFixedCodeCapacity + kGranule + budget, PROT_READ | PROT_WRITE | PROT_EXEC));
  start_bits = static_cast<std::atomic<uint64_t>*>(map(budget / kGranule / 8 + 8, PROT_READ | PROT_WRITE));
  if (reservation == nullptr || start_bits == nullptr) return false;
  bodies_start = reservation + kFixedCodeCapacity + kGranule;
  bodies_end = bodies_start + budget;
  state = new Guarded<State, Rank::kCodeCache>;
  state->lock()->space = FreeSpace(static_cast<uint32_t>(budget));
  return true;
}

const uint8_t* install_fixed_code(const RelocatableCode& code) {
  auto locked = state->lock();
  uint8_t* destination = reservation + locked->usage.fixed_code;
  locked->usage.fixed_code = align_up(locked->usage.fixed_code + code.bytes.size(), kFixedCodeAlignment);
  HEARTH_CHECK(locked->usage.fixed_code <= kFixedCodeCapacity);
  copy_and_patch(code, destination);
  return destination;
}

Symbol symbol_of_fixed_code(const uint8_t* address) {
  return {Symbol::Kind::kStub, static_cast<uint32_t>(address - reservation)};
}

bool in_fixed_code(const void* pc) { return address_of(pc) - address_of(reservation) < kFixedCodeCapacity; }

const Body* install_body(CompiledMethod& compiled) {
  Method& method = *compiled.description.method;
  MethodState& method_state = method.state();
  const size_t size = compiled.code.bytes.size();
  auto locked = state->lock();
  const std::optional<uint32_t> start = locked->space.take(block_size(size));
  if (!start) return nullptr;
  uint8_t* code = bodies_start + *start;
  auto* body = Body::create(compiled.description, compiled.code, code);
  copy_and_patch(compiled.code, code);
  mark_start(body);
  locked->bodies.push_back(body);
  CodeCacheUsage& usage = locked->usage;
  usage.used = locked->space.used();
  usage.side_tables += body->side_table_bytes();
  usage.profiled += body->is_profiling() ? block_size(size) : 0;
  usage.profiled_bodies += body->is_profiling() ? 1 : 0;
  usage.optimized += body->is_optimized() ? block_size(size) : 0;
  note_peaks(usage);
  if (body->is_loop_body()) {
    body->next_loop_body = std::exchange(method_state.loop_bodies, body);
    return body;
  }
  Body* replaced = method_state.body;
  store_release(method_state.body, body);
  set_entry(method, code);
  if (replaced != nullptr) retire(*locked, *replaced, kReplaced);
  if (method.has(Method::kDebugged)) retire(*locked, *body, "a debugger stops in it");  // Since its compilation began.
  return body;
}

void retire_body(const Body& body, std::string_view cause) { retire(*state->lock(), const_cast<Body&>(body), cause); }

const Body* find_loop_body(Method& method, uint32_t bci) {
  const MethodState& method_state = method.state();
  auto locked = state->lock();
  const Body* body = method_state.loop_bodies;
  while (body != nullptr && body->entry_at(bci) == nullptr) body = body->next_loop_body;
  return body;
}

void set_entry_unless_compiled(Method& method, const void* entry) {
  auto locked = state->lock();
  const MethodState* method_state = method.lazy_state.acquire();
  if (method_state == nullptr || method_state->body == nullptr) set_entry(method, entry);
}

const Body* find_body(const uint8_t* pc) {
  if (pc < bodies_start || pc >= bodies_end) return nullptr;
  size_t word = granule_of(pc) / 64;
  uint64_t bits = start_bits[word].load(std::memory_order_acquire) & (~uint64_t{0} >> (63 - granule_of(pc) % 64));
  while (bits == 0) {
    if (word == 0) return nullptr;
    bits = start_bits[--word].load(std::memory_order_acquire);
  }
  const uint8_t* code = bodies_start + (word * 64 + 63 - std::countl_zero(bits)) * kGranule;
  const Body* body = *reinterpret_cast<Body* const*>(code - kBlockHeader);
  return pc <= code + body->size() ? body : nullptr;
}

void retire_bodies_if(std::string_view cause, FunctionRef<bool(const Body&)> matches) {
  auto locked = state->lock();
  for (Body* body : locked->bodies) {
    if (!body->is_retired && matches(*body)) retire(*locked, *body, cause);
  }
}

void free_retired_bodies(std::vector<OwnedSafepointTable>& tables) {
  auto locked = state->lock();
  std::erase_if(locked->bodies, [&](Body* body) {
    if (!body->is_retired) return false;
    free_body(*locked, body, tables);
    return true;
  });
  locked->usage.retired = 0;
}

void compact_bodies() {
  auto locked = state->lock();
  const uint32_t old_frontier = locked->space.frontier();
  locked->space = FreeSpace(locked->space.capacity());
  std::ranges::sort(locked->bodies, {}, &Body::code);
  for (Body* body : locked->bodies) {
    unmark_start(*body);
    Method& method = body->method();
    const uint8_t* old_code = body->code();
    body->move_to(bodies_start + locked->space.take(block_size(body->size())).value_or(0));
    mark_start(body);
    if (method.state().body == body) method.state().watched_code = body->code();
    if (method.entry == old_code) method.entry = body->code();
    if (event_enabled<CodeMoved>() && body->code() != old_code) emit(CodeMoved{body->label(), address_of(old_code)});
  }
  for (const auto& [key, room] : locked->held_rooms) room->start = locked->space.take(room->size).value_or(0);
  const uint32_t frontier = locked->space.frontier();
  release_pages({frontier, old_frontier - frontier}, {frontier, locked->space.capacity() - frontier});
}

size_t footprint_of(size_t code_size) { return block_size(code_size); }

void for_each_unfreed_body(FunctionRef<void(const Body&)> visit) {
  auto locked = state->lock();
  for (const Body* body : locked->bodies) visit(*body);
}

void for_each_body(FunctionRef<void(const Body&)> visit) {
  for_each_unfreed_body([&](const Body& body) {
    if (!body.is_retired) visit(body);
  });
}

const HeldRoom* hold_room(size_t code_size, Segment segment) {
  auto locked = state->lock();
  const std::optional<uint32_t> start = locked->space.take(block_size(code_size));
  if (!start) return nullptr;
  auto* room = new HeldRoom{*start, block_size(code_size), segment};
  locked->held_rooms.emplace(room, room);
  count_held_room(locked->usage, *room, 1);
  locked->usage.used = locked->space.used();
  note_peaks(locked->usage);
  return room;
}

void release_room(const HeldRoom* room) {
  auto locked = state->lock();
  const auto entry = locked->held_rooms.extract(room);
  if (entry.empty()) return;
  locked->space.give_back({room->start, room->size});
  count_held_room(locked->usage, *room, -1);
}

void for_each_held_room(FunctionRef<void(const HeldRoom&)> visit) {
  auto locked = state->lock();
  for (const auto& [key, room] : locked->held_rooms) visit(*room);
}

void intercept_calls(const void* entry, FunctionRef<void(const Body&)> prepare) {
  for_each_body([&](const Body& body) {
    if (body.is_loop_body()) return;
    prepare(body);
    set_entry(body.method(), entry);
  });
}

void stop_intercepting_calls(Method& method) {
  const MethodState& method_state = method.state();
  auto locked = state->lock();
  if (method_state.body != nullptr) set_entry(method, method_state.body->code());
}

CodeCacheUsage code_cache_usage() {
  auto locked = state->lock();
  CodeCacheUsage usage = locked->usage;
  usage.capacity = locked->space.capacity();
  usage.used = locked->space.used();
  usage.committed = std::min<size_t>(align_up(locked->space.frontier(), kPageSize), usage.capacity);
  usage.bodies = locked->bodies.size();
  usage.start = bodies_start;
  usage.fixed_start = reservation;
  return usage;
}

}  // namespace hearth
