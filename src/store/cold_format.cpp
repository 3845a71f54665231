#include "store/cold_format.h"

#include <tsl/robin_map.h>

#include <algorithm>

#include "codecache/code_cache.h"
#include "heap/fast_paths.h"
#include "model/known.h"
#include "model/profile.h"
#include "runtime/linking.h"
#include "x64/stubs.h"

namespace hearth::store {
namespace {

constexpr int kKindBits = 4;

// What code may have taken from a pool entry. An entry only ever gains, so a fact that is 0 was not relied on.
struct Facts {
  uint32_t permissions;
  uint32_t numbers[2];

  bool are_kept_by(const Facts& now) const {
    return (permissions & ~now.permissions) == 0 && (numbers[0] == 0 || numbers[0] == now.numbers[0]) &&
           (numbers[1] == 0 || numbers[1] == now.numbers[1]);
  }
};

// The addresses that a body's symbols are measured from: these, then two for each pool entry, then its call sites.
enum Base : uint8_t { kOwnMethod, kPool, kProfile };

std::vector<uint32_t> fixed_bases(Method& method, bool profiles) {
  std::vector<uint32_t> bases{low_address(&method),
                              low_address(method.pool.get()),
                              profiles ? low_address(&Profile::of(method)) : 0,
                              low_address(method.holder.get()),
                              method.holder->mirror.bits(),
                              low_address(gc_fast_paths.card_table)};
  for (auto type = raw(BasicType::kBoolean); type <= raw(BasicType::kLong); ++type)
    bases.push_back(low_address(&primitive_array_class(static_cast<BasicType>(type))));
  return bases;
}

// Also appends the entry's two bases.
Facts facts_of(const Method& method, uint16_t index, std::vector<uint32_t>& bases) {
  const PoolEntry entry = load_acquire(method.pool.get()[index]);
  const auto with_bases = [&](Facts facts, uint32_t first, uint32_t second) {
    bases.insert(bases.end(), {first, second});
    return facts;
  };
  switch (entry.link != 0 ? method.version->file.tag(index) : PoolTag::kUtf8) {
    case PoolTag::kClass: {
      const Class& cls = *from_low_address<const Class>(entry.link);
      const uint32_t array = low_address(cls.array_class.acquire());
      const auto test = static_cast<uint32_t>(cls.check_offset << 1 | (cls.is_leaf() ? 1 : 0));
      return with_bases({array != 0 ? 3U : 1U, {test, load_acquire(cls.allocation_words)}}, entry.link, array);
    }
    case PoolTag::kFieldref: {
      const bool is_static = (entry.link & PoolEntry::kGetField) == 0;
      const Facts facts{entry.link, {entry.link | (PoolEntry::kVolatile - 1), is_static ? 0 : entry.value}};
      return with_bases(facts, is_static ? entry.value : 0, 0);
    }
    case PoolTag::kMethodref:
    case PoolTag::kInterfaceMethodref: {
      const auto* resolved = from_low_address<const Method>(entry.link & ~PoolEntry::kMethodBits);
      const bool has_appendix = (entry.link & PoolEntry::kAppendix) != 0;
      const uint32_t dispatch = resolved != nullptr ? std::max<int32_t>(resolved->dispatch, -1) + 2 : 0;
      const Facts facts{entry.link & PoolEntry::kMethodBits, {dispatch, has_appendix ? 2U : 1U}};
      return with_bases(facts, low_address(resolved), has_appendix ? 0 : entry.value);
    }
    default: return with_bases({entry.link != 0 ? 1U : 0U, {}}, 0, 0);
  }
}

// Such code was compiled from the member itself, during its class's initialization.
bool is_resolved_but_not_linked(const Method& method, Instruction at) {
  using enum Bytecode;
  const uint32_t permissions = at.opcode() == k_invokestatic ? uint32_t{PoolEntry::kInvokeStatic}
                               : at.opcode() == k_getstatic  ? uint32_t{PoolEntry::kGetStatic}
                               : at.opcode() == k_putstatic  ? uint32_t{PoolEntry::kPutStatic}
                                                             : 0;
  return permissions != 0 && method.version->resolved_method(at.pool_index()) != nullptr &&
         (load_acquire(method.pool.get()[at.pool_index()].link) & permissions) == 0;
}

bool write_links(Writer& out, Method& method, std::vector<uint32_t>& bases) {
  std::vector<uint16_t> linked;
  std::vector<uint16_t> site_bcis;
  for (Instruction at(method.code, 0); at.bci() < method.code_length(); at = Instruction(method.code, at.next_bci())) {
    const Operands operands = bytecode_info(at.opcode()).operands;
    if (operands < Operands::kPool8 || operands > Operands::kPoolDimensions) continue;
    if (is_resolved_but_not_linked(method, at)) return false;
    if (at.opcode() == Bytecode::k_invokedynamic) site_bcis.push_back(at.bci());
    if (load_acquire(method.pool.get()[at.pool_index()].link) != 0) linked.push_back(at.pool_index());
  }
  std::ranges::sort(linked);
  linked.erase(std::ranges::unique(linked).begin(), linked.end());
  out.number(linked.size());
  for (const uint16_t index : linked) {
    const Facts facts = facts_of(method, index, bases);
    for (const uint32_t number : {uint32_t{index}, facts.permissions, facts.numbers[0], facts.numbers[1]})
      out.number(number);
  }
  out.number(site_bcis.size());
  for (const uint16_t bci : site_bcis) {
    out.number(bci);
    bases.push_back(low_address(&dynamic_site(method, bci).entry));
  }
  return true;
}

bool read_links(Reader& in, Method& method, std::vector<uint32_t>& bases) {
  const auto number = [&] { return static_cast<uint32_t>(in.number()); };
  for (uint32_t count = number(); count > 0; --count) {
    const Facts now = facts_of(method, number(), bases);
    if (!Facts{number(), {number(), number()}}.are_kept_by(now)) return false;
  }
  for (uint32_t count = number(); count > 0; --count)
    bases.push_back(low_address(&dynamic_site(method, number()).entry));
  return true;
}

// An address is named by the first base that has it. So bases that were equal must be equal again.
class BaseNames {
 public:
  BaseNames(Writer& out, std::span<const uint32_t> bases) : bases_(bases) {
    for (uint32_t each = 0; each < bases.size(); ++each) {
      const uint32_t first = firsts_.try_emplace(bases[each], each).first->second;
      if (first == each || bases[each] == 0) continue;
      out.number(each);
      out.number(first);
    }
    out.number(0);
  }
  static bool are_equal_again(Reader& in, std::span<const uint32_t> bases) {
    while (const uint64_t each = in.number()) {
      if (bases[each] != bases[in.number()]) return false;
    }
    return true;
  }

