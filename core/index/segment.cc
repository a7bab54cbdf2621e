#include "core/index/segment.h"

#include "core/index/index_search.h"
#include "core/index/scan.h"

namespace robustnn {

void Segment::Run(const Plan& plan, std::span<Search> searches, const Execution& execution) const {
  std::vector<Search*> unanswered = Pointers(searches);
  if (index && plan.effort) {
    execution.workers.ForEach(searches.size(), [&](size_t i) {
      if (execution.cancellation.Requested() || SearchIndex(*points, *index, plan, searches[i], execution)) {
        unanswered[i] = nullptr;
      }
    });
    std::erase(unanswered, nullptr);
  }
  Scan(*points, unanswered, execution);
}

}  // namespace robustnn
