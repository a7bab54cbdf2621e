#ifndef ROBUSTNN_CLIENT_CLI_IMPORT_RATINGS_H_
#define ROBUSTNN_CLIENT_CLI_IMPORT_RATINGS_H_

#include "absl/status/statusor.h"
#include "client/cli/import.h"
#include "client/cli/record.h"
#include "client/cpp/client.h"
#include "client/files/ratings_reader.h"

namespace robustnn::cli {

// Merges `table` into the stored ratings, and returns the counts to print. An error says what was stored before it.
absl::StatusOr<Record> ImportRatings(const ImportCommand& command, const client::Client& client,
                                     const files::RatingTable& table);

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_IMPORT_RATINGS_H_
