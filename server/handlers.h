#ifndef ROBUSTNN_SERVER_HANDLERS_H_
#define ROBUSTNN_SERVER_HANDLERS_H_

#include "absl/status/status.h"
#include "core/collection/catalog.h"
#include "core/runtime/cancellation.h"
#include "robustnn/v1/collections.pb.h"
#include "robustnn/v1/points.pb.h"
#include "robustnn/v1/search.pb.h"

// What each method of service.proto does, apart from any transport: read the request, call the
// engine, write the reply. All are thread-safe.
namespace robustnn::server {

// What a handler works with during one call.
struct Call {
  Catalog& catalog;
  const Cancellation& cancellation;
};

absl::Status Handle(const Call& call, const v1::CreateCollectionRequest& request,
                    v1::CreateCollectionResponse& response);
absl::Status Handle(const Call& call, const v1::DescribeCollectionRequest& request,
                    v1::DescribeCollectionResponse& response);
absl::Status Handle(const Call& call, const v1::ListCollectionsRequest& request, v1::ListCollectionsResponse& response);
absl::Status Handle(const Call& call, const v1::DropCollectionRequest& request, v1::DropCollectionResponse& response);
absl::Status Handle(const Call& call, const v1::AddPointsRequest& request, v1::AddPointsResponse& response);
absl::Status Handle(const Call& call, const v1::SearchRequest& request, v1::SearchResponse& response);
absl::Status Handle(const Call& call, const v1::SearchBatchRequest& request, v1::SearchBatchResponse& response);
absl::Status Handle(const Call& call, const v1::TuneRequest& request, v1::TuneResponse& response);

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_HANDLERS_H_
