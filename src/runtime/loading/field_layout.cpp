#include "runtime/loading/field_layout.h"

#include <algorithm>
#include <vector>

#include "runtime/loading/loader_tables.h"

namespace hearth {
namespace {

// Two cache lines, since the hardware fetches them in pairs.
constexpr uint32_t kContendedPadding = 128;
constexpr uint32_t kReferenceSize = sizeof(Ref);

struct Placement {
  int32_t* offset;
  uint32_t size;
  bool is_reference;
  bool is_traced;  // Not Reference.referent and Reference.discovered, which the collector handles itself.
};

// Places fields largest first, each in the first gap that fits, and references side by side.
struct Layout {
  uint32_t end;
  std::vector<FieldGap> gaps{};
  std::vector<ReferenceRun> runs{};

  uint32_t append(uint32_t size) {
    const uint32_t offset = align_up(end, size);
    if (offset != end) gaps.push_back({end, offset - end});
    end = offset + size;
    return offset;
  }

  // 0 if no gap fits.
  uint32_t fill_gap(uint32_t size) {
    const auto gap = std::ranges::find_if(
        gaps, [&](const FieldGap& each) { return align_up(each.offset, size) + size <= each.offset + each.size; });
    if (gap == gaps.end()) return 0;
    const FieldGap whole = *gap;
    const uint32_t offset = align_up(whole.offset, size);
    const uint32_t rest = whole.offset + whole.size - (offset + size);
    gaps.erase(gap);
    if (offset != whole.offset) gaps.push_back({whole.offset, offset - whole.offset});
    if (rest != 0) gaps.push_back({offset + size, rest});
    return offset;
  }

  void place(const Placement& request, bool use_gaps) {
    uint32_t offset = use_gaps ? fill_gap(request.size) : 0;
    if (offset == 0) offset = append(request.size);
    *request.offset = static_cast<int32_t>(offset);
    if (!request.is_traced) return;
    if (!ends_with_run(offset)) runs.push_back({offset, 0});
    ++runs.back().count;
  }

  bool ends_with_run(uint32_t offset) const {
    return !runs.empty() && runs.back().offset + runs.back().count * kReferenceSize == offset;
  }

  void place_references(std::span<const Placement> requests, bool use_gaps) {
    for (const Placement& request : requests) {
      if (request.is_reference) place(request, use_gaps);
    }
  }

  // References go first if that extends the superclass's last run, and otherwise last, for a subclass to extend.
  void place_all(std::span<const Placement> requests) {
    const bool references_first = ends_with_run(end);
    if (references_first) place_references(requests, false);
    for (uint32_t size = 8; size > 0; size /= 2) {
      for (const Placement& request : requests) {
        if (!request.is_reference && request.size == size) place(request, true);
      }
    }
    if (!references_first) place_references(requests, true);
  }

  void pad() {
    gaps.clear();
    end += kContendedPadding;
  }
};

Placement request_for(Field& member) {
  const bool is_reference = member.type == BasicType::kReference;
  return {&member.offset, size_of(member.type), is_reference, is_reference};
}

template <class T>
std::span<const T> share_or_copy(LoaderData& loader, std::span<const T> inherited, const std::vector<T>& own) {
  return std::ranges::equal(std::as_bytes(inherited), std::as_bytes(std::span(own))) ? inherited
                                                                                     : copy_array<T>(loader, own);
}

void bind_known_fields(const Class& cls, Known id) {
  for (const KnownFieldRow& row : known_field_rows()) {
    if (row.holder != id || row.is_injected) continue;
    const std::string_view name = row.name;
    const auto found = std::ranges::find(cls.fields, name, &Field::name);
    if (found == cls.fields.end() || size_of(found->type) != row.size) {
      fatal("this class library is not supported: {} has no field {} of {} bytes", cls.name, name, row.size);
    }
    *row.offset = found->offset;
  }
}

}  // namespace

void lay_out_instance_fields(Class& cls, std::optional<Known> id) {
  std::vector<Placement> plain;
  std::vector<Placement> grouped;  // Whatever their groups' names, they share their padding.
  std::vector<Placement> alone;
  for (Field& member : cls.fields) {
    if (member.is_static()) continue;
    Placement request = request_for(member);
    if (id == Known::kReference && (member.name() == "referent" || member.name() == "discovered")) {
      request.is_traced = false;
    }
    const FieldInfo& info = cls.file().field(member.ordinal);
    (info.has(VmAnnotation::kContendedAlone) ? alone
     : info.has(VmAnnotation::kContended)    ? grouped
                                             : plain)
        .push_back(request);
  }
  for (const KnownFieldRow& row : id ? known_field_rows() : std::span<const KnownFieldRow>()) {
    if (row.holder == id && row.is_injected)
      plain.push_back({row.offset, row.size, row.is_reference, row.is_reference});
  }

  cls.fields_end = kHeaderSize;
  if (cls.super != nullptr) {
    cls.fields_end = cls.super->fields_end;
    cls.gaps = cls.super->gaps;
    cls.reference_runs = cls.super->reference_runs;
  }
  const bool has_contended_fields = !grouped.empty() || !alone.empty();
  if (!plain.empty() || has_contended_fields) {
    Layout layout{
        cls.fields_end, {cls.gaps.begin(), cls.gaps.end()}, {cls.reference_runs.begin(), cls.reference_runs.end()}};
    const bool is_contended = cls.file().has(VmAnnotation::kContended);
    if (is_contended) layout.pad();
    layout.place_all(plain);
    for (const Placement& request : alone) {
      layout.pad();
      layout.place(request, false);
    }
    if (!grouped.empty()) {
      layout.pad();
      layout.place_all(grouped);
    }
    if (is_contended || has_contended_fields) layout.pad();
    cls.fields_end = layout.end;
    cls.gaps = share_or_copy(*cls.loader, cls.gaps, layout.gaps);
    cls.reference_runs = share_or_copy(*cls.loader, cls.reference_runs, layout.runs);
  }
  cls.instance_size = align_up(cls.fields_end, kObjectAlignment);
}

void lay_out_static_fields(Class& cls, std::optional<Known> id) {
  std::vector<Placement> requests;
  for (Field& member : cls.fields) {
    if (member.is_static()) requests.push_back(request_for(member));
  }
  // Sizes only shrink from an aligned start, so there is no gap to split the references.
  Layout layout{known(Known::kClass)->instance_size};
  layout.place_all(requests);
  if (!layout.runs.empty()) cls.static_references = layout.runs.front();
  HEARTH_CHECK(layout.runs.size() <= 1);
  cls.mirror_size = align_up(layout.end, kObjectAlignment);
  if (id) bind_known_fields(cls, *id);
}

}  // namespace hearth
