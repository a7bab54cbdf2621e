#ifndef ROBUSTNN_CORE_INDEX_SCAN_H_
#define ROBUSTNN_CORE_INDEX_SCAN_H_

#include <span>

#include "core/index/point_set.h"
#include "core/index/search.h"

namespace robustnn {

// The exact search: offers each search every point that the capped bound cannot rule out. The
// searches share each pass over memory, and idle workers share the job. They all have the same mask.
void Scan(const PointSet& points, std::span<Search* const> searches, const Execution& execution);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_SCAN_H_
