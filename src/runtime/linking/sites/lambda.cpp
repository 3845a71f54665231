// The class has the name, fields and methods that LambdaMetafactory would give it, since frameworks look at them.

#include <algorithm>

#include "model/known.h"
#include "runtime/allocation.h"
#include "runtime/class_loading.h"
#include "runtime/linking.h"
#include "runtime/linking/sites/standard_site.h"

namespace hearth {
namespace {

using enum Bytecode;
using Types = std::vector<Class*>;  // Parameters, then the result.

BasicType type_of(const Class& cls) { return cls.is_primitive() ? cls.element_type : BasicType::kReference; }
bool is_assignable(const Class& from, const Class& to) {
  return &from == &to || (!from.is_primitive() && !to.is_primitive() && from.is_subtype_of(to));
}
bool is_box_of(const Class& box, const Class& primitive) {
  return type_of(primitive) < BasicType::kReference && box.name == box_class_name(type_of(primitive));
}
bool can_box(const Class& primitive, const Class& to) {
  return is_box_of(to, primitive) || (type_of(primitive) < BasicType::kReference && &to == known(Known::kObject));
}

class LambdaWriter {
 public:
  LambdaWriter(const StandardSite& site, bool is_serializable)
      : site_(site),
        is_serializable_(is_serializable),
        file_(site.file()),
        handle_(file_.method_handle(site.arguments[1])),
        member_(file_.member_ref(handle_.member_index)) {}

  // In the order of the library, which shows in what is loaded and in which error comes first.
  Result<bool> resolve() {
    factory_ = TRY(site_.load_types(site_.call.descriptor));
    erased_ = TRY(site_.load_types(file_.method_type(site_.arguments[0])));
    Class& owner = *TRY(resolve_class(site_.m, site_.version, site_.host, member_.class_index));
    if (owner.is_interface() != (file_.tag(handle_.member_index) == PoolTag::kInterfaceMethodref)) return false;
    const Method& target = *TRY(resolve_method(site_.m, site_.version, site_.host, handle_.member_index));
    target_ = TRY(site_.load_types(member_.descriptor));
    TRY(link_class(site_.m, owner));
    exact_ = TRY(site_.load_types(file_.method_type(site_.arguments[2])));
    if (constructs()) target_.back() = &owner;
    if (has_receiver()) target_.insert(target_.begin(), &owner);
    return is_plain(owner, target) && types_agree();
  }

  Result<std::optional<PoolEntry>> link() {
    std::vector<std::string_view> interfaces{factory_.back()->name};
    if (is_serializable_ && !factory_.back()->is_subtype_of(*known(Known::kSerializable)))
      interfaces.push_back(name_of(Known::kSerializable));
    ClassWriter writer(fmt::format("{}$$Lambda${}", site_.host.name, site_.index), interfaces);
    write_constructor(writer);
    write_interface_method(writer);
    if (is_serializable_) write_replacement(writer);
    write_factory(writer);
    Class& cls = *TRY(site_.define(writer, true));
    PoolEntry entry = StandardSite::entry_of(cls);
    if (captured() == 0) entry = {TRY(allocate_instance(site_.m, cls)).bits(), entry.link | PoolEntry::kAppendix};
    return entry;
  }

 private:
  bool constructs() const { return handle_.kind == ReferenceKind::kNewInvokeSpecial; }
  bool has_receiver() const { return !constructs() && handle_.kind != ReferenceKind::kInvokeStatic; }
  size_t captured() const { return factory_.size() - 1; }
  static std::string field_name(size_t index) { return fmt::format("arg${}", index + 1); }
  std::string constructor_descriptor() const {
    const std::string_view whole = site_.call.descriptor;
    return std::string(whole.substr(0, whole.size() - return_descriptor(whole).size())) + 'V';
  }
  uint16_t max_stack() const { return 2 * target_.size() + 4; }

  bool is_plain(const Class& owner, const Method& target) const {
    const Class& interface = *factory_.back();
    if (!interface.is_interface() ||
        (is_serializable_ ? target.holder != &owner : interface.is_subtype_of(*known(Known::kSerializable))) ||
        interface.has(Class::kSealed) || owner.is_array() || (target.access_flags & kAccProtected) != 0 ||
        target.has(Method::kCallerSensitive) || (target.is_native() && (target.access_flags & kAccVarargs) != 0) ||
        target.info == nullptr || target.is_static() != (handle_.kind == ReferenceKind::kInvokeStatic)) {
      return false;
    }
    switch (handle_.kind) {
      case ReferenceKind::kInvokeSpecial: return target.is_private() && target.holder == &site_.host;
      case ReferenceKind::kNewInvokeSpecial: return target.holder == &owner && is_instantiable(owner);
      case ReferenceKind::kInvokeInterface: return target.holder->is_interface();
      default: return true;
    }
  }

