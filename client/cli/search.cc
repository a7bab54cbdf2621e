#include "client/cli/search.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "client/cli/batches.h"
#include "client/cli/progress.h"
#include "client/cli/value_text.h"
#include "client/cpp/point_json.h"
#include "core/runtime/status_macros.h"
#include "fmt/format.h"

namespace robustnn::cli {
namespace {

// Enough to share each pass of a scan, and few enough that output and progress keep moving.
constexpr size_t kQueriesPerBatch = 1000;

struct Result {
  uint64_t query = 0;
  uint64_t rank = 0;
  std::string id;
  double distance = 0;
  bool exact = false;
  uint64_t ignore = 0;
  Value budget;
  uint64_t overlap = 0;
  double within_factor = 1;
  DroppedGaps dropped;
  JsonObject payload;
};

// What decides the fields of a record.
struct Layout {
  Format format = Format::kTable;
  bool explain = false;
  bool payload = false;
};

Record ToRecord(const Result& result, Layout layout) {
  const bool is_bound = result.within_factor > 1;
  const bool json = layout.format == Format::kJson;
  Record record = {{"query", result.query}, {"rank", result.rank}, {"id", result.id}, {"distance", result.distance}};
  if (is_bound && layout.format == Format::kTable) record.back().value = "<=" + TableText(result.distance);
  if (json)
    record.insert(record.end(), {{"exact", result.exact}, {"ignore", result.ignore}, {"budget", result.budget}});
  if (json || layout.explain) record.push_back({"overlap", result.overlap});
  if (json || (layout.explain && layout.format == Format::kCsv)) {
    record.push_back({"within_factor", ValueIf(is_bound, result.within_factor)});
  }
  if (layout.explain) record.push_back({"dropped", result.dropped});
  if (layout.payload) record.push_back({"payload", result.payload});
  return record;
}

DroppedGaps ToGaps(const v1::Explanation& explanation) {
  DroppedGaps gaps;
  for (const v1::DroppedCoordinate& dropped : explanation.dropped()) {
    gaps.push_back({.coordinate = dropped.coordinate(), .name = dropped.name(), .gap = dropped.gap()});
  }
  return gaps;
}

std::vector<Record> ToRecords(const v1::SearchBatchResponse& response, size_t first_query, Layout layout) {
  std::vector<Record> records;
  records.reserve(response.ids_size());
  int next = 0;
  for (int query = 0; query < response.counts_size(); ++query) {
    for (uint32_t rank = 1; rank <= response.counts(query); ++rank, ++next) {
      records.push_back(
          ToRecord({.query = first_query + query,
                    .rank = rank,
                    .id = response.ids(next),
                    .distance = response.distances(next),
                    .exact = response.exact(query),
                    .ignore = response.ignore(query),
                    .budget = ValueIf(response.has_budget(), response.budget()),
                    .overlap = response.overlaps(next),
                    .within_factor = response.within_factors().empty() ? 1 : response.within_factors(next),
                    .dropped = layout.explain ? ToGaps(response.explanations(next)) : DroppedGaps(),
                    .payload = {layout.payload ? client::PayloadJson(response.payloads(next).fields()) : ""}},
                   layout));
    }
  }
  return records;
}

// How the queries so far were answered.
struct Tally {
  size_t queries = 0;
  size_t exact = 0;
  size_t unmatched = 0;
  std::set<uint32_t> ignores;
  std::optional<double> budget;
  // Results whose distance is only an upper bound.
  size_t bounds = 0;
  double worst_factor = 1;

  void Add(const v1::SearchBatchResponse& response) {
    queries += response.counts_size();
    exact += std::ranges::count(response.exact(), true);
    unmatched += std::ranges::count(response.counts(), 0);
    ignores.insert(response.ignore().begin(), response.ignore().end());
    if (response.has_budget()) budget = response.budget();
    for (const double factor : response.within_factors()) {
      if (factor > 1) ++bounds;
      worst_factor = std::max(worst_factor, factor);
    }
  }

  void Report(const v1::SearchOptions& options) const {
    std::string kind = exact == 0 ? "approximate" : "exact";
    if (exact > 0 && exact < queries) kind = fmt::format("{} exact and {} approximate", exact, queries - exact);
    const std::string dropped =
        budget ? "budget " + TableText(*budget) : fmt::format("ignore {}", fmt::join(ignores, ", "));
    Note(fmt::format("{}, {}, with {}.", Counted(queries, "query", "queries"), kind, dropped));
    if (unmatched > 0) {
      Note(fmt::format("Nothing matches {}{}.", Counted(unmatched, "query", "queries"),
                       options.has_radius() ? fmt::format(" within --radius {}", options.radius()) : ""));
    }
    if (bounds > 0) {
      Note(fmt::format("{}, at most {} times the true distance: choosing what to drop hit its work limit.",
                       Counted(bounds, "distance is an upper bound", "distances are upper bounds"), worst_factor));
    }
  }
};

// Prints answers as they arrive, and then how they were found.
class AnswerPrinter {
 public:
  AnswerPrinter(const SearchCommand& command, const Output& output)
      : command_(command),
        layout_{
            .format = output.format, .explain = command.options.explain(), .payload = command.options.with_payload()},
        printer_(output, ToRecord({}, layout_)) {}

  absl::Status Append(const absl::StatusOr<v1::SearchBatchResponse>& response, std::optional<size_t> all_queries) {
    const size_t first_query = command_.queries.rows.first + tally_.queries;
    RETURN_IF_ERROR(client::InBatchFrom(first_query, response.status()));
    progress_.Erase();
    RETURN_IF_ERROR(printer_.Append(ToRecords(*response, first_query, layout_)));
    tally_.Add(*response);
    progress_.Update(tally_.queries, all_queries);
    return absl::OkStatus();
  }

  absl::Status Finish() {
    progress_.Erase();
    RETURN_IF_ERROR(printer_.Finish());
    tally_.Report(command_.options);
    return absl::OkStatus();
  }

 private:
  const SearchCommand& command_;
  const Layout layout_;
  ListPrinter printer_;
  Progress progress_{"Searching"};
  Tally tally_;
};

absl::Status SearchByVectors(const SearchCommand& command, const client::Client& client, AnswerPrinter& printer) {
  ASSIGN_OR_RETURN(const std::unique_ptr<files::VectorReader> reader, OpenQueries(command.queries));
  const files::VectorFileInfo& info = reader->info();
  const size_t batch_rows =
      std::min({kQueriesPerBatch, BatchRows(info), client::MaxQueriesPerCall(command.options, info.dimension)});
  while (true) {
    ASSIGN_OR_RETURN(const files::VectorBatch batch, reader->Read(batch_rows));
    if (batch.rows() == 0) return absl::OkStatus();
    RETURN_IF_ERROR(printer.Append(client.SearchBatch(command.collection, View(batch), command.options), info.rows));
  }
}

absl::Status Search(const SearchCommand& command, const client::Client& client, AnswerPrinter& printer) {
  if (!command.ratings.empty()) {
    const v1::Vector query = client::ToVector(command.ratings);
    return printer.Append(client.SearchBatch(command.collection, std::span(&query, 1), command.options), 1);
  }
  if (command.ids.empty()) return SearchByVectors(command, client, printer);
  return printer.Append(client.SearchBatchById(command.collection, command.ids, command.options), command.ids.size());
}

}  // namespace

absl::Status Run(const SearchCommand& command, const client::Client& client, const Output& output) {
  AnswerPrinter printer(command, output);
  RETURN_IF_ERROR(Search(command, client, printer));
  return printer.Finish();
}

}  // namespace robustnn::cli
