#ifndef ROBUSTNN_SERVER_HANDLERS_H_
#define ROBUSTNN_SERVER_HANDLERS_H_

#include <chrono>
#include <cstddef>

#include "absl/status/status.h"
#include "core/collection/catalog.h"
#include "core/collection/limits.h"
#include "core/collection/snapshots.h"
#include "core/runtime/cancellation.h"
#include "robustnn/v1/collections.pb.h"
#include "robustnn/v1/operations.pb.h"
#include "robustnn/v1/points.pb.h"
#include "robustnn/v1/recommend.pb.h"
#include "robustnn/v1/search.pb.h"
#include "robustnn/v1/shards.pb.h"
#include "server/admission_gate.h"

// What each method of service.proto does, apart from any transport: read the request, call the
// engine, write the reply. All are thread-safe.
namespace robustnn::server {

class Peers;
class Scatter;

// A write's bytes are held as parsed, as the engine's batch, and twice on their way through the store.
inline constexpr size_t kWriteCopies = 4;

// What all calls work on.
struct Backend {
  Catalog& catalog;
  const Snapshots& snapshots;
  bool durable = false;
  size_t message_bytes = limits::kMessageBytes;
  // Null for a server with its own store.
  Peers* peers = nullptr;
};

// What a handler works with during one call.
struct Call : Backend {
  const Cancellation& cancellation;
  // It covers the request. A handler takes more for whatever is larger than that foretells.
  Pass& pass;
  std::chrono::system_clock::time_point deadline;
  // Null unless the answer must come from several shards.
  Scatter* scatter = nullptr;
};

absl::Status Handle(const Call& call, const v1::CreateCollectionRequest& request,
                    v1::CreateCollectionResponse& response);
absl::Status Handle(const Call& call, const v1::DescribeCollectionRequest& request,
                    v1::DescribeCollectionResponse& response);
absl::Status Handle(const Call& call, const v1::ListCollectionsRequest& request, v1::ListCollectionsResponse& response);
absl::Status Handle(const Call& call, const v1::DropCollectionRequest& request, v1::DropCollectionResponse& response);
absl::Status Handle(const Call& call, const v1::UpdateAliasesRequest& request, v1::UpdateAliasesResponse& response);

absl::Status Handle(const Call& call, const v1::UpsertRequest& request, v1::UpsertResponse& response);
absl::Status Handle(const Call& call, const v1::PatchRequest& request, v1::PatchResponse& response);
absl::Status Handle(const Call& call, const v1::DeleteRequest& request, v1::DeleteResponse& response);
absl::Status Handle(const Call& call, const v1::GetRequest& request, v1::GetResponse& response);
absl::Status Handle(const Call& call, const v1::CountRequest& request, v1::CountResponse& response);
absl::Status Handle(const Call& call, const v1::ScrollRequest& request, v1::ScrollResponse& response);

absl::Status Handle(const Call& call, const v1::SearchRequest& request, v1::SearchResponse& response);
absl::Status Handle(const Call& call, const v1::SearchBatchRequest& request, v1::SearchBatchResponse& response);
absl::Status Handle(const Call& call, const v1::TuneRequest& request, v1::TuneResponse& response);

absl::Status Handle(const Call& call, const v1::RecommendRequest& request, v1::RecommendResponse& response);
absl::Status Handle(const Call& call, const v1::RecommendBatchRequest& request, v1::RecommendBatchResponse& response);

absl::Status Handle(const Call& call, const v1::CreateSnapshotRequest& request, v1::CreateSnapshotResponse& response);
absl::Status Handle(const Call& call, const v1::ListSnapshotsRequest& request, v1::ListSnapshotsResponse& response);
absl::Status Handle(const Call& call, const v1::DeleteSnapshotRequest& request, v1::DeleteSnapshotResponse& response);
absl::Status Handle(const Call& call, const v1::RestoreSnapshotRequest& request, v1::RestoreSnapshotResponse& response);
absl::Status Handle(const Call& call, const v1::DescribeServerRequest& request, v1::DescribeServerResponse& response);

absl::Status Handle(const Call& call, const v1::AskShardRequest& request, v1::AskShardResponse& response);
absl::Status Handle(const Call& call, const v1::ChangeShardRequest& request, v1::ChangeShardResponse& response);

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_HANDLERS_H_
