#ifndef ROBUSTNN_CLIENT_CLI_POINTS_H_
#define ROBUSTNN_CLIENT_CLI_POINTS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/cli/printer.h"
#include "client/cpp/client.h"

namespace robustnn::cli {

struct UpsertCommand {
  std::string collection;
  std::string id;
  std::vector<float> vector;
  // Instead of `vector`.
  client::Ratings ratings;
  v1::Payload payload;
};

struct PatchCommand {
  std::string collection;
  v1::PointPatch patch;
};

struct DeleteCommand {
  std::string collection;
  std::vector<std::string> ids;
  std::optional<v1::Filter> filter;
  // Whether every point may go: those that `filter` matches, or all if there is none.
  bool all = false;
};

// Prints the points found, and then fails if any is missing.
struct GetCommand {
  std::string collection;
  std::vector<std::string> ids;
  v1::ReadOptions read;
};

struct CountCommand {
  std::string collection;
  std::optional<v1::Filter> filter;
};

// Prints up to `limit` points, in the order of their ids.
struct ScrollCommand {
  std::string collection;
  std::optional<v1::Filter> filter;
  std::string after;
  uint32_t limit = 100;
  v1::ReadOptions read;
};

absl::Status Run(const UpsertCommand& command, const client::Client& client, const Output& output);
absl::Status Run(const PatchCommand& command, const client::Client& client, const Output& output);
absl::Status Run(const DeleteCommand& command, const client::Client& client, const Output& output);
absl::Status Run(const GetCommand& command, const client::Client& client, const Output& output);
absl::Status Run(const CountCommand& command, const client::Client& client, const Output& output);
absl::Status Run(const ScrollCommand& command, const client::Client& client, const Output& output);

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_POINTS_H_
