#include "thread/safepoint_table.h"

#include <algorithm>
#include <string_view>

#include "model/class.h"

namespace hearth {
namespace {

using Kind = ValueLocation::Kind;
using Width = ValueLocation::Width;

constexpr size_t kSafepointsPerIndexEntry = 12;

// A value's first byte. The common cases need no other.
constexpr uint8_t kWidths = 3;
constexpr uint8_t kFirstSlotCode = 32 * kWidths;
constexpr uint8_t kShortSlots = 40;
constexpr uint8_t kFirstZeroRunCode = kFirstSlotCode + kShortSlots * kWidths;
constexpr uint8_t kLongestZeroRun = 16;
constexpr uint8_t kFirstLongCode = kFirstZeroRunCode + kLongestZeroRun;

// Which optional parts a safepoint has.
enum Part : uint8_t { kObjects = 1, kCatch = 2, kRegisters = 4, kSlots = 8, kTrapShift = 4 };

// Unsigned LEB128.
void write(std::vector<uint8_t>& out, uint64_t number) {
  for (; number >= 0x80; number >>= 7) out.push_back(static_cast<uint8_t>(number | 0x80));
  out.push_back(static_cast<uint8_t>(number));
}

uint64_t read(const uint8_t*& in) {
  uint64_t number = 0;
  for (int shift = 0;; shift += 7) {
    number |= uint64_t{*in & 0x7FU} << shift;
    if (*in++ < 0x80) return number;
  }
}

void write_values(std::vector<uint8_t>& out, std::span<const ValueLocation> values) {
  uint8_t zero_run = 0;
  for (const ValueLocation& value : values) {
    const auto width = raw(value.width);
    if (value.kind == Kind::kZero && zero_run % kLongestZeroRun != 0) {
      ++out.back();
    } else if (value.kind == Kind::kZero) {
      out.push_back(kFirstZeroRunCode);
    } else if (value.kind == Kind::kRegister) {
      out.push_back(value.payload * kWidths + width);
    } else if (value.kind == Kind::kSlot && value.payload < kShortSlots) {
      out.push_back(kFirstSlotCode + value.payload * kWidths + width);
    } else {
      out.push_back(kFirstLongCode + raw(value.kind) * kWidths + width);
      write(out, value.payload);
    }
    zero_run = value.kind == Kind::kZero ? zero_run % kLongestZeroRun + 1 : 0;
  }
}

std::vector<ValueLocation> read_values(const uint8_t*& in, size_t count) {
  std::vector<ValueLocation> values;
  values.reserve(count);
  while (values.size() < count) {
    const uint8_t code = *in++;
    const auto width_from = [code](uint8_t first) { return static_cast<Width>((code - first) % kWidths); };
    if (code < kFirstSlotCode) {
      values.push_back({Kind::kRegister, width_from(0), code / kWidths});
    } else if (code < kFirstZeroRunCode) {
      values.push_back({Kind::kSlot, width_from(kFirstSlotCode), (code - kFirstSlotCode) / kWidths});
    } else if (code < kFirstLongCode) {
      values.resize(values.size() + 1 + code - kFirstZeroRunCode);
    } else {
      values.push_back({static_cast<Kind>((code - kFirstLongCode) / kWidths), width_from(kFirstLongCode),
                        static_cast<int64_t>(read(in))});
    }
  }
  return values;
}

// A bitmap, as a count of bytes and the bytes.
void write_slots(std::vector<uint8_t>& out, std::span<const int32_t> slots) {
  const size_t bytes = std::ranges::max(slots) / 8 + 1;
  write(out, bytes);
  out.resize(out.size() + bytes);
  for (const int32_t slot : slots) out[out.size() - bytes + slot / 8] |= 1 << slot % 8;
}

}  // namespace

FrameState::FrameState(const SafepointTable& table, uint32_t offset) : table_(&table), values_(table.data() + offset) {
  method = table.methods()[read(values_)];
  bci = read(values_);
  caller_ = read(values_);
  const uint64_t shape = read(values_);
  resume = static_cast<Resume>(shape & 3);
  lock_count = (shape & 4) != 0 ? read(values_) : 0;
  slot_count = shape >> 3;
}

std::optional<FrameState> FrameState::caller() const {
  return caller_ != 0 ? std::optional(FrameState(*table_, caller_ - 1)) : std::nullopt;
}

std::vector<ValueLocation> FrameState::values() const {
  const uint8_t* in = values_;
  return read_values(in, slot_count + lock_count);
}

Safepoint::Safepoint(const SafepointTable& table, uint32_t offset) : table_(&table), offset_(offset) {
  const uint8_t* in = table.data() + offset;
  const uint8_t parts = *in++;
  state_ = read(in) - 1;
  if ((parts & kObjects) != 0) objects_ = read(in);
  if ((parts & kCatch) != 0) catch_offset = read(in);
  if ((parts & kRegisters) != 0) reference_registers = read(in);
  trap = static_cast<Trap>(parts >> kTrapShift);
  if (trap != Trap::kNone) {
    trap_method = table.methods()[read(in)];
    trap_bci = read(in);
  }
  if ((parts & kSlots) != 0) slots_ = in;
}

void Safepoint::for_each_reference_slot(FunctionRef<void(int32_t)> visit) const {
  if (slots_ == nullptr) return;
  const uint8_t* in = slots_;
  const auto bytes = static_cast<int32_t>(read(in));
  for (int32_t index = 0; index < bytes; ++index) {
    for (uint32_t bits = in[index]; bits != 0; bits &= bits - 1) visit(8 * index + std::countr_zero(bits));
  }
}

std::vector<VirtualObject> Safepoint::virtual_objects() const {
  if (objects_ == 0) return {};
  const uint8_t* in = table_->data() + objects_ - 1;
  std::vector<VirtualObject> objects(read(in));
  for (VirtualObject& object : objects) {
    object.cls = table_->classes()[read(in)];
    if (object.cls->is_array()) object.length = static_cast<int32_t>(read(in));
    object.fields.resize(read(in));
    for (VirtualObject::Field& field : object.fields) {
      const uint64_t place = read(in);
      field = {static_cast<int32_t>(place >> 4), static_cast<BasicType>(place & 15), read_values(in, 1)[0]};
    }
  }
  return objects;
}

// Stack traces are made often, so this is flattened, and the parts of a state that go unused are never decoded.
[[gnu::flatten]] bool SafepointTable::for_each_activation(uint32_t offset, ActivationVisitor visit) const {
  for (std::optional<FrameState> state = Safepoint(*this, offset).innermost(); state; state = state->caller()) {
    if (!visit(*state->method, state->bci)) return false;
  }
  return true;
}

std::optional<Safepoint> SafepointTable::find(uint32_t return_offset) const {
  const std::span index = array<SafepointIndexEntry>();
  const auto after = std::ranges::lower_bound(index, return_offset, {}, &SafepointIndexEntry::previous_return_offset);
  if (after == index.begin()) return std::nullopt;
  uint32_t offset = (after - 1)->previous_return_offset;
  const uint8_t* end = data() + array<uint8_t>().size();
  for (const uint8_t* in = data() + (after - 1)->data_offset; offset < return_offset && in != end;) {
    offset += read(in);
    const uint64_t size = read(in);
    if (offset == return_offset) return Safepoint(*this, in - data());
    in += size;
  }
  return std::nullopt;
}

uint32_t SafepointTableWriter::method_number(Method& method) {
  const auto [entry, is_new] = method_numbers_.try_emplace(&method, parts_.methods.size());
  if (is_new) parts_.methods.emplace_back(&method);
  return entry->second;
}

uint32_t SafepointTableWriter::class_number(const Class& cls) {
  const auto number = std::ranges::find(parts_.classes, &cls, &LowPtr<const Class>::get) - parts_.classes.begin();
  if (number == std::ssize(parts_.classes)) parts_.classes.emplace_back(&cls);
  return number;
}

uint32_t SafepointTableWriter::share_record() {
  const size_t hash = std::hash<std::string_view>()({reinterpret_cast<const char*>(record_.data()), record_.size()});
  for (auto [entry, end] = records_.equal_range(hash); entry != end; ++entry) {
    if (entry->second + record_.size() <= parts_.data.size() &&
        std::equal(record_.begin(), record_.end(), parts_.data.begin() + entry->second)) {
      return entry->second + 1;
    }
  }
  const auto offset = static_cast<uint32_t>(parts_.data.size());
  records_.emplace(hash, offset);
  parts_.data.append_range(record_);
  return offset + 1;
}

uint32_t SafepointTableWriter::add_state(Method& method, uint32_t bci, Resume resume, uint32_t caller,
                                         std::span<const ValueLocation> values, uint32_t lock_count) {
  record_.clear();
  write(record_, method_number(method));
  write(record_, bci);
  write(record_, caller);
  write(record_, (values.size() - lock_count) << 3 | (lock_count != 0 ? 4 : 0) | raw(resume));
  if (lock_count != 0) write(record_, lock_count);
  write_values(record_, values);
  return share_record();
}

uint32_t SafepointTableWriter::add_objects(std::span<const VirtualObject> objects) {
  record_.clear();
  write(record_, objects.size());
  for (const VirtualObject& object : objects) {
    write(record_, class_number(*object.cls));
    if (object.cls->is_array()) write(record_, object.length);
    write(record_, object.fields.size());
    for (const VirtualObject::Field& field : object.fields) {
      write(record_, static_cast<uint64_t>(field.offset) << 4 | raw(field.type));
      write_values(record_, {&field.value, 1});
    }
  }
  return share_record();
}

SafepointTableParts SafepointTableWriter::finish(std::vector<Entry> entries) && {
  std::ranges::sort(entries, {}, &Entry::return_offset);
  uint32_t previous = 0;
  for (size_t index = 0; index < entries.size(); ++index) {
    const Entry& entry = entries[index];
    record_.assign(1, (entry.objects != 0 ? kObjects : 0) | (entry.catch_offset != 0 ? kCatch : 0) |
                          (entry.reference_registers != 0 ? kRegisters : 0) |
                          (entry.reference_slots.empty() ? 0 : kSlots) | raw(entry.trap) << kTrapShift);
    for (const uint32_t number : {entry.state, entry.objects, entry.catch_offset, entry.reference_registers}) {
      if (number != 0) write(record_, number);
    }
    if (entry.trap != Trap::kNone) {
      write(record_, method_number(*entry.trap_method));
      write(record_, entry.trap_bci);
    }
    if (!entry.reference_slots.empty()) write_slots(record_, entry.reference_slots);
    if (index % kSafepointsPerIndexEntry == 0)
      parts_.index.push_back({previous, static_cast<uint32_t>(parts_.data.size())});
    write(parts_.data, entry.return_offset - previous);
    previous = entry.return_offset;
    write(parts_.data, record_.size());
    parts_.data.append_range(record_);
  }
  return std::move(parts_);
}

std::unique_ptr<SafepointTable> SafepointTableParts::pack(std::span<LoaderData* const> loaders,
                                                          std::span<const ObjectConstant> constants) const {
  return std::unique_ptr<SafepointTable>(SafepointTable::make(loaders, constants, index, methods, classes, data));
}

}  // namespace hearth
