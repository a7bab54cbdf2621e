#ifndef ROBUSTNN_CORE_INDEX_BLOCK_ORDER_H_
#define ROBUSTNN_CORE_INDEX_BLOCK_ORDER_H_

#include <algorithm>
#include <cstddef>
#include <numeric>

namespace robustnn {

// A scattered order for a scan's blocks: on data sorted towards the query, each row in turn would otherwise be the best
// so far and be scored exactly. Short stretches of blocks stay together, since memory is read fastest in long runs.
class BlockOrder {
 public:
  explicit BlockOrder(size_t blocks)
      : stretch_(std::clamp<size_t>(blocks / kFewestStretches, 1, kLongestStretch)),
        stretches_(blocks / stretch_),
        leap_(static_cast<size_t>(kGoldenRatio * static_cast<double>(stretches_))) {
    while (std::gcd(leap_, stretches_) != 1) ++leap_;
  }

  // The blocks that fill no stretch come last.
  size_t operator[](size_t turn) const {
    const size_t stretch = turn / stretch_;
    return stretch < stretches_ ? (stretch * leap_ % stretches_ * stretch_) + (turn % stretch_) : turn;
  }

 private:
  static constexpr size_t kFewestStretches = 64;
  static constexpr size_t kLongestStretch = 16;
  static constexpr double kGoldenRatio = 0.618;

  size_t stretch_;
  size_t stretches_;
  size_t leap_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_BLOCK_ORDER_H_
