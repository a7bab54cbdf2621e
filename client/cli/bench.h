#ifndef ROBUSTNN_CLIENT_CLI_BENCH_H_
#define ROBUSTNN_CLIENT_CLI_BENCH_H_

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "client/cli/coordinate_flags.h"
#include "client/cli/printer.h"
#include "client/cli/queries.h"
#include "client/cpp/client.h"

namespace robustnn::cli {

// Puts a collection under a load of reads, and measures throughput, and latency at a fixed arrival rate.
struct BenchCommand {
  std::string collection;
  // Without a file, stored points are the queries.
  QuerySource queries;
  v1::SearchOptions options;
  Headers headers;
  // The most different queries to use.
  uint32_t sample = 10'000;
  // Of each phase.
  std::chrono::milliseconds duration = std::chrono::seconds(5);
  uint32_t concurrency = 8;
  // Queries in each call.
  uint32_t batch = 1;
  // Queries a second. If unset, half of the throughput, which is measured first.
  std::optional<double> rate;
};

// `client` must not retry, or refusals would pass for slow answers.
absl::Status Run(const BenchCommand& command, const client::Client& client, const Output& output);

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_BENCH_H_
