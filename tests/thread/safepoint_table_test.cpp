#include "thread/safepoint_table.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "model/class.h"

namespace hearth {
namespace {

using Kind = ValueLocation::Kind;
using Entry = SafepointTableWriter::Entry;
using Values = std::vector<ValueLocation>;

struct Activation {
  Method* method;
  uint32_t bci;
  Resume resume;
  uint32_t lock_count;
  Values values;
};

struct Written {
  Entry entry;
  std::vector<Activation> activations;  // Outermost first.
  std::vector<VirtualObject> objects;
};

void expect_same(const ValueLocation& read, const ValueLocation& written) {
  EXPECT_EQ(read.kind, written.kind);
  EXPECT_EQ(read.width, written.width);
  EXPECT_EQ(read.payload, written.payload);
}

// Tables name metadata by 32-bit addresses.
struct Metadata {
  Method methods[200];
  Class cls;
};

class SafepointTableTest : public testing::Test {
 protected:
  static Metadata& metadata() {
    static auto* const kMetadata = new (reserve_low(sizeof(Metadata))) Metadata();
    return *kMetadata;
  }

  uint32_t below(uint32_t limit) { return random_() % limit; }
  Method* any_method() { return &metadata().methods[below(std::size(metadata().methods))]; }

  ValueLocation any_value() {
    const auto kind = static_cast<Kind>(below(raw(Kind::kVirtualObject) + 1));
    if (kind == Kind::kZero) return {};
    const int64_t payload = kind == Kind::kRegister ? below(32)
                            : kind == Kind::kBits   ? static_cast<int64_t>(random_()) >> below(64)
                                                    : below(200);
    return {kind, static_cast<ValueLocation::Width>(below(3)), payload};
  }

  Activation any_activation() {
    Values values;
    for (uint32_t count = below(12); count > 0; --count) {
      if (below(6) == 0) values.resize(values.size() + below(40));
      values.push_back(any_value());
    }
    return {any_method(), below(65536), static_cast<Resume>(below(4)), below(values.size() + 1), values};
  }

  Written write_any(SafepointTableWriter& writer, uint32_t return_offset) {
    Written written;
    Entry& entry = written.entry;
    entry.return_offset = return_offset;
    for (uint32_t depth = 1 + below(3); depth > 0; --depth) {
      const Activation& frame = written.activations.emplace_back(any_activation());
      entry.state =
          writer.add_state(*frame.method, frame.bci, frame.resume, entry.state, frame.values, frame.lock_count);
    }
    if (below(3) == 0) {
      written.objects = {
          {&metadata().cls, 0, {{8, BasicType::kInt, any_value()}, {4096, BasicType::kLong, any_value()}}},
          {&metadata().cls, 0, {}}};
      entry.objects = writer.add_objects(written.objects);
    }
    std::set<int32_t> slots;
    for (uint32_t count = below(4); count > 0; --count) slots.insert(static_cast<int32_t>(below(2000)));
    entry.reference_slots.assign(slots.begin(), slots.end());
    entry.reference_registers = below(2) * below(65536);
    entry.catch_offset = below(2) * below(1 << 20);
    entry.trap = static_cast<Trap>(below(raw(Trap::kStress) + 1));
    if (entry.trap != Trap::kNone) {
      entry.trap_method = any_method();
      entry.trap_bci = below(65536);
    }
    return written;
  }

 private:
  std::mt19937_64 random_{1};
};

void expect_activations(std::optional<FrameState> state, std::vector<Activation> activations) {
  for (; state && !activations.empty(); state = state->caller(), activations.pop_back()) {
    const Activation& frame = activations.back();
    EXPECT_EQ(std::tie(state->method, state->bci, state->resume, state->lock_count),
              std::tie(frame.method, frame.bci, frame.resume, frame.lock_count));
    const Values values = state->values();
    ASSERT_EQ(values.size(), frame.values.size());
    for (size_t i = 0; i < values.size(); ++i) expect_same(values[i], frame.values[i]);
  }
  EXPECT_TRUE(!state && activations.empty());
}

void expect_objects(const std::vector<VirtualObject>& read, const std::vector<VirtualObject>& written) {
  ASSERT_EQ(read.size(), written.size());
  for (size_t i = 0; i < read.size(); ++i) {
    EXPECT_EQ(read[i].cls, written[i].cls);
    ASSERT_EQ(read[i].fields.size(), written[i].fields.size());
    for (size_t j = 0; j < read[i].fields.size(); ++j) {
      EXPECT_EQ(std::tie(read[i].fields[j].offset, read[i].fields[j].type),
                std::tie(written[i].fields[j].offset, written[i].fields[j].type));
      expect_same(read[i].fields[j].value, written[i].fields[j].value);
    }
  }
}

TEST_F(SafepointTableTest, ReadsBackWhatWasWritten) {
  SafepointTableWriter writer;
  std::map<uint32_t, Written> all;
  std::vector<Entry> entries;
  while (all.size() < 300) {
    const uint32_t offset = 1 + below(5000);
    if (!all.contains(offset)) entries.push_back((all[offset] = write_any(writer, offset)).entry);
  }
  const std::unique_ptr<SafepointTable> table = std::move(writer).finish(entries).pack({}, {});
  for (uint32_t offset = 0; offset < 5100; ++offset) {
    SCOPED_TRACE(offset);
    const std::optional<Safepoint> found = table->find(offset);
    ASSERT_EQ(found.has_value(), all.contains(offset));
    if (!found) continue;
    const auto& [entry, activations, objects] = all[offset];
    EXPECT_EQ(
        std::tie(found->catch_offset, found->reference_registers, found->trap, found->trap_method, found->trap_bci),
        std::tie(entry.catch_offset, entry.reference_registers, entry.trap, entry.trap_method, entry.trap_bci));
    std::vector<int32_t> slots;
    found->for_each_reference_slot([&](int32_t slot) { slots.push_back(slot); });
    EXPECT_EQ(slots, entry.reference_slots);
    expect_activations(found->innermost(), activations);
    expect_objects(found->virtual_objects(), objects);
  }
}

TEST_F(SafepointTableTest, StoresEqualStatesOnce) {
  SafepointTableWriter writer;
  Method& method = *any_method();
  const Values values = {any_value(), any_value()};
  const uint32_t first = writer.add_state(method, 7, Resume::kInCall, 0, values, 0);
  EXPECT_NE(writer.add_state(method, 8, Resume::kInCall, 0, values, 0), first);
  EXPECT_EQ(writer.add_state(method, 7, Resume::kInCall, 0, values, 0), first);
  EXPECT_FALSE(std::move(writer).finish({}).pack({}, {})->find(1));
}

}  // namespace
}  // namespace hearth
