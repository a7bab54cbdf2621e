#ifndef ROBUSTNN_TESTS_BENCH_JUDGE_H_
#define ROBUSTNN_TESTS_BENCH_JUDGE_H_

#include <cstddef>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "tests/bench/workload.h"

namespace robustnn::bench {

// One query's results, as the distance claimed and the row.
using Hits = std::vector<std::pair<float, size_t>>;
// The results of a workload's first queries, in order.
using Answers = std::vector<Hits>;

// Scores answers against a workload's truth. The workload must outlive it.
class Judge {
 public:
  static absl::StatusOr<Judge> Load(const Workload& workload);

  // The share of the places filled by distinct rows that are as near as the true last result, so
  // ties count. The distances claimed are not consulted.
  double Recall(const Answers& answers) const;

 private:
  Judge(const Workload& workload, std::vector<double> reach) : workload_(&workload), reach_(std::move(reach)) {}

  const Workload* workload_;
  // For each query, the p-th power of the largest distance that counts.
  std::vector<double> reach_;
};

}  // namespace robustnn::bench

#endif  // ROBUSTNN_TESTS_BENCH_JUDGE_H_
