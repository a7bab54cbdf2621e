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
absl::StatusOr<WireVectors> QueriesOf(const Request& request, const Collection& collection) {
  return ReadQueries(request.queries(), request.has_packed() ? &request.packed() : nullptr, collection.names());
}

Explaining ExplainingOf(const v1::SearchOptions& options, const Collection& collection) {
  return {.wanted = options.explain(), .coordinate_names = collection.settings().coordinate_names};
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
  ASSIGN_OR_RETURN(WirePoints points, ReadPoints(request, collection->names()));
  RETURN_IF_ERROR(collection->Add(std::move(points.ids), points.vectors.view()));
  response.set_added(points.vectors.view().count);
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::SearchRequest& request, v1::SearchResponse& response) {
  ASSIGN_OR_RETURN(const auto collection, call.catalog.Find(request.collection()));
  ASSIGN_OR_RETURN(const WireVectors query, ReadQuery(request.query(), collection->names()));
  ASSIGN_OR_RETURN(auto results,
                   collection->Search(query.view(), ReadSearchOptions(request.options()), call.cancellation));
  WriteResult(std::move(results.front()), ExplainingOf(request.options(), *collection), response);
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::SearchBatchRequest& request, v1::SearchBatchResponse& response) {
  ASSIGN_OR_RETURN(const auto collection, call.catalog.Find(request.collection()));
  ASSIGN_OR_RETURN(const WireVectors queries, QueriesOf(request, *collection));
  ASSIGN_OR_RETURN(auto results,
                   collection->Search(queries.view(), ReadSearchOptions(request.options()), call.cancellation));
  WriteResults(std::move(results), ExplainingOf(request.options(), *collection), response);
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::TuneRequest& request, v1::TuneResponse& response) {
  ASSIGN_OR_RETURN(const auto collection, call.catalog.Find(request.collection()));
  ASSIGN_OR_RETURN(const WireVectors queries, QueriesOf(request, *collection));
  ASSIGN_OR_RETURN(const auto segments,
                   collection->Tune(queries.view(), ReadSearchOptions(request.options()), call.cancellation));
  WriteTuning(segments, response);
  return absl::OkStatus();
}

}  // namespace robustnn::server
