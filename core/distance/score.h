#ifndef ROBUSTNN_CORE_DISTANCE_SCORE_H_
#define ROBUSTNN_CORE_DISTANCE_SCORE_H_

#include <cstdint>
#include <limits>

namespace robustnn {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// How one point stands to a query. The default is that of a point that cannot be a result.
struct Score {
  double distance = kInfinity;
  // The distance with nothing dropped, which orders ties.
  double untrimmed = kInfinity;
  // The cap at which a capped sum bounds this distance most tightly: the largest gap kept or,
  // with costs, the gap just worth dropping at the usual price.
  double cut = kInfinity;
  // The true distance is at least `distance` over this.
  double within_factor = 1;
  // The usable coordinates that the point has.
  uint32_t overlap = 0;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_DISTANCE_SCORE_H_
