#ifndef ROBUSTNN_CLIENT_CLI_COLLECTIONS_H_
#define ROBUSTNN_CLIENT_CLI_COLLECTIONS_H_

#include <string>
#include <vector>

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

// Makes the aliases stand for the collection, in one step, whatever they stood for before.
struct AliasCommand {
  std::string collection;
  std::vector<std::string> aliases;
};

struct UnaliasCommand {
  std::vector<std::string> aliases;
};

absl::Status Run(const DescribeCommand& command, const client::Client& client, const Output& output);
absl::Status Run(const ListCommand& command, const client::Client& client, const Output& output);
absl::Status Run(const DropCommand& command, const client::Client& client, const Output& output);
absl::Status Run(const AliasCommand& command, const client::Client& client, const Output& output);
absl::Status Run(const UnaliasCommand& command, const client::Client& client, const Output& output);

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_COLLECTIONS_H_
