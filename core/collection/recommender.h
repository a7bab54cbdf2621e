#ifndef ROBUSTNN_CORE_COLLECTION_RECOMMENDER_H_
#define ROBUSTNN_CORE_COLLECTION_RECOMMENDER_H_

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/collection/contents.h"
#include "core/collection/schema.h"
#include "core/collection/searcher.h"
#include "core/sparse/pooling.h"
#include "core/sparse/popularity.h"
#include "core/sparse/recommendation.h"

namespace robustnn {

// proto/robustnn/v1/recommend.proto describes each field.
struct RecommendOptions {
  uint32_t limit = 10;
  uint32_t neighbors = 100;
  Distance distance;
  std::optional<Filter> filter;
  std::optional<std::vector<std::string>> allow;
  std::vector<std::string> exclude;
};

absl::Status CheckRecommend(size_t users, const RecommendOptions& options, const CollectionSettings& settings);

using Ranking = std::shared_ptr<const std::vector<ItemTotal>>;

// The search for a user's neighbours.
SearchOptions NeighborSearch(const RecommendOptions& options);

// Turns the neighbours of each user of one call into items. Thread-safe.
class ItemChooser {
 public:
  // `options` must outlive it. `rank` is called once, and only if the neighbours of some user leave room.
  ItemChooser(const RecommendOptions& options, RatingScale scale, std::function<Ranking()> rank);

  // `neighbors` has the nearest first.
  Recommendations Choose(std::span<const Rating> user, std::span<const Rater> neighbors);

 private:
  const ItemRule rule_;
  const size_t limit_;
  const RatingScale scale_;
  const std::function<Ranking()> rank_;
  std::once_flag ranked_;
  Ranking popular_;
};

// Recommends from one collection. Thread-safe.
class Recommender {
 public:
  // `searcher` must outlive it.
  explicit Recommender(const Searcher& searcher) : searcher_(searcher) {}

  // `hidden` is empty, or has the place of each user. The arguments have been checked.
  absl::StatusOr<std::vector<Recommendations>> Recommend(const Contents& contents, VectorsView users,
                                                         std::span<const Place> hidden, const RecommendOptions& options,
                                                         const Cancellation& cancellation) const;

  // The items of the users that match, the most rated first. Without a filter, a long ranking is kept through
  // writes for twenty times as long as it took to make.
  Ranking Popular(const Contents& contents, const std::optional<Filter>& filter = {},
                  const Cancellation& cancellation = {}) const;

 private:
  const Searcher& searcher_;

  mutable std::mutex mutex_;
  mutable Ranking ranking_;
  mutable std::weak_ptr<const RatingState> ranked_;
  mutable Clock::time_point kept_until_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_RECOMMENDER_H_
