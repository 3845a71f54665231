#pragma once

// The call sites that javac makes for lambdas, string concatenation and records are linked here, without their
// bootstrap methods, which would spin method handles for tens of milliseconds. Each becomes a static method of a small
// hidden class. Whatever is unusual or wrong is left to the bootstrap, so errors are the library's own.

#include <optional>
#include <vector>

#include "classfile/class_writer.h"
#include "model/class.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

// Nothing if the site needs its bootstrap. The appendix in the result is as fresh as any Ref.
Result<std::optional<PoolEntry>> link_standard_site(Mutator& m, Method& method, uint32_t bci);

// The rest is for the kinds of site.

struct StandardSite {
  // The method that the site calls, which is a class's last. Reflection does not show it.
  static constexpr std::string_view kTargetName = "<site>";
  static constexpr uint16_t kTargetFlags = kAccPrivate | kAccStatic | kAccSynthetic;

  Mutator& m;
  Class& host;
  ClassVersion& version;
  uint16_t index;
  DynamicRef call;
  IndexTable arguments;
  uint32_t place;  // Tells the instruction from all others in the class.

  const ClassFile& file() const { return version.file; }
  // The classes that a method descriptor names, with the result's last. It raises what resolving a MethodType would.
  Result<std::vector<Class*>> load_types(std::string_view descriptor) const;
  // Defines and initializes the class: as a nestmate of the host, or else in java.base.
  Result<Class*> define(ClassWriter& writer, bool is_nestmate) const;
  static PoolEntry entry_of(const Class& cls) { return {0, low_address(&cls.methods().back())}; }
};

Result<std::optional<PoolEntry>> link_lambda(const StandardSite& site);
Result<std::optional<PoolEntry>> link_serializable_lambda(const StandardSite& site);
Result<std::optional<PoolEntry>> link_concatenation(const StandardSite& site);
Result<std::optional<PoolEntry>> link_record_method(const StandardSite& site);

}  // namespace hearth
