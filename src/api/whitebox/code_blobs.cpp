// The code cache as blobs. A blob that a test allocates is room that is held with no code in it.

#include <algorithm>

#include "api/whitebox/white_box.h"
#include "base/options.h"
#include "codecache/accounts.h"
#include "runtime/boxing.h"
#include "runtime/exceptions.h"
#include "runtime/object_arrays.h"
#include "runtime/strings.h"
#include "tiering/control.h"

namespace hearth {
namespace {

// In the test library's order.
constexpr Segment kSegments[] = {Segment::kNonProfiled, Segment::kProfiled, Segment::kNonMethod};
constexpr int32_t kWholeCodeCache = 3;

struct Blob {
  std::string_view name;
  size_t size;
  int32_t heap;
  uintptr_t address;
};

int32_t heap_of(Segment segment) {
  return options().segmented_code_cache ? static_cast<int32_t>(std::ranges::find(kSegments, segment) - kSegments)
                                        : kWholeCodeCache;
}

Blob blob_of(const Body& body) {
  return {"nmethod", body.size(), heap_of(body.is_profiling() ? Segment::kProfiled : Segment::kNonProfiled),
          address_of(body.code())};
}

Blob blob_of(const HeldRoom& room) { return {"WB::DummyBlob", room.size, heap_of(room.segment), address_of(&room)}; }

std::vector<Blob> all_blobs() {
  const CodeCacheUsage usage = code_cache_usage();
  std::vector<Blob> blobs = {
      {"fixed code", usage.fixed_code, heap_of(Segment::kNonMethod), address_of(usage.fixed_start)}};
  for_each_unfreed_body([&](const Body& body) { blobs.push_back(blob_of(body)); });
  for_each_held_room([&](const HeldRoom& room) { blobs.push_back(blob_of(room)); });
  return blobs;
}

Result<Ref> to_java(Mutator& m, const Blob& blob) {
  RootedVector parts(m);
  parts.push_back(TRY(new_string(m, blob.name)));
  parts.push_back(TRY(box(m, BasicType::kInt, blob.size)));
  parts.push_back(TRY(box(m, BasicType::kInt, blob.heap)));
  parts.push_back(TRY(box(m, BasicType::kLong, blob.address)));
  return new_object_array(m, Known::kObject, parts);
}

Result<int64_t> allocate(Mutator& m, Ref /*self*/, int32_t size, int32_t heap) {
  if (size < 0) return raise(m, Known::kIllegalArgumentException, "WB_AllocateCodeBlob: size is negative: {}", size);
  const HeldRoom* room = hold_room(size, heap >= 0 && heap < kWholeCodeCache ? kSegments[heap] : Segment::kNonProfiled);
  if (room == nullptr) emit(CodeCacheFull{static_cast<size_t>(size)});
  return address_of(room);
}

void release(Mutator& /*m*/, Ref /*self*/, int64_t address) {
  release_room(reinterpret_cast<const HeldRoom*>(address));
}

Result<Ref> describe_blob(Mutator& m, Handle /*self*/, int64_t address) {
  if (address == 0) return raise(m, Known::kNullPointerException, "WB_GetCodeBlob: addr is null");
  const std::vector<Blob> blobs = all_blobs();
  const auto found = std::ranges::find(blobs, static_cast<uintptr_t>(address), &Blob::address);
  return found != blobs.end() ? to_java(m, *found) : Ref();
}

Result<Ref> describe_heap(Mutator& m, Handle /*self*/, int32_t heap) {
  std::vector<Blob> blobs = all_blobs();
  std::erase_if(blobs, [&](const Blob& blob) { return blob.heap != heap; });
  if (blobs.empty()) return Ref();
  return new_object_array(m, Known::kObject, blobs.size(), [&](size_t i) { return to_java(m, blobs[i]); });
}

// {blob, level, code, id, entry}
Result<Ref> describe_body(Mutator& m, Handle /*self*/, Handle method, bool for_loops) {
  const Body* body = installed_body(current_method_of(*method), for_loops);
  if (body == nullptr) return Ref();
  // The body may be freed at the first allocation.
  const std::vector<uint8_t> code(body->code(), body->code() + body->size());
  const Blob blob = blob_of(*body);
  const int level = hotspot_level_of(body);
  const uint32_t id = body->compile_id();
  RootedVector parts(m);
  parts.push_back(TRY(to_java(m, blob)));
  parts.push_back(TRY(box(m, BasicType::kInt, level)));
  parts.push_back(TRY(new_byte_array(m, code)));
  parts.push_back(TRY(box(m, BasicType::kInt, id)));
  parts.push_back(TRY(box(m, BasicType::kLong, blob.address)));
  return new_object_array(m, Known::kObject, parts);
}

constexpr std::array kNatives = {
    native<allocate>("", "allocateCodeBlob"), native<release>("", "freeCodeBlob"),
    native<describe_blob>("", "getCodeBlob"), native<describe_heap>("", "getCodeHeapEntries"),
    native<describe_body>("", "getNMethod0"),
};

}  // namespace

NativeTable white_box_code_blob_natives() { return kNatives; }

}  // namespace hearth
