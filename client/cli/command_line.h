#ifndef ROBUSTNN_CLIENT_CLI_COMMAND_LINE_H_
#define ROBUSTNN_CLIENT_CLI_COMMAND_LINE_H_

#include <string>
#include <variant>

#include "absl/status/statusor.h"
#include "client/cli/bench.h"
#include "client/cli/collections.h"
#include "client/cli/evaluate.h"
#include "client/cli/export.h"
#include "client/cli/import.h"
#include "client/cli/operations.h"
#include "client/cli/points.h"
#include "client/cli/printer.h"
#include "client/cli/recommend.h"
#include "client/cli/search.h"
#include "client/cli/tune.h"
#include "client/cpp/client.h"

namespace robustnn::cli {

// Each verb is a struct of its arguments and an overload of Run.
using Command =
    std::variant<ImportCommand, ExportCommand, UpsertCommand, PatchCommand, DeleteCommand, GetCommand, CountCommand,
                 ScrollCommand, SearchCommand, RecommendCommand, TuneCommand, EvaluateCommand, BenchCommand,
                 DescribeCommand, ListCommand, DropCommand, AliasCommand, UnaliasCommand, SnapshotCommand,
                 SnapshotsCommand, DropSnapshotCommand, RestoreCommand, LimitsCommand, HealthCommand>;

struct Invocation {
  // The answer to --help or --version. If it is not empty, there is nothing to run.
  std::string help;
  client::ClientOptions connection;
  Format format = Format::kTable;
  Command command;
};

// INVALID_ARGUMENT names the argument that is wrong.
absl::StatusOr<Invocation> ParseCommandLine(int argc, const char* const* argv);

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_COMMAND_LINE_H_
