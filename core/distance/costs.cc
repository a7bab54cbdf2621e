#include "core/distance/costs.h"

#include <cmath>
#include <utility>

#include "core/distance/gap_kernels.h"

namespace robustnn {

Costs::Costs(std::vector<double> given, double budget)
    : given_(std::move(given)),
      budget_(std::nearbyint(budget * kUnit)),
      prices_(PaddedGaps(given_.size())),
      inverse_prices_(prices_.size()),
      caps_(prices_.size()) {
  constexpr double kFree = 1e200;
  double total = 0;
  double count = 0;
  for (size_t i = 0; i < given_.size(); ++i) {
    // The nudge keeps a cost such as 0.29, just under that in binary, from losing a millionth.
    prices_[i] = std::floor((given_[i] * kUnit) + 1e-3);
    if (!Affordable(i)) continue;
    inverse_prices_[i] = prices_[i] > 0 ? 1 / prices_[i] : kFree;
    total += prices_[i];
    count += prices_[i] > 0 ? 1 : 0;
  }
  if (count > 0) usual_price_ = total / count;
  for (size_t i = 0; i < given_.size(); ++i) caps_[i] = Affordable(i) ? prices_[i] / usual_price_ : kInfinity;
}

}  // namespace robustnn
