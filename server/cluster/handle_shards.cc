// The methods of shards.proto, which answer from this node's own shard alone.

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"
#include "server/cluster/peers.h"
#include "server/cluster/wire_shards.h"
#include "server/handlers.h"
#include "server/wire_collections.h"
#include "server/wire_payload.h"
#include "server/wire_points.h"
#include "server/wire_search.h"

namespace robustnn::server {
namespace {

absl::Status CheckDatabase(const StoreProgress& own, uint64_t database, uint64_t position) {
  if (own.database != database) {
    // A node that is cut off may only have missed a change of identity, and another replica can then answer.
    return {own.stale ? absl::StatusCode::kUnavailable : absl::StatusCode::kFailedPrecondition,
            fmt::format("a node that follows database {:x} was asked by one that follows database {:x}; give all nodes "
                        "the same --store, and only this cluster's nodes in --shard-addresses",
                        own.database, database)};
  }
  // The asker demands only what it has applied itself, and this node has caught up.
  if (own.position >= position) return absl::OkStatus();
  return absl::UnavailableError(
      fmt::format("this node's database has no write at position {}; it was rewound, or the nodes follow different "
                  "copies of it",
                  position));
}

absl::Status CheckShard(const Call& call, const v1::ShardName& asked, const v1::Consistency& consistency) {
  const Shard own = call.peers != nullptr ? call.peers->shard() : Shard();
  if (Shard{asked.index(), asked.count()} != own) {
    return absl::FailedPreconditionError(
        fmt::format("a node with --shard {}/{} was asked as shard {}/{}; give all nodes the same number of shards, and "
                    "--shard-addresses in order",
                    own.index, own.count, asked.index(), asked.count()));
  }
  if (call.peers == nullptr) return absl::OkStatus();
  // A node that is loading may not know its database yet.
  RETURN_IF_ERROR(call.catalog.CheckReady());
  return CheckDatabase(call.catalog.progress(), asked.database(), consistency.min_position());
}

absl::StatusOr<std::shared_ptr<Collection>> FindByKey(const Call& call, const v1::AskShardRequest& request) {
  auto named = call.catalog.Find(request.collection());
  if (request.key() == 0) return named;
  if (named.ok() ? (*named)->key() == request.key() : !absl::IsNotFound(named.status())) return named;
  // This node is behind the asker, or else ahead of it and past the move of an alias.
  RETURN_IF_ERROR(call.catalog.Await(request.position(), call.cancellation));
  for (const CollectionInfo& info : call.catalog.List()) {
    auto other = call.catalog.Find(info.name);
    if (other.ok() && (*other)->key() == request.key()) return other;
  }
  RETURN_IF_ERROR(call.catalog.CheckReady());
  return CollectionDropped();
}

absl::Status Describe(const Call& call, const v1::AskShardRequest& request, v1::AskShardResponse& response) {
  for (const std::string& name : request.describe().ids()) {
    absl::StatusOr<CollectionInfo> info = call.catalog.Describe(name);
    if (absl::IsNotFound(info.status())) {
      RETURN_IF_ERROR(call.catalog.Await(request.position(), call.cancellation));
      info = call.catalog.Describe(name);
    }
    if (absl::IsNotFound(info.status())) continue;
    RETURN_IF_ERROR(info.status());
    v1::Collection& written = *response.add_collections();
    WriteCollection(*info, written);
    // The asker has them, and they may name 65,536 coordinates.
    written.clear_settings();
    RETURN_IF_ERROR(call.pass.Take(2 * (sizeof written + written.ByteSizeLong())));
  }
  return absl::OkStatus();
}

absl::Status Get(const Call& call, const Collection& collection, const v1::GetRequest& request, v1::ShardPoints& out) {
  const ReadOptions read = ReadOptionsOf(request.options());
  const std::vector<std::string> ids(request.ids().begin(), request.ids().end());
  const size_t row_bytes = EmptyRead(collection.settings(), read).vectors().row_bytes();
  RETURN_IF_ERROR(call.pass.Take(std::min(ids.size() * row_bytes, limits::kMessageBytes)));
  ASSIGN_OR_RETURN(FoundPoints found, collection.Get(ids, read));
  return WriteShardPoints({.points = std::move(found.points)}, call.pass, out);
}

absl::Status Count(const Call& call, const Collection& collection, const v1::CountRequest& request,
                   v1::AskShardResponse& response) {
  ASSIGN_OR_RETURN(const auto filter, FilterOf(request));
  ASSIGN_OR_RETURN(const size_t count, collection.Count(filter, call.cancellation));
  response.set_count(count);
  return absl::OkStatus();
}

absl::Status Scroll(const Call& call, const Collection& collection, const v1::ScrollRequest& request,
                    v1::ShardPoints& out) {
  ASSIGN_OR_RETURN(const ScrollOptions options, ScrollOptionsOf(request));
  ASSIGN_OR_RETURN(Page page, collection.Scroll(options, call.cancellation));
  return WriteShardPoints(std::move(page), call.pass, out);
}

absl::Status Search(const Call& call, const Collection& collection, const v1::ShardSearch& search,
                    v1::ShardResults& out) {
  ASSIGN_OR_RETURN(SearchOptions options, ReadSearchOptions(search.options()));
  options.wants_unseen = search.wants_unseen();
  if (search.has_default_missing_gap()) options.default_missing_gap = search.default_missing_gap();
  ASSIGN_OR_RETURN(const WireVectors queries, ReadPacked(search.queries(), "queries", call.pass));
  RETURN_IF_ERROR(TakeRoomForResults(queries.view().count, options, collection.settings().dimension, call.pass));
  const std::vector<std::string> hidden(search.hidden().begin(), search.hidden().end());
  ASSIGN_OR_RETURN(auto results, collection.SearchWithout(queries.view(), hidden, options, call.cancellation));
  return WriteShardResults(std::move(results), options, call.pass, out);
}

absl::Status Ratings(const Call& call, const Collection& collection, const v1::ShardRatingsQuestion& question,
                     v1::ShardRatings& out) {
  const std::shared_ptr<const Contents> now = collection.contents();
  if (!question.totals()) return WriteShardRatings(now->ratings->tally, {}, call.pass, out);
  ASSIGN_OR_RETURN(const auto filter, FilterOf(question));
  ASSIGN_OR_RETURN(const Ranking totals, collection.Popular(filter, call.cancellation));
  return WriteShardRatings(now->ratings->tally, *totals, call.pass, out);
}

}  // namespace

absl::Status Handle(const Call& call, const v1::AskShardRequest& request, v1::AskShardResponse& response) {
  RETURN_IF_ERROR(CheckShard(call, request.shard(), request.consistency()));
  RETURN_IF_ERROR(call.catalog.CheckReady());
  if (request.question_case() == v1::AskShardRequest::QUESTION_NOT_SET) return absl::OkStatus();
  if (request.has_describe()) return Describe(call, request, response);
  ASSIGN_OR_RETURN(const auto collection, FindByKey(call, request));
  if (request.has_get()) return Get(call, *collection, request.get(), *response.mutable_points());
  if (request.has_count()) return Count(call, *collection, request.count(), response);
  if (request.has_scroll()) return Scroll(call, *collection, request.scroll(), *response.mutable_points());
  if (request.has_search()) return Search(call, *collection, request.search(), *response.mutable_results());
  return Ratings(call, *collection, request.ratings(), *response.mutable_ratings());
}

absl::Status Handle(const Call& call, const v1::ChangeShardRequest& request, v1::ChangeShardResponse& response) {
  RETURN_IF_ERROR(CheckShard(call, request.shard(), request.consistency()));
  Call here = call;
  here.scatter = nullptr;
  if (request.has_removal()) return Handle(here, request.removal(), *response.mutable_removal());
  if (request.has_tuning()) return Handle(here, request.tuning(), *response.mutable_tuning());
  return Invalid("the change is empty; set removal or tuning");
}

}  // namespace robustnn::server
