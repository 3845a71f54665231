#pragma once

// What the resolvers of the different kinds of pool entry share.

#include <cstdint>

#include "model/class.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

// Sets an entry that is still zero, and returns the entry as it now is. A value that is a root becomes one of
// the version's `storage`, and what the entry links to is kept alive as well. Never collects.
PoolEntry publish_once(LoaderData& storage, PoolEntry& entry, PoolEntry linked, bool value_is_root,
                       Class* linked_class = nullptr);

// A resolution that failed with a LinkageError must fail alike ever after (JVMS 5.4.3).
// Raises that error again, if `record` has one.
Result<void> check_past_failure(Mutator& m, const LowPtr<void>& record);
// After a failure: remembers the pending exception, if it is such an error, and returns it still pending. But if
// another thread has linked `entry` meanwhile, drops the exception and returns that.
Result<PoolEntry> settle_failure(Mutator& m, LoaderData& storage, LowPtr<void>& record, const PoolEntry& entry);
// After a success: publish_once, unless another thread's failure came first.
Result<PoolEntry> settle_success(Mutator& m, LoaderData& storage, const LowPtr<void>& record, PoolEntry& entry,
                                 PoolEntry linked, bool value_is_root, Class* linked_class = nullptr);

// The entry of a Class constant, or of any other that ldc can load.
Result<PoolEntry> link_constant(Mutator& m, ClassVersion& version, Class& holder, uint16_t index);

// The arguments that MethodHandleNatives' linkCallSite and linkDynamicConstant share.
struct BootstrapCall {
  explicit BootstrapCall(Mutator& m) : method(m), name(m), type(m), arguments(m) {}
  Result<void> resolve(Mutator& m, ClassVersion& version, Class& holder, uint16_t index);

  Rooted method;
  Rooted name;
  Rooted type;
  Rooted arguments;
};

// invokedynamic, and a call of a signature-polymorphic method that is not a primitive.
Result<PoolEntry> link_call_site(Mutator& m, Method& method, uint32_t bci);
Result<PoolEntry> link_polymorphic_call(Mutator& m, ClassVersion& version, Class& holder, uint16_t index,
                                        Method& declared);

}  // namespace hearth
