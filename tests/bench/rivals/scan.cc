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
  Hits hits;
  for (size_t row = 0; row < base.count; ++row) {
    Offer(hits, limit, distance(target, base.Rows(row, 1).data, &workload.shape), row);
  }
  return hits;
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

double MeasureScans(const Workload& workload, const Judge& judge) {
  const auto measure = [&](const char* name, size_t count, DistanceFunction distance) {
    const auto search = [&](size_t query) { return Scan(workload, query, distance); };
    return Measure(judge, name, {.run = OneAtATime(count, search)});
  };
  const Measurement trimmed = measure("trimmed scan", 20, workload.trimmed);
  const Measurement plain = measure("plain scan", 50, PlainDistance(workload.base.type, workload.p));
  return std::max(trimmed.rate, plain.recall >= kWantedRecall ? plain.rate : 0);
}

}  // namespace robustnn::bench
