// An object's id is its address. Tools must find every object reachable, and for the true reason. So what the format
// has no place for becomes static fields with names in angle brackets: the fields of a Class object itself, and an
// array of all that the class's loader holds for its classes.
#include "vm/hprof_heap.h"

#include <fmt/core.h>
#include <tsl/robin_map.h>
#include <tsl/robin_set.h>

#include "heap/root_tables.h"
#include "model/known.h"
#include "model/loader_data.h"
#include "thread/stack_walk.h"

namespace hearth {
namespace {

using Item = HprofWriter::Item;
using Record = HprofWriter::Record;

constexpr size_t kId = HprofWriter::kIdSize;
constexpr uint32_t kNoTrace = 1;  // The number of the empty trace; a thread's is one more than the thread's own.
constexpr uint8_t kObjectType = 2;
constexpr int32_t kNativeLine = -3;
constexpr std::string_view kLoaderField = "<held_by_loader>";

// The format numbers the primitive types as the JVM does.
uint8_t type_code(BasicType type) { return type == BasicType::kReference ? kObjectType : raw(type); }
size_t value_size(BasicType type) { return type == BasicType::kReference ? kId : size_of(type); }
uintptr_t id_of(const Class* cls) { return cls != nullptr ? cls->mirror.address() : 0; }

class HeapWriter {
 public:
  explicit HeapWriter(HprofWriter& out) : out_(out) {}

  void write(const WalkableHeap& heap) {
    std::vector<Thread*> threads;
    std::ranges::copy_if(heap.threads, std::back_inserter(threads),
                         [](const Thread* thread) { return !thread->java_thread.is_null(); });
    out_.begin(Record::kTrace, 12);
    for (const uint32_t word : {kNoTrace, 0U, 0U}) out_.u4(word);
    name(kLoaderField);
    for (const Field& field : known(Known::kClass)->fields) {
      if (!field.is_static() && field.type == BasicType::kReference)
        mirror_fields_.push_back({name(fmt::format("<{}>", field.name())), field.offset, field.type});
    }
    WalkableHeap::for_each_mirror([&](Ref mirror) { declare_class(class_of_mirror(mirror)); });
    for (size_t i = 0; i < threads.size(); ++i) write_trace(*threads[i], i + 1);

    WalkableHeap::for_each_mirror([&](Ref mirror) {
      class_of_mirror(mirror).is_primitive() ? write_instance(mirror) : write_class(class_of_mirror(mirror));
    });
    WalkableHeap::for_each_other_object(
        [&](Ref object) { object.cls().is_array() ? write_array(object) : write_instance(object); });
    LoaderData::for_each([&](LoaderData& loader) { write_loader(loader); });
    for (size_t i = 0; i < threads.size(); ++i) write_roots(*threads[i], i + 1);
    visit_global_roots([&](const Ref* root) {
      begin_root(Item::kGlobalRoot, *root, kId);
      out_.id(address_of(root));
    });
  }

 private:
  struct Member {
    uint64_t name;
    int32_t offset;
    BasicType type;
  };
  struct Layout {
    uint32_t number = 0;
    uint32_t size = 0;             // Of the values of `fields`.
    std::vector<Member> fields{};  // The class's own, and then each superclass's.
  };

  uint64_t name(std::string_view text) {
    const auto [entry, is_new] = names_.try_emplace(std::string(text), names_.size() + 1);
    if (is_new) {
      out_.begin(Record::kText, kId + text.size());
      out_.id(entry->second);
      out_.bytes(text);
    }
    return entry->second;
  }

  // Addresses are aligned, and the table hashes by the low bits.
  Layout& layout_of(const Class& cls) { return layouts_[low_address(&cls) / alignof(Class)]; }

  std::vector<Member> declared_fields(const Class& cls, bool are_static) {
    std::vector<Member> members;
    for (const Field& field : cls.fields) {
      if (field.is_static() == are_static) members.push_back({name(field.name()), field.offset, field.type});
    }
    return members;
  }

