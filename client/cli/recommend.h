#ifndef ROBUSTNN_CLIENT_CLI_RECOMMEND_H_
#define ROBUSTNN_CLIENT_CLI_RECOMMEND_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/cli/coordinate_flags.h"
#include "client/cli/printer.h"
#include "client/cpp/client.h"

namespace robustnn::cli {

// Prints the best unrated items for each user.
struct RecommendCommand {
  std::string collection;
  std::vector<std::string> ids;
  // A visitor's, if there are no `ids`.
  client::Ratings ratings;
  v1::RecommendOptions options;
  Headers headers;
  // Whether CSV has the columns that the other formats always do.
  bool details = false;
};

absl::Status Run(const RecommendCommand& command, const client::Client& client, const Output& output);

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_RECOMMEND_H_
