#include "server/cluster/sharded_collection.h"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "core/collection/checks.h"
#include "core/collection/record_checks.h"
#include "core/runtime/status_macros.h"
#include "server/cluster/peers.h"
#include "server/cluster/wire_shards.h"
#include "server/wire_collections.h"

namespace robustnn::server {
namespace {

// Users are recommended for in rounds whose replies take about this much memory.
constexpr size_t kRoundBytes = size_t{4} << 20;
constexpr size_t kMostRoundUsers = 256;
// How much smaller a page is tried when memory is short.
constexpr size_t kPageShrink = 8;

// How many rows from `first` on one question takes, so that a node with this one's limit accepts it.
size_t RowsThatFit(VectorsView rows, std::span<const std::string> ids, size_t first, size_t message_bytes) {
  size_t bytes = 0;
  size_t end = first;
  while (end < rows.count && bytes < message_bytes / 4) {
    bytes += rows.Bytes(end).size() + (ids.empty() ? 0 : ids[end].size());
    ++end;
  }
  return end - first;
}

std::span<const std::string> Part(std::span<const std::string> ids, size_t first, size_t count) {
  return ids.empty() ? ids : ids.subspan(first, count);
}

void Add(const v1::Collection& shard, v1::Collection& sum) {
  if (!sum.damage().empty()) return;
  if (!shard.damage().empty()) {
    sum = shard;
    return;
  }
  sum.set_points(sum.points() + shard.points());
  sum.set_indexed_points(sum.indexed_points() + shard.indexed_points());
  sum.set_deleted_points(sum.deleted_points() + shard.deleted_points());
  sum.set_segments(sum.segments() + shard.segments());
  sum.set_embeddings(sum.embeddings() + shard.embeddings());
  sum.set_memory_bytes(sum.memory_bytes() + shard.memory_bytes());
  sum.set_indexing(sum.indexing() || shard.indexing());
  sum.set_indexing_progress(std::min(sum.indexing_progress(), shard.indexing_progress()));
  if (sum.indexing_error().empty()) sum.set_indexing_error(shard.indexing_error());
}

}  // namespace

v1::AskShardRequest ShardedCollection::Question() const {
  v1::AskShardRequest question;
  question.set_collection(name_);
  question.set_key(own_.key());
  return question;
}

absl::StatusOr<FoundPoints> ShardedCollection::Get(std::span<const std::string> ids, ReadOptions read,
                                                   Scatter::Need need) const {
  RETURN_IF_ERROR(CheckIds(ids));
  v1::AskShardRequest blank = Question();
  blank.mutable_get()->mutable_options()->set_omit_vectors(!read.vectors);
  blank.mutable_get()->mutable_options()->set_omit_payloads(!read.payloads);
  std::vector<v1::AskShardRequest> questions(scatter_.shards(), blank);
  std::vector<v1::AskShardRequest*> asked(scatter_.shards());
  for (const std::string& id : ids) {
    const uint32_t shard = Shard::IndexOf(id, scatter_.shards());
    questions[shard].mutable_get()->add_ids(id);
    asked[shard] = &questions[shard];
  }
  ASSIGN_OR_RETURN(Scatter::Replies replies, scatter_.Ask(asked, need));
  std::vector<std::optional<PointBatch>> found(replies.size());
  for (size_t shard = 0; shard < replies.size(); ++shard) {
    if (!replies[shard]) continue;
    ASSIGN_OR_RETURN(Page page, ReadShardPoints(*replies[shard]->mutable_points(), EmptyRead(own_.settings(), read)));
    found[shard] = std::move(page.points);
  }
  return MergeFound(found, own_.settings(), ids, read);
}

absl::StatusOr<size_t> ShardedCollection::Count(const v1::CountRequest& request) const {
  v1::AskShardRequest question = Question();
  *question.mutable_count() = request;
  ASSIGN_OR_RETURN(const Scatter::Replies replies, scatter_.AskAll(question));
  size_t count = 0;
  for (const auto& reply : replies) count += reply ? reply->count() : 0;
  return count;
}

absl::StatusOr<Page> ShardedCollection::Scroll(const v1::ScrollRequest& request, const ScrollOptions& options) const {
  v1::AskShardRequest question = Question();
  *question.mutable_scroll() = request;
  const size_t held = scatter_.reply_bytes();
  absl::StatusOr<Scatter::Replies> replies = scatter_.AskAll(question);
  // A page that memory cuts short is still a page.
  for (size_t limit = options.limit; limit > 1 && absl::IsResourceExhausted(replies.status());) {
    limit = (limit + kPageShrink - 1) / kPageShrink;
    question.mutable_scroll()->set_limit(limit);
    scatter_.Rewind(held);
    replies = scatter_.AskAll(question);
  }
  RETURN_IF_ERROR(replies.status());
  std::vector<Page> pages;
  for (auto& reply : *replies) {
    if (!reply) continue;
    ASSIGN_OR_RETURN(pages.emplace_back(),
                     ReadShardPoints(*reply->mutable_points(), EmptyRead(own_.settings(), options.read)));
  }
  return MergePages(pages, own_.settings(), options);
}

absl::StatusOr<ShardedCollection::Ratings> ShardedCollection::AskRatings(const v1::ShardRatingsQuestion& wanted) const {
  v1::AskShardRequest question = Question();
  *question.mutable_ratings() = wanted;
  ASSIGN_OR_RETURN(Scatter::Replies replies, scatter_.AskAll(question));
  Ratings all;
  for (auto& reply : replies) {
    if (reply) RETURN_IF_ERROR(ReadShardRatings(*reply->mutable_ratings(), all.tally, all.totals));
  }
  all.totals = ByPopularity(std::move(all.totals));
  return all;
}

absl::StatusOr<RatingSummary> ShardedCollection::Summary() const {
  v1::ShardRatingsQuestion wanted;
  wanted.set_totals(true);
  const size_t held = scatter_.reply_bytes();
  ASSIGN_OR_RETURN(const Ratings all, AskRatings(wanted));
  scatter_.Rewind(held);
  return RatingSummary{static_cast<size_t>(all.tally.total()), all.totals.size(), all.tally.Scale()};
}

absl::StatusOr<VectorsView> ShardedCollection::VectorsFor(VectorsView given, std::span<const std::string> ids,
                                                          PointBatch& fetched) const {
  if (ids.empty()) {
    RETURN_IF_ERROR(CheckQueries(given, own_.settings()));
    return given;
  }
  ASSIGN_OR_RETURN(FoundPoints found, Get(ids, {.payloads = false}, Scatter::Need::kEveryReply));
  if (!found.missing.empty()) return NoSuchPoint(found.missing[0]);
  fetched = std::move(found.points);
  return fetched.vectors();
}

absl::StatusOr<std::vector<SearchResult>> ShardedCollection::Nearest(v1::AskShardRequest& question, VectorsView queries,
                                                                     std::span<const std::string> hidden,
                                                                     size_t limit) const {
  std::vector<SearchResult> results(queries.count);
  for (size_t first = 0, count = 0; first < queries.count; first += count) {
    count = RowsThatFit(queries, hidden, first, call_.message_bytes);
    const std::span<const std::string> left_out = Part(hidden, first, count);
    WriteQueries(queries.Rows(first, count), *question.mutable_search()->mutable_queries());
    question.mutable_search()->mutable_hidden()->Assign(left_out.begin(), left_out.end());
    ASSIGN_OR_RETURN(Scatter::Replies replies, scatter_.AskAll(question));
    for (auto& reply : replies) {
      if (!reply) {
        // The nearest may be in the shard that is left out.
        for (size_t i = 0; i < count; ++i) results[first + i].exact = false;
        continue;
      }
      ASSIGN_OR_RETURN(std::vector<SearchResult> found, ReadShardResults(*reply->mutable_results(), count));
      for (size_t i = 0; i < count; ++i) MergeResult(std::move(found[i]), limit, results[first + i]);
    }
  }
  return results;
}

absl::StatusOr<std::vector<SearchResult>> ShardedCollection::Search(VectorsView queries,
                                                                    std::span<const std::string> ids,
                                                                    const SearchOptions& options,
                                                                    const v1::SearchOptions& wire) const {
  RETURN_IF_ERROR(CheckSearch(ids.empty() ? queries.count : ids.size(), options, own_.settings()));
  PointBatch fetched;
  ASSIGN_OR_RETURN(queries, VectorsFor(queries, ids, fetched));
  v1::AskShardRequest question = Question();
  *question.mutable_search()->mutable_options() = wire;
  if (queries.sparse()) {
    ASSIGN_OR_RETURN(const Ratings all, AskRatings({}));
    question.mutable_search()->set_default_missing_gap(all.tally.Scale().missing_gap);
  }
  ASSIGN_OR_RETURN(std::vector<SearchResult> results, Nearest(question, queries, ids, options.limit));
  for (size_t row = 0; row < queries.count && queries.sparse() && options.explain; ++row) {
    for (const Rating& rating : DecodeRatings(queries.Bytes(row))) results[row].items.emplace_back(rating.item);
  }
  return results;
}

absl::Status ShardedCollection::Choose(VectorsView users, std::span<const SearchResult> nearest, ItemChooser& chooser,
                                       std::vector<Recommendations>& out) const {
  std::map<std::string_view, uint32_t> rows;
  std::vector<std::string> ids;
  for (const SearchResult& result : nearest) {
    for (const Neighbor& neighbor : result.neighbors) {
      if (rows.emplace(neighbor.id, kNoRow).second) ids.push_back(neighbor.id);
    }
  }
  FoundPoints found{.points = EmptyRead(own_.settings(), {})};
  if (!ids.empty()) {
    ASSIGN_OR_RETURN(found, Get(ids, {.payloads = false}));
  }
  for (uint32_t row = 0; row < found.points.size(); ++row) rows.at(found.points.ids[row]) = row;
  const RatingMatrix matrix(found.points.vectors());
  for (size_t user = 0; user < users.count; ++user) {
    if (call_.cancellation.Requested()) return absl::CancelledError("the call was cancelled");
    std::vector<Rater> raters;
    for (const Neighbor& neighbor : nearest[user].neighbors) {
      // It may have been deleted since the search.
      if (const uint32_t row = rows.at(neighbor.id); row != kNoRow) raters.push_back({&matrix, row});
    }
    out.push_back(chooser.Choose(DecodeRatings(users.Bytes(user)), raters));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Recommendations>> ShardedCollection::Recommend(VectorsView users,
                                                                          std::span<const std::string> ids,
                                                                          const RecommendOptions& options,
                                                                          const v1::RecommendOptions& wire) const {
  PointBatch fetched;
  ASSIGN_OR_RETURN(users, VectorsFor(users, ids, fetched));
  ASSIGN_OR_RETURN(const Ratings all, AskRatings({}));
  const RatingScale scale = all.tally.Scale();

  v1::AskShardRequest question = Question();
  v1::ShardSearch& search = *question.mutable_search();
  search.set_default_missing_gap(scale.missing_gap);
  search.set_wants_unseen(true);
  search.mutable_options()->set_limit(options.neighbors);
  *search.mutable_options()->mutable_distance() = wire.distance();
  v1::ShardRatingsQuestion totals;
  totals.set_totals(true);
  if (wire.has_filter()) *totals.mutable_filter() = *search.mutable_options()->mutable_filter() = wire.filter();

  absl::Status ranked;
  size_t held = scatter_.reply_bytes();
  ItemChooser chooser(options, scale, [&]() -> Ranking {
    const size_t before = scatter_.reply_bytes();
    absl::StatusOr<Ratings> popular = AskRatings(totals);
    held += scatter_.reply_bytes() - before;
    ranked = popular.status();
    return std::make_shared<std::vector<ItemTotal>>(ranked.ok() ? std::move(popular->totals) : Ratings().totals);
  });
  std::vector<Recommendations> results;
  for (size_t round = 1; results.size() < users.count;) {
    const VectorsView some = users.Rows(results.size(), std::min(round, users.count - results.size()));
    ASSIGN_OR_RETURN(const auto nearest,
                     Nearest(question, some, Part(ids, results.size(), some.count), options.neighbors));
    RETURN_IF_ERROR(Choose(some, nearest, chooser, results));
    RETURN_IF_ERROR(ranked);
    // It grows slowly, since users with few neighbours say little of the next.
    const size_t fitting = kRoundBytes * some.count / (scatter_.reply_bytes() - held + 1);
    round = std::clamp<size_t>(fitting, 1, std::min(2 * round, kMostRoundUsers));
    scatter_.Rewind(held);
  }
  return results;
}

absl::Status AddOtherShards(const Call& call, const std::vector<v1::Collection*>& collections) {
  v1::AskShardRequest question;
  std::map<std::string, v1::Collection*> sums;
  for (v1::Collection* collection : collections) {
    question.mutable_describe()->add_ids(collection->name());
    sums[collection->name()] = collection;
  }
  std::vector<v1::AskShardRequest*> asked(call.scatter->shards(), &question);
  asked[call.peers->shard().index] = nullptr;
  ASSIGN_OR_RETURN(const Scatter::Replies replies, call.scatter->Ask(asked));
  for (const auto& reply : replies) {
    if (!reply) continue;
    for (const v1::Collection& shard : reply->collections()) {
      if (const auto sum = sums.find(shard.name()); sum != sums.end()) Add(shard, *sum->second);
    }
  }
  for (v1::Collection* collection : collections) {
    const auto own = call.catalog.Find(collection->name());
    if (!collection->has_ratings() || !own.ok()) continue;
    const absl::StatusOr<RatingSummary> summary = ShardedCollection(call, collection->name(), **own).Summary();
    if (absl::IsNotFound(summary.status())) continue;
    RETURN_IF_ERROR(summary.status());
    WriteRatings(*summary, *collection->mutable_ratings());
  }
  return absl::OkStatus();
}

absl::StatusOr<size_t> DeleteFromShards(Scatter& scatter, const v1::DeleteRequest& request) {
  v1::ChangeShardRequest change;
  *change.mutable_removal() = request;
  ASSIGN_OR_RETURN(const auto replies, scatter.ChangeAll(change));
  size_t deleted = 0;
  for (const v1::ChangeShardResponse& reply : replies) deleted += reply.removal().deleted();
  return deleted;
}

absl::Status TuneShards(Scatter& scatter, const v1::TuneRequest& request, v1::TuneResponse& response) {
  v1::ChangeShardRequest change;
  *change.mutable_tuning() = request;
  ASSIGN_OR_RETURN(const auto replies, scatter.ChangeAll(change));
  for (const v1::ChangeShardResponse& reply : replies)
    response.mutable_segments()->MergeFrom(reply.tuning().segments());
  return absl::OkStatus();
}

}  // namespace robustnn::server
