#include "core/collection/recommender.h"

#include <algorithm>
#include <iterator>
#include <mutex>
#include <utility>

#include "core/collection/limits.h"
#include "core/collection/record_checks.h"
#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"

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

SearchOptions NeighborSearch(const RecommendOptions& options) {
  return {.limit = options.neighbors, .distance = options.distance, .filter = options.filter, .wants_unseen = true};
}

ItemChooser::ItemChooser(const RecommendOptions& options, RatingScale scale, std::function<Ranking()> rank)
    : rule_(options.allow, options.exclude), limit_(options.limit), scale_(scale.Unrounded()), rank_(std::move(rank)) {}

Recommendations ItemChooser::Choose(std::span<const Rating> user, std::span<const Rater> neighbors) {
  Recommendations chosen{Pool(user, neighbors, scale_, rule_, limit_), static_cast<uint32_t>(neighbors.size())};
  if (chosen.items.size() == limit_ && chosen.items.back().score > 0) return chosen;
  std::call_once(ranked_, [&] { popular_ = rank_(); });
  FillWithPopular(*popular_, user, scale_, rule_, limit_, chosen.items);
  return chosen;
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
  ItemChooser chooser(options, contents.ratings->scale,
                      [&] { return Popular(contents, options.filter, cancellation); });
  std::vector<Recommendations> results(users.count);
  const auto choose = [&](size_t user, const SparseQuery& query, Search search) {
    results[user] = chooser.Choose(query.ratings, RatersOf(std::move(search.hits)));
  };
  RETURN_IF_ERROR(searcher_.SearchSparse(contents, users, hidden, NeighborSearch(options), cancellation, choose));
  return results;
}

}  // namespace robustnn
