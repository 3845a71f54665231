#include "store/object_graph.h"

#include <algorithm>

#include "heap/access.h"
#include "heap/reference_fields.h"
#include "runtime/allocation.h"
#include "runtime/class_loading.h"
#include "runtime/kernels/copy.h"
#include "runtime/linking.h"
#include "runtime/strings.h"

namespace hearth::store {
namespace {

constexpr uint32_t kHashBits = ~uint32_t{0} << status::kHashShift;

// A reference is written as its object's number plus one.
template <class Visit>
void for_each_reference_offset(const Class& cls, size_t length, Visit visit) {
  if (cls.kind == ClassKind::kReferenceArray) {
    for (size_t index = 0; index < length; ++index) visit(kArrayElementsOffset + index * sizeof(Ref));
  }
  for (const ReferenceRun& run : cls.reference_runs) {
    for (size_t index = 0; index < run.count; ++index) visit(run.offset + index * sizeof(Ref));
  }
}

size_t length_of(Ref object) { return object.cls().is_array() ? object.length() : 0; }

class GraphWriter {
 public:
  explicit GraphWriter(const GraphRules& rules) : rules_(rules) {
    for (const Class* cls : LoaderData::boot().classes()) {
      if (!cls->is_initialized() || cls->has(Class::kHidden) || rules.adopts(*cls)) continue;
      for (const Field& field : cls->fields) {
        if (!field.is_static() || !field.is_final() || field.type != BasicType::kReference) continue;
        const Ref value = cls->mirror.field<Ref>(field.offset);
        if (value && &value.cls() != known(Known::kString)) holders_.try_emplace(value.bits(), &field);
      }
    }
  }

  std::optional<ObjectNumbers> write(Writer& out, std::span<const Ref> roots) && {
    for (const Ref root : roots) number_of(root);
    for (size_t next = 0; next < objects_.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows.
      if (!write_object(objects_[next])) return std::nullopt;
    }
    out.number(classes_.size());
    for (const Class* cls : classes_) out.text(cls->name);
    out.number(objects_.size());
    out.append(heads_.bytes());
    out.append(bodies_.bytes());
    return std::move(numbers_);
  }

 private:
  uint32_t number_of(Ref object) {
    const auto [entry, is_new] = numbers_.try_emplace(object.bits(), objects_.size());
    if (is_new) objects_.push_back(object);
    return entry->second;
  }

  void write_head(const Class& cls, bool is_static_field, size_t offset_or_length) {
    const auto number = static_cast<size_t>(std::ranges::find(classes_, &cls) - classes_.begin());
    if (number == classes_.size()) classes_.push_back(&cls);
    heads_.number(number << 1 | (is_static_field ? 1 : 0));
    heads_.number(offset_or_length);
  }

  bool write_object(Ref object) {
    const uint32_t hash = object.status().load() & kHashBits;
    if (const auto held = holders_.find(object.bits()); held != holders_.end()) {
      write_head(*held->second->holder, true, held->second->offset);
      heads_.number(hash);
      return true;
    }
    const Class& cls = object.cls();
    if (!cls.loader->is_boot() || cls.bottom().has(Class::kHidden) || cls.has(Class::kFinalizable) ||
        cls.kind == ClassKind::kMirror || is_reference_kind(cls.kind) || cls.is_subtype_of(*known(Known::kThread))) {
      return false;
    }
    write_head(cls, false, length_of(object));
    const uint8_t* start = &object.field<uint8_t>(0);
    copy_.assign(start, start + size_with_class(object, cls));
    std::memcpy(&copy_[kStatusOffset], &hash, sizeof(hash));
    rules_.scrub(cls, copy_);
    for_each_reference_offset(cls, length_of(object), [&](size_t offset) {
      auto& bits = reinterpret_cast<uint32_t&>(copy_[offset]);
      if (bits != 0) bits = number_of(Ref::from_bits(bits)) + 1;
    });
    bodies_.append(Bytes(copy_).subspan(kStatusOffset));
    return true;
  }

  const GraphRules& rules_;
  tsl::robin_map<uint32_t, const Field*> holders_;
  ObjectNumbers numbers_;
  std::vector<Ref> objects_;
  std::vector<const Class*> classes_;
  std::vector<uint8_t> copy_;
  Writer heads_;
  Writer bodies_;
};

// Tables in the graph were laid out by the hash that the object had then.
bool can_have_hash(Ref object, uint32_t hash) {
  if ((object.status().load() & kHashBits) == 0) object.status() |= hash;
  return hash == 0 || (object.status().load() & kHashBits) == hash;
}

// The marker may be reading the object, so its fields never hold the numbers that stand for references in `body`.
void fill(Ref object, const uint8_t* body, std::span<const Ref> objects, std::vector<uint8_t>& scratch) {
  const size_t size = size_with_class(object, object.cls()) - kStatusOffset;
  uint8_t* target = &object.field<uint8_t>(kStatusOffset);
  if (object.cls().kind == ClassKind::kPrimitiveArray) return kernels::move_elements(target, body, size);
  scratch.assign(body, body + size);
  for_each_reference_offset(object.cls(), length_of(object), [&](size_t offset) {
    auto& slot = reinterpret_cast<Ref&>(scratch[offset - kStatusOffset]);
    if (slot) slot = objects[slot.bits() - 1];
  });
  kernels::move_elements(target, scratch.data(), size);
  mark_cards(reinterpret_cast<Ref*>(target), size / sizeof(Ref));
}

}  // namespace

std::optional<ObjectNumbers> write_object_graph(Writer& out, std::span<const Ref> roots, const GraphRules& rules) {
  return GraphWriter(rules).write(out, roots);
}

Result<bool> read_object_graph(Mutator& m, Reader& in, RootedVector& objects, std::vector<Class*>& classes) {
  classes.resize(in.number());
  for (Class*& cls : classes) cls = TRY(load_class(m, LoaderData::boot(), in.text()));
  objects.resize(in.number());
  std::vector<uint32_t> copied;
  copied.reserve(objects.size());
  for (uint32_t number = 0; number < objects.size(); ++number) {
    const uint64_t head = in.number();
    Class& cls = *classes[head >> 1];
    const auto offset_or_length = static_cast<int32_t>(in.number());
    if ((head & 1) != 0) {
      TRY(ensure_initialized(m, cls));
      objects[number] = cls.mirror.field<Ref>(offset_or_length);
      if (objects[number].is_null() || !can_have_hash(objects[number], in.number())) return false;
    } else {
      objects[number] = TRY(cls.is_array() ? allocate_array(m, cls, offset_or_length) : allocate_instance(m, cls));
      copied.push_back(number);
    }
  }
  // Strings are interned after their characters are there, and before anything refers to them.
  std::vector<uint8_t> scratch;
  std::vector<std::pair<uint32_t, const uint8_t*>> strings;
  std::vector<std::pair<uint32_t, const uint8_t*>> others;
  for (const uint32_t number : copied) {
    const Class& cls = objects[number].cls();
    const uint8_t* body = in.take(size_with_class(objects[number], cls) - kStatusOffset);
    if (cls.kind == ClassKind::kPrimitiveArray) {
      fill(objects[number], body, objects, scratch);
    } else {
      (&cls == known(Known::kString) ? strings : others).emplace_back(number, body);
    }
  }
  for (const auto& [number, body] : strings) {
    fill(objects[number], body, objects, scratch);
    objects[number] = intern(objects[number]);
  }
  for (const auto& [number, body] : others) fill(objects[number], body, objects, scratch);
  return true;
}

}  // namespace hearth::store
