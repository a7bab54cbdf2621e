#ifndef ROBUSTNN_CLIENT_CLI_LOAD_H_
#define ROBUSTNN_CLIENT_CLI_LOAD_H_

#include <cstddef>
#include <functional>
#include <vector>

#include "absl/status/status.h"

namespace robustnn::cli {

// Calls to make, on how many threads, and for how long.
struct Load {
  // Makes the call with this number. Runs on several threads at once.
  std::function<absl::Status(size_t)> call;
  size_t concurrency = 1;
  double seconds = 0;
};

struct LoadOutcome {
  size_t answered = 0;
  size_t failed = 0;
  // Those of `failed` that the server turned away as too many.
  size_t refused = 0;
  absl::Status first_failure;
  // Scheduled calls that were given up.
  size_t unsent = 0;
  double seconds = 0;
  // Of a scheduled run: seconds from when each call was due until it was answered, timed out or was given up.
  // Other failures are left out, since a quick refusal is no quick answer.
  std::vector<double> latencies;

  double CallsPerSecond() const { return static_cast<double>(answered) / seconds; }
};

// Each thread makes its next call as soon as its last one returns.
LoadOutcome RunClosedLoop(const Load& load);

// Calls fall due at even intervals, whether or not earlier ones have returned; one that finds no thread free starts
// late. Those still unsent after twice `load.seconds` are given up. Keeps a number for each call.
LoadOutcome RunOnSchedule(const Load& load, double calls_per_second);

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_LOAD_H_
