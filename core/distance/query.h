#ifndef ROBUSTNN_CORE_DISTANCE_QUERY_H_
#define ROBUSTNN_CORE_DISTANCE_QUERY_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "core/distance/resolved_distance.h"
#include "core/distance/score.h"
#include "core/distance/vectors.h"
#include "core/runtime/page_allocator.h"

namespace robustnn {

// One query vector with its distance: the definition of what a search returns. Immutable.
class Query {
 public:
  // Copies row `row` of `vectors`.
  Query(VectorsView vectors, size_t row, const ResolvedDistance& distance);

  // INVALID_ARGUMENT if the query could drop every usable coordinate, or cannot drop its own
  // infinities. The message goes after the query's name. Nothing below may be used then.
  absl::Status Check() const;

  const ResolvedDistance& distance() const { return distance_; }
  uint32_t ignore() const { return ignore_; }
  // What a bound subtracts, in terms of its cut: `ignore`, or the budget over the usual price.
  double droppable() const { return distance_.costs ? budget() / distance_.costs->usual_price() : ignore_; }
  // The coordinates that are neither masked nor missing from the query, and those that are only missing.
  size_t usable() const { return usable_; }
  size_t missing() const { return active_ - usable_; }
  // 0 for a coordinate that is not usable.
  double Weight(size_t coordinate) const { return weights_.empty() ? 1 : weights_[coordinate]; }
  bool unweighted() const { return weights_.empty(); }

  std::span<const float> values() const { return std::span(values_).first(dimension_); }
  // The same values, or nothing unless all of them are bytes.
  std::span<const uint8_t> bytes() const { return {bytes_.data(), bytes_.empty() ? 0 : dimension_}; }

  // What multiplies the norm for a point that lacks `holes` usable coordinates; infinite if such a
  // point cannot be a result. It never falls as the holes grow.
  double Scale(size_t holes) const;

  // A distance above `reach` may come back as infinite.
  Score ScoreOf(const float* point, Reach reach = {}) const;
  // `point` is a row of a CodeMatrix.
  Score ScoreOf(const uint8_t* point, Reach reach = {}) const;

  // What the pair drops, largest gap first and none of 0. `point` must have a finite distance.
  std::vector<DroppedCoordinate> Explain(const float* point) const;

 private:
  // Returns the holes.
  size_t FindGapsTo(const float* point, std::span<double> gaps) const;
  // The price of the usable coordinates for which `counts(coordinate)` holds; without costs, their number.
  double PriceOf(const auto& counts) const;
  double budget() const { return distance_.costs ? distance_.costs->budget() : ignore_; }

  ResolvedDistance distance_;
  size_t dimension_;
  std::vector<float> values_;   // Padded like gaps.
  PageVector<double> weights_;  // Likewise; empty if all are 1.
  PageVector<uint8_t> bytes_;   // Padded like a row of a CodeMatrix.
  size_t active_ = 0;
  size_t usable_ = 0;
  uint32_t ignore_ = 0;
  bool finite_ = true;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_DISTANCE_QUERY_H_
