#ifndef ROBUSTNN_CLIENT_CLI_EVALUATE_H_
#define ROBUSTNN_CLIENT_CLI_EVALUATE_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "client/cli/coordinate_flags.h"
#include "client/cli/printer.h"
#include "client/cli/queries.h"
#include "client/cpp/client.h"

namespace robustnn::cli {

// Measures recall against exact search, latency and throughput, on the user's queries.
struct EvaluateCommand {
  std::string collection;
  QuerySource queries;
  v1::SearchOptions options;
  Headers headers;
  // The most queries to use.
  uint32_t sample = 1000;
};

absl::Status Run(const EvaluateCommand& command, const client::Client& client, const Output& output);

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_EVALUATE_H_
