#include "core/index/segment.h"

#include "core/index/index_search.h"
#include "core/index/scan.h"

namespace robustnn {

size_t Segment::embeddings() const {
  if (guaranteed) return guaranteed->embeddings();
  return index ? index->embeddings.size() : 0;
}

size_t Segment::MemoryBytes() const {
  return points->MemoryBytes() + (index ? index->MemoryBytes() : 0) + (guaranteed ? guaranteed->MemoryBytes() : 0);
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
