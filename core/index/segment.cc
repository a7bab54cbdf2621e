#include "core/index/segment.h"

#include "core/index/index_search.h"
#include "core/index/scan.h"
#include "core/records/matching.h"

namespace robustnn {

size_t Segment::embeddings() const {
  if (guaranteed) return guaranteed->embeddings();
  return index ? index->embeddings.size() : 0;
}

size_t Segment::MemoryBytes() const {
  return points->MemoryBytes() + (index ? index->MemoryBytes() : 0) + (guaranteed ? guaranteed->MemoryBytes() : 0);
}

std::shared_ptr<const RowMask> Segment::Matching(const std::optional<Filter>& filter,
                                                 const Cancellation& cancellation) const {
  if (!filter) return live;
  RowSet matching = MatchingRows(*filter, points->ids(), points->payloads(), cancellation);
  if (live) matching.Intersect(live->allowed());
  return std::make_shared<RowMask>(std::move(matching));
}

void Segment::Run(const Plan& plan, std::span<Search> searches, const Execution& execution) const {
  std::vector<Search*> unanswered = Pointers(searches);
  if (sealed() && plan.effort) {
    execution.workers.ForEach(searches.size(), [&](size_t i) {
      Search& search = searches[i];
      if (execution.cancellation.Requested() ||
          (index ? SearchIndex(*points, *index, plan, search, execution)
                 : guaranteed->Find(*points, plan.effort->embedding_width, search, execution))) {
        search.exact = false;
        unanswered[i] = nullptr;
      }
    });
    std::erase(unanswered, nullptr);
  }
  Scan(*points, unanswered, execution);
}

}  // namespace robustnn