  void declare_class(const Class& cls) {
    if (cls.is_primitive()) return;
    Layout layout{static_cast<uint32_t>(layouts_.size() + 1)};
    declared_fields(cls, true);
    for (const Class* holder = &cls; holder != nullptr; holder = holder->super) {
      for (const Member& member : declared_fields(*holder, false)) {
        layout.fields.push_back(member);
        layout.size += value_size(member.type);
      }
    }
    const uint64_t class_name = name(cls.name);
    out_.begin(Record::kClass, 8 + 2 * kId);
    out_.u4(layout.number);
    out_.id(id_of(&cls));
    out_.u4(kNoTrace);
    out_.id(class_name);
    layout_of(cls) = std::move(layout);
  }

  void write_trace(const Thread& thread, uint32_t number) {
    const uint64_t first = frames_ + 1;
    for (FrameCursor frame(thread); !frame.done(); frame.next()) {
      const Method& method = frame.method();
      const std::string_view source = method.version->file.source_file();
      const uint64_t ids[] = {++frames_, name(method.name()), name(method.descriptor()),
                              name(source.empty() ? "Unknown Source" : source)};
      out_.begin(Record::kFrame, sizeof ids + 8);
      out_.values(ids, kId, std::size(ids));
      out_.u4(layout_of(*method.holder).number);
      out_.u4(method.is_native() ? kNativeLine : method.line_at(frame.bci()));
    }
    const auto count = static_cast<uint32_t>(frames_ + 1 - first);
    out_.begin(Record::kTrace, 12 + count * kId);
    for (const uint32_t word : {kNoTrace + number, number, count}) out_.u4(word);
    for (uint64_t frame = first; frame <= frames_; ++frame) out_.id(frame);
  }

  void write_value(Ref object, const Member& member) {
    member.type == BasicType::kReference ? out_.id(object.field<Ref>(member.offset).address())
                                         : out_.values(&object.field<char>(member.offset), size_of(member.type), 1);
  }

  void write_class(Class& cls) {
    const std::vector<Member> fields = declared_fields(cls, false);
    std::vector<Member> statics = declared_fields(cls, true);
    for (const Member& member : mirror_fields_) {
      if (cls.mirror.field<Ref>(member.offset) && statics.size() < UINT16_MAX - 1) statics.push_back(member);
    }
    statics.resize(std::min<size_t>(statics.size(), UINT16_MAX - 1));
    size_t size = 7 * kId + 14 + (kId + 1) * (fields.size() + statics.size() + 1) + kId;
    for (const Member& member : statics) size += value_size(member.type);
    out_.begin(Item::kClass, size);
    out_.id(id_of(&cls));
    out_.u4(kNoTrace);
    const uint64_t ids[] = {id_of(cls.super),
                            cls.loader->loader_object()->address(),
                            get(cls.mirror, field::Class_signers).address(),
                            get(cls.mirror, field::Class_protectionDomain).address(),
                            0,
                            0};
    out_.values(ids, kId, std::size(ids));
    out_.u4(layout_of(cls).size);
    out_.u2(0);  // No constant pool.
    out_.u2(statics.size() + 1);
    for (const Member& member : statics) {
      out_.id(member.name);
      out_.u1(type_code(member.type));
      write_value(cls.mirror, member);
    }
    out_.id(name(kLoaderField));
    out_.u1(kObjectType);
    out_.id(address_of(cls.loader));
    out_.u2(fields.size());
    for (const Member& member : fields) {
      out_.id(member.name);
      out_.u1(type_code(member.type));
    }
    if (cls.loader->is_permanent() && cls.loader->is_boot()) begin_root(Item::kClassRoot, cls.mirror, 0);
  }

  void write_instance(Ref object) {
    const Layout& layout = layout_of(object.cls());
    out_.begin(Item::kInstance, 2 * kId + 8 + layout.size);
    out_.id(object.address());
    out_.u4(kNoTrace);
    out_.id(id_of(&object.cls()));
    out_.u4(layout.size);
    for (const Member& member : layout.fields) write_value(object, member);
  }

