#ifndef ROBUSTNN_TESTS_BENCH_RIVALS_GRAPH_H_
#define ROBUSTNN_TESTS_BENCH_RIVALS_GRAPH_H_

#include <cstddef>
#include <string>
#include <vector>

#include "tests/bench/judge.h"

namespace robustnn::bench {

// Stock hnswlib under one distance.
struct GraphRival {
  std::string name;
  DistanceFunction distance = nullptr;
  // One sweep for each entry, which fetches the best ef / entry results and re-ranks them by the
  // trimmed distance. Empty for a graph under the trimmed distance itself.
  std::vector<size_t> fetch_divisors;
};

// The graph is cached in the workload's folder as NAME.hnsw, with its build's CPU time in
// NAME.seconds. Sweeps give up once slower than `best_rate`. Returns the new best.
double MeasureGraph(const Workload& workload, const Judge& judge, const GraphRival& rival, double best_rate);

}  // namespace robustnn::bench

#endif  // ROBUSTNN_TESTS_BENCH_RIVALS_GRAPH_H_
