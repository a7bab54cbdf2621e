#include "tests/bench/rivals/scan.h"

#include <fmt/format.h>

#include <cmath>
#include <cstdint>
#include <fstream>
#include <string>

#include "tests/bench/measure.h"

namespace robustnn::bench {
namespace {

Hits Scan(const Workload& workload, size_t query, DistanceFunction distance) {
  const void* target = workload.queries.Row(query);
  const VectorsView base = workload.base.View();
  const size_t limit = workload.limit;
  DistanceShape shape = workload.ShapeOf(query);
  Hits hits;
  for (size_t row = 0; row < base.count; ++row) {
    Offer(hits, limit, distance(target, base.Rows(row, 1).data, &shape), row);
    if (hits.size() == limit) shape.reach = hits.back().first;
  }
  return hits;
}

Measurement MeasureScan(const Workload& workload, const Judge& judge, const char* name, size_t count,
                        DistanceFunction distance) {
  const auto search = [&](size_t query) { return Scan(workload, query, distance); };
  return Measure(judge, name, {.run = OneAtATime(count, search)});
}

}  // namespace

void WriteTruth(const Workload& workload) {
  std::string text;
  for (size_t query = 0; query < workload.queries.rows; ++query) {
    const double last = Scan(workload, query, workload.trimmed).back().first;
    text += fmt::format("{:.9g}\n", std::pow(last, 1.0 / workload.p));
  }
  std::ofstream(workload.TruthFile()) << text;
}

double MeasureBruteForce(const Workload& workload, const Judge& judge) {
  return MeasureScan(workload, judge, "trimmed scan", 20, workload.trimmed).rate;
}

void MeasureScans(const Workload& workload, const Judge& judge, BestRates& best) {
  best.fill(MeasureBruteForce(workload, judge));
  Raise(best, MeasureScan(workload, judge, "plain scan", 50,
                          ReferenceDistance(DistanceForm::kPlain, workload.base.type, workload.p)));
}

}  // namespace robustnn::bench
