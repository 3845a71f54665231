// Calls that the class library links: it answers with a static method, and an appendix to pass to that.
#include "classfile/instruction.h"
#include "model/loader_data.h"
#include "runtime/exceptions.h"
#include "runtime/linking.h"
#include "runtime/linking/pool.h"
#include "runtime/linking/sites/standard_site.h"
#include "runtime/method_handles.h"
#include "runtime/object_arrays.h"
#include "runtime/strings.h"
#include "runtime/upcalls.h"

namespace hearth {
namespace {

constinit Mutex sites_mutex{Rank::kLinking};

// The result's root is as fresh as any Ref.
Result<PoolEntry> entry_for(Mutator& m, Ref member_name, Handle appendix_box) {
  const Rooted keep_alive(m, member_name);
  Method* adapter = get(member_name, field::MemberName_target);
  TRY(ensure_initialized(m, *adapter->holder));
  const Ref appendix = appendix_box->elements<Ref>()[0];
  return PoolEntry{appendix.bits(), low_address(adapter) | (appendix ? uint32_t{PoolEntry::kAppendix} : 0)};
}

Class* holder_of_adapter(PoolEntry entry) {
  return from_low_address<Method>(entry.link & ~PoolEntry::kMethodBits)->holder;
}

Result<PoolEntry> bootstrap_call_site(Mutator& m, Method& method, uint32_t bci) {
  static constinit KnownMethod link{Known::kMethodHandleNatives, "linkCallSite",
                                    "(Ljava/lang/Object;ILjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;"
                                    "Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;"};
  if (const std::optional<PoolEntry> standard = TRY(link_standard_site(m, method, bci))) return *standard;
  const uint16_t index = Instruction(method.code, bci).pool_index();
  BootstrapCall call(m);
  TRY(call.resolve(m, *method.version, *method.holder, index));
  const Rooted appendix(m, TRY(new_object_array(m, Known::kObject, 1)));
  const Ref adapter = TRY(upcall<Ref>(m, link, *method.holder, int32_t{index}, call.method, call.name, call.type,
                                      call.arguments, appendix));
  return entry_for(m, adapter, appendix);
}

}  // namespace

DynamicSite& dynamic_site(Method& method, uint32_t bci) {
  const uint8_t* instruction = method.code + bci;
  PoolEntry& entry = method.pool.get()[Instruction(method.code, bci).pool_index()];
  const LockGuard guard(sites_mutex);
  auto* link = reinterpret_cast<LowPtr<DynamicSite>*>(&entry.value);
  while (*link != nullptr && (*link)->instruction != instruction) link = &(*link)->next;
  if (*link == nullptr) {
    DynamicSite& site = method.storage().make_array<DynamicSite>(1)[0];
    site.instruction = instruction;
    link->publish(&site);
  }
  return **link;
}

Result<PoolEntry> link_call_site(Mutator& m, Method& method, uint32_t bci) {
  DynamicSite& site = dynamic_site(method, bci);
  if (const PoolEntry linked = load_acquire(site.entry); linked.link != 0) return linked;
  TRY(check_past_failure(m, site.failure));
  const Result<PoolEntry> linked = bootstrap_call_site(m, method, bci);
  if (!linked.ok()) return settle_failure(m, method.storage(), site.failure, site.entry);
  return settle_success(m, method.storage(), site.failure, site.entry, linked.value(), true,
                        holder_of_adapter(linked.value()));
}

Result<PoolEntry> link_polymorphic_call(Mutator& m, ClassVersion& version, Class& holder, uint16_t index,
                                        Method& declared) {
  static constinit KnownMethod link{Known::kMethodHandleNatives, "linkMethod",
                                    "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;"
                                    "[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;"};
  PoolEntry& entry = version.pool.get()[index];
  if (const PoolEntry linked = load_acquire(entry); linked.link != 0) return linked;
  const MemberRef member = version.file.member_ref(index);
  const Rooted name(m, TRY(intern(m, member.name)));
  const Rooted type(m, TRY(resolve_type(m, holder, member.descriptor)));
  const Rooted appendix(m, TRY(new_object_array(m, Known::kObject, 1)));
  const Ref adapter = TRY(upcall<Ref>(m, link, holder, int32_t{raw(ReferenceKind::kInvokeVirtual)}, *declared.holder,
                                      name, type, appendix));
  const PoolEntry linked = TRY(entry_for(m, adapter, appendix));
  return publish_once(*version.storage, entry, linked, true, holder_of_adapter(linked));
}

}  // namespace hearth
