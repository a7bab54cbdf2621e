// The methods of recommend.proto.
#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"
#include "server/cluster/sharded_collection.h"
#include "server/handlers.h"
#include "server/wire_distance.h"
#include "server/wire_payload.h"
#include "server/wire_vectors.h"

namespace robustnn::server {
namespace {

using Results = std::vector<Recommendations>;

// One item, in the engine and then in the reply, at the longest that its name can be.
constexpr size_t kItemBytes = 256 + (3 * limits::kIdBytes);

absl::StatusOr<RecommendOptions> ReadOptions(const v1::RecommendOptions& options) {
  RecommendOptions read{.distance = ReadDistance(options.distance()),
                        .exclude = {options.exclude().begin(), options.exclude().end()}};
  if (options.has_limit()) read.limit = options.limit();
  if (options.has_neighbors()) read.neighbors = options.neighbors();
  if (options.has_allow()) read.allow.emplace(options.allow().ids().begin(), options.allow().ids().end());
  ASSIGN_OR_RETURN(read.filter, FilterOf(options));
  return read;
}

// For the stored users `ids` or, if there are none, for those that `read_visitors` gives.
template <typename Request>
absl::StatusOr<Results> Answer(const Call& call, const Request& request, std::span<const std::string> ids,
                               absl::FunctionRef<absl::StatusOr<WireVectors>(const Schema&)> read_visitors) {
  ASSIGN_OR_RETURN(const auto collection, call.catalog.Find(request.collection()));
  ASSIGN_OR_RETURN(const RecommendOptions options, ReadOptions(request.options()));
  const auto admit = [&](size_t users) {
    RETURN_IF_ERROR(CheckRecommend(users, options, collection->settings()));
    return call.pass.Take(users * options.limit * kItemBytes);
  };
  RETURN_IF_ERROR(admit(std::max<size_t>(ids.size(), 1)));
  const auto ask_shards = [&](VectorsView visitors) {
    return ShardedCollection(call, request.collection(), *collection)
        .Recommend(visitors, ids, options, request.options());
  };
  if (!ids.empty())
    return call.scatter != nullptr ? ask_shards({}) : collection->RecommendByIds(ids, options, call.cancellation);
  ASSIGN_OR_RETURN(const WireVectors visitors, read_visitors(collection->schema()));
  RETURN_IF_ERROR(admit(visitors.view().count));
  if (call.scatter != nullptr) return ask_shards(visitors.view());
  return collection->Recommend(visitors.view(), options, call.cancellation);
}

}  // namespace

absl::Status Handle(const Call& call, const v1::RecommendRequest& request, v1::RecommendResponse& response) {
  if (request.has_id() && !request.ratings().empty()) return Invalid("id and ratings are both set; use one of them");
  const auto read_visitor = [&](const Schema& /*schema*/) -> absl::StatusOr<WireVectors> {
    SparseRows rows;
    ASSIGN_OR_RETURN(std::vector<Rating> ratings, ReadRatings(request.ratings()));
    rows.Add(std::move(ratings));
    return WireVectors(std::move(rows));
  };
  ASSIGN_OR_RETURN(Results results, Answer(call, request, {&request.id(), request.has_id() ? 1U : 0U}, read_visitor));
  response.set_neighbors(results[0].neighbors);
  for (Recommendation& item : results[0].items) {
    v1::Recommendation& written = *response.add_items();
    written.set_item(std::move(item.item));
    written.set_score(item.score);
    written.set_predicted_rating(item.predicted_rating);
    written.set_support(item.support);
    written.set_popular(item.popular);
  }
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::RecommendBatchRequest& request, v1::RecommendBatchResponse& response) {
  if (request.ids().empty() != (!request.visitors().empty() || request.has_packed())) {
    return Invalid("set exactly one of ids, visitors and packed");
  }
  const auto read_visitors = [&](const Schema& schema) {
    return ReadQueries(request.visitors(), request.has_packed() ? &request.packed() : nullptr, schema.names, call.pass,
                       "visitors");
  };
  const std::vector<std::string> ids(request.ids().begin(), request.ids().end());
  ASSIGN_OR_RETURN(Results results, Answer(call, request, ids, read_visitors));
  for (Recommendations& result : results) {
    response.add_counts(static_cast<uint32_t>(result.items.size()));
    response.add_neighbors(result.neighbors);
    for (Recommendation& item : result.items) {
      response.add_items(std::move(item.item));
      response.add_scores(item.score);
      response.add_predicted_ratings(item.predicted_rating);
      response.add_supports(item.support);
      response.add_popular(item.popular);
    }
  }
  return absl::OkStatus();
}

}  // namespace robustnn::server
