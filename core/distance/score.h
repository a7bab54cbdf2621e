#ifndef ROBUSTNN_CORE_DISTANCE_SCORE_H_
#define ROBUSTNN_CORE_DISTANCE_SCORE_H_

#include <cmath>
#include <cstdint>
#include <limits>

namespace robustnn {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// value^p, without the cost of pow for the usual norms.
inline double PowerOf(double value, double p) {
  if (p == 1) return value;
  return p == 2 ? value * value : std::pow(value, p);
}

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

// Beyond `distance`, a score is of no interest.
struct Reach {
  double distance = kInfinity;
  // The cut of a point about that far, if one is known.
  double cut = 0;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_DISTANCE_SCORE_H_
