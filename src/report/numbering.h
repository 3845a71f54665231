#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace hearth::report {

// Numbers things from 0 in the order in which they come, by a 64-bit hash of each. Millions of them do not fit the
// processor's caches, and robin_map cannot be asked for a bucket ahead of time.
class Numbering {
 public:
  void expect(uint64_t hash) const { __builtin_prefetch(&buckets_[hash >> shift_]); }

  uint32_t number_of(uint64_t hash) {
    if (size_t{count_} * 4 >= buckets_.size() * 3) grow();
    Bucket& bucket = bucket_for(hash);
    if (bucket.ordinal == 0) bucket = {hash, ++count_};
    return bucket.ordinal - 1;
  }

 private:
  static constexpr int kFirstBits = 8;

  struct [[gnu::packed]] Bucket {
    uint64_t hash = 0;
    uint32_t ordinal = 0;  // The number plus 1; 0 if it is free.
  };

  // The top bits choose, so growing writes the new table in order.
  Bucket& bucket_for(uint64_t hash) {
    size_t at = hash >> shift_;
    while (buckets_[at].ordinal != 0 && buckets_[at].hash != hash) at = (at + 1) & (buckets_.size() - 1);
    return buckets_[at];
  }

  void grow() {
    --shift_;
    for (const Bucket& bucket : std::exchange(buckets_, std::vector<Bucket>(2 * buckets_.size()))) {
      if (bucket.ordinal != 0) bucket_for(bucket.hash) = bucket;
    }
  }

  std::vector<Bucket> buckets_{size_t{1} << kFirstBits};
  int shift_ = 64 - kFirstBits;
  uint32_t count_ = 0;
};

}  // namespace hearth::report
