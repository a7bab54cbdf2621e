#ifndef ROBUSTNN_CLIENT_CLI_RECALL_H_
#define ROBUSTNN_CLIENT_CLI_RECALL_H_

#include "robustnn/v1/search.pb.h"

namespace robustnn::cli {

// The share of the `exact` results that `found`, an answer to the same queries, matches. A result
// counts if it is no farther than the query's last exact one, so any of several tied points will do,
// and an id counts once. `exact` must hold at least one result.
double Recall(const v1::SearchBatchResponse& found, const v1::SearchBatchResponse& exact);

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_RECALL_H_