  // Returns the length, which is less than `length` if the array is too large for the format.
  size_t begin_array(uint64_t id, const Class& cls, size_t length) {
    const bool holds_objects = cls.kind == ClassKind::kReferenceArray;
    const size_t header = kId + 8 + (holds_objects ? kId : 1);
    const size_t element = holds_objects ? kId : size_of(cls.element_type);
    length = std::min(length, (HprofWriter::kLargestItem - header) / element);
    out_.begin(holds_objects ? Item::kObjectArray : Item::kPrimitiveArray, header + length * element);
    out_.id(id);
    out_.u4(kNoTrace);
    out_.u4(length);
    holds_objects ? out_.id(id_of(&cls)) : out_.u1(type_code(cls.element_type));
    return length;
  }

  void write_array(Ref array) {
    const Class& cls = array.cls();
    const size_t length = begin_array(array.address(), cls, array.length());
    if (cls.kind == ClassKind::kPrimitiveArray)
      return out_.values(&array.field<char>(kArrayElementsOffset), size_of(cls.element_type), length);
    for (const Ref element : array.elements<Ref>().first(length)) out_.id(element.address());
  }

  // A class loader that has defined nothing holds nothing.
  static bool has_array(LoaderData& loader) { return !loader.classes().empty() || &loader.defining() != &loader; }

  // Its id is the record's address, which is no object's.
  void write_loader(LoaderData& loader) {
    if (!has_array(loader)) return;
    std::vector<uint64_t> held;
    for (const Class* cls : loader.classes()) held.push_back(id_of(cls));
    for (const Ref* root : loader.roots()) held.push_back(root->address());
    for (LoaderData* needed : loader.dependencies())
      held.push_back(has_array(*needed) ? address_of(needed) : needed->object.address());
    std::erase(held, 0);
    begin_array(address_of(&loader), *known(Known::kObject)->array_class, held.size());
    out_.values(held.data(), kId, held.size());
  }

  void begin_root(Item kind, Ref object, size_t more_bytes) {
    out_.begin(kind, kId + more_bytes);
    out_.id(object.address());
  }

  void write_roots(Thread& thread, uint32_t number) {
    tsl::robin_set<uint32_t> seen = {0};
    const auto write_root = [&](Item kind, Ref object, uint32_t place) {
      seen.insert(object.bits());
      begin_root(kind, object, 8);
      out_.u4(number);
      out_.u4(place);
    };
    write_root(Item::kThreadRoot, thread.java_thread, kNoTrace + number);
    uint32_t depth = 0;
    for (FrameCursor frame(thread); !frame.done(); frame.next(), ++depth) {
      frame.for_each_slot([&](bool /*is_local*/, bool is_reference, Slot bits) {
        if (is_reference && from_slot<Ref>(bits)) write_root(Item::kFrameRoot, from_slot<Ref>(bits), depth);
      });
    }
    for (const LockRecord& lock : thread.locks()) begin_root(Item::kMonitorRoot, lock.object, 0);
    const auto write_if_new = [&](Ref object) {
      if (!seen.contains(object.bits())) write_root(Item::kLocalRoot, object, UINT32_MAX);
    };
    visit_thread_roots(
        thread, [&](const Ref* root) { write_if_new(*root); },
        [&](LoaderData& loader) {
          if (!loader.is_permanent() && !loader.classes().empty()) write_if_new(loader.classes()[0]->mirror);
        });
  }

  HprofWriter& out_;
  tsl::robin_map<std::string, uint64_t> names_;
  tsl::robin_map<uint32_t, Layout> layouts_;
  std::vector<Member> mirror_fields_;
  uint64_t frames_ = 0;
};

}  // namespace

void write_hprof_heap(const WalkableHeap& heap, HprofWriter& out) {
  HeapWriter(out).write(heap);
  out.finish();
}

}  // namespace hearth
