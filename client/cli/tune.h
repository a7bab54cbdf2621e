#ifndef ROBUSTNN_CLIENT_CLI_TUNE_H_
#define ROBUSTNN_CLIENT_CLI_TUNE_H_

#include <string>

#include "absl/status/status.h"
#include "client/cli/coordinate_flags.h"
#include "client/cli/printer.h"
#include "client/cli/queries.h"
#include "client/cpp/client.h"

namespace robustnn::cli {

// Has the server measure its index on sample queries, and prints each segment's plan before and after.
struct TuneCommand {
  std::string collection;
  QuerySource queries;
  v1::SearchOptions options;
  Headers headers;
};

absl::Status Run(const TuneCommand& command, const client::Client& client, const Output& output);

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_TUNE_H_
