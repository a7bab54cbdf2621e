#include "core/index/guarantee.h"

#include <algorithm>
#include <cmath>

#include "core/index/embedding.h"
#include "core/index/guaranteed_index.h"

namespace robustnn {
namespace {

constexpr double kFailureChance = 0.05;
// Far beyond any memory, and still safe to convert to an integer.
constexpr double kHuge = 1e18;

}  // namespace

Guarantee GuaranteeFor(size_t points, size_t dimension, const ResolvedDistance& distance, double delta,
                       std::optional<double> epsilon) {
  const auto n = static_cast<double>(points);
  // What each of three steps may lose on p-th powers: Markov's inequality, the oracle and the far points' tail.
  const double loss = epsilon ? std::pow(1 + *epsilon, distance.p / 3) : 2;
  const double rounds = delta * std::log(n);
  const double success = std::pow(n, -delta) * (1 - (1 / loss));

  double width = 0;
  bool random = false;
  for (const double share : BudgetShares(distance, dimension)) {
    width += share > 1 ? 1 : 1 - std::exp(-rounds * share);
    random = random || (share > 0 && share <= 1);
  }
  // When nothing can be dropped at a price, every embedding would be the same.
  const double embeddings = random ? std::ceil(2 * std::log(1 / kFailureChance) / success) : 1;
  const double point_bytes = (5 * static_cast<double>(dimension)) + 160;
  const double bytes = n * (point_bytes + (embeddings * GuaranteedIndex::BytesPerPoint(width)));
  return {.points = points,
          .distance_factor = std::pow(loss, 3 / distance.p),
          .budgets = loss / (loss - 1) * std::log(2 * n / success) / rounds,
          .embeddings = static_cast<size_t>(std::min(embeddings, kHuge)),
          .memory_bytes = static_cast<size_t>(std::min(bytes, kHuge))};
}

}  // namespace robustnn
