#include "client/cli/tune.h"

#include <algorithm>
#include <chrono>
#include <future>
#include <memory>
#include <optional>
#include <vector>

#include "client/cli/batches.h"
#include "client/cli/progress.h"
#include "core/runtime/status_macros.h"

namespace robustnn::cli {
namespace {

size_t QueriesThatFit(const files::VectorFileInfo& info, const v1::SearchOptions& options) {
  constexpr size_t kRoomForName = 1024;
  const size_t taken = std::min(kRoomForName + options.ByteSizeLong(), limits::kMessageBytes);
  return std::min(limits::kTuneQueries, (limits::kMessageBytes - taken) / RowBytes(info));
}

absl::StatusOr<v1::TuneResponse> TuneWithProgress(const TuneCommand& command, const client::Client& client,
                                                  client::Vectors queries) {
  constexpr std::chrono::milliseconds kTick(200);
  Progress progress("Tuning");
  auto call = std::async(std::launch::async, [&] { return client.Tune(command.collection, queries, command.options); });
  while (call.wait_for(kTick) != std::future_status::ready) progress.Update(std::nullopt);
  return call.get();
}

Record ToRecord(uint64_t segment, uint64_t points, const std::string& when, const v1::MeasuredPlan& plan) {
  const v1::Effort& effort = plan.effort();
  return {
      {"segment", segment},
      {"points", points},
      {"plan", when},
      {"recall", plan.recall()},
      {"cpu_ms", 1000 * plan.seconds()},
      {"embeddings", ValueIf(effort.has_embeddings(), uint64_t{effort.embeddings()})},
      {"embedding_width", ValueIf(effort.has_embedding_width(), uint64_t{effort.embedding_width()})},
      {"walk_width", ValueIf(effort.has_walk_width(), uint64_t{effort.walk_width()})},
      {"walk_margin", ValueIf(effort.has_walk_margin(), effort.walk_margin())},
      {"stop_distance", ValueIf(effort.has_stop_distance(), effort.stop_distance())},
      {"scan", plan.scan()},
  };
}

}  // namespace

absl::Status Run(const TuneCommand& command, const client::Client& client, const Output& output) {
  ASSIGN_OR_RETURN(const std::unique_ptr<files::VectorReader> reader, OpenQueries(command.queries));
  ASSIGN_OR_RETURN(const files::VectorBatch sample,
                   ReadEvenSample(*reader, QueriesThatFit(reader->info(), command.options)));
  ASSIGN_OR_RETURN(const v1::TuneResponse response, TuneWithProgress(command, client, View(sample)));

  std::vector<Record> records;
  for (int i = 0; i < response.segments_size(); ++i) {
    const v1::TunedSegment& segment = response.segments(i);
    records.push_back(ToRecord(i, segment.points(), "before", segment.before()));
    records.push_back(ToRecord(i, segment.points(), "after", segment.after()));
  }
  if (records.empty()) Note("The collection has no index yet, so searches are exact. The queries are kept for later.");
  return PrintList(output, ToRecord(0, 0, "", {}), records);
}

}  // namespace robustnn::cli
