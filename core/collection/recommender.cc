#include "core/collection/recommender.h"

#include <algorithm>
#include <iterator>
#include <mutex>
#include <utility>

#include "core/collection/limits.h"
#include "core/collection/record_checks.h"
#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"
#include "core/sparse/pooling.h"

namespace robustnn {
namespace {

Ranking Rank(const Contents& contents, const std::optional<Filter>& filter, const Cancellation& cancellation) {
  std::vector<ItemTotal> totals;
  for (const auto& segment : contents.segments) {
    const std::shared_ptr<const RowMask> mask = segment->Matching(filter, cancellation);
    std::ranges::move(TotalsOf({&segment->points->ratings(), mask.get()}), std::back_inserter(totals));
  }
  return std::make_shared<std::vector<ItemTotal>>(ByPopularity(std::move(totals)));
}

std::vector<Rater> RatersOf(TopHits hits) {
  std::vector<Rater> raters;
  for (const Hit& hit : std::move(hits).Sorted()) raters.push_back({&hit.points->ratings(), hit.row});
  return raters;
}

}  // namespace

absl::Status CheckRecommend(size_t users, const RecommendOptions& options, const CollectionSettings& settings) {
  if (!settings.sparse()) return Invalid("recommending needs a sparse collection, and this one holds dense vectors");
  RETURN_IF_ERROR(CheckRange("limit", options.limit, 1, limits::kLimit));
  RETURN_IF_ERROR(CheckRange("neighbors", options.neighbors, 1, limits::kNeighbors));
  RETURN_IF_ERROR(CheckRange("the number of users", users, 1, limits::kBatchResults / options.limit));
  RETURN_IF_ERROR(
      CheckRange("the length of allow", options.allow ? options.allow->size() : 0, 0, limits::kFilterValues));
  RETURN_IF_ERROR(CheckRange("the length of exclude", options.exclude.size(), 0, limits::kFilterValues));
  return options.filter ? CheckFilter(*options.filter) : absl::OkStatus();
}

Ranking Recommender::Popular(const Contents& contents, const std::optional<Filter>& filter,
                             const Cancellation& cancellation) const {
  constexpr size_t kLongRanking = 20'000;
  constexpr int kKeptFor = 20;
  if (filter) return Rank(contents, filter, cancellation);
  const std::scoped_lock lock(mutex_);
  const Clock::time_point start = Clock::now();
  if (ranked_.lock() == contents.ratings || start < kept_until_) return ranking_;
  ranking_ = Rank(contents, {}, {});
  ranked_ = contents.ratings;
  if (ranking_->size() >= kLongRanking) kept_until_ = Clock::now() + (kKeptFor * (Clock::now() - start));
  return ranking_;
}

absl::StatusOr<std::vector<Recommendations>> Recommender::Recommend(const Contents& contents, VectorsView users,
                                                                    std::span<const Place> hidden,
                                                                    const RecommendOptions& options,
                                                                    const Cancellation& cancellation) const {
  const ItemRule rule(options.allow, options.exclude);
  const RatingScale scale = contents.ratings->scale;
  std::once_flag ranked;
  Ranking popular;
  std::vector<Recommendations> results(users.count);
  const auto pool = [&](size_t user, const SparseQuery& query, Search search) {
    const std::vector<Rater> neighbors = RatersOf(std::move(search.hits));
    results[user] = {Pool(query.ratings, neighbors, scale, rule, options.limit),
                     static_cast<uint32_t>(neighbors.size())};
    std::vector<Recommendation>& items = results[user].items;
    if (items.size() == options.limit && items.back().score > 0) return;
    std::call_once(ranked, [&] { popular = Popular(contents, options.filter, cancellation); });
    FillWithPopular(*popular, query.ratings, scale, rule, options.limit, items);
  };
  const SearchOptions nearest{
      .limit = options.neighbors, .distance = options.distance, .filter = options.filter, .wants_unseen = true};
  RETURN_IF_ERROR(searcher_.SearchSparse(contents, users, hidden, nearest, cancellation, pool));
  return results;
}

}  // namespace robustnn
