// A file of the store. What an entry holds is not fuzzed: its checksum stands for that.
#include "base/check.h"
#include "base/files.h"
#include "parsers/fuzzer.h"
#include "store/segment.h"

namespace hearth {

void check_input(std::string_view input) {
  HEARTH_CHECK(write_file("input", input));
  const std::optional<store::Segment> segment = store::Segment::from(MappedFile::open("input"));
  if (!segment) return;
  const store::Bytes all = segment->bytes();
  segment->for_each([&](store::Key key, store::Bytes listed) {
    for (const store::Bytes entry : {listed, segment->find(key), segment->find(key + 1)})
      HEARTH_CHECK(entry.empty() || (entry.begin() >= all.begin() && entry.end() <= all.end()));
  });
}

}  // namespace hearth
