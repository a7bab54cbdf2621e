// What a careful engineer would build without robustnn, timed on one core.
//
//   truth    only write the truth file, which any section does if it is absent
//   scan     the trimmed distance to every row, and a plain Lp scan
//   blas     one matrix product for all queries, then re-ranking
//   l1, l2   hnswlib under that metric, over-fetching, then re-ranking
//   trimmed  hnswlib built and searched with the trimmed distance as a custom space
//   faiss-flat, faiss-l1, faiss-sq8  Faiss's indexes, over-fetching, then re-ranking
//   hnswlib  only if named: stock hnswlib under L2, for the clean workloads
//   build    only if named: builds the graphs of the other sections, and searches none
//   brute    only if named: the workload's own distance to every row, whatever its form

#include <filesystem>

#include "core/runtime/status_macros.h"
#include "tests/bench/command_line.h"
#include "tests/bench/judge.h"
#include "tests/bench/rivals/blas.h"
#include "tests/bench/rivals/faiss.h"
#include "tests/bench/rivals/graph.h"
#include "tests/bench/rivals/scan.h"

namespace robustnn::bench {
namespace {

absl::Status MeasureRivals(const Workload& workload, const Sections& sections) {
  if (!std::filesystem::exists(workload.TruthFile())) WriteTruth(workload);
  ASSIGN_OR_RETURN(const Judge judge, Judge::Load(workload));
  BestRates best = {};
  BestRates* const searched = sections.contains("build") ? nullptr : &best;
  if (sections.contains("scan")) MeasureScans(workload, judge, best);
  if (sections.contains("blas")) MeasureBlas(workload, judge);
  if (sections.contains("brute")) MeasureBruteForce(workload, judge);
  const auto plain = [&](double p) { return ReferenceDistance(DistanceForm::kPlain, workload.base.type, p); };
  // The likeliest winner goes first, so that the others give up sooner.
  for (const GraphRival& rival : {
           GraphRival{.name = "trimmed", .distance = workload.trimmed},
           GraphRival{.name = "l1", .distance = plain(1), .fetch_divisors = {1, 2, 4}},
           GraphRival{.name = "l2", .distance = plain(2), .fetch_divisors = {1, 2, 4}},
       }) {
    if (sections.contains(rival.name)) MeasureGraph(workload, judge, rival, searched);
  }
  if (sections.contains("hnswlib")) MeasureStockGraph(workload, judge, searched);
  for (const char* name : {"faiss-l1", "faiss-sq8"}) {
    if (sections.contains(name)) MeasureFaissGraph(workload, judge, name, searched);
  }
  if (sections.contains("faiss-flat")) MeasureFaissFlat(workload, judge, best);
  return absl::OkStatus();
}

}  // namespace
}  // namespace robustnn::bench

int main(int argc, char** argv) {
  return robustnn::bench::RunSections(
      {argv, argv + argc}, {"truth", "scan", "blas", "l1", "l2", "trimmed", "faiss-flat", "faiss-l1", "faiss-sq8"},
      {"brute", "build", "hnswlib"}, robustnn::bench::MeasureRivals);
}
