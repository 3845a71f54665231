// A method has a few stored bodies, as it had in turn when it ran: the early ones need little of the program to have
// happened, and the late ones have outgrown its surprises.

#include "store/stored_code.h"

#include <sys/platform/x86.h>
#include <tsl/robin_map.h>
#include <tsl/robin_set.h>

#include <algorithm>

#include "base/os.h"
#include "heap/heap.h"
#include "model/method_label.h"
#include "store/body_format.h"
#include "store/cold_format.h"
#include "store/digests.h"
#include "store/entries.h"
#include "store/provenance.h"
#include "store/stored_profiles.h"
#include "store/symbols.h"
#include "x64/cpu.h"

namespace hearth::store {
namespace {

constexpr uint32_t kBodiesPerMethod = 4;

// What the code may use, and what chose among the variants of the kernels that it calls.
uint64_t processor_identity() {
  const x64::CpuFeatures& cpu = x64::cpu();
  uint64_t bits = cpu.avx_level;
  for (const bool has : {cpu.sse41, cpu.sse42, cpu.popcnt, cpu.lzcnt, cpu.bmi, cpu.fma, CPU_FEATURE_ACTIVE(AVX2)})
    bits = bits << 1 | (has ? 1 : 0);
  return bits;
}

// Numbers that a generator may have put into the code. Strings stay in the pool.
bool has_literals(const Method& method) {
  using enum Bytecode;
  for (Instruction at(method.code, 0); at.bci() < method.code_length(); at = Instruction(method.code, at.next_bci())) {
    const Bytecode op = at.opcode();
    const bool loads = op == k_ldc || op == k_ldc_w || op == k_ldc2_w;
    if (op == k_bipush || op == k_sipush || has_flag(op, kSwitches) || (op == k_iinc && std::abs(at.immediate()) > 1) ||
        (loads &&
         basic_type_of(method.version->file.constant_descriptor(at.pool_index())[0]) != BasicType::kReference)) {
      return true;
    }
  }
  return false;
}

class StoredCode final : public CodeStore, HeapClient {
 public:
  StoredCode() { add_heap_client(*this); }

  bool is_from_file(const Class& cls) override { return store::is_from_file(cls); }
  void restore_profile(Method& method) override { store::restore_profile(method); }

  void keep(const OptimizationRequest& request, const opt::VmView& vm, const opt::GeneratedCode& code) override {
    const uint64_t subject = subject_of(request);
    if (subject == 0 || request.saves_space) return;
    const bool is_public = is_recording() && !vm.has_told_secrets() &&
                           std::ranges::all_of(vm.compiled_methods(), [](const Method* method) {
                             return !has_literals(*method) || store::is_from_file(*method->holder);
                           });
    const std::optional<EncodedBody> body = is_public ? encode_body(request, vm, code) : std::nullopt;
    note_had(subject, request, body ? body->rank : BodyRank{request.level, UINT32_MAX});
    if (!is_recording()) return;
    for (const Method* method : vm.compiled_methods()) keep_profile(*method);
    if (!body) return;
    put(key_for(Kind::kBody, subject, next_slot(subject)), body->bytes.bytes());
    const Class& holder = *request.method->holder;
    if (!holder.has(Class::kHasStoredCode) && state_.lock()->marked_classes.insert(holder.digest).second)
      put(key_for(Kind::kHasCode, holder.digest), std::array<uint8_t, 1>{});
  }

  void keep_cold(const CompiledMethod& compiled) override {
    Method& method = *compiled.description.method;
    const Key key = is_recording() ? cold_key(method, compiled.description.is_profiling) : 0;
    if (key == 0 || !store::is_from_file(*method.holder) || !state_.lock()->kept_cold.insert(key).second) return;
    if (const std::optional<Writer> body = encode_cold_body(compiled)) put(key, body->bytes());
  }

  std::optional<CompiledMethod> load_cold(Method& method, bool profiles) override {
    const Key key = cold_key(method, profiles);
    const Bytes body = key != 0 ? find(key) : Bytes();
    return body.empty() ? std::nullopt : decode_cold_body(body, method);
  }

