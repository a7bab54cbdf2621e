#ifndef ROBUSTNN_CLIENT_CLI_FLAG_GROUPS_H_
#define ROBUSTNN_CLIENT_CLI_FLAG_GROUPS_H_

#include "CLI/App.hpp"
#include "client/cli/coordinate_flags.h"
#include "client/cpp/client_options.h"
#include "client/files/file_options.h"
#include "robustnn/v1/distance.pb.h"

namespace robustnn::cli {

// Each adds flags that several verbs share, under one heading of --help. What they set must outlive the parsing.
void AddDistanceFlags(CLI::App& verb, v1::Distance& distance, Headers& headers);
void AddFileFlags(CLI::App& verb, files::FileOptions& options);
void AddConnectionFlags(CLI::App& app, client::ClientOptions& options);

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_FLAG_GROUPS_H_
