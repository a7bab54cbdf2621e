#ifndef ROBUSTNN_TESTS_BENCH_RIVALS_GRAPH_H_
#define ROBUSTNN_TESTS_BENCH_RIVALS_GRAPH_H_

#include <cstddef>
#include <string>
#include <vector>

#include "tests/bench/judge.h"
#include "tests/bench/measure.h"

namespace robustnn::bench {

// M and ef_construction of every rival graph.
inline constexpr int kRivalLinks = 16;
inline constexpr int kRivalBuildWidth = 100;

// Stock hnswlib under one distance.
struct GraphRival {
  std::string name;
  DistanceFunction distance = nullptr;
  // One sweep for each entry, which fetches the best ef / entry results and re-ranks them by the
  // trimmed distance. Empty for a graph under the trimmed distance itself.
  std::vector<size_t> fetch_divisors;
};

// The graph is cached in the workload's folder as NAME.hnsw, with its build's CPU time in
// NAME.seconds. Without `best`, it is only built.
void MeasureGraph(const Workload& workload, const Judge& judge, const GraphRival& rival, BestRates* best);

// hnswlib under L2 with no re-ranking, for workloads that ignore nothing. Its one graph is searched with
// our vectorised distance and, on floats, with the library's own as well.
void MeasureStockGraph(const Workload& workload, const Judge& judge, BestRates* best);

}  // namespace robustnn::bench

#endif  // ROBUSTNN_TESTS_BENCH_RIVALS_GRAPH_H_
