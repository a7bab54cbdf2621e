#include "client/cli/search.h"

#include <algorithm>
#include <memory>
#include <set>
#include <vector>

#include "client/cli/batches.h"
#include "client/cli/progress.h"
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
};

Record ToRecord(const Result& result, Format format) {
  Record record = {{"query", result.query}, {"rank", result.rank}, {"id", result.id}, {"distance", result.distance}};
  if (format == Format::kJson) record.insert(record.end(), {{"exact", result.exact}, {"ignore", result.ignore}});
  return record;
}

std::vector<Record> ToRecords(const v1::SearchBatchResponse& response, size_t first_query, Format format) {
  std::vector<Record> records;
  records.reserve(response.ids_size());
  int next = 0;
  for (int query = 0; query < response.counts_size(); ++query) {
    for (uint32_t rank = 1; rank <= response.counts(query); ++rank, ++next) {
      records.push_back(ToRecord({.query = first_query + query,
                                  .rank = rank,
                                  .id = response.ids(next),
                                  .distance = response.distances(next),
                                  .exact = response.exact(query),
                                  .ignore = response.ignore(query)},
                                 format));
    }
  }
  return records;
}

// How the queries so far were answered.
struct Tally {
  size_t queries = 0;
  size_t exact = 0;
  std::set<uint32_t> ignores;

  void Add(const v1::SearchBatchResponse& response) {
    queries += response.counts_size();
    exact += std::ranges::count(response.exact(), true);
    ignores.insert(response.ignore().begin(), response.ignore().end());
  }

  std::string Text() const {
    std::string kind = exact == 0 ? "approximate" : "exact";
    if (exact > 0 && exact < queries) kind = fmt::format("{} exact and {} approximate", exact, queries - exact);
    return fmt::format("{}, {}, with ignore {}.", Counted(queries, "query", "queries"), kind, fmt::join(ignores, ", "));
  }
};

}  // namespace

absl::Status Run(const SearchCommand& command, const client::Client& client, const Output& output) {
  ASSIGN_OR_RETURN(const std::unique_ptr<files::VectorReader> reader, OpenQueries(command.queries));
  const size_t batch_rows =
      std::min({kQueriesPerBatch, BatchRows(reader->info()), client::MaxQueriesPerCall(command.options)});
  ListPrinter printer(output, ToRecord({}, output.format));
  Progress progress("Searching");
  Tally tally;
  while (tally.queries < reader->info().rows) {
    const size_t first_query = command.queries.rows.first + tally.queries;
    ASSIGN_OR_RETURN(const files::VectorBatch batch, reader->Read(batch_rows));
    const auto response = client.SearchBatch(command.collection, View(batch), command.options);
    RETURN_IF_ERROR(client::InBatchFrom(first_query, response.status()));
    progress.Erase();
    RETURN_IF_ERROR(printer.Append(ToRecords(*response, first_query, output.format)));
    tally.Add(*response);
    progress.Update(tally.queries, reader->info().rows);
  }
  progress.Erase();
  RETURN_IF_ERROR(printer.Finish());
  Note(tally.Text());
  return absl::OkStatus();
}

}  // namespace robustnn::cli
