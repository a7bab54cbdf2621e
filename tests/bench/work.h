#ifndef ROBUSTNN_TESTS_BENCH_WORK_H_
#define ROBUSTNN_TESTS_BENCH_WORK_H_

#include "absl/status/status.h"
#include "core/collection/collection.h"
#include "tests/bench/workload.h"

namespace robustnn::bench {

// Measures default and exact searches, and the work that they do, on a collection built for
// `workload`. Then does the same for each workload in its folder `overrides`, which must have the
// same points, passing that one's distance with every search. Each result's name starts with that
// of its workload's folder.
absl::Status MeasureWork(const Collection& collection, const Workload& workload);

}  // namespace robustnn::bench

#endif  // ROBUSTNN_TESTS_BENCH_WORK_H_
