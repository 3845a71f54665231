#pragma once

// A stored entry names a class by its digest, which covers its bytes and those of its supertypes. So layouts, vtables
// and members are the same for all classes with one digest, though two loaders may each have such a class.

#include <cstdint>
#include <span>

#include "model/class.h"
#include "model/loader_data.h"

namespace hearth::store {

void start_digests();
// Gives a new class its digest, unless one of its supertypes has none.
void assign_digest(Class& cls, uint64_t digest_of_bytes);
// Of a class that is no array; 0 if it has none.
uint64_t digest_of(const Class& cls);
// A loaded class: the one that `context` knows by its name, if any does. It may be unloaded at the next safepoint.
Class* find_class(uint64_t digest, LoaderData& context);
bool is_loaded(uint64_t digest);
uint64_t unloaded_classes();

// Which of these are subtypes of which, as a hash: what digests do not say where loaders have copies of a class.
uint64_t kinship_of(std::span<Class* const> classes);

}  // namespace hearth::store
