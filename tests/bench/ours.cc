// robustnn's engine, in process, on one thread. It always reports the build's time and memory.
//
//   exact       exact search, one query at a time and as one batch, and the memory bandwidth
//   untuned     the same for searches with the default options
//   tuned       as `untuned`, after Tune on queries other than the timed ones
//   curve       tuned searches at lower recalls, for the plot
//   strict      as `tuned`, at recall 0.99
//
// Only if named:
//
//   embeddings  the embeddings alone, widened until they reach the wanted recall
//   graph       the whole graph alone, likewise
//   threads     a second build, with two threads
//   work        default and exact searches with their work, and those of any overrides

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/collection/catalog.h"
#include "core/collection/collection.h"
#include "core/collection/limits.h"
#include "core/distance/code_matrix.h"
#include "core/runtime/page_allocator.h"
#include "core/runtime/status_macros.h"
#include "tests/bench/command_line.h"
#include "tests/bench/engine.h"
#include "tests/bench/judge.h"
#include "tests/bench/measure.h"
#include "tests/bench/work.h"

namespace robustnn::bench {
namespace {

std::string Describe(const MeasuredPlan& measured) {
  const auto& effort = measured.plan.effort;
  if (!effort) return "scan";
  std::string text =
      fmt::format("embeddings={} embedding_width={} walk_width={} walk_margin={:.3f}",
                  effort->embeddings == Effort::kAllEmbeddings ? "all" : std::to_string(effort->embeddings),
                  effort->embedding_width, effort->walk_width, effort->walk_margin);
  if (effort->stop_distance) text += fmt::format(" stop_distance={:.4g}", *effort->stop_distance);
  if (measured.plan.scan) text += fmt::format(" scanned={:.3f}", measured.scanned);
  return text;
}

// How fast one thread can read, again and again, a buffer as large as the codes that a scan reads.
void MeasureBandwidth(const Matrix& base) {
  const PageVector<uint8_t> buffer(base.rows * CodeMatrix::StrideFor(base.dimension), 1);
  const uint8_t* volatile bytes = buffer.data();
  const double start = CpuSeconds();
  double passes = 0;
  do {
    // The C library picks the widest loads that the processor has.
    if (std::memchr(bytes, 0, buffer.size()) != nullptr) throw std::logic_error("the buffer was not read to its end");
    ++passes;
  } while (CpuSeconds() < start + 0.25);
  PrintFigure("streamed bytes a second", passes * static_cast<double>(buffer.size()) / (CpuSeconds() - start));
  PrintFigure("code bytes", static_cast<double>(buffer.size()));
}

class EngineSearches {
 public:
  EngineSearches(const Workload& workload, const Judge& judge, Collection& collection)
      : workload_(workload), judge_(judge), collection_(collection), limit_(static_cast<uint32_t>(workload.limit)) {}

  // Returns the rate one at a time.
  double MeasureExact() const {
    return MeasureBothWays("exact", "", {.limit = limit_, .exact = true},
                           std::min(kExactQueries, workload_.queries.rows));
  }

  void MeasureUntuned() const { MeasureBothWays("untuned", "", {.limit = limit_}, workload_.queries.rows); }

  // Widens the field `width` of `effort`. It starts at the limit, since the engine scans when the
  // index finds too few points.
  void SweepEffort(const std::string& name, Effort effort, uint32_t Effort::* width, double slowest) const {
    const auto trial = [&](size_t value) {
      effort.*width = static_cast<uint32_t>(value);
      return Trial{.setting = fmt::format("width={}", value),
                   .run = Singly({.limit = limit_, .effort = effort}, QueriesAtWidth(workload_, value))};
    };
    BestRates best = {slowest, slowest};
    Sweep(judge_, name, {.first = limit_, .last = std::min(limits::kWidth, workload_.base.rows), .trial = trial}, best);
  }

  absl::Status MeasureTuned(const std::string& name, std::optional<double> recall) {
    const SearchOptions options{.limit = limit_, .recall = recall};
    const double start = CpuSeconds();
    ASSIGN_OR_RETURN(const std::string plans, Tune(options));
    if (!recall) PrintFigure("tune seconds", CpuSeconds() - start);
    MeasureBothWays(name, plans, options, workload_.queries.rows);
    return absl::OkStatus();
  }

  absl::Status MeasureCurve() {
    for (const double recall : {0.8, 0.9}) {
      const SearchOptions options{.limit = limit_, .recall = recall};
      ASSIGN_OR_RETURN(const std::string plans, Tune(options));
      Measure(judge_, "curve", {.setting = plans, .run = Singly(options, workload_.queries.rows)});
    }
    return absl::OkStatus();
  }

 private:
  // Returns the segments' plans in words.
  absl::StatusOr<std::string> Tune(const SearchOptions& options) {
    ASSIGN_OR_RETURN(const auto segments, collection_.Tune(workload_.tune.View(), options));
    std::vector<std::string> plans;
    plans.reserve(segments.size());
    for (const TunedSegment& segment : segments) plans.push_back(Describe(segment.after));
    return fmt::format("{}", fmt::join(plans, "; "));
  }

  std::function<Answers()> Singly(const SearchOptions& options, size_t count) const {
    return OneAtATime(count, [this, options](size_t query) {
      return ToHits(SearchOrThrow(collection_, workload_.queries.View().Rows(query, 1), options).front());
    });
  }

  double MeasureBothWays(const std::string& name, const std::string& setting, const SearchOptions& options,
                         size_t single_queries) const {
    const auto as_batch = [&] {
      Answers answers;
      for (const SearchResult& result : SearchOrThrow(collection_, workload_.queries.View(), options))
        answers.push_back(ToHits(result));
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
  ASSIGN_OR_RETURN(const auto collection, MeasureBuild(catalog, workload));
  if (sections.contains("work")) RETURN_IF_ERROR(MeasureWork(*collection, workload));

  EngineSearches searches(workload, judge, *collection);
  const bool needs_exact = sections.contains("exact") || sections.contains("embeddings") || sections.contains("graph");
  // Nobody would use an index this much slower than the exact scan.
  const double slowest = needs_exact ? searches.MeasureExact() / 3 : 0;
  if (sections.contains("exact")) MeasureBandwidth(workload.base);
  if (sections.contains("untuned")) searches.MeasureUntuned();
  if (sections.contains("embeddings")) {
    searches.SweepEffort("embeddings", {.walk_width = 0}, &Effort::embedding_width, slowest);
  }
  if (sections.contains("graph")) searches.SweepEffort("graph", {.embeddings = 0}, &Effort::walk_width, slowest);
  // After the other searches, since tuning changes what they do.
  if (sections.contains("tuned")) RETURN_IF_ERROR(searches.MeasureTuned("tuned", std::nullopt));
  if (sections.contains("curve")) RETURN_IF_ERROR(searches.MeasureCurve());
  if (sections.contains("strict")) RETURN_IF_ERROR(searches.MeasureTuned("strict", kReportedRecalls.back()));
  return sections.contains("threads") ? MeasureParallelBuild(workload) : absl::OkStatus();
}

}  // namespace
}  // namespace robustnn::bench

int main(int argc, char** argv) {
  return robustnn::bench::RunSections({argv, argv + argc}, {"exact", "untuned", "tuned", "curve", "strict"},
                                      {"embeddings", "graph", "threads", "work"}, robustnn::bench::MeasureOurs);
}
