#ifndef ROBUSTNN_CORE_DISTANCE_COSTS_H_
#define ROBUSTNN_CORE_DISTANCE_COSTS_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/runtime/page_allocator.h"

namespace robustnn {

// The price of dropping each coordinate, and what a pair may spend. Both are whole millionths, so
// sums of them are exact. Immutable.
class Costs {
 public:
  static constexpr double kUnit = 1'000'000;

  Costs(std::vector<double> given, double budget);

  const std::vector<double>& given() const { return given_; }
  double given_budget() const { return budget_ / kUnit; }

  // Padded like the gaps of a pair.
  std::span<const double> prices() const { return prices_; }
  // 1 / price; 0 for a price above the budget, and huge for a price of 0.
  std::span<const double> inverse_prices() const { return inverse_prices_; }
  double budget() const { return budget_; }
  bool Affordable(size_t coordinate) const { return prices_[coordinate] <= budget_; }
  // The mean of the prices that are neither 0 nor above the budget; 1 if there are none.
  double usual_price() const { return usual_price_; }

  // Each price over the usual one, and infinite above the budget: the caps of a bound, in terms of its cut.
  std::span<const double> caps() const { return caps_; }

  bool operator==(const Costs& other) const { return budget_ == other.budget_ && prices_ == other.prices_; }

 private:
  std::vector<double> given_;
  double budget_;
  PageVector<double> prices_;
  PageVector<double> inverse_prices_;
  PageVector<double> caps_;
  double usual_price_ = 1;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_DISTANCE_COSTS_H_