  bool types_agree() const {
    if (exact_.size() != erased_.size() || target_.size() != captured() + erased_.size()) return false;
    for (size_t index = 0; index < captured(); ++index) {
      const bool is_receiver = index == 0 && has_receiver();
      if (is_receiver ? !is_assignable(*factory_[0], *target_[0]) : factory_[index] != target_[index]) return false;
    }
    for (size_t index = 0; index < exact_.size(); ++index) {
      if (!is_assignable(*exact_[index], *erased_[index])) return false;
    }
    for (size_t index = 0; index + 1 < exact_.size(); ++index) {
      const Class& from = *exact_[index];
      const Class& to = *target_[captured() + index];
      const bool is_receiver = captured() + index == 0 && has_receiver();
      if (!is_assignable(from, to) && (is_receiver || (!is_box_of(from, to) && !can_box(from, to)))) return false;
    }
    const Class& from = *target_.back();
    const Class& to = *exact_.back();
    return &from == &to || type_of(to) == BasicType::kVoid || (!from.is_primitive() && !to.is_primitive()) ||
           is_box_of(from, to) || can_box(from, to);
  }

  static void convert(ClassWriter& writer, const Class& from, const Class& to) {
    if (from.is_primitive() && !to.is_primitive()) {
      const std::string_view box = box_class_name(type_of(from));
      writer.call(k_invokestatic, box, "valueOf", fmt::format("({})L{};", from.descriptor(), box));
    } else if (!from.is_primitive() && to.is_primitive()) {
      writer.call(k_invokevirtual, from.name, fmt::format("{}Value", to.name), "()" + to.descriptor());
    } else if (!is_assignable(from, to)) {
      writer.emit(k_checkcast, writer.class_constant(to.name));
    }
  }

  void write_constructor(ClassWriter& writer) const {
    writer.load(BasicType::kReference, 0);
    writer.call(k_invokespecial, "java/lang/Object", "<init>", "()V");
    for (size_t index = 0, local = 1; index < captured(); ++index) {
      writer.add_field(kAccPrivate | kAccFinal, field_name(index), factory_[index]->descriptor());
      writer.load(BasicType::kReference, 0);
      local = writer.load(type_of(*factory_[index]), local);
      writer.access_field(k_putfield, writer.name(), field_name(index), factory_[index]->descriptor());
    }
    writer.emit(k_return);
    writer.add_method(kAccPrivate, "<init>", constructor_descriptor(), 3);
  }

  void load_captured(ClassWriter& writer, size_t index) const {
    writer.load(BasicType::kReference, 0);
    writer.access_field(k_getfield, writer.name(), field_name(index), factory_[index]->descriptor());
  }

  void write_interface_method(ClassWriter& writer) const {
    const std::string_view owner = file_.class_name(member_.class_index);
    const PoolTag tag = file_.tag(handle_.member_index);
    if (constructs()) {
      writer.emit(k_new, writer.class_constant(owner));
      writer.emit(k_dup);
    }
    for (size_t index = 0; index < captured(); ++index) load_captured(writer, index);
    for (size_t index = 0, local = 1; index + 1 < erased_.size(); ++index) {
      local = writer.load(type_of(*erased_[index]), local);
      convert(writer, *erased_[index], *exact_[index]);
      convert(writer, *exact_[index], *target_[captured() + index]);
    }
    const Bytecode dispatching = tag == PoolTag::kInterfaceMethodref ? k_invokeinterface : k_invokevirtual;
    writer.call(has_receiver() ? dispatching
                : constructs() ? k_invokespecial
                               : k_invokestatic,
                owner, member_.name, member_.descriptor, tag);
    if (type_of(*erased_.back()) != BasicType::kVoid) convert(writer, *target_.back(), *erased_.back());
    writer.return_value(type_of(*erased_.back()));
    writer.add_method(kAccPublic, site_.call.name, file_.method_type(site_.arguments[0]), max_stack());
  }

