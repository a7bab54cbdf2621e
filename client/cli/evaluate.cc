#include "client/cli/evaluate.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "client/cli/batches.h"
#include "client/cli/latencies.h"
#include "client/cli/progress.h"
#include "client/cli/recall.h"
#include "core/runtime/status_macros.h"
#include "fmt/core.h"

namespace robustnn::cli {
namespace {

constexpr size_t kQueriesPerBatch = 250;

// One pass over the queries.
struct Pass {
  v1::SearchBatchResponse results;
  // For each call.
  std::vector<double> seconds;

  double QueriesPerSecond() const { return results.counts_size() / std::reduce(seconds.begin(), seconds.end()); }
};

absl::StatusOr<Pass> SearchInBatches(std::string step, const client::Client& client, const std::string& collection,
                                     client::Vectors queries, const v1::SearchOptions& options) {
  Pass pass;
  Progress progress(std::move(step));
  for (size_t first = 0; first < queries.rows(); first += kQueriesPerBatch) {
    const auto start = std::chrono::steady_clock::now();
    auto response = client.SearchBatch(collection, queries.Slice(first, kQueriesPerBatch), options);
    pass.seconds.push_back(SecondsSince(start));
    RETURN_IF_ERROR(client::InBatchFrom(first, response.status()));
    client::AppendAnswers(*std::move(response), pass.results);
    progress.Update(pass.results.counts_size(), queries.rows());
  }
  return pass;
}

absl::StatusOr<Pass> SearchOneByOne(const client::Client& client, const std::string& collection,
                                    client::Vectors queries, const v1::SearchOptions& options) {
  Pass pass;
  Progress progress("Searching one by one");
  for (size_t query = 0; query < queries.rows(); ++query) {
    const auto start = std::chrono::steady_clock::now();
    ASSIGN_OR_RETURN(const v1::SearchResponse response, client.Search(collection, queries.Slice(query, 1), options));
    pass.seconds.push_back(SecondsSince(start));
    pass.results.add_counts(response.neighbors_size());
    for (const v1::Neighbor& neighbor : response.neighbors()) {
      pass.results.add_ids(neighbor.id());
      pass.results.add_distances(neighbor.distance());
    }
    progress.Update(query + 1, queries.rows());
  }
  return pass;
}

v1::SearchOptions AsExact(v1::SearchOptions options) {
  options.clear_recall();
  options.clear_effort();
  options.set_exact(true);
  return options;
}

}  // namespace

absl::Status Run(const EvaluateCommand& command, const client::Client& client, const Output& output) {
  const std::string& collection = command.collection;
  ASSIGN_OR_RETURN(const std::unique_ptr<files::VectorReader> reader, OpenQueries(command.queries));
  // This also opens the connection, which must not be timed.
  ASSIGN_OR_RETURN(const v1::Collection state, client.DescribeCollection(collection));
  if (state.points() == 0) {
    return absl::InvalidArgumentError(fmt::format("collection '{}' has no points to find", collection));
  }
  if (state.indexing()) Note("The collection is still being indexed, so these figures will change.");
  ASSIGN_OR_RETURN(const files::VectorBatch sample, ReadEvenSample(*reader, command.sample));

  const client::Vectors queries = View(sample);
  const v1::SearchOptions& options = command.options;
  ASSIGN_OR_RETURN(const Pass batch, SearchInBatches("Searching in batches", client, collection, queries, options));
  ASSIGN_OR_RETURN(const Pass exact,
                   SearchInBatches("Searching exactly", client, collection, queries, AsExact(options)));
  const bool matches = !exact.results.ids().empty();
  if (!matches) Note("No point matches any query, so there is no recall to measure.");
  const auto recall = [&](const Pass& pass) { return matches ? Recall(pass.results, exact.results) : Value(); };
  ASSIGN_OR_RETURN(const Pass single, SearchOneByOne(client, collection, queries, options));
  const Latencies latencies(single.seconds);
  return PrintRecord(output, {
                                 {"queries", queries.rows()},
                                 {"limit", client::LimitOf(options)},
                                 {"ignore", uint64_t{std::ranges::max(exact.results.ignore())}},
                                 {"budget", ValueIf(exact.results.has_budget(), exact.results.budget())},
                                 {"recall", recall(single)},
                                 {"latency_p50_ms", latencies.PercentileMs(50)},
                                 {"latency_p95_ms", latencies.PercentileMs(95)},
                                 {"latency_p99_ms", latencies.PercentileMs(99)},
                                 {"batch_recall", recall(batch)},
                                 {"batch_queries_per_second", batch.QueriesPerSecond()},
                                 {"exact_queries_per_second", exact.QueriesPerSecond()},
                             });
}

}  // namespace robustnn::cli
