// The methods of search.proto.

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"
#include "server/cluster/sharded_collection.h"
#include "server/handlers.h"
#include "server/wire_search.h"
#include "server/wire_vectors.h"

namespace robustnn::server {
namespace {

using Results = std::vector<SearchResult>;

// What a search call has settled before it turns to its queries.
struct Searching {
  const Call& call;
  std::shared_ptr<Collection> collection;
  SearchOptions options;
  // As the request has them, for other shards.
  const std::string& name;
  const v1::SearchOptions& wire_options;

  absl::Status TakeRoom(size_t queries) const {
    return TakeRoomForResults(queries, options, collection->settings().dimension, call.pass);
  }

  absl::StatusOr<Results> Near(const absl::StatusOr<WireVectors>& queries) const {
    RETURN_IF_ERROR(queries.status());
    RETURN_IF_ERROR(TakeRoom(queries->view().count));
    if (call.scatter != nullptr) {
      return ShardedCollection(call, name, *collection).Search(queries->view(), {}, options, wire_options);
    }
    return collection->Search(queries->view(), options, call.cancellation);
  }

  absl::StatusOr<Results> NearPoints(std::span<const std::string> ids) const {
    RETURN_IF_ERROR(TakeRoom(ids.size()));
    // The engine gathers their vectors.
    RETURN_IF_ERROR(call.pass.Take(ids.size() * collection->settings().dimension * sizeof(float)));
    if (call.scatter != nullptr)
      return ShardedCollection(call, name, *collection).Search({}, ids, options, wire_options);
    return collection->SearchByIds(ids, options, call.cancellation);
  }

  ResultExtras extras() const {
    return {.explanations = options.explain,
            .coordinate_names = collection->settings().coordinate_names,
            .payloads = options.with_payload};
  }
};

template <typename Request>
absl::StatusOr<Searching> Prepare(const Call& call, const Request& request) {
  ASSIGN_OR_RETURN(auto collection, call.catalog.Find(request.collection()));
  ASSIGN_OR_RETURN(SearchOptions options, ReadSearchOptions(request.options()));
  return Searching{call, std::move(collection), std::move(options), request.collection(), request.options()};
}

template <typename Request>
absl::StatusOr<WireVectors> QueriesOf(const Request& request, const Searching& searching) {
  return ReadQueries(request.queries(), request.has_packed() ? &request.packed() : nullptr,
                     searching.collection->names(), searching.call.pass);
}

absl::StatusOr<Results> Answer(const v1::SearchRequest& request, const Searching& searching) {
  if (request.has_id()) return searching.NearPoints({&request.id(), 1});
  if (!request.has_query()) return Invalid("the query is empty; set query or id");
  return searching.Near(ReadQuery(request.query(), searching.collection->names()));
}

absl::StatusOr<Results> Answer(const v1::SearchBatchRequest& request, const Searching& searching) {
  const bool has_vectors = !request.queries().empty() || request.has_packed();
  if (request.ids().empty()) {
    if (!has_vectors) return Invalid("the batch is empty; set queries, packed or ids");
    return searching.Near(QueriesOf(request, searching));
  }
  if (has_vectors)
    return Invalid("ids and {} are both set; use one of them", request.has_packed() ? "packed" : "queries");
  return searching.NearPoints(std::vector<std::string>(request.ids().begin(), request.ids().end()));
}

}  // namespace

absl::Status Handle(const Call& call, const v1::SearchRequest& request, v1::SearchResponse& response) {
  ASSIGN_OR_RETURN(const Searching searching, Prepare(call, request));
  ASSIGN_OR_RETURN(Results results, Answer(request, searching));
  return WriteResult(std::move(results.front()), searching.extras(), call.pass, response);
}

absl::Status Handle(const Call& call, const v1::SearchBatchRequest& request, v1::SearchBatchResponse& response) {
  ASSIGN_OR_RETURN(const Searching searching, Prepare(call, request));
  ASSIGN_OR_RETURN(Results results, Answer(request, searching));
  return WriteResults(std::move(results), searching.extras(), call.pass, response);
}

absl::Status Handle(const Call& call, const v1::TuneRequest& request, v1::TuneResponse& response) {
  ASSIGN_OR_RETURN(const Searching searching, Prepare(call, request));
  ASSIGN_OR_RETURN(const WireVectors queries, QueriesOf(request, searching));
  if (call.scatter != nullptr) return TuneShards(*call.scatter, request, response);
  ASSIGN_OR_RETURN(const auto segments,
                   searching.collection->Tune(queries.view(), searching.options, call.cancellation));
  WriteTuning(segments, response);
  return absl::OkStatus();
}

}  // namespace robustnn::server