  void write_replacement(ClassWriter& writer) const {
    constexpr std::string_view kSerialized = "java/lang/invoke/SerializedLambda";
    const auto push_texts = [&](std::initializer_list<std::string_view> texts) {
      for (const std::string_view text : texts) writer.emit(k_ldc_w, writer.string_constant(text));
    };
    writer.emit(k_new, writer.class_constant(kSerialized));
    writer.emit(k_dup);
    writer.emit(k_ldc_w, writer.class_constant(site_.host.name));
    push_texts({factory_.back()->name, site_.call.name, file_.method_type(site_.arguments[0])});
    writer.emit(k_sipush, raw(handle_.kind));
    push_texts({file_.class_name(member_.class_index), member_.name, member_.descriptor,
                file_.method_type(site_.arguments[2])});
    writer.emit(k_sipush, captured());
    writer.emit(k_anewarray, writer.class_constant("java/lang/Object"));
    for (size_t index = 0; index < captured(); ++index) {
      writer.emit(k_dup);
      writer.emit(k_sipush, index);
      load_captured(writer, index);
      convert(writer, *factory_[index], *known(Known::kObject));
      writer.emit(k_aastore);
    }
    writer.call(k_invokespecial, kSerialized, "<init>",
                fmt::format("(Ljava/lang/Class;{0}{0}{0}I{0}{0}{0}{0}[Ljava/lang/Object;)V", "Ljava/lang/String;"));
    writer.emit(k_areturn);
    writer.add_method(kAccPrivate | kAccFinal, "writeReplace", "()Ljava/lang/Object;", 16);
  }

  // A lambda that captures nothing is one object, the site's appendix.
  void write_factory(ClassWriter& writer) const {
    const std::string result = factory_.back()->descriptor();
    if (captured() == 0) {
      writer.load(BasicType::kReference, 0);
    } else {
      writer.emit(k_new, writer.class_constant(writer.name()));
      writer.emit(k_dup);
      for (size_t index = 0, local = 0; index < captured(); ++index)
        local = writer.load(type_of(*factory_[index]), local);
      writer.call(k_invokespecial, writer.name(), "<init>", constructor_descriptor());
    }
    writer.emit(k_areturn);
    writer.add_method(StandardSite::kTargetFlags, StandardSite::kTargetName,
                      captured() == 0 ? fmt::format("({0}){0}", result) : std::string(site_.call.descriptor),
                      max_stack());
  }

  const StandardSite& site_;
  bool is_serializable_;
  const ClassFile& file_;
  MethodHandleRef handle_;
  MemberRef member_;
  Types factory_;  // What is captured, and the interface.
  Types erased_;   // Of the interface's method,
  Types exact_;    // and what it is to check.
  Types target_;   // With the receiver.
};

// The site has at least three arguments.
Result<std::optional<PoolEntry>> link(const StandardSite& site, bool is_serializable) {
  constexpr size_t kMaxNameLength = 60'000;
  constexpr uint32_t kMaxCapturedSlots = 250;
  const ClassFile& file = site.file();
  if (file.tag(site.arguments[0]) != PoolTag::kMethodType || file.tag(site.arguments[1]) != PoolTag::kMethodHandle ||
      file.tag(site.arguments[2]) != PoolTag::kMethodType ||
      file.method_handle(site.arguments[1]).kind < ReferenceKind::kInvokeVirtual ||
      site.call.name.find_first_of(".;[/<>") != std::string_view::npos ||
      site.host.name.size() + 2 * site.call.descriptor.size() > kMaxNameLength ||
      parameter_slot_count(site.call.descriptor) > kMaxCapturedSlots) {
    return std::nullopt;
  }
  LambdaWriter writer(site, is_serializable);
  if (!TRY(writer.resolve())) return std::nullopt;
  return writer.link();
}

}  // namespace

Result<std::optional<PoolEntry>> link_lambda(const StandardSite& site) {
  if (site.arguments.size() != 3) return std::nullopt;
  return link(site, false);
}

// With neither marker interfaces nor bridges, though javac sets the flag for bridges and then lists none.
Result<std::optional<PoolEntry>> link_serializable_lambda(const StandardSite& site) {
  constexpr int32_t kSerializableAndBridges = 1 | 4;
  const auto is = [&](uint32_t argument, int32_t value) {
    return site.file().tag(site.arguments[argument]) == PoolTag::kInteger &&
           site.file().int_at(site.arguments[argument]) == value;
  };
  if (site.arguments.size() != 5 || !is(3, kSerializableAndBridges) || !is(4, 0)) return std::nullopt;
  return link(site, true);
}

}  // namespace hearth
