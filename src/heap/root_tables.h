#pragma once

// The collector's view of the roots that belong to no thread. Everything here needs a stopped world.

#include "base/function_ref.h"
#include "model/object.h"

namespace hearth {

using RootVisitor = FunctionRef<void(Ref*)>;

// Those that may hold a young object. What is not young after `visit` is left out from then on.
void visit_young_strong_roots(RootVisitor visit);  // Global and loaders' roots.
void visit_young_weak_roots(RootVisitor visit);

// All that are not null. Loaders list their own.
void visit_global_roots(RootVisitor visit);
void visit_weak_roots(RootVisitor visit);

}  // namespace hearth
