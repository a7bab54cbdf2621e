#include "server/handlers.h"

#include <utility>

#include "core/collection/collection.h"
#include "core/runtime/status_macros.h"
#include "server/wire_collections.h"
#include "server/wire_search.h"
#include "server/wire_vectors.h"

namespace robustnn::server {
namespace {

template <typename Request>
absl::StatusOr<WireVectors> QueriesOf(const Request& request) {
  return ReadQueries(request.queries(), request.has_packed() ? &request.packed() : nullptr);
}

}  // namespace

absl::Status Handle(const Call& call, const v1::CreateCollectionRequest& request,
                    v1::CreateCollectionResponse& response) {
  ASSIGN_OR_RETURN(const CollectionSettings settings, ReadSettings(request.settings()));
  ASSIGN_OR_RETURN(const auto collection, call.catalog.Create(request.collection(), settings));
  WriteCollection(collection->Describe(), *response.mutable_collection());
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::DescribeCollectionRequest& request,
                    v1::DescribeCollectionResponse& response) {
  ASSIGN_OR_RETURN(const auto collection, call.catalog.Find(request.collection()));
  WriteCollection(collection->Describe(), *response.mutable_collection());
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::ListCollectionsRequest& /*request*/,
                    v1::ListCollectionsResponse& response) {
  for (const auto& collection : call.catalog.List())
    WriteCollection(collection->Describe(), *response.add_collections());
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::DropCollectionRequest& request,
                    v1::DropCollectionResponse& /*response*/) {
  return call.catalog.Drop(request.collection());
}

absl::Status Handle(const Call& call, const v1::AddPointsRequest& request, v1::AddPointsResponse& response) {
  ASSIGN_OR_RETURN(const auto collection, call.catalog.Find(request.collection()));
  ASSIGN_OR_RETURN(WirePoints points, ReadPoints(request));
  RETURN_IF_ERROR(collection->Add(std::move(points.ids), points.vectors.view()));
  response.set_added(points.vectors.view().count);
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::SearchRequest& request, v1::SearchResponse& response) {
  ASSIGN_OR_RETURN(const auto collection, call.catalog.Find(request.collection()));
  ASSIGN_OR_RETURN(const VectorsView query, ReadQuery(request.query()));
  ASSIGN_OR_RETURN(auto results, collection->Search(query, ReadSearchOptions(request.options()), call.cancellation));
  WriteResult(std::move(results.front()), response);
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::SearchBatchRequest& request, v1::SearchBatchResponse& response) {
  ASSIGN_OR_RETURN(const auto collection, call.catalog.Find(request.collection()));
  ASSIGN_OR_RETURN(const WireVectors queries, QueriesOf(request));
  ASSIGN_OR_RETURN(auto results,
                   collection->Search(queries.view(), ReadSearchOptions(request.options()), call.cancellation));
  WriteResults(std::move(results), response);
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::TuneRequest& request, v1::TuneResponse& response) {
  ASSIGN_OR_RETURN(const auto collection, call.catalog.Find(request.collection()));
  ASSIGN_OR_RETURN(const WireVectors queries, QueriesOf(request));
  ASSIGN_OR_RETURN(const auto segments,
                   collection->Tune(queries.view(), ReadSearchOptions(request.options()), call.cancellation));
  WriteTuning(segments, response);
  return absl::OkStatus();
}

}  // namespace robustnn::server
