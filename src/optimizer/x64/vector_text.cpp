#include "optimizer/x64/vector_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <tuple>
#include <vector>

#include "base/text.h"

namespace hearth::opt {
namespace {

constexpr char kOpNames[][16] = {
#define SPECIAL(name) #name,
#define COMMUTATIVE(name) #name,
#define BINARY(name) #name,
#define UNARY(name) #name,
#define WIDENING(name) #name,
#define SHIFT(name) #name,
#include "optimizer/x64/vector_ops.def"
};

using LiteralWords = std::array<uint64_t, sizeof(VectorLiteral) / 8>;

auto fields_of(VectorProgram& p) {
  return std::tie(p.body.begin, p.body.end, p.stream_count, p.direction, p.lanes, p.least_lanes, p.length,
                  p.temporaries, p.exits, p.masks_tail, p.stores_by_loop);
}
auto fields_of(VectorReduction& r) {
  return std::tie(r.code.begin, r.code.end, r.element_size, r.size, r.is_idempotent, r.multiplier);
}
auto fields_of(VectorInstruction& i) {
  return std::tie(i.size, i.a, i.b, i.c, i.number, i.offset, i.use_count, i.last_use);
}
LiteralWords& fields_of(LiteralWords& words) { return words; }

template <class Record>
void print(std::string& text, std::string_view name, Record record) {
  text += name;
  std::apply([&](auto&... field) { ((text += fmt::format(":{}", static_cast<int64_t>(field))), ...); },
             fields_of(record));
  text += ';';
}

template <class Record>
bool parse(std::string_view text, Record& record) {
  const auto read = [&]<class Field>(Field& field) {
    const auto [word, rest] = cut(text, ':');
    const std::optional<int64_t> number = parse_scaled_integer(word);
    field = static_cast<Field>(number.value_or(0));
    text = rest;
    return number.has_value();
  };
  return std::apply([&](auto&... field) { return (read(field) && ...); }, fields_of(record)) && text.empty();
}

}  // namespace

std::string to_text(const VectorProgram& program) {
  std::string text;
  print(text, "shape", program);
  for (const VectorInstruction& each : program.code) print(text, kOpNames[raw(each.op)], each);
  for (const VectorLiteral& each : program.literals) print(text, "literal", std::bit_cast<LiteralWords>(each));
  for (const VectorReduction& each : program.reductions) print(text, "reduction", each);
  return text;
}

const VectorProgram* parse_vector_program(std::string_view text, Arena& arena) {
  VectorProgram program{};
  std::vector<VectorInstruction> code;
  std::vector<VectorLiteral> literals;
  std::vector<VectorReduction> reductions;
  for (const std::string_view record : split(text, ';')) {
    const auto [name, fields] = cut(record, ':');
    const auto op = static_cast<size_t>(std::find(std::begin(kOpNames), std::end(kOpNames), name) - kOpNames);
    if (LiteralWords words; name == "literal" && parse(fields, words)) {
      literals.push_back(std::bit_cast<VectorLiteral>(words));
    } else if (VectorReduction reduction{}; name == "reduction" && parse(fields, reduction)) {
      reductions.push_back(reduction);
    } else if (VectorInstruction each{static_cast<VectorOp>(op), 0}; op < std::size(kOpNames) && parse(fields, each)) {
      code.push_back(each);
    } else if (name != "shape" || !parse(fields, program)) {
      return nullptr;
    }
  }
  program.code = arena.copy<VectorInstruction>(code);
  program.literals = arena.copy<VectorLiteral>(literals);
  program.reductions = arena.copy<VectorReduction>(reductions);
  return arena.make<VectorProgram>(program);
}

}  // namespace hearth::opt
