#include "runtime/linking/sites/standard_site.h"

#include <algorithm>

#include "base/options.h"
#include "classfile/instruction.h"
#include "runtime/access_control.h"
#include "runtime/class_loading.h"
#include "runtime/linking.h"

namespace hearth {
namespace {

struct Bootstrap {
  std::string_view holder;
  std::string_view name;
  std::string_view last_parameters_and_result;
  Result<std::optional<PoolEntry>> (*link)(const StandardSite& site);
};

constexpr std::string_view kFirstParameters = "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;";
constexpr Bootstrap kBootstraps[] = {
    {"java/lang/invoke/LambdaMetafactory", "metafactory",
     "Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodHandle;"
     "Ljava/lang/invoke/MethodType;)Ljava/lang/invoke/CallSite;",
     link_lambda},
    {"java/lang/invoke/LambdaMetafactory", "altMetafactory",
     "Ljava/lang/invoke/MethodType;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;", link_serializable_lambda},
    {"java/lang/invoke/StringConcatFactory", "makeConcatWithConstants",
     "Ljava/lang/invoke/MethodType;Ljava/lang/String;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;",
     link_concatenation},
    {"java/lang/runtime/ObjectMethods", "bootstrap",
     "Ljava/lang/invoke/TypeDescriptor;Ljava/lang/Class;Ljava/lang/String;[Ljava/lang/invoke/MethodHandle;)"
     "Ljava/lang/Object;",
     link_record_method},
};

// These want to see what the library does. A security manager is not among them: it is asked about each class that the
// site names, and a strict one could refuse the library's own first steps.
bool must_bootstrap() {
  static const bool is_asked = options().verify_local ||
                               options().property("jdk.internal.lambda.dumpProxyClasses") != nullptr ||
                               options().property("jdk.internal.lambda.disableEagerInitialization") != nullptr;
  return is_asked;
}

}  // namespace

Result<std::optional<PoolEntry>> link_standard_site(Mutator& m, Method& method, uint32_t bci) {
  ClassVersion& version = *method.version;
  const ClassFile& file = version.file;
  const uint16_t index = Instruction(method.code, bci).pool_index();
  const DynamicRef call = file.dynamic(index);
  const BootstrapMethod bootstrap = file.bootstrap_method(call.bootstrap_index);
  const MethodHandleRef handle = file.method_handle(bootstrap.handle_index);
  if (handle.kind != ReferenceKind::kInvokeStatic || file.tag(handle.member_index) != PoolTag::kMethodref ||
      method.holder->has(Class::kHidden) || must_bootstrap()) {
    return std::nullopt;
  }
  const MemberRef member = file.member_ref(handle.member_index);
  for (const Bootstrap& each : kBootstraps) {
    if (member.name != each.name || file.class_name(member.class_index) != each.holder ||
        !member.descriptor.starts_with(kFirstParameters) ||
        member.descriptor.substr(kFirstParameters.size()) != each.last_parameters_and_result) {
      continue;
    }
    const auto ordinal = static_cast<uint32_t>(method.info - file.methods().data());
    return each.link({m, *method.holder, version, index, call, bootstrap.arguments, ordinal << 16 | bci});
  }
  return std::nullopt;
}

Result<std::vector<Class*>> StandardSite::load_types(std::string_view descriptor) const {
  std::vector<Class*> types;
  const auto load = [&](std::string_view type) -> Result<void> {
    types.push_back(TRY(load_type_from(m, host, type)));
    return check_class_access(m, host, *types.back());
  };
  for (const std::string_view parameter : Parameters(descriptor)) TRY(load(parameter));
  TRY(load(return_descriptor(descriptor)));
  return types;
}

Result<Class*> StandardSite::define(ClassWriter& writer, bool is_nestmate) const {
  writer.int_constant(place);  // The store knows a class by its bytes.
  const std::vector<uint8_t> bytes = writer.finish();
  const Rooted domain(m, is_nestmate ? get(host.mirror, field::Class_protectionDomain) : Ref());
  const uint32_t flags =
      ClassDefinition::kHidden | ClassDefinition::kVmMade | (is_nestmate ? uint32_t{ClassDefinition::kNestmate} : 0) |
      (version.serial == 0 && (is_nestmate || host.loader->is_permanent()) ? uint32_t{ClassDefinition::kStrong} : 0);
  Class* cls = TRY(define_class(
      m, is_nestmate ? *host.loader : LoaderData::boot(),
      {.bytes = bytes, .source = host.name, .protection_domain = domain, .lookup = &host, .flags = flags}));
  version.storage->add_dependency(*cls->loader);
  TRY(ensure_initialized(m, *cls));
  return cls;
}

}  // namespace hearth