  std::optional<uint32_t> base_of(Symbol symbol) const {
    using enum Symbol::Kind;
    if (symbol.kind == kPoolEntry) return kPool;
    if (symbol.kind == kProfileCell) return kProfile;
    if (symbol.kind == kMethod && symbol.value - bases_[kOwnMethod] < sizeof(Method)) return kOwnMethod;
    const auto found = firsts_.find(symbol.kind == kDynamicSite ? symbol.value & -alignof(PoolEntry) : symbol.value);
    return found != firsts_.end() ? std::optional(found->second) : std::nullopt;
  }

 private:
  std::span<const uint32_t> bases_;
  tsl::robin_map<uint32_t, uint32_t> firsts_;
};

uint32_t offset_of_stub(const uint8_t* stub) { return symbol_of_fixed_code(stub).value; }

bool write_relocations(Writer& out, std::span<const Relocation> relocations, std::span<const uint32_t> bases) {
  const BaseNames names(out, bases);
  out.number(relocations.size());
  uint32_t previous = 0;
  for (const auto [offset, symbol] : relocations) {
    out.number(offset - std::exchange(previous, offset));
    if (symbol.kind == Symbol::Kind::kStub) {
      const auto* stub = std::ranges::find(x64::stub_addresses, symbol.value, offset_of_stub);
      if (stub == std::end(x64::stub_addresses)) return false;
      out.number((stub - x64::stub_addresses) << kKindBits | raw(symbol.kind));
    } else {
      const std::optional<uint32_t> base = names.base_of(symbol);
      if (!base) return false;
      out.number(*base << kKindBits | raw(symbol.kind));
      out.number(symbol.value - bases[*base]);
    }
  }
  return true;
}

std::vector<Relocation> read_relocations(Reader& in, std::span<const uint32_t> bases) {
  std::vector<Relocation> relocations(in.number());
  uint32_t offset = 0;
  for (Relocation& relocation : relocations) {
    offset += in.number();
    const uint64_t name = in.number();
    const auto kind = static_cast<Symbol::Kind>(name % (1 << kKindBits));
    relocation = {offset,
                  {kind, kind == Symbol::Kind::kStub ? offset_of_stub(x64::stub_addresses[name >> kKindBits])
                                                     : bases[name >> kKindBits] + static_cast<uint32_t>(in.number())}};
  }
  return relocations;
}

}  // namespace

std::optional<Writer> encode_cold_body(const CompiledMethod& compiled) {
  const Body::Description& description = compiled.description;
  Method& method = *description.method;
  // They are apart from the rest of the profile.
  if (description.is_profiling && Profile::of(method).argument_types != nullptr) return std::nullopt;
  Writer out;
  out.number(description.is_profiling ? 1 : 0);
  std::vector<uint32_t> bases = fixed_bases(method, description.is_profiling);
  if (!write_links(out, method, bases) || !write_relocations(out, compiled.code.relocations, bases))
    return std::nullopt;
  out.array<uint8_t>(compiled.code.bytes);
  out.array<CodeSite>(description.sites);
  out.array<CodeEntry>(description.entries);
  out.number(description.frame_size);
  out.number(method.has(Method::kUsesMonitors) ? 1 : 0);
  return out;
}

std::optional<CompiledMethod> decode_cold_body(Bytes body, Method& method) {
  Reader in(body);
  CompiledMethod compiled{{}, {.method = &method, .is_profiling = in.number() != 0}};
  std::vector<uint32_t> bases = fixed_bases(method, compiled.description.is_profiling);
  if (!read_links(in, method, bases) || !BaseNames::are_equal_again(in, bases)) return std::nullopt;
  compiled.code.relocations = read_relocations(in, bases);
  compiled.code.bytes = in.array<uint8_t>();
  compiled.description.sites = in.array<CodeSite>();
  compiled.description.entries = in.array<CodeEntry>();
  compiled.description.frame_size = in.number();
  if (in.number() != 0) method.set(Method::kUsesMonitors);
  return compiled;
}

}  // namespace hearth::store
