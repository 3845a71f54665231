#include "store/body_format.h"

#include <tsl/robin_set.h>

#include <algorithm>

#include "codecache/code_cache.h"
#include "heap/fast_paths.h"
#include "model/known.h"
#include "runtime/linking.h"
#include "runtime/linking/early_linking.h"
#include "store/entries.h"
#include "store/symbols.h"
#include "x64/kernel_stubs.h"
#include "x64/stubs.h"

namespace hearth::store {
namespace {

using opt::Finding;
using opt::Question;
using opt::Subject;

constexpr uint64_t kFirstKernel = raw(x64::Stub::kCount);

// A function of this library is named by its distance from another, which is the same wherever it is loaded.
uintptr_t origin_of_kernels() { return address_of(reinterpret_cast<const void*>(&rank_of)); }

// Instructions of one kind that name one pool entry link alike.
uint64_t identity_of(const Finding& finding) {
  uint64_t detail = finding.detail.number;
  if (finding.question >= Question::kLinkedField && finding.question <= Question::kLinkedConstant) {
    const Instruction at(finding.about.method()->code, detail);
    if (at.opcode() != Bytecode::k_invokedynamic) detail = uint64_t{raw(at.opcode())} << 16 | at.pool_index();
  }
  return hash_of({raw(finding.question), address_of(finding.about.pointer), static_cast<uint64_t>(finding.about.number),
                  address_of(finding.detail.pointer), detail, address_of(finding.answer.pointer),
                  static_cast<uint64_t>(finding.answer.number), raw(finding.about.kind)});
}

bool write_stub(Writer& out, uint32_t offset) {
  const auto has_offset = [offset](const uint8_t* stub) { return symbol_of_fixed_code(stub).value == offset; };
  const auto* stub = std::ranges::find_if(x64::stub_addresses, has_offset);
  out.number(stub - x64::stub_addresses);
  if (stub != std::end(x64::stub_addresses)) return true;
  const void* kernel = x64::kernel_of_stub(code_cache_usage().fixed_start + offset);
  out.word(address_of(kernel) - origin_of_kernels());
  return kernel != nullptr;
}

uint32_t read_stub(Reader& in) {
  const uint64_t stub = in.number();
  return symbol_of_fixed_code(
             stub < kFirstKernel ? x64::stub_addresses[stub]
                                 : x64::stub_for_kernel(reinterpret_cast<const void*>(origin_of_kernels() + in.word())))
      .value;
}

bool write_symbol(Writer& out, SymbolWriter& symbols, Symbol symbol) {
  using enum Symbol::Kind;
  out.number(raw(symbol.kind));
  switch (symbol.kind) {
    case kStub: return write_stub(out, symbol.value);
    case kClass: symbols.write(out, *from_low_address<const Class>(symbol.value)); return true;
    case kMethod: symbols.write(out, *from_low_address<const Method>(symbol.value)); return true;
    case kMirror: symbols.write(out, class_of_mirror(Ref::from_bits(symbol.value))); return true;
    case kObjectConstant: out.number(symbol.value); return true;
    case kCardTable: return true;
    case kStaticField:
    case kStaticFieldCard: {
      const Class* holder = symbols.holder_of_static(symbol.value);
      if (holder == nullptr) return false;
      symbols.write(out, *holder);
      out.number(symbol.value - holder->mirror.address());
      return true;
    }
    default: return false;
  }
}

// Nothing if what it names is not there.
std::optional<uint32_t> read_value(Reader& in, SymbolReader& symbols, Symbol::Kind kind) {
  using enum Symbol::Kind;
  if (kind == kStub) return read_stub(in);
  if (kind == kObjectConstant) return in.number();
  if (kind == kCardTable) return low_address(gc_fast_paths.card_table);
  const Method* method = kind == kMethod ? symbols.read_method(in) : nullptr;
  if (kind == kMethod) return method != nullptr ? std::optional(low_address(method)) : std::nullopt;
  const Class* cls = symbols.read_class(in);
  if (cls == nullptr) return std::nullopt;
  return kind == kClass ? low_address(cls) : kind == kMirror ? cls->mirror.bits() : cls->mirror.address() + in.number();
}

bool write_code(Writer& out, SymbolWriter& symbols, const opt::GeneratedCode& code) {
  out.array<uint8_t>(code.code.bytes);
  out.number(code.code.relocations.size());
  for (const Relocation& relocation : code.code.relocations) {
    out.number(relocation.offset);
    if (!write_symbol(out, symbols, relocation.symbol)) return false;
  }
  out.array<uint8_t>(code.safepoints.data);
  out.array<SafepointIndexEntry>(code.safepoints.index);
  out.number(code.safepoints.methods.size());
  for (const Method* method : code.safepoints.methods) symbols.write(out, *method);
  out.number(code.safepoints.classes.size());
  for (const Class* cls : code.safepoints.classes) symbols.write(out, *cls);
  out.number(code.frame_size);
  out.number(code.needed_constants.size());
  for (const bool is_needed : code.needed_constants) out.number(is_needed ? 1 : 0);
  return true;
}

bool read_code(Reader& in, SymbolReader& symbols, opt::GeneratedCode& code) {
  code.code.bytes = in.array<uint8_t>();
  code.code.relocations.resize(in.number());
  for (Relocation& relocation : code.code.relocations) {
    relocation.offset = in.number();
    const auto kind = static_cast<Symbol::Kind>(in.number());
    const std::optional<uint32_t> value = read_value(in, symbols, kind);
    if (!value) return false;
    relocation.symbol = {kind, *value};
  }
  code.safepoints.data = in.array<uint8_t>();
  code.safepoints.index = in.array<SafepointIndexEntry>();
  code.safepoints.methods.resize(in.number());
  for (LowPtr<Method>& method : code.safepoints.methods) {
    if ((method = symbols.read_method(in)) == nullptr) return false;
  }
  code.safepoints.classes.resize(in.number());
  for (LowPtr<const Class>& cls : code.safepoints.classes) {
    if ((cls = symbols.read_class(in)) == nullptr) return false;
  }
  code.frame_size = in.number();
  for (uint64_t count = in.number(); count > 0; --count) code.needed_constants.push_back(in.number() != 0);
  return true;
}

// What the interpreter would have done by now, had it run the code first.
void catch_up(Mutator& m, Question question, Subject about, Subject detail) {
  if (question == Question::kLinkedClass) {
    link_class_early(m, *about.method()->version, *about.method()->holder, detail.number);
  } else if (question <= Question::kLinkedConstant) {
    link_instruction_early(m, *about.method(), detail.number);
  } else if (question == Question::kSelection && about.cls()->is_subtype_of(*detail.method()->holder) &&
             !select_method(m, *about.cls(), *detail.method()).ok()) {
    m.take_exception();
  }
}

std::string_view reason_for(Question question, bool is_answered) {
  if (question <= Question::kLinkedConstant)
    return is_answered ? "something that {} uses had changed" : "{} had not yet come to something that it uses";
  if (question == Question::kIsInitialized) return "{} had not been initialized";
  if (question == Question::kSees) return "the loader of {} had not yet loaded a class that it names";
  if (question <= Question::kUniqueTarget) return "a call on {} did not have the one target that it had";
  return is_answered ? "a constant of {} had another value" : "a constant of {} had no value yet";
}

}  // namespace

std::optional<EncodedBody> encode_body(const OptimizationRequest& request, const opt::VmView& vm,
                                       const opt::GeneratedCode& code) {
  SymbolWriter symbols;
  Writer rest;
  tsl::robin_set<uint64_t> written;
  symbols.write(rest, *request.method);
  for (const Finding& finding : vm.findings()) {
    if (!written.insert(identity_of(finding)).second) continue;
    rest.number(raw(finding.question));
    for (const Subject& subject : {finding.about, finding.detail, finding.answer}) symbols.write(rest, subject);
  }
  EncodedBody body{{request.level, static_cast<uint32_t>(written.size())}, {}};
  body.bytes.number(raw(body.rank.level));
  body.bytes.number(body.rank.findings);
  if (!write_code(rest, symbols, code) || !symbols.write_table(body.bytes)) return std::nullopt;
  body.bytes.append(rest.bytes());
  return body;
}

BodyRank rank_of(Bytes body) {
  Reader in(body);
  return {static_cast<OptLevel>(in.number()), static_cast<uint32_t>(in.number())};
}

std::optional<Refusal> decode_body(Mutator& m, Bytes body, OptimizationRequest request,
                                   FunctionRef<bool(CompiledMethod&)> install) {
  constexpr Refusal kMissingClass{"a class that it needs had not been loaded, or had changed"};
  Reader in(body);
  request.level = static_cast<OptLevel>(in.number());
  const uint64_t findings = in.number();
  if (!SymbolReader::are_classes_loaded(in)) return kMissingClass;
  opt::VmView vm(m);
  SymbolReader symbols(in, m, vm, *request.method->holder->loader);
  if (!symbols.matches(in, *request.method)) return kMissingClass;
  for (uint64_t each = 0; each < findings; ++each) {
    const auto question = static_cast<Question>(in.number());
    const std::optional<Subject> about = symbols.read_subject(in);
    const std::optional<Subject> detail = about ? symbols.read_subject(in) : std::nullopt;
    if (!about || !detail) return kMissingClass;
    Subject answer = vm.ask(question, *about, *detail);
    if (!answer) {
      catch_up(m, question, *about, *detail);
      answer = vm.ask(question, *about, *detail);
    }
    if (!answer || !symbols.matches(in, answer))
      return Refusal{reason_for(question, static_cast<bool>(answer)), *about};
  }
  opt::GeneratedCode code{};
  if (!read_code(in, symbols, code) || !symbols.finish()) return kMissingClass;
  CompiledMethod compiled = finish_body(request, vm, code);
  if (!install(compiled)) return Refusal{"there was no room for it, or an assumption had just failed"};
  for (Method* method : code.safepoints.methods) {
    auto expected = MethodState::Stored::kNo;
    std::atomic_ref(method->state().stored).compare_exchange_strong(expected, MethodState::Stored::kCode);
  }
  return std::nullopt;
}

}  // namespace hearth::store
