#ifndef ROBUSTNN_CORE_DISTANCE_KNAPSACK_H_
#define ROBUSTNN_CORE_DISTANCE_KNAPSACK_H_

#include <cstddef>
#include <span>

namespace robustnn {

struct KnapsackItem {
  double value = 0;  // Above 0.
  double price = 0;  // A whole number above 0.
  size_t tag = 0;    // The caller's own.
  bool taken = false;
};

// Marks the items to take so that their prices fit `room` and the value left is least, by branch and
// bound on the fractional bound. Reorders `items`.
//
// Returns true if the choice is the best, to within `tolerance` of value. After `most_steps` it
// returns false, with a choice that leaves at most twice as much as the best.
bool SolveKnapsack(std::span<KnapsackItem> items, double room, double tolerance, size_t most_steps);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_DISTANCE_KNAPSACK_H_
