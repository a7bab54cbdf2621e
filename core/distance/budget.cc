#include "core/distance/budget.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/distance/gap_kernels.h"
#include "core/distance/knapsack.h"
#include "core/runtime/page_allocator.h"

namespace robustnn {
namespace {

// About a millisecond for one pair.
constexpr size_t kMostSteps = 300'000;
// In units of terms, of which at least 1 is always kept.
constexpr double kTolerance = 1e-11;

// The problem with coordinates that may be dropped in part: those whose term for its price is above
// `rate` are dropped, and what is left of the budget is spent at that rate.
struct Relaxation {
  std::span<double> terms;
  std::span<double> ratios;
  double rate = 0;
  double unspent = 0;
  // What the unspent budget is worth. No whole choice does better than the others by more.
  double slack = 0;
  // No choice keeps less.
  double least_kept = 0;
};

// Some gap of at least `unit` must be kept, and all larger ones can be dropped, so in that unit the
// best sum lies between 1 and the dimension. A term far above that is dropped whatever its size, and
// clamping it keeps a 1e30 from erasing the others.
Relaxation Relax(std::span<const double> gaps, const Costs& costs, double p, double unit) {
  Relaxation relaxed{ThreadScratch<double, struct Terms>(gaps.size()),
                     ThreadScratch<double, struct Ratios>(gaps.size())};
  const double* prices = costs.prices().data();
  FindTerms(gaps, unit, p, 4 * static_cast<double>(gaps.size()), costs.inverse_prices().data(), relaxed.terms.data(),
            relaxed.ratios.data());
  relaxed.rate = FindCut(relaxed.ratios, prices, costs.budget());
  relaxed.unspent = costs.budget() - SumAbove(relaxed.ratios, relaxed.rate, prices);
  relaxed.slack = relaxed.rate * relaxed.unspent;
  relaxed.least_kept = SumAbove(relaxed.ratios, -1, relaxed.terms.data()) -
                       SumAbove(relaxed.ratios, relaxed.rate, relaxed.terms.data()) - relaxed.slack;
  return relaxed;
}

// Going against the relaxation on a coordinate loses the distance of its term from the rate, so a
// choice that loses less than some amount differs from it only in the coordinates nearer than that.
bool InDoubt(const Relaxation& relaxed, double price, size_t i, double loss) {
  return std::abs(relaxed.terms[i] - (relaxed.rate * price)) < loss && price > 0 && relaxed.ratios[i] > 0;
}

struct Choice {
  // Against the relaxation.
  double loss = 0;
  bool best = true;
};

// The best choice among the coordinates in doubt for `loss`, which are left in `doubtful`.
Choice Choose(const Costs& costs, const Relaxation& relaxed, double loss, std::vector<KnapsackItem>& doubtful) {
  doubtful.clear();
  Choice choice{.loss = relaxed.slack};
  double room = relaxed.unspent;
  for (size_t i = 0; i < relaxed.terms.size(); ++i) {
    if (!InDoubt(relaxed, costs.prices()[i], i, loss)) continue;
    doubtful.push_back({relaxed.terms[i], costs.prices()[i], i});
    if (relaxed.ratios[i] <= relaxed.rate) continue;
    room += costs.prices()[i];
    choice.loss += relaxed.terms[i];
  }
  choice.best = SolveKnapsack(doubtful, room, kTolerance, kMostSteps);
  for (const KnapsackItem& item : doubtful) choice.loss -= item.taken ? item.value : 0;
  return choice;
}

// Returns whether the choice is the best. The few most doubtful coordinates usually give a choice
// that loses so little that few others remain in doubt.
bool Drop(std::span<double> gaps, const Costs& costs, const Relaxation& relaxed) {
  constexpr double kFirstDoubtful = 16;
  thread_local std::vector<KnapsackItem> doubtful;
  double loss = relaxed.slack * std::min(1.0, kFirstDoubtful * costs.usual_price() / (4 * costs.budget() + 1));
  Choice choice = Choose(costs, relaxed, loss, doubtful);
  if (choice.loss > loss + kTolerance) {
    loss = choice.loss + kTolerance;
    choice = Choose(costs, relaxed, loss, doubtful);
  }
  for (size_t i = 0; i < gaps.size(); ++i) {
    if (relaxed.ratios[i] > relaxed.rate && !InDoubt(relaxed, costs.prices()[i], i, loss)) gaps[i] = 0;
  }
  for (const KnapsackItem& item : doubtful) {
    if (item.taken) gaps[item.tag] = 0;
  }
  return choice.best;
}

}  // namespace

Score SpendBudget(std::span<double> gaps, const Costs& costs, double p, double reach) {
  const double unit = FindCut(gaps, costs.prices().data(), costs.budget());
  if (unit == kInfinity) return {};
  if (unit == 0) {
    std::ranges::fill(gaps, 0);
    return {.distance = 0, .cut = 0};
  }
  const Relaxation relaxed = Relax(gaps, costs, p, unit);
  const auto as_gap = [&](double terms) { return unit * PowerOf(terms, 1 / p); };
  // Terms are at most 4 times the dimension, which bounds the rounding of their sums.
  const double rounding = 1e-14 * static_cast<double>(gaps.size() * gaps.size());
  const double floor = as_gap(std::max(1.0, relaxed.least_kept - rounding));
  if (floor > reach * (1 + 1e-9)) return {};

  const bool best = Drop(gaps, costs, relaxed);
  const double distance = NormBelow(gaps, FindCut(gaps, nullptr, 0), 0, p);
  return {.distance = distance,
          .cut = as_gap(relaxed.rate * costs.usual_price()),
          .within_factor = best ? 1 : std::clamp(distance / floor, 1 + 1e-12, std::pow(2, 1 / p))};
}

}  // namespace robustnn
