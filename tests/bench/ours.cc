// robustnn's engine, in process, on one thread. It always reports the build's time and memory.
//
//   exact       exact search, one query at a time and as one batch
//   untuned     the same for searches with the default options
//   embeddings  the embeddings alone, widened until they reach the wanted recall
//   graph       the whole graph alone, likewise
//   tuned       as `untuned`, after Tune on queries other than the timed ones

#include <fmt/format.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/collection/catalog.h"
#include "core/collection/collection.h"
#include "core/collection/limits.h"
#include "core/runtime/status_macros.h"
#include "tests/bench/command_line.h"
#include "tests/bench/judge.h"
#include "tests/bench/measure.h"

namespace robustnn::bench {
namespace {

constexpr size_t kBatchBytes = 4 << 20;
constexpr size_t kExactQueries = 200;

double ResidentBytes() {
  double mapped_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

absl::Status AddAll(Collection& collection, VectorsView base) {
  const size_t batch_rows = kBatchBytes / base.row_bytes();
  for (size_t first = 0; first < base.count; first += batch_rows) {
    const VectorsView batch = base.Rows(first, std::min(batch_rows, base.count - first));
    std::vector<std::string> ids(batch.count);
    for (size_t i = 0; i < batch.count; ++i) ids[i] = std::to_string(first + i);
    RETURN_IF_ERROR(collection.Add(std::move(ids), batch));
  }
  return absl::OkStatus();
}

absl::Status MeasureBuild(Collection& collection, const Matrix& base) {
  // Memory freed while loading would otherwise be reused without showing as growth.
  malloc_trim(0);
  const double resident_before = ResidentBytes();
  const double start = CpuSeconds();
  RETURN_IF_ERROR(AddAll(collection, base.View()));
  collection.WaitUntilIndexed();
  const double seconds = CpuSeconds() - start;
  const CollectionInfo info = collection.Describe();
  if (!info.indexing_error.empty()) return absl::InternalError(info.indexing_error);
  PrintFigure("build seconds", seconds);
  PrintFigure("resident bytes", ResidentBytes() - resident_before);
  PrintFigure("described bytes", static_cast<double>(info.memory_bytes));
  PrintFigure("raw bytes", static_cast<double>(base.bytes.size()));
  PrintFigure("points", static_cast<double>(info.points));
  PrintFigure("segments", static_cast<double>(info.segments));
  PrintFigure("embeddings", static_cast<double>(info.embeddings));
  return absl::OkStatus();
}

Hits ToHits(const SearchResult& result) {
  Hits hits;
  hits.reserve(result.neighbors.size());
  for (const auto& [id, distance] : result.neighbors) {
    size_t row = 0;
    std::from_chars(id.data(), id.data() + id.size(), row);
    hits.emplace_back(distance, row);
  }
  return hits;
}

std::string Describe(const MeasuredPlan& measured) {
  const auto& [effort, scan] = measured.plan;
  if (!effort) return "scan";
  std::string text =
      fmt::format("embeddings={} embedding_width={} walk_width={} walk_margin={:.3f}",
                  effort->embeddings == Effort::kAllEmbeddings ? "all" : std::to_string(effort->embeddings),
                  effort->embedding_width, effort->walk_width, effort->walk_margin);
  if (effort->stop_distance) text += fmt::format(" stop_distance={:.4g}", *effort->stop_distance);
  if (scan) text += fmt::format(" scanned={:.3f}", measured.scanned);
  return text;
}

class EngineSearches {
 public:
  EngineSearches(const Workload& workload, const Judge& judge, Collection& collection)
      : workload_(workload), judge_(judge), collection_(collection), limit_(static_cast<uint32_t>(workload.limit)) {}

  // Returns the rate one at a time.
  double MeasureExact() const { return MeasureBothWays("exact", "", {.limit = limit_, .exact = true}, kExactQueries); }

  void MeasureDefault(const std::string& name, const std::string& setting) const {
    MeasureBothWays(name, setting, {.limit = limit_}, workload_.queries.rows);
  }

  // Widens the field `width` of `effort`. It starts at the limit, since the engine scans when the
  // index finds too few points.
  void SweepEffort(const std::string& name, Effort effort, uint32_t Effort::* width, double slowest) const {
    const auto trial = [&](size_t value) {
      effort.*width = static_cast<uint32_t>(value);
      return Trial{.setting = fmt::format("width={}", value),
                   .run = Singly({.limit = limit_, .effort = effort}, QueriesAtWidth(workload_, value))};
    };
    Sweep(judge_, name, {.first = limit_, .last = std::min(limits::kWidth, workload_.base.rows), .trial = trial},
          slowest);
  }

  absl::Status MeasureTuned() {
    const double start = CpuSeconds();
    ASSIGN_OR_RETURN(const auto segments, collection_.Tune(workload_.tune.View(), {.limit = limit_}));
    PrintFigure("tune seconds", CpuSeconds() - start);
    std::vector<std::string> plans;
    plans.reserve(segments.size());
    for (const TunedSegment& segment : segments) plans.push_back(Describe(segment.after));
    MeasureDefault("tuned", fmt::format("{}", fmt::join(plans, "; ")));
    return absl::OkStatus();
  }

 private:
  std::vector<SearchResult> Search(VectorsView queries, const SearchOptions& options) const {
    absl::StatusOr<std::vector<SearchResult>> results = collection_.Search(queries, options);
    if (!results.ok()) throw std::runtime_error(results.status().ToString());
    return *std::move(results);
  }

  std::function<Answers()> Singly(const SearchOptions& options, size_t count) const {
    return OneAtATime(count, [this, options](size_t query) {
      return ToHits(Search(workload_.queries.View().Rows(query, 1), options).front());
    });
  }

  double MeasureBothWays(const std::string& name, const std::string& setting, const SearchOptions& options,
                         size_t single_queries) const {
    const auto as_batch = [&] {
      Answers answers;
      for (const SearchResult& result : Search(workload_.queries.View(), options)) answers.push_back(ToHits(result));
      return answers;
    };
    const Measurement single = Measure(judge_, name, {.setting = setting, .run = Singly(options, single_queries)});
    Measure(judge_, name + " batch", {.setting = setting, .run = as_batch});
    return single.rate;
  }

  const Workload& workload_;
  const Judge& judge_;
  Collection& collection_;
  uint32_t limit_;
};

absl::Status MeasureOurs(const Workload& workload, const Sections& sections) {
  ASSIGN_OR_RETURN(const Judge judge, Judge::Load(workload));
  Catalog catalog({.threads = 1});
  const CollectionSettings settings{
      .dimension = workload.base.dimension,
      .element_type = workload.base.type,
      .distance = {.p = workload.p, .ignore = static_cast<uint32_t>(workload.shape.ignore)}};
  ASSIGN_OR_RETURN(const auto collection, catalog.Create("bench", settings));
  RETURN_IF_ERROR(MeasureBuild(*collection, workload.base));

  EngineSearches searches(workload, judge, *collection);
  const bool needs_exact = sections.contains("exact") || sections.contains("embeddings") || sections.contains("graph");
  // Nobody would use an index this much slower than the exact scan.
  const double slowest = needs_exact ? searches.MeasureExact() / 3 : 0;
  if (sections.contains("untuned")) searches.MeasureDefault("untuned", "");
  if (sections.contains("embeddings")) {
    searches.SweepEffort("embeddings", {.walk_width = 0}, &Effort::embedding_width, slowest);
  }
  if (sections.contains("graph")) searches.SweepEffort("graph", {.embeddings = 0}, &Effort::walk_width, slowest);
  // Last, since it changes what later searches do.
  return sections.contains("tuned") ? searches.MeasureTuned() : absl::OkStatus();
}

}  // namespace
}  // namespace robustnn::bench

int main(int argc, char** argv) {
  return robustnn::bench::RunSections({argv, argv + argc}, {"exact", "untuned", "embeddings", "graph", "tuned"},
                                      robustnn::bench::MeasureOurs);
}
