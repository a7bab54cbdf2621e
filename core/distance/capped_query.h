#ifndef ROBUSTNN_CORE_DISTANCE_CAPPED_QUERY_H_
#define ROBUSTNN_CORE_DISTANCE_CAPPED_QUERY_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/distance/code_matrix.h"
#include "core/runtime/page_allocator.h"

namespace robustnn {

// What a kernel adds up for each capped gap. The values are ordered from cheapest to most general.
enum class Term : uint8_t {
  kGap,
  kSmallSquare,  // Only for caps up to 127.
  kSquare,
};

Term TermFor(double p, uint8_t cap);

// A query in the form that the capped kernels take. Clamping a code to [low, high] caps its gap
// from `center`, and low = high = center takes a coordinate out of the sum.
class CappedQuery {
 public:
  // Reuses the memory held, so that a search allocates nothing for each graph.
  void Assign(std::span<const uint8_t> center, double p, uint8_t cap);
  void SetCap(uint8_t cap);

  Term term() const { return TermFor(p_, cap_); }
  uint8_t cap() const { return cap_; }

  // Each is padded like a row of a CodeMatrix.
  const uint8_t* center() const { return bytes_.data(); }
  const uint8_t* low() const { return bytes_.data() + stride_; }
  const uint8_t* high() const { return bytes_.data() + (2 * stride_); }

 private:
  double p_ = 1;
  uint8_t cap_ = 0;
  size_t stride_ = 0;
  PageVector<uint8_t> bytes_;
};

// Up to eight queries interleaved, eight coordinates at a time. Each 64-bit lane of a vector then
// belongs to one query, so one pass over a row scores all of them with no sum across lanes.
class QueryGroup {
 public:
  static constexpr size_t kQueries = 8;
  static constexpr size_t kLaneBytes = 8;
  static constexpr size_t kChunkBytes = kQueries * kLaneBytes;

  explicit QueryGroup(size_t dimension);

  void SetQuery(size_t lane, const CappedQuery& query);
  // Sums below `ceiling` are reported. A lane never set reports none.
  void SetCeiling(size_t lane, uint32_t ceiling) { ceilings_[lane] = ceiling; }

  Term term() const;
  size_t chunks() const { return chunks_; }
  // kChunkBytes each of center, low and high.
  const uint8_t* Chunk(size_t chunk) const { return bytes_.data() + (3 * kChunkBytes * chunk); }
  const uint64_t* ceilings() const { return ceilings_.data(); }

 private:
  size_t chunks_;
  PageVector<uint8_t> bytes_;
  std::array<Term, kQueries> terms_ = {};
  std::array<uint64_t, kQueries> ceilings_ = {};
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_DISTANCE_CAPPED_QUERY_H_
