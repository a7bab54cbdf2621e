#ifndef ROBUSTNN_CLIENT_CLI_LATENCIES_H_
#define ROBUSTNN_CLIENT_CLI_LATENCIES_H_

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace robustnn::cli {

// The times that some calls took.
class Latencies {
 public:
  // There must be at least one.
  explicit Latencies(std::vector<double> seconds) : sorted_(std::move(seconds)) { std::ranges::sort(sorted_); }

  // By nearest rank, so that it is a time that some call took. `percent` is from 1 to 100.
  double PercentileMs(size_t percent) const { return 1000 * sorted_[((sorted_.size() * percent) - 1) / 100]; }

 private:
  std::vector<double> sorted_;
};

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_LATENCIES_H_
