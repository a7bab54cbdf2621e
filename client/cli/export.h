#ifndef ROBUSTNN_CLIENT_CLI_EXPORT_H_
#define ROBUSTNN_CLIENT_CLI_EXPORT_H_

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "client/cli/printer.h"
#include "client/cpp/client.h"

namespace robustnn::cli {

// Writes a collection's settings and then its points as JSON Lines, a page at a time.
struct ExportCommand {
  std::string collection;
  // "-" is standard output.
  std::string file = "-";
  std::optional<v1::Filter> filter;
  // Whether the file may exist already.
  bool replace = false;
  bool no_settings = false;
};

absl::Status Run(const ExportCommand& command, const client::Client& client, const Output& output);

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_EXPORT_H_
