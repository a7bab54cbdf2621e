#include "core/collection/search_result.h"

#include <algorithm>
#include <iterator>
#include <tuple>
#include <utility>

#include "core/sparse/sparse_search.h"

namespace robustnn {

void MergeResult(SearchResult other, size_t limit, SearchResult& result) {
  std::vector<Neighbor>& all = result.neighbors;
  const auto middle = all.insert(all.end(), std::make_move_iterator(other.neighbors.begin()),
                                 std::make_move_iterator(other.neighbors.end()));
  std::ranges::inplace_merge(all, middle, [](const Neighbor& a, const Neighbor& b) {
    return std::tie(a.distance, a.untrimmed, a.id) < std::tie(b.distance, b.untrimmed, b.id);
  });
  all.resize(std::min(all.size(), limit));
  result.exact = result.exact && other.exact;
  result.ignore = other.ignore;
  result.budget = other.budget;
}

SearchResult Conclude(Search search, const SearchOptions& options, const Cancellation& cancellation,
                      std::span<const Rating> ratings) {
  const Query& query = *search.query;
  SearchResult result{.exact = search.exact, .ignore = query.ignore()};
  if (query.distance().costs) result.budget = query.distance().costs->given_budget();
  const std::vector<Hit> hits = std::move(search.hits).Sorted();
  result.neighbors.reserve(hits.size());
  std::vector<float> point(options.explain ? query.values().size() : 0);
  for (const Hit& hit : hits) {
    result.neighbors.push_back(
        {hit.points->id(hit.row), hit.score.distance, hit.score.overlap, hit.score.within_factor});
    result.neighbors.back().untrimmed = hit.score.untrimmed;
    if (options.with_payload) result.neighbors.back().payload = hit.points->payloads()[hit.row];
    if (!options.explain || cancellation.Requested()) continue;
    if (hit.points->sparse()) {
      ProjectRatings(*hit.points, hit.row, ratings, point.data());
    } else {
      hit.points->Vector(hit.row).CopyRow(0, point.data());
    }
    result.neighbors.back().dropped = query.Explain(point.data());
  }
  for (size_t i = 0; i < ratings.size() && options.explain; ++i) result.items.emplace_back(ratings[i].item);
  return result;
}

}  // namespace robustnn
