#ifndef ROBUSTNN_CORE_INDEX_CODED_QUERY_H_
#define ROBUSTNN_CORE_INDEX_CODED_QUERY_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/distance/capped_query.h"
#include "core/distance/query.h"
#include "core/index/point_set.h"

namespace robustnn {

// A query in the codes of one point set, and the bound that lets a capped sum rule a point out.
// For terms a = gap^p and any t,
//
//   kept sum  >=  sum of min(a, t) - ignore * t                  or, with costs,
//   kept sum  >=  sum of min(a, t * price) - budget * t
//
// What is subtracted is the surplus, and a capped sum less the surplus is a row's bound. It holds
// for every cap, and is tightest when the cap is the point's cut.
//
// The plain kernels serve a p of 1 or 2 when a code is the same gap in every usable coordinate and no
// point has holes; the coding error is then allowed for as a whole. Anything else goes through
// levels, which round every term down.
class CodedQuery {
 public:
  // `coding` is one of those of `points`. All three must outlive this. The first cut is `codes` steps.
  CodedQuery(const PointSet& points, const Coding& coding, const Query& query, uint8_t codes);

  const CappedQuery& capped() const { return capped_; }
  // The gap that a code typically stands for.
  double step() const { return step_; }
  uint32_t surplus() const { return surplus_; }

  // A row within `reach` has a bound below this. Without `worst_case` the coding error is left out,
  // and it is only likely to.
  uint32_t BoundCeiling(double reach, bool worst_case) const;

  // Moves the caps to suit points with this cut. Returns whether they changed, which makes earlier
  // capped sums meaningless.
  bool AimAt(double cut);
  // The gap whose term is 1. Bounds made under another unit convert by the ratio to the power p.
  double unit() const { return unit_; }

  // Whether the codes show `row` to be well away from the query, on the scale of `reach`. They do
  // not where points crowd within a step of each other, or lie together beyond the coded range.
  bool SetsApart(uint32_t row, double reach) const;

 private:
  double StepOf(size_t coordinate) const { return query_->Weight(coordinate) * coding_->codebook.RawStep(coordinate); }
  // Sets `step_`, and returns whether it is that of every usable coordinate.
  bool MeasureSteps();
  double CodingError(const uint8_t* code) const;
  void PrepareLevels();
  void AimPlain(double cut);
  void AimLevels(double cut);
  // A coordinate's cap as a multiple of the cut.
  double Shape(size_t coordinate) const { return shapes_.empty() ? 1 : shapes_[coordinate]; }

  const PointSet* points_;
  const Coding* coding_;
  const Query* query_;
  CappedQuery capped_;
  std::vector<double> shapes_;  // Only with costs.
  double widest_shape_ = 1;
  double droppable_;  // The surplus, in terms of the cut.
  double scale_;      // Of a point without holes.
  double step_ = 1;
  double coding_error_ = 0;  // In units.
  double cut_ = 0;
  double unit_ = 1;
  uint32_t surplus_ = 0;
};

// The cap, in codes, for gaps up to `codes` steps.
uint8_t CapFor(const Codebook& codebook, double codes);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_CODED_QUERY_H_
