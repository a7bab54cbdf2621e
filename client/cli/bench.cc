#include "client/cli/bench.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "client/cli/batches.h"
#include "client/cli/latencies.h"
#include "client/cli/load.h"
#include "client/cli/progress.h"
#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"
#include "fmt/core.h"

namespace robustnn::cli {
namespace {

// Each call in flight holds a thread.
constexpr size_t kMostConcurrency = 1024;
// Each scheduled call's latency is kept.
constexpr double kMostCalls = 5e7;
constexpr size_t kEmptyCalls = 200;
constexpr uint32_t kIdsPerPage = 20'000;
// A run that falls below this share of its rate has not kept it.
constexpr double kKeptShare = 0.95;

// The queries of a run, and how to send a call's worth of them from `first` on.
struct Queries {
  size_t count = 0;
  std::function<absl::Status(size_t first)> send;
};

size_t SampleSize(const BenchCommand& command) { return std::max(command.sample, command.batch); }

// Evenly spaced over the order of the ids.
absl::StatusOr<std::vector<std::string>> SampleIds(const BenchCommand& command, const client::Client& client,
                                                   size_t points) {
  v1::ScrollRequest request;
  request.set_collection(command.collection);
  request.set_limit(kIdsPerPage);
  request.mutable_options()->set_omit_vectors(true);
  request.mutable_options()->set_omit_payloads(true);
  const size_t wanted = std::min(SampleSize(command), points);
  std::vector<std::string> ids;
  Progress progress("Sampling ids");
  for (size_t seen = 0; ids.size() < wanted;) {
    ASSIGN_OR_RETURN(const v1::ScrollResponse page, client.Scroll(request));
    for (const v1::Point& point : page.points()) {
      if (seen++ == ids.size() * points / wanted && ids.size() < wanted) ids.push_back(point.id());
    }
    if (page.next().empty()) break;
    request.set_after(page.next());
    progress.Update(seen, points);
  }
  return ids;
}

Queries SearchesById(const BenchCommand& command, const client::Client& client, std::vector<std::string> sample) {
  return {sample.size(), [&, ids = std::move(sample)](size_t first) {
            if (command.batch == 1) return client.SearchById(command.collection, ids[first], command.options).status();
            const auto batch = std::span(ids).subspan(first, command.batch);
            return client.SearchBatchById(command.collection, batch, command.options).status();
          }};
}

Queries Recommendations(const BenchCommand& command, const client::Client& client, std::vector<std::string> sample) {
  v1::RecommendOptions options;
  if (command.options.has_limit()) options.set_limit(command.options.limit());
  if (command.options.has_filter()) *options.mutable_filter() = command.options.filter();
  *options.mutable_distance() = command.options.distance();
  return {sample.size(), [&, options, ids = std::move(sample)](size_t first) {
            if (command.batch == 1) return client.RecommendById(command.collection, ids[first], options).status();
            const auto batch = std::span(ids).subspan(first, command.batch);
            return client.RecommendBatchById(command.collection, batch, options).status();
          }};
}

absl::StatusOr<Queries> SearchesFromFile(const BenchCommand& command, const client::Client& client) {
  ASSIGN_OR_RETURN(const std::unique_ptr<files::VectorReader> reader, OpenQueries(command.queries));
  ASSIGN_OR_RETURN(files::VectorBatch sample, ReadEvenSample(*reader, SampleSize(command)));
  return Queries{sample.rows(), [&, rows = std::move(sample)](size_t first) {
                   const client::Vectors batch = View(rows).Slice(first, command.batch);
                   if (command.batch == 1) return client.Search(command.collection, batch, command.options).status();
                   return client.SearchBatch(command.collection, batch, command.options).status();
                 }};
}

// Whether the command asks for anything that a recommendation has no place for.
bool OnlyForSearch(const BenchCommand& command) {
  v1::SearchOptions rest = command.options;
  rest.clear_limit();
  rest.clear_filter();
  rest.clear_distance();
  return !command.queries.file.empty() || rest.ByteSizeLong() > 0;
}

absl::StatusOr<Queries> ChooseQueries(const BenchCommand& command, const client::Client& client) {
  ASSIGN_OR_RETURN(const v1::Collection state, client.DescribeCollection(command.collection));
  if (state.points() == 0) return Invalid("collection '{}' has no points to find", command.collection);
  if (state.indexing()) Note("The collection is still being indexed, so these figures will change.");
  const bool sparse = IsSparse(state.settings());
  if (sparse && OnlyForSearch(command)) {
    return Invalid(
        "collection '{}' is sparse, so bench recommends to its stored users; it takes no FILE, and of the search "
        "flags only --limit, --filter and those of the distance",
        command.collection);
  }
  if (!command.queries.file.empty()) return SearchesFromFile(command, client);
  ASSIGN_OR_RETURN(std::vector<std::string> ids, SampleIds(command, client, state.points()));
  return sparse ? Recommendations(command, client, std::move(ids)) : SearchesById(command, client, std::move(ids));
}

absl::StatusOr<Load> PrepareLoad(const BenchCommand& command, const client::Client& client) {
  if (command.concurrency > kMostConcurrency) {
    return Invalid("--concurrency is {}, but must be at most {}", command.concurrency, kMostConcurrency);
  }
  if (command.rate == 0) return Invalid("--rate is {}, but must be above 0", *command.rate);
  ASSIGN_OR_RETURN(Queries queries, ChooseQueries(command, client));
  const size_t batches = queries.count / command.batch;
  if (batches == 0) {
    return Invalid("--batch is {}, but there {}", command.batch,
                   queries.count == 1 ? "is only 1 query" : fmt::format("are only {} queries", queries.count));
  }
  // A mistake in the flags is better told at once than counted.
  if (absl::Status trial = queries.send(0); !trial.ok() && !absl::IsResourceExhausted(trial)) return trial;
  return Load{.call = [&, batches,
                       send = std::move(queries.send)](size_t call) { return send((call % batches) * command.batch); },
              .concurrency = command.concurrency,
              .seconds = std::chrono::duration<double>(command.duration).count()};
}

absl::StatusOr<Latencies> TimeEmptyCalls(const client::Client& client) {
  std::vector<double> seconds;
  const auto first = std::chrono::steady_clock::now();
  // A distant server gets fewer.
  while (seconds.empty() || (seconds.size() < kEmptyCalls && SecondsSince(first) < 1)) {
    const auto start = std::chrono::steady_clock::now();
    RETURN_IF_ERROR(client.DescribeServer().status());
    seconds.push_back(SecondsSince(start));
  }
  return Latencies(std::move(seconds));
}

// Tells of a phase's failures, and fails if it has nothing else.
absl::Status ReportFailures(const LoadOutcome& outcome) {
  if (outcome.answered == 0) return outcome.first_failure;
  if (outcome.failed > 0) {
    Note(fmt::format("{} of {} calls failed, {} of them refused. For example: {}", outcome.failed,
                     outcome.failed + outcome.answered, outcome.refused, std::string(outcome.first_failure.message())));
  }
  return absl::OkStatus();
}

absl::StatusOr<LoadOutcome> MeasureThroughput(const Load& load) {
  Note(fmt::format("Finding the throughput for {} s, with {} at a time.", load.seconds,
                   Counted(load.concurrency, "call", "calls")));
  LoadOutcome outcome = RunClosedLoop(load);
  RETURN_IF_ERROR(ReportFailures(outcome));
  return outcome;
}

absl::StatusOr<LoadOutcome> MeasureLatency(const Load& load, double rate, double batch) {
  const double calls = load.seconds * rate / batch;
  if (calls > kMostCalls) {
    return Invalid("the run would make {:.0f} calls, but may make at most {:.0f}; lower --rate or --seconds", calls,
                   kMostCalls);
  }
  Note(fmt::format("Sending {:.6g} queries a second for {} s.", rate, load.seconds));
  LoadOutcome outcome = RunOnSchedule(load, rate / batch);
  RETURN_IF_ERROR(ReportFailures(outcome));
  if (const double achieved = outcome.CallsPerSecond() * batch; achieved < kKeptShare * rate) {
    Note(
        fmt::format("The rate was not kept: {:.6g} queries a second were answered. Lower --rate, or raise "
                    "--concurrency if the server has room.",
                    achieved));
  }
  if (outcome.unsent > 0) {
    Note(fmt::format("{} never sent, so the true latencies are longer still.",
                     Counted(outcome.unsent, "call was", "calls were")));
  }
  return outcome;
}

}  // namespace

absl::Status Run(const BenchCommand& command, const client::Client& client, const Output& output) {
  ASSIGN_OR_RETURN(const Load load, PrepareLoad(command, client));
  ASSIGN_OR_RETURN(const Latencies empty_calls, TimeEmptyCalls(client));
  const double batch = command.batch;
  double throughput = 0;
  uint64_t errors = 0;
  if (!command.rate) {
    ASSIGN_OR_RETURN(const LoadOutcome closed, MeasureThroughput(load));
    throughput = closed.CallsPerSecond() * batch;
    errors = closed.failed;
  }
  const double rate = command.rate.value_or(throughput / 2);
  ASSIGN_OR_RETURN(LoadOutcome scheduled, MeasureLatency(load, rate, batch));
  const Latencies latencies(std::move(scheduled.latencies));
  return PrintRecord(output, {
                                 {"queries_per_second", ValueIf(!command.rate, throughput)},
                                 {"rate", rate},
                                 {"achieved_rate", scheduled.CallsPerSecond() * batch},
                                 {"latency_p50_ms", latencies.PercentileMs(50)},
                                 {"latency_p99_ms", latencies.PercentileMs(99)},
                                 {"latency_max_ms", latencies.PercentileMs(100)},
                                 {"errors", errors + scheduled.failed},
                                 {"empty_call_ms", empty_calls.PercentileMs(50)},
                             });
}

}  // namespace robustnn::cli
