#include "core/sparse/sparse_query.h"

#include <algorithm>
#include <utility>

#include "core/distance/coordinate_names.h"
#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"
#include "core/sparse/rating_matrix.h"

namespace robustnn {
namespace {

Query DenseQuery(std::span<const Rating> ratings, const ResolvedDistance& distance, bool centred) {
  std::vector<float> values(ratings.size());
  std::ranges::transform(ratings, values.begin(), &Rating::value);
  const double mean = centred ? MeanOf(values) : 0;
  for (float& value : values) value = Centred(value, mean);
  // A vector of no ratings is one missing value, which Query::Check refuses.
  if (values.empty()) values.push_back(std::numeric_limits<float>::quiet_NaN());
  return {VectorsView::Of(values, values.size()), 0, distance};
}

}  // namespace

absl::StatusOr<ItemDistance> ItemDistance::Resolve(const Distance& base, const Distance& changes, double missing_gap) {
  ItemDistance distance;
  const auto name = [&](const std::string& item) { distance.named_.emplace(item, distance.named_.size()); };
  for (const Distance* given : {&base, &changes}) {
    if (!given->costs.values.empty() || !given->weights.values.empty()) {
      return Invalid("the items of a sparse collection have no order, so costs and weights must be given by name");
    }
    for (const auto& [item, cost] : given->costs.named) name(item);
    for (const auto& [item, weight] : given->weights.named) name(item);
    std::ranges::for_each(given->mask, name);
  }
  const CoordinateNames names(distance.named_.size() + 1, distance.named_);
  ASSIGN_OR_RETURN(ResolvedDistance fixed,
                   Overlay(base, names, {.rule = ResolvedDistance::Rule::kDefault, .missing_gap = missing_gap}));
  ASSIGN_OR_RETURN(distance.settled_, Overlay(changes, names, std::move(fixed)));
  return distance;
}

ResolvedDistance ItemDistance::For(std::span<const Rating> ratings) const {
  std::vector<uint32_t> coordinates(std::max<size_t>(ratings.size(), 1), named_.size());
  for (size_t i = 0; i < ratings.size() && !named_.empty(); ++i) {
    if (const auto found = named_.find(std::string(ratings[i].item)); found != named_.end())
      coordinates[i] = found->second;
  }
  return settled_.Pick(coordinates);
}

SparseQuery::SparseQuery(std::vector<Rating> given, const ItemDistance& distance, bool centred)
    : ratings(std::move(given)), query(DenseQuery(ratings, distance.For(ratings), centred)) {}

}  // namespace robustnn
