#ifndef ROBUSTNN_TESTS_BENCH_REFERENCE_KNAPSACK_H_
#define ROBUSTNN_TESTS_BENCH_REFERENCE_KNAPSACK_H_

#include <span>

namespace robustnn::bench {

// The least sum of `terms` left after dropping some whose positive `costs` total at most `budget`.
// It is exact, by a different method from the engine's, and has no work limit.
double LeastKept(std::span<const float> terms, std::span<const float> costs, double budget);

}  // namespace robustnn::bench

#endif  // ROBUSTNN_TESTS_BENCH_REFERENCE_KNAPSACK_H_
