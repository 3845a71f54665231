#pragma once

// Makes the records of a class. Nothing here publishes it.

#include <cstdint>
#include <optional>
#include <span>

#include "model/class.h"
#include "model/known.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

// A zeroed Class with room for its vtable, and an empty selector table.
Class& allocate_class(LoaderData& loader, size_t vtable_capacity);

// The class's identity and supertypes. `file` lives as long as `loader`. Never collects.
Class& begin_class(LoaderData& loader, const ClassFile& file, Class* super, std::span<const LowPtr<Class>> interfaces,
                   uint32_t flags);
// Its fields, methods and vtable. Raises if it overrides a final method, or if its instances would be too large.
Result<void> finish_class(Mutator& m, Class& cls, std::optional<Known> id);

// The methods and the empty pool of a version whose storage and file are set. Never collects.
void build_methods(Class& cls, ClassVersion& version);
// Lays out the statics and allocates the mirror, which only the caller keeps alive until `adopt_class`.
Result<Ref> create_mirror(Mutator& m, Class& cls, std::optional<Known> id = std::nullopt);
// Adds the class to its loader, and gives its mirror, if it has one yet, its module. Never collects.
void adopt_class(Class& cls);

// Method::dispatch for a method that goes through selector tables. Its holder and hash are set.
int32_t selector_of(const Method& method);

}  // namespace hearth
