#ifndef ROBUSTNN_SERVER_WIRE_SEARCH_H_
#define ROBUSTNN_SERVER_WIRE_SEARCH_H_

#include <span>
#include <string>
#include <vector>

#include "core/collection/collection.h"
#include "core/collection/search_options.h"
#include "robustnn/v1/search.pb.h"

// Translates search.proto to and from the engine's types, which checks the values.
namespace robustnn::server {

SearchOptions ReadSearchOptions(const v1::SearchOptions& options);

// How results are to be explained.
struct Explaining {
  bool wanted = false;
  // Empty if the collection has none.
  std::span<const std::string> coordinate_names;
};

void WriteResult(SearchResult result, const Explaining& explaining, v1::SearchResponse& out);
void WriteResults(std::vector<SearchResult> results, const Explaining& explaining, v1::SearchBatchResponse& out);
void WriteTuning(std::span<const TunedSegment> segments, v1::TuneResponse& out);

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_WIRE_SEARCH_H_
