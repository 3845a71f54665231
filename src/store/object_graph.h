#pragma once

// Objects of java.base's classes, written as they lie in the heap, with numbers for classes and references. One that a
// static final field holds, such as an enum's constant, is written as that field, so that there are never two of it.

#include <tsl/robin_map.h>

#include <optional>
#include <span>

#include "base/function_ref.h"
#include "model/class.h"
#include "store/bytes.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth::store {

struct GraphRules {
  // Whether a class's static fields take their objects from the graph, and not the graph from them.
  FunctionRef<bool(const Class&)> adopts;
  // Clears, in a copy of an object, what belongs to this process.
  FunctionRef<void(const Class&, std::span<uint8_t> copy)> scrub;
};

// Each object's number, by its bits.
using ObjectNumbers = tsl::robin_map<uint32_t, uint32_t>;

// Nothing if the roots lead to an object that cannot be written. Never collects.
std::optional<ObjectNumbers> write_object_graph(Writer& out, std::span<const Ref> roots, const GraphRules& rules);

// Fills `objects` by number, and `classes` with theirs, which the caller must initialize before Java sees any of them.
// False if this process cannot take the graph.
Result<bool> read_object_graph(Mutator& m, Reader& in, RootedVector& objects, std::vector<Class*>& classes);

}  // namespace hearth::store
