#ifndef ROBUSTNN_CLIENT_CLI_QUERIES_H_
#define ROBUSTNN_CLIENT_CLI_QUERIES_H_

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/flag_values.h"
#include "client/files/file_options.h"
#include "client/files/vector_batch.h"
#include "client/files/vector_reader.h"

namespace robustnn::cli {

// Where a verb's queries come from: `vector` if it has values, or else `rows` of `file`.
struct QuerySource {
  std::string file;
  files::FileOptions reading = {.queries = true};
  RowRange rows;
  std::vector<float> vector;
};

// Says on standard error how the file was understood.
void NoteReading(const std::string& path, const files::VectorFileInfo& info);
void NoteContent(const std::string& path, std::string_view content, const std::vector<std::string>& notes);

// A reader of just those queries. A range that runs past the end of the file stops there.
absl::StatusOr<std::unique_ptr<files::VectorReader>> OpenQueries(const QuerySource& source);

// Up to `count` rows, evenly spread over all that the unread `reader` has. Holds only those in memory.
// A note says so, calling the rows `plural`, if some are left out. A pipe that does not tell
// its rows gives the first ones.
absl::StatusOr<files::VectorBatch> ReadEvenSample(files::VectorReader& reader, size_t count,
                                                  std::string_view plural = "queries");

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_QUERIES_H_
