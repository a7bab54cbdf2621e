#ifndef ROBUSTNN_CLIENT_CLI_SEARCH_H_
#define ROBUSTNN_CLIENT_CLI_SEARCH_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/cli/coordinate_flags.h"
#include "client/cli/printer.h"
#include "client/cli/queries.h"
#include "client/cpp/client.h"

namespace robustnn::cli {

// Prints the nearest points to each query, a batch at a time.
struct SearchCommand {
  std::string collection;
  QuerySource queries;
  // Stored points to search with, instead of `queries`.
  std::vector<std::string> ids;
  // Or one sparse query.
  client::Ratings ratings;
  v1::SearchOptions options;
  Headers headers;
};

absl::Status Run(const SearchCommand& command, const client::Client& client, const Output& output);

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_SEARCH_H_
