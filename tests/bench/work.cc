#include "tests/bench/work.h"

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "core/runtime/status_macros.h"
#include "tests/bench/engine.h"
#include "tests/bench/judge.h"
#include "tests/bench/measure.h"

namespace robustnn::bench {
namespace {

double Evaluated(const Collection& collection) {
  const Evaluations evaluations = collection.Describe().evaluations;
  return static_cast<double>(evaluations.embedding + evaluations.capped + evaluations.exact);
}

void MeasureSearches(const Collection& collection, const Workload& workload, const Judge& judge,
                     SearchOptions options) {
  const std::string name = workload.folder.filename().string() + (options.exact ? " exact" : " default");
  const size_t count = options.exact ? std::min(kExactQueries, workload.queries.rows) : workload.queries.rows;
  double searches = 0;
  double scans = 0;
  const auto search = [&](size_t query) {
    const DistanceShape shape = workload.ShapeOf(query);
    if (shape.weights != nullptr)
      options.distance.weights.values.assign(shape.weights, shape.weights + shape.dimension);
    const std::vector<SearchResult> results =
        SearchOrThrow(collection, workload.queries.View().Rows(query, 1), options);
    ++searches;
    scans += results.front().exact;
    return ToHits(results.front());
  };
  const double before = Evaluated(collection);
  Measure(judge, name, {.run = OneAtATime(count, search)});
  PrintFigure(name + " evaluations", (Evaluated(collection) - before) / searches);
  PrintFigure(name + " scanned", scans / searches);
}

absl::Status MeasureDefaultAndExact(const Collection& collection, const Workload& workload, const Distance& changes) {
  ASSIGN_OR_RETURN(const Judge judge, Judge::Load(workload));
  for (const bool exact : {false, true}) {
    MeasureSearches(collection, workload, judge,
                    {.limit = static_cast<uint32_t>(workload.limit), .distance = changes, .exact = exact});
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status MeasureWork(const Collection& collection, const Workload& workload) {
  RETURN_IF_ERROR(MeasureDefaultAndExact(collection, workload, {}));
  const std::filesystem::path overrides = workload.folder / "overrides";
  if (!std::filesystem::exists(overrides)) return absl::OkStatus();
  for (const std::filesystem::directory_entry& folder : std::filesystem::directory_iterator(overrides)) {
    ASSIGN_OR_RETURN(const Workload changed, Workload::Load(folder.path()));
    RETURN_IF_ERROR(MeasureDefaultAndExact(collection, changed, DistanceOf(changed)));
  }
  return absl::OkStatus();
}

}  // namespace robustnn::bench
