#include "core/sparse/popularity.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_set.h"

namespace robustnn {

std::vector<ItemTotal> TotalsOf(RatingMatrix::Part part) {
  const RatingMatrix& matrix = *part.matrix;
  std::vector<RatingMatrix::Total> totals(matrix.items().size());
  const auto add = [&](uint32_t row, int times) { matrix.AddTo(row, times, totals); };
  if (part.mask != nullptr && part.mask->share() < 0.5) {
    ForEachAllowed(part.mask, matrix.rows(), [&](uint32_t row) { add(row, 1); });
  } else {
    totals = matrix.totals();
    for (uint32_t row = 0; part.mask != nullptr && row < matrix.rows(); ++row) {
      if (!Allows(part.mask, row)) add(row, -1);
    }
  }
  std::vector<ItemTotal> named;
  for (size_t item = 0; item < totals.size(); ++item) {
    if (totals[item].raters > 0) named.push_back({matrix.items()[item], totals[item].raters, totals[item].sum});
  }
  return named;
}

std::vector<ItemTotal> ByPopularity(std::vector<ItemTotal> totals) {
  std::ranges::stable_sort(totals, {}, &ItemTotal::item);
  std::vector<ItemTotal> merged;
  for (ItemTotal& total : totals) {
    if (merged.empty() || merged.back().item != total.item) merged.push_back({std::move(total.item)});
    merged.back().raters += total.raters;
    merged.back().sum += total.sum;
  }
  std::ranges::stable_sort(merged, std::greater(), &ItemTotal::raters);
  return merged;
}

void FillWithPopular(std::span<const ItemTotal> popular, std::span<const Rating> user, RatingScale scale,
                     const ItemRule& rule, size_t limit, std::vector<Recommendation>& items) {
  absl::flat_hash_set<std::string> taken;
  for (const Rating& rating : user) taken.emplace(rating.item);
  for (const Recommendation& chosen : items) taken.insert(chosen.item);
  const auto wanted = std::ranges::find_if(items, [](const Recommendation& item) { return item.score < 0; });
  const std::vector<Recommendation> disliked(wanted, items.end());
  items.erase(wanted, items.end());
  for (const ItemTotal& total : popular) {
    if (items.size() >= limit) break;
    if (!rule.Admits(total.item) || taken.contains(total.item)) continue;
    const double mean = total.sum / static_cast<double>(total.raters);
    items.push_back({.item = total.item,
                     .predicted_rating = std::clamp<double>(mean, scale.lowest, scale.highest),
                     .support = static_cast<uint32_t>(total.raters),
                     .popular = true});
  }
  items.insert(items.end(), disliked.begin(), disliked.end());
  items.resize(std::min(items.size(), limit));
}

}  // namespace robustnn
