// The methods of collections.proto and operations.proto.

#include <string>

#include "core/runtime/status_macros.h"
#include "server/cluster/peers.h"
#include "server/cluster/sharded_collection.h"
#include "server/handlers.h"
#include "server/wire_collections.h"

namespace robustnn::server {
namespace {

absl::Status Describe(const Call& call, const std::string& name, v1::Collection& out) {
  ASSIGN_OR_RETURN(const CollectionInfo info, call.catalog.Describe(name));
  WriteCollection(info, out);
  return call.scatter != nullptr ? AddOtherShards(call, {&out}) : absl::OkStatus();
}

void WriteSnapshot(const SnapshotInfo& info, v1::Snapshot& out) {
  out.set_name(info.name);
  out.set_bytes(info.bytes);
  out.set_unix_seconds(info.unix_seconds);
}

void WriteLimits(size_t message_bytes, v1::Limits& out) {
  out.set_message_bytes(message_bytes);
  out.set_dimension(limits::kDimension);
  out.set_limit(limits::kLimit);
  out.set_batch_results(limits::kBatchResults);
  out.set_batch_points(limits::kBatchPoints);
  out.set_id_bytes(limits::kIdBytes);
  out.set_payload_bytes(limits::kPayloadBytes);
  out.set_filter_depth(limits::kFilterDepth);
  out.set_filter_conditions(limits::kFilterConditions);
  out.set_filter_values(limits::kFilterValues);
  out.set_collections(limits::kCollections);
  out.set_aliases(limits::kAliases);
  out.set_points(limits::kPoints);
}

}  // namespace

absl::Status Handle(const Call& call, const v1::CreateCollectionRequest& request,
                    v1::CreateCollectionResponse& response) {
  ASSIGN_OR_RETURN(const CollectionSettings settings, ReadSettings(request.settings()));
  ASSIGN_OR_RETURN(const auto collection, call.catalog.Create(request.collection(), settings));
  // Not by name, since another call may have dropped it already.
  CollectionInfo info = collection->Describe();
  info.name = request.collection();
  WriteCollection(info, *response.mutable_collection());
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::DescribeCollectionRequest& request,
                    v1::DescribeCollectionResponse& response) {
  return Describe(call, request.collection(), *response.mutable_collection());
}

absl::Status Handle(const Call& call, const v1::ListCollectionsRequest& /*request*/,
                    v1::ListCollectionsResponse& response) {
  RETURN_IF_ERROR(call.catalog.CheckReady());
  for (const CollectionInfo& info : call.catalog.List()) WriteCollection(info, *response.add_collections());
  if (call.scatter == nullptr) return absl::OkStatus();
  auto& collections = *response.mutable_collections();
  return AddOtherShards(call, {collections.pointer_begin(), collections.pointer_end()});
}

absl::Status Handle(const Call& call, const v1::DropCollectionRequest& request,
                    v1::DropCollectionResponse& /*response*/) {
  return call.catalog.Drop(request.collection());
}

absl::Status Handle(const Call& call, const v1::UpdateAliasesRequest& request,
                    v1::UpdateAliasesResponse& /*response*/) {
  return call.catalog.UpdateAliases({request.set().begin(), request.set().end()},
                                    {request.remove().begin(), request.remove().end()});
}

absl::Status Handle(const Call& call, const v1::CreateSnapshotRequest& request, v1::CreateSnapshotResponse& response) {
  if (call.scatter != nullptr) {
    return absl::FailedPreconditionError(
        "a snapshot would hold only this node's shard; back up the database, or export the collection");
  }
  ASSIGN_OR_RETURN(const SnapshotInfo info,
                   call.snapshots.Create(request.collection(), request.snapshot(), call.cancellation));
  WriteSnapshot(info, *response.mutable_snapshot());
  response.set_points(info.points);
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::ListSnapshotsRequest& /*request*/,
                    v1::ListSnapshotsResponse& response) {
  ASSIGN_OR_RETURN(const auto snapshots, call.snapshots.List());
  for (const SnapshotInfo& info : snapshots) WriteSnapshot(info, *response.add_snapshots());
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::DeleteSnapshotRequest& request,
                    v1::DeleteSnapshotResponse& /*response*/) {
  return call.snapshots.Delete(request.snapshot());
}

absl::Status Handle(const Call& call, const v1::RestoreSnapshotRequest& request,
                    v1::RestoreSnapshotResponse& response) {
  RETURN_IF_ERROR(
      call.snapshots.Restore(request.snapshot(), request.collection(), request.replace(), call.cancellation));
  // It is restored, whichever shards can say so.
  if (call.scatter != nullptr) call.scatter->ReadOwnWrite();
  return Describe(call, request.collection(), *response.mutable_collection());
}

absl::Status Handle(const Call& call, const v1::DescribeServerRequest& /*request*/,
                    v1::DescribeServerResponse& response) {
  response.set_version(ROBUSTNN_VERSION);
  response.set_ready(call.catalog.ready());
  response.set_durable(call.durable);
  WriteLimits(call.message_bytes, *response.mutable_limits());
  const MemoryUse memory = call.catalog.memory();
  response.set_memory_budget_bytes(memory.budget_bytes);
  response.set_memory_needed_bytes(memory.needed_bytes);
  if (call.peers != nullptr) {
    response.set_shard(call.peers->shard().index);
    response.set_shards(call.peers->shard().count);
  }
  return absl::OkStatus();
}

}  // namespace robustnn::server
