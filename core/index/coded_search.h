#ifndef ROBUSTNN_CORE_INDEX_CODED_SEARCH_H_
#define ROBUSTNN_CORE_INDEX_CODED_SEARCH_H_

#include <cstdint>
#include <span>
#include <vector>

#include "core/distance/capped_kernels.h"
#include "core/distance/capped_query.h"
#include "core/index/point_set.h"
#include "core/index/search.h"

namespace robustnn {

// A search within one point set: its query in that set's codes, and the bound that lets a capped
// sum rule a point out. For any cap t,
//
//   (distance between the codes)^p  >=  capped sum - ignore * t^p
//
// and that distance is at most the true one, in steps, plus the coding error. The bound holds for
// every cap, and is tightest when the cap is the point's largest kept gap.
class CodedSearch {
 public:
  // `points` and `search` must outlive this.
  CodedSearch(const PointSet& points, Search& search, uint8_t cap);

  const CappedQuery& capped() const { return capped_; }
  Search& search() const { return *search_; }

  // A row can still enter the hits only if its capped sum is below this.
  uint32_t Ceiling() const;

  // Moves the cap to suit points whose largest kept gap is `cut`. Returns whether it changed,
  // which makes earlier capped sums meaningless.
  bool AimAt(double cut);

  Score ScoreOf(uint32_t row) const;

  // Takes rows with their capped sums. Those likely to enter the hits are scored now. The rest wait
  // for Finish, by when better hits will have ruled most of them out. Reorders `candidates`.
  void Consider(std::span<Candidate> candidates);

  // Scores the waiting rows that the bound still lets through.
  void Finish();

  // Whether the codes show `row` to be well away from the query, on the scale of the hits. They do
  // not where points crowd within a step of each other, or lie together beyond the coded range.
  bool CodesSetApart(uint32_t row) const;

 private:
  // What a capped sum exceeds its bound by, under the current cap.
  uint32_t Surplus() const;
  // A row can enter the hits only if its bound, which does not depend on the cap, is below this.
  uint32_t BoundCeiling(double coding_error) const;
  // Scores `bounds`, in ascending order, while they are below the ceiling. Returns how many.
  size_t Rescore(std::span<const Candidate> bounds, double coding_error) const;

  const PointSet* points_;
  Search* search_;
  CappedQuery capped_;
  double coding_error_ = 0;
  std::vector<Candidate> waiting_;  // With bounds in place of sums.
};

// The cap, in codes, for gaps up to `cut`.
uint8_t CapFor(const Codebook& codebook, double cut);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_CODED_SEARCH_H_
