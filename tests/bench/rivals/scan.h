#ifndef ROBUSTNN_TESTS_BENCH_RIVALS_SCAN_H_
#define ROBUSTNN_TESTS_BENCH_RIVALS_SCAN_H_

#include <algorithm>
#include <cstddef>
#include <utility>

#include "tests/bench/judge.h"
#include "tests/bench/measure.h"

namespace robustnn::bench {

// Keeps the nearest `limit` rows offered, in order.
inline void Offer(Hits& hits, size_t limit, float distance, size_t row) {
  if (hits.size() == limit && distance >= hits.back().first) return;
  hits.emplace(std::ranges::upper_bound(hits, std::pair(distance, row)), distance, row);
  if (hits.size() > limit) hits.pop_back();
}

// Writes the workload's truth file from the trimmed scan.
void WriteTruth(const Workload& workload);

// Measures the workload's own distance to every row. Returns the rate.
double MeasureBruteForce(const Workload& workload, const Judge& judge);

// Measures the brute force, and a plain Lp scan as the floor for a flat index.
void MeasureScans(const Workload& workload, const Judge& judge, BestRates& best);

}  // namespace robustnn::bench

#endif  // ROBUSTNN_TESTS_BENCH_RIVALS_SCAN_H_
