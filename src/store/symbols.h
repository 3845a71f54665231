#pragma once

// The classes and methods that one stored body names, by number.
//
// A reader binds a symbol when the VM first gives it as an answer, having checked its digest, and after that demands
// the very same one. So a class is found by the route by which the optimizer came to it. Only a class that the
// optimizer took from a profile has no route, and is looked up by its digest.

#include <tsl/robin_map.h>

#include <optional>
#include <vector>

#include "optimizer/builder/vm_view.h"
#include "store/bytes.h"

namespace hearth::store {

// In its class file; nothing for a method that the VM made.
std::optional<uint32_t> ordinal_of(const Method& method);
uint32_t dimensions_of(const Class& cls);

class SymbolWriter {
 public:
  void write(Writer& out, const Class& cls);
  void write(Writer& out, const Method& method);
  void write(Writer& out, const opt::Subject& subject);
  // The class among them whose mirror has this address.
  const Class* holder_of_static(uint32_t address) const;
  // What a SymbolReader starts from. False if a class has no digest.
  bool write_table(Writer& out) const;

 private:
  std::vector<Class*> classes_;  // No arrays.
  std::vector<const Method*> methods_;
  tsl::robin_map<const void*, uint32_t> numbers_;
  Writer method_rows_;
};

class SymbolReader {
 public:
  // Quick, and `in` is at the table.
  static bool are_classes_loaded(Reader in);
  SymbolReader(Reader& in, Mutator& m, opt::VmView& vm, LoaderData& context);

  // These give null or nothing if there is no such thing yet.
  Class* read_class(Reader& in);
  Method* read_method(Reader& in);
  std::optional<opt::Subject> read_subject(Reader& in);
  // Whether what is written is this.
  bool matches(Reader& in, Method& method);
  bool matches(Reader& in, const opt::Subject& subject);
  // Binds the rest, and says whether the classes are related as they were.
  bool finish();

 private:
  struct MethodRow {
    uint32_t holder;
    uint32_t ordinal;  // Plus one; 0 if the VM made it.
    uint64_t identity;
    Method* bound = nullptr;
  };

  Class* class_at(size_t number);
  bool bind_class(size_t number, const Class& cls);
  bool matches_class(Reader& in, const Class& cls);

  Mutator& m_;
  opt::VmView& vm_;
  LoaderData& context_;
  std::vector<uint64_t> digests_;
  std::vector<Class*> classes_;
  std::vector<MethodRow> methods_;
  uint64_t kinship_;
};

}  // namespace hearth::store
