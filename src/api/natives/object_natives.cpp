// Object, Reference and Throwable.
#include "api/natives/native_table.h"
#include "heap/access.h"
#include "runtime/copying.h"
#include "runtime/monitors.h"
#include "runtime/stack_trace.h"
#include "runtime/strings.h"

namespace hearth {
namespace {

Ref get_class(Mutator& /*m*/, Ref object) { return object.cls().mirror; }
int32_t hash_code(Mutator& m, Ref object) { return object.is_null() ? 0 : identity_hash(m, object); }
Result<void> notify(Mutator& m, Handle object) { return notify_monitor(m, object, false); }
Result<void> notify_all(Mutator& m, Handle object) { return notify_monitor(m, object, true); }
Ref intern_string(Mutator& /*m*/, Ref string) { return intern(string); }

bool refers_to(Mutator& /*m*/, Ref reference, Ref object) {
  return get(reference, field::Reference_referent) == object;
}
void clear(Mutator& /*m*/, Ref reference) { set(reference, field::Reference_referent, Ref()); }

Ref fill_in(Mutator& m, Handle throwable) {
  fill_in_stack_trace(m, throwable);
  return *throwable;
}

constexpr std::string_view kObject = "java/lang/Object";

constexpr std::array kNatives = {
    native<get_class>(kObject, "getClass"),
    native<hash_code>(kObject, "hashCode"),
    native<clone_object>(kObject, "clone"),
    native<notify>(kObject, "notify"),
    native<notify_all>(kObject, "notifyAll"),
    native<wait_on_monitor>(kObject, "wait"),
    native<hash_code>("java/lang/System", "identityHashCode"),
    native<intern_string>("java/lang/String", "intern"),
    native<refers_to>("java/lang/ref/Reference", "refersTo0"),
    native<refers_to>("java/lang/ref/PhantomReference", "refersTo0"),
    native<clear>("java/lang/ref/Reference", "clear0"),
    native<fill_in>("java/lang/Throwable", "fillInStackTrace"),
};

}  // namespace

NativeTable object_natives() { return kNatives; }

}  // namespace hearth
