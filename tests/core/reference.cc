#include "tests/core/reference.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

namespace robustnn::testing {
namespace {

// NOLINTBEGIN(google-runtime-float): only long doubles hold any power of any gap.
double Norm(std::span<const double> gaps, double p) {
  if (p == 1 || p == 2) {
    double sum = 0;
    for (const double gap : gaps) sum += p == 2 ? gap * gap : gap;
    return p == 2 ? std::sqrt(sum) : sum;
  }
  long double sum = 0;
  for (const long double gap : gaps) sum += std::pow(gap, p);
  return static_cast<double>(std::pow(sum, 1.0L / p));
}

// The least norm left by an affordable set; infinite if all gaps are affordable together.
double BestNorm(const std::vector<double>& gaps, const std::vector<double>& prices, double budget, double p) {
  if (std::reduce(prices.begin(), prices.end()) <= budget) return kInfinity;
  std::vector<long double> terms(gaps.size());
  for (size_t i = 0; i < gaps.size(); ++i) terms[i] = std::pow(static_cast<long double>(gaps[i]), p);
  long double best = kInfinity;
  for (uint32_t dropped = 0; dropped < 1U << gaps.size(); ++dropped) {
    double price = 0;
    long double kept = 0;
    for (size_t i = 0; i < gaps.size(); ++i) {
      if (((dropped >> i) & 1) != 0) {
        price += prices[i];
      } else {
        kept += terms[i];
      }
    }
    if (price <= budget) best = std::min(best, kept);
  }
  return static_cast<double>(std::pow(best, 1.0L / p));
}

// NOLINTEND(google-runtime-float)

}  // namespace

Score ReferenceScore(std::span<const float> query, std::span<const float> point, const ResolvedDistance& distance) {
  const double p = distance.p;
  double active = 0;
  double usable = 0;
  double shared = 0;
  std::vector<double> gaps;
  std::vector<double> prices;
  for (size_t i = 0; i < query.size(); ++i) {
    if (distance.Weight(i) == 0) continue;
    ++active;
    if (std::isnan(query[i])) continue;
    ++usable;
    if (!std::isnan(point[i])) {
      ++shared;
      const bool infinite = std::isinf(query[i]) || std::isinf(point[i]);
      gaps.push_back(infinite ? kInfinity : distance.Weight(i) * std::abs(double{query[i]} - double{point[i]}));
    } else if (distance.missing_gap) {
      gaps.push_back(*distance.missing_gap);
    } else {
      continue;
    }
    if (distance.costs) prices.push_back(distance.costs->prices()[i]);
  }
  const uint32_t ignore = distance.IgnoreFor(static_cast<size_t>(usable));
  if (shared == 0 || gaps.size() <= ignore) return {};

  Score score{.overlap = static_cast<uint32_t>(shared)};
  if (distance.costs) score.distance = BestNorm(gaps, prices, distance.costs->budget(), p);
  std::ranges::sort(gaps);
  score.untrimmed = Norm(gaps, p);
  if (!distance.costs) score.distance = Norm(std::span(gaps).first(gaps.size() - ignore), p);
  if (distance.missing_gap) return score;

  if (shared - ignore < (distance.min_overlap * (usable - ignore)) - 1e-9) return {};
  const double handicap = ignore > 0 || distance.costs ? std::pow(usable / shared, 0.25) : 1;
  score.distance *= std::pow((active - ignore) / (shared - ignore), 1 / p) * handicap;
  score.untrimmed *= std::pow(active / shared, 1 / p);
  return score;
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
    if (score.distance < kInfinity) all.emplace_back(score.distance, score.untrimmed, std::to_string(row));
  }
  std::ranges::sort(all);
  all.resize(std::min(limit, all.size()));
  std::vector<Neighbor> nearest;
  nearest.reserve(all.size());
  for (const auto& [trimmed, untrimmed, id] : all) nearest.push_back({id, trimmed});
  return nearest;
}

}  // namespace robustnn::testing
