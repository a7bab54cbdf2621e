#ifndef ROBUSTNN_SERVER_CLUSTER_SHARDED_COLLECTION_H_
#define ROBUSTNN_SERVER_CLUSTER_SHARDED_COLLECTION_H_

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/collection/collection.h"
#include "server/cluster/scatter.h"
#include "server/handlers.h"

namespace robustnn::server {

// The reads of Collection over all shards, with the same answers. Options come in two forms: the engine's, for
// merging, and the request's, for the shards. For one call, which must have a `scatter`.
class ShardedCollection {
 public:
  // `own` is this node's shard of the collection that the caller calls `name`. All must outlive this.
  ShardedCollection(const Call& call, const std::string& name, const Collection& own)
      : call_(call), scatter_(*call.scatter), name_(name), own_(own) {}

  absl::StatusOr<FoundPoints> Get(std::span<const std::string> ids, ReadOptions read,
                                  Scatter::Need need = Scatter::Need::kAsAllowed) const;
  absl::StatusOr<size_t> Count(const v1::CountRequest& request) const;
  absl::StatusOr<Page> Scroll(const v1::ScrollRequest& request, const ScrollOptions& options) const;

  // These two are for the stored points `ids` or, if there are none, for the vectors.
  absl::StatusOr<std::vector<SearchResult>> Search(VectorsView queries, std::span<const std::string> ids,
                                                   const SearchOptions& options, const v1::SearchOptions& wire) const;
  absl::StatusOr<std::vector<Recommendations>> Recommend(VectorsView users, std::span<const std::string> ids,
                                                         const RecommendOptions& options,
                                                         const v1::RecommendOptions& wire) const;

  absl::StatusOr<RatingSummary> Summary() const;

 private:
  struct Ratings {
    RatingTally tally;
    // The most rated first.
    std::vector<ItemTotal> totals;
  };

  v1::AskShardRequest Question() const;
  absl::StatusOr<Ratings> AskRatings(const v1::ShardRatingsQuestion& wanted) const;
  // The vectors of `ids`, which `fetched` then holds, or with no ids the `given` ones, checked.
  absl::StatusOr<VectorsView> VectorsFor(VectorsView given, std::span<const std::string> ids,
                                         PointBatch& fetched) const;
  // Fills in the queries of `question`, a search.
  absl::StatusOr<std::vector<SearchResult>> Nearest(v1::AskShardRequest& question, VectorsView queries,
                                                    std::span<const std::string> hidden, size_t limit) const;
  // Fetches the ratings of the users' neighbours, and appends what `chooser` makes of them.
  absl::Status Choose(VectorsView users, std::span<const SearchResult> nearest, ItemChooser& chooser,
                      std::vector<Recommendations>& out) const;

  const Call& call_;
  Scatter& scatter_;
  const std::string& name_;
  const Collection& own_;
};

// `collections` describe this node's shard, and then all shards.
absl::Status AddOtherShards(const Call& call, const std::vector<v1::Collection*>& collections);

// Each shard deletes its own points that match the filter. Returns how many there were.
absl::StatusOr<size_t> DeleteFromShards(Scatter& scatter, const v1::DeleteRequest& request);

absl::Status TuneShards(Scatter& scatter, const v1::TuneRequest& request, v1::TuneResponse& response);

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_CLUSTER_SHARDED_COLLECTION_H_
