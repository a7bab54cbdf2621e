#ifndef ROBUSTNN_CLIENT_CLI_COLLECTIONS_H_
#define ROBUSTNN_CLIENT_CLI_COLLECTIONS_H_

#include <string>

#include "absl/status/status.h"
#include "client/cli/printer.h"
#include "client/cpp/client.h"

namespace robustnn::cli {

struct DescribeCommand {
  std::string collection;
};

struct ListCommand {};

struct DropCommand {
  std::string collection;
};

absl::Status Run(const DescribeCommand& command, const client::Client& client, const Output& output);
absl::Status Run(const ListCommand& command, const client::Client& client, const Output& output);
absl::Status Run(const DropCommand& command, const client::Client& client, const Output& output);

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_COLLECTIONS_H_
