#ifndef ROBUSTNN_TESTS_BENCH_RIVALS_BLAS_H_
#define ROBUSTNN_TESTS_BENCH_RIVALS_BLAS_H_

#include "tests/bench/judge.h"

namespace robustnn::bench {

// Measures the best that a batch can do with stock parts: outliers replaced by the median, all
// queries in one L2 matrix product, then re-ranking by the trimmed distance.
void MeasureBlas(const Workload& workload, const Judge& judge);

}  // namespace robustnn::bench

#endif  // ROBUSTNN_TESTS_BENCH_RIVALS_BLAS_H_
