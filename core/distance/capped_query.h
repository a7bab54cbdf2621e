#ifndef ROBUSTNN_CORE_DISTANCE_CAPPED_QUERY_H_
#define ROBUSTNN_CORE_DISTANCE_CAPPED_QUERY_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/distance/code_matrix.h"
#include "core/runtime/page_allocator.h"

namespace robustnn {

// What a kernel adds up for each capped gap. The values are ordered from cheapest to most general.
enum class Term : uint8_t {
  kGap,
  kSmallSquare,  // Only for caps up to 127.
  kSquare,
  kLevel,  // By a LevelRule.
  kHole,   // 1 for each missing value.
};

Term TermFor(double p, uint8_t cap);

// The general form of a term, for any p, uneven weights and points with missing values. A gap less
// `slack`, times its coordinate's multiplier in 256ths, is a level, and a table gives its term.
struct LevelRule {
  static constexpr uint8_t kTop = 63;
  static constexpr uint16_t kLargestMultiplier = (kTop + 1) * 256;

  alignas(16) std::array<uint8_t, kTop + 1> terms = {};
  uint8_t slack = 0;

  // Empty unless rows may have holes. Each hole then adds `hole_term`, and what the sum has above
  // `surplus` is scaled by the factor for that many holes, which is infinite if they are too many.
  std::vector<double> hole_factors;
  uint32_t hole_term = 0;
  uint32_t surplus = 0;

  uint32_t WithHoles(uint32_t sum, uint32_t holes) const {
    const double total = sum + (holes * hole_term);
    const double scaled = surplus + ((total - surplus) * hole_factors[holes]);
    if (hole_factors[holes] > UINT32_MAX || scaled >= UINT32_MAX) return UINT32_MAX;
    return static_cast<uint32_t>(std::max(total, scaled));
  }
};

// A query in the form that the capped kernels take. Clamping a code to [low, high] caps its gap
// from `center`, and low = high = center takes a coordinate out of the sum.
class CappedQuery {
 public:
  // Reuses the memory held, so that a search allocates nothing for each graph. `p` is 1 or 2.
  void Assign(std::span<const uint8_t> center, double p, uint8_t cap);

  // Sets the cap of every coordinate. Call it before giving any a smaller one.
  void SetCap(uint8_t cap);
  void LowerCap(size_t coordinate, uint8_t cap);

  // Switches to Term::kLevel until the next Assign. All multipliers start at 0.
  LevelRule& UseLevels();
  // The multiplier times the coordinate's cap less the slack must fit 16 bits.
  void SetMultiplier(size_t coordinate, uint16_t multiplier) {
    multipliers_[(coordinate % 2 * stride_ / 2) + (coordinate / 2)] = multiplier;
  }
  // Makes CodeMatrix::kHole in this coordinate count as a hole.
  void WatchForHoles(size_t coordinate) { bytes_[(3 * stride_) + coordinate] = UINT8_MAX; }

  Term term() const { return multipliers_.empty() ? TermFor(p_, cap_) : Term::kLevel; }
  uint8_t cap() const { return cap_; }
  const LevelRule& levels() const { return levels_; }
  LevelRule& levels() { return levels_; }

  // Each is padded like a row of a CodeMatrix.
  const uint8_t* center() const { return bytes_.data(); }
  const uint8_t* low() const { return bytes_.data() + stride_; }
  const uint8_t* high() const { return bytes_.data() + (2 * stride_); }
  const uint8_t* watched() const { return bytes_.data() + (3 * stride_); }
  // Those of the even coordinates, or of the odd ones.
  const uint16_t* multipliers(size_t parity) const { return multipliers_.data() + (parity * stride_ / 2); }

 private:
  double p_ = 1;
  uint8_t cap_ = 0;
  size_t stride_ = 0;
  PageVector<uint8_t> bytes_;
  PageVector<uint16_t> multipliers_;
  LevelRule levels_;
};

// Up to eight queries interleaved, eight coordinates at a time. Each 64-bit lane of a vector then
// belongs to one query, so one pass over a row scores all of them with no sum across lanes.
class QueryGroup {
 public:
  static constexpr size_t kQueries = 8;
  static constexpr size_t kLaneBytes = 8;
  static constexpr size_t kChunkBytes = kQueries * kLaneBytes;
  static constexpr uint8_t kSignBit = 0x80;

  explicit QueryGroup(size_t dimension);

  void SetQuery(size_t lane, const CappedQuery& query);
  // Sums below `ceiling` are reported. A lane never set reports none.
  void SetCeiling(size_t lane, uint32_t ceiling) { ceilings_[lane] = ceiling; }

  Term term() const;
  size_t chunks() const { return chunks_; }
  // The last two say what the first three do, in another form: the centre less 128, and the cap.
  enum Part : uint8_t { kCenter, kLow, kHigh, kSignedCenter, kCap, kParts };
  // kChunkBytes.
  const uint8_t* Chunk(Part part, size_t chunk) const { return bytes_.data() + Offset(part, chunk); }
  const uint64_t* ceilings() const { return ceilings_.data(); }

 private:
  static size_t Offset(Part part, size_t chunk) { return ((chunk * kParts) + part) * kChunkBytes; }

  size_t chunks_;
  PageVector<uint8_t> bytes_;
  std::array<Term, kQueries> terms_ = {};
  std::array<uint64_t, kQueries> ceilings_ = {};
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_DISTANCE_CAPPED_QUERY_H_