  Outcome load(Mutator& m, const Wanted& wanted, FunctionRef<bool(CompiledMethod&)> install) override {
    const OptimizationRequest& request = wanted.request;
    const uint64_t subject = subject_of(request);
    std::vector<Bytes> bodies = bodies_of(subject);
    if (bodies.empty()) return Outcome::kNone;
    const LoaderData* loader = request.method->holder->loader;
    const BodyRank had = wanted.follows_discard ? state_.lock()->best_had[loader][subject] : BodyRank{};
    std::erase_if(bodies, [&](Bytes body) {
      const BodyRank rank = rank_of(body);
      return rank.level < wanted.least_level || rank.level > request.level || rank <= had;
    });
    std::ranges::stable_sort(bodies, std::greater(), rank_of);
    for (const Bytes body : bodies) {
      const std::optional<Refusal> refusal = decode_body(m, body, request, install);
      if (!refusal) {
        note_had(subject, request, rank_of(body));
        return Outcome::kInstalled;
      }
      const bool is_method = refusal->place.kind == opt::Subject::Kind::kMethod;
      emit(StoredBodyRefused{label_of(*request.method), rank_of(body).level, refusal->reason,
                             is_method ? refusal->place.method()->holder.get() : refusal->place.cls(),
                             is_method ? refusal->place.method() : nullptr});
    }
    return bodies.empty() ? Outcome::kNone : Outcome::kWaiting;
  }

 private:
  struct State {
    tsl::robin_map<const LoaderData*, tsl::robin_map<uint64_t, BodyRank>> best_had;  // By subject.
    tsl::robin_map<uint64_t, uint32_t> next_slots;
    tsl::robin_set<uint64_t> marked_classes;
    tsl::robin_set<Key> kept_cold;
  };

  void unload(std::span<LoaderData* const> dead) override {
    const auto locked = state_.lock();
    for (const LoaderData* loader : dead) locked->best_had.erase(loader);
  }

  // 0 if the method has no name in the store.
  uint64_t subject_of(const OptimizationRequest& request) const {
    const uint64_t digest = digest_of(*request.method->holder);
    const std::optional<uint32_t> ordinal = ordinal_of(*request.method);
    if (digest == 0 || !ordinal) return 0;
    return hash_of({digest, *ordinal, request.entry_bci.value_or(UINT32_MAX), request.locks_at_entry, processor_});
  }
  // Likewise.
  Key cold_key(Method& method, bool profiles) const {
    const uint64_t subject = method.is_native() ? 0 : subject_of({&method, OptLevel::kCold});
    return subject != 0 ? key_for(Kind::kColdBody, subject, profiles ? 1 : 0) : 0;
  }

  static std::vector<Bytes> bodies_of(uint64_t subject) {
    std::vector<Bytes> bodies;
    while (subject != 0 && bodies.size() < kBodiesPerMethod) {
      const Bytes body = find(key_for(Kind::kBody, subject, bodies.size()));
      if (body.empty()) break;
      bodies.push_back(body);
    }
    return bodies;
  }

  void note_had(uint64_t subject, const OptimizationRequest& request, BodyRank rank) {
    if (!request.method->holder->has(Class::kHasStoredCode)) return;
    const auto locked = state_.lock();
    BodyRank& best = locked->best_had[request.method->holder->loader][subject];
    best = std::max(best, rank);
  }

  // The first body stays. Once the others are all taken, a run starts anywhere among them.
  uint32_t next_slot(uint64_t subject) {
    auto stored = static_cast<uint32_t>(bodies_of(subject).size());
    if (stored == kBodiesPerMethod) stored += hash_of({static_cast<uint64_t>(monotonic_nanos())}) % kBodiesPerMethod;
    const uint32_t count = state_.lock()->next_slots.try_emplace(subject, stored).first.value()++;
    return count < kBodiesPerMethod ? count : 1 + count % (kBodiesPerMethod - 1);
  }

  const uint64_t processor_ = processor_identity();
  Guarded<State, Rank::kLeaf> state_;
};

}  // namespace

CodeStore& stored_code() {
  static Immortal<StoredCode> store;
  return *store;
}

}  // namespace hearth::store
