#pragma once

// A class that a program generates may hold its data, and may claim any source. So a class counts as coming from a file
// only once the file has been seen to have it.

#include "runtime/class_loading.h"

namespace hearth::store {

void start_provenance();
bool claims_file(const ClassDefinition& definition);
void note_source(const Class& cls, const ClassDefinition& definition);
// May read files.
bool is_from_file(const Class& cls);

}  // namespace hearth::store
