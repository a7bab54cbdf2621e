#include "tests/bench/judge.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <set>

namespace robustnn::bench {

absl::StatusOr<Judge> Judge::Load(const Workload& workload) {
  // Float sums differ in their last digits with the order of addition.
  constexpr double kRounding = 1.0001;
  std::vector<double> reach;
  std::ifstream file(workload.TruthFile());
  for (double distance = 0; file >> distance;) reach.push_back(std::pow(distance, workload.p) * kRounding);
  if (reach.size() != workload.queries.rows) {
    return absl::FailedPreconditionError(
        fmt::format("{} holds {} distances for {} queries; delete it and run `bench-rivals FOLDER truth`",
                    workload.TruthFile().string(), reach.size(), workload.queries.rows));
  }
  return Judge(workload, std::move(reach));
}

double Judge::Recall(const Answers& answers) const {
  size_t found = 0;
  for (size_t query = 0; query < answers.size(); ++query) {
    std::set<size_t> near;
    for (const auto& [claimed, row] : answers[query]) {
      if (workload_->Trimmed(query, workload_->base.Row(row)) <= reach_[query]) near.insert(row);
    }
    found += std::min(near.size(), workload_->limit);
  }
  return static_cast<double>(found) / static_cast<double>(answers.size() * workload_->limit);
}

}  // namespace robustnn::bench
