#ifndef ROBUSTNN_CLIENT_CLI_IMPORT_H_
#define ROBUSTNN_CLIENT_CLI_IMPORT_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "client/cli/coordinate_flags.h"
#include "client/cli/printer.h"
#include "client/cpp/client.h"
#include "client/files/file_options.h"

namespace robustnn::cli {

// Stores a file's rows as points, creating the collection if it is absent.
struct ImportCommand {
  std::string collection;
  std::string file;
  files::FileOptions reading;
  // Only what flags have set. An existing collection must agree with it.
  v1::CollectionSettings settings;
  Headers headers;
  // Whether a new collection takes its weights from the spread of each column.
  bool standardize = false;
  // Goes before each id: the file's own, or else `first_id` + the row's number.
  std::string id_prefix;
  std::optional<uint64_t> first_id;
  // Whether a row's number may take the place of a stored point. An id in the file always does.
  bool replace = false;
  // Whether the file has ratings, as is taken for granted if the collection is sparse.
  bool ratings = false;
  bool no_wait = false;
};

absl::Status Run(const ImportCommand& command, const client::Client& client, const Output& output);

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_IMPORT_H_
