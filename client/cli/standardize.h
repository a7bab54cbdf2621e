#ifndef ROBUSTNN_CLIENT_CLI_STANDARDIZE_H_
#define ROBUSTNN_CLIENT_CLI_STANDARDIZE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/files/file_options.h"

namespace robustnn::cli {

// How far a column's values typically lie from their median: the median of the deviations that are
// not 0, which is the usual median absolute deviation unless values tie. Leaving out the zeros gives
// a mostly constant column the size of its usual departure. NaN and infinite values are skipped.
// 0 if no two of the others differ.
double RobustSpread(std::vector<double> values);

// 1 / RobustSpread for each column of an even sample of the file, or 1 where that is 0. Says so on
// standard error.
absl::StatusOr<std::vector<double>> StandardizingWeights(const std::string& path, const files::FileOptions& options);

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_STANDARDIZE_H_
