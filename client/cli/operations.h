#ifndef ROBUSTNN_CLIENT_CLI_OPERATIONS_H_
#define ROBUSTNN_CLIENT_CLI_OPERATIONS_H_

#include <string>

#include "absl/status/status.h"
#include "client/cli/printer.h"
#include "client/cpp/client.h"

// The verbs for whoever runs the server: snapshots, limits and health.
namespace robustnn::cli {

struct SnapshotCommand {
  std::string collection;
  // Empty for the server to choose.
  std::string snapshot;
};

struct SnapshotsCommand {};

struct DropSnapshotCommand {
  std::string snapshot;
};

struct RestoreCommand {
  std::string collection;
  std::string snapshot;
  bool replace = false;
};

struct LimitsCommand {};

struct HealthCommand {
  // Whether a server that is still loading passes.
  bool live = false;
};

absl::Status Run(const SnapshotCommand& command, const client::Client& client, const Output& output);
absl::Status Run(const SnapshotsCommand& command, const client::Client& client, const Output& output);
absl::Status Run(const DropSnapshotCommand& command, const client::Client& client, const Output& output);
absl::Status Run(const RestoreCommand& command, const client::Client& client, const Output& output);
absl::Status Run(const LimitsCommand& command, const client::Client& client, const Output& output);
absl::Status Run(const HealthCommand& command, const client::Client& client, const Output& output);

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_OPERATIONS_H_
