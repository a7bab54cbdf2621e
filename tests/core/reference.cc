#include "tests/core/reference.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace robustnn::testing {
namespace {

double Norm(std::span<const double> gaps, double p) {
  double sum = 0;
  for (const double gap : gaps) sum += p == 2 ? gap * gap : gap;
  return p == 2 ? std::sqrt(sum) : sum;
}

}  // namespace

Score ReferenceScore(std::span<const float> query, std::span<const float> point, const ResolvedDistance& distance) {
  std::vector<double> gaps(query.size());
  for (size_t i = 0; i < gaps.size(); ++i) gaps[i] = std::abs(double{query[i]} - double{point[i]});
  std::ranges::sort(gaps);
  const std::span kept = std::span(gaps).first(gaps.size() - distance.ignore);
  return {.distance = Norm(kept, distance.p), .untrimmed = Norm(gaps, distance.p), .cut = kept.back()};
}

std::vector<std::string> RowIds(size_t first, size_t count) {
  std::vector<std::string> ids(count);
  for (size_t i = 0; i < count; ++i) ids[i] = std::to_string(first + i);
  return ids;
}

std::vector<Neighbor> ReferenceSearch(std::span<const float> query, const Table& points,
                                      const ResolvedDistance& distance, size_t limit) {
  std::vector<std::tuple<double, double, std::string>> all;
  for (size_t row = 0; row < points.rows(); ++row) {
    const Score score = ReferenceScore(query, points.Row(row), distance);
    all.emplace_back(score.distance, score.untrimmed, std::to_string(row));
  }
  std::ranges::sort(all);
  all.resize(std::min(limit, all.size()));
  std::vector<Neighbor> nearest;
  nearest.reserve(all.size());
  for (const auto& [trimmed, untrimmed, id] : all) nearest.push_back({id, trimmed});
  return nearest;
}

}  // namespace robustnn::testing
