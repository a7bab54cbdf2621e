#ifndef ROBUSTNN_SERVER_WIRE_SEARCH_H_
#define ROBUSTNN_SERVER_WIRE_SEARCH_H_

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/collection/collection.h"
#include "core/collection/search_options.h"
#include "robustnn/v1/search.pb.h"
#include "server/admission_gate.h"

// Translates search.proto to and from the engine's types, which checks the values.
namespace robustnn::server {

absl::StatusOr<SearchOptions> ReadSearchOptions(const v1::SearchOptions& options);

// Takes the memory for the results of a search, before it runs.
absl::Status TakeRoomForResults(size_t queries, const SearchOptions& options, size_t dimension, Pass& pass);

// What a reply says of each result beside its id and distance.
struct ResultExtras {
  bool explanations = false;
  // Empty if the collection has none.
  std::span<const std::string> coordinate_names;
  bool payloads = false;
};

// These two take the memory for ids and extras from `pass`.
absl::Status WriteResult(SearchResult result, const ResultExtras& extras, Pass& pass, v1::SearchResponse& out);
absl::Status WriteResults(std::vector<SearchResult> results, const ResultExtras& extras, Pass& pass,
                          v1::SearchBatchResponse& out);

void WriteTuning(std::span<const TunedSegment> segments, v1::TuneResponse& out);

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_WIRE_SEARCH_H_
