#include "observe/method_history.h"

#include <algorithm>
#include <deque>
#include <map>
#include <string>

#include "base/events.h"
#include "base/os.h"

namespace hearth {
namespace {

using Entry = MethodHistory::Entry;
using Kind = Entry::Kind;

struct Histories {
  std::map<MethodKey, MethodHistory> by_method;
  std::map<uint32_t, std::vector<MethodHistory::Call>> pending_calls;  // By compilation.
};

// Each is made on first use, which a short run never comes to.
Guarded<Histories, Rank::kLeaf>& histories() {
  static Immortal<Guarded<Histories, Rank::kLeaf>> all;
  return *all;
}
Guarded<std::deque<std::string>, Rank::kLeaf>& phrases() {
  static Immortal<Guarded<std::deque<std::string>, Rank::kLeaf>> all;
  return *all;
}
constinit std::atomic<bool> has_histories = false;

MethodKey key_of(const MethodLabel& label) { return MethodKey::of(*static_cast<const Method*>(label.address)); }

void append(MethodHistory& history, Entry entry) {
  has_histories = true;
  if (history.entries.size() == MethodHistory::kMostEntries) {
    history.entries.erase(history.entries.begin());
    ++history.forgotten_entries;
  }
  entry.millis = uptime_nanos() / 1'000'000;
  history.entries.push_back(entry);
}

void append(const MethodLabel& method, const Entry& entry) {
  append(histories().lock()->by_method[key_of(method)], entry);
}

class Historian final : public Sink<InliningDecided>,
                        public Sink<Compiled>,
                        public Sink<CompileFailed>,
                        public Sink<StoredBodyRefused>,
                        public Sink<Deoptimized>,
                        public Sink<Evicted>,
                        public Sink<Retired>,
                        public Sink<ClassUnloaded> {
  void on(const InliningDecided& event) override {
    const MethodHistory::Call call{
        key_of(event.callee), static_cast<uint16_t>(event.bci),  static_cast<uint16_t>(std::max(event.line, 0)),
        Phrase(event.reason), static_cast<uint8_t>(event.depth), event.is_inlined};
    histories().lock()->pending_calls[event.compile_id].push_back(call);
  }

  void on(const Compiled& event) override {
    const bool is_optimized = event.level > OptLevel::kCold;
    if (!is_optimized && !has_histories) return;
    auto all = histories().lock();
    if (!is_optimized && !all->by_method.contains(key_of(event.method))) return;
    MethodHistory& history = all->by_method[key_of(event.method)];
    append(history, {.kind = Kind::kCompiled,
                     .level = event.level,
                     .request = event.reason,
                     .has_flag = event.profiled,
                     .compile_id = event.compile_id,
                     .bytes = static_cast<uint32_t>(event.code_end - event.code_start),
                     .bci = event.loop_entry_bci.value_or(-1)});
    if (is_optimized && event.is_from_store) history.refusal.reset();
    if (!is_optimized || event.is_from_store) return;
    // A copy has no spare capacity.
    history.inlining[event.loop_entry_bci ? 1 : 0] = {event.compile_id, all->pending_calls[event.compile_id]};
    all->pending_calls.erase(event.compile_id);
  }

  void on(const CompileFailed& event) override {
    histories().lock()->pending_calls.erase(event.compile_id);
    append(
        event.method,
        {.kind = Kind::kFailed, .level = event.level, .reason = Phrase(event.reason), .compile_id = event.compile_id});
  }

  void on(const StoredBodyRefused& event) override {
    const auto* method = static_cast<const Method*>(event.place_method);
    const MethodHistory::Refusal refusal{
        event.level,
        Phrase(event.reason),
        {low_address(event.place_class), method != nullptr ? method->signature_hash : 0}};
    histories().lock()->by_method[key_of(event.method)].refusal = refusal;
  }

  void on(const Deoptimized& event) override {
    const Entry entry{.kind = Kind::kDeoptimized,
                      .has_flag = event.discards_code,
                      .reason = Phrase(event.reason),
                      .compile_id = event.compile_id,
                      .bci = static_cast<int32_t>(event.bci),
                      .line = event.line,
                      .place = key_of(event.method)};
    auto all = histories().lock();
    MethodHistory& history = all->by_method[key_of(event.compiled)];
    const auto same = std::find_if(history.entries.rbegin(), history.entries.rend(), [&](const Entry& old) {
      return old.kind == entry.kind && old.compile_id == entry.compile_id && old.place == entry.place &&
             old.bci == entry.bci && old.reason == entry.reason;
    });
    if (same == history.entries.rend() || event.discards_code) return append(history, entry);
    if (same->times != UINT32_MAX) ++same->times;
  }

  void on(const Evicted& event) override {
    append(event.method, {.kind = Kind::kEvicted,
                          .level = event.level,
                          .compile_id = event.compile_id,
                          .bytes = static_cast<uint32_t>(event.bytes)});
  }

  // Other events tell the usual causes better.
  void on(const Retired& event) override {
    if (event.cause == kReplaced || event.cause == kEvicted || event.cause == kSpeculationFailed) return;
    append(event.body.method, {.kind = Kind::kDiscarded,
                               .level = event.body.level,
                               .reason = Phrase(event.cause),
                               .compile_id = event.body.compile_id});
  }

  void on(const ClassUnloaded& event) override {
    auto all = histories().lock();
    const uint32_t holder = low_address(event.address);
    all->by_method.erase(all->by_method.lower_bound({holder, 0}), all->by_method.upper_bound({holder, UINT32_MAX}));
  }
};

template <class... Events>
void subscribe_to(Historian& historian) {
  (static_cast<Sink<Events>&>(historian).subscribe(), ...);
}

}  // namespace

Phrase::Phrase(std::string_view text) {
  auto all = phrases().lock();
  index_ = static_cast<uint16_t>(std::ranges::find(*all, text) - all->begin());
  if (index_ == all->size()) all->emplace_back(text);
}

std::string_view Phrase::text() const { return (*phrases().lock())[index_]; }

void start_method_histories() {
  static constinit Historian historian;
  subscribe_to<InliningDecided, Compiled, CompileFailed, StoredBodyRefused, Deoptimized, Evicted, Retired,
               ClassUnloaded>(historian);
}

MethodHistory history_of(const Method& method) {
  auto all = histories().lock();
  const auto found = all->by_method.find(MethodKey::of(method));
  return found != all->by_method.end() ? found->second : MethodHistory();
}

}  // namespace hearth
