#ifndef ROBUSTNN_TESTS_BENCH_RIVALS_FAISS_H_
#define ROBUSTNN_TESTS_BENCH_RIVALS_FAISS_H_

#include <string>

#include "tests/bench/judge.h"
#include "tests/bench/measure.h"
#include "tests/bench/workload.h"

namespace robustnn::bench {

// Faiss, over-fetching and then re-ranking by the trimmed distance.

// Its flat index under the workload's p, one query at a time and as one batch.
void MeasureFaissFlat(const Workload& workload, const Judge& judge, BestRates& best);

// "faiss-l1" is its HNSW under L1. "faiss-sq8" is its HNSW under L2 on 8-bit codes, whose range leaves out
// the spikes. Each is cached in the workload's folder as NAME.faiss. Without `best`, it is only built.
void MeasureFaissGraph(const Workload& workload, const Judge& judge, const std::string& name, BestRates* best);

}  // namespace robustnn::bench

#endif  // ROBUSTNN_TESTS_BENCH_RIVALS_FAISS_H_
