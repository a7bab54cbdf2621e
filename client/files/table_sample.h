#ifndef ROBUSTNN_CLIENT_FILES_TABLE_SAMPLE_H_
#define ROBUSTNN_CLIENT_FILES_TABLE_SAMPLE_H_

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/files/cell_text.h"
#include "client/files/file_options.h"
#include "client/files/line_reader.h"
#include "client/files/record_reader.h"

namespace robustnn::files {

struct SampleRow {
  size_t line = 0;
  std::vector<std::string> cells;
  std::vector<CellKind> kinds;
};

// The start of a table, with the rows told from what stands above them.
struct TableSample {
  Dialect dialect;
  // The lines of the titles and comments at the top.
  std::vector<size_t> title_lines;
  // Empty if there is none.
  std::vector<std::string> header;
  // What the first line of word2vec text says.
  std::optional<size_t> declared_rows;
  // The usual number of cells in a row.
  size_t width = 0;
  // Never empty.
  std::vector<SampleRow> rows;
};

// Reads on from the first line, and refuses a table whose header cannot be told from a row.
absl::StatusOr<TableSample> SampleTable(LineReader& lines, FileOptions options);

// Rewinds, and passes over `count` lines.
absl::Status StartAfter(LineReader& lines, size_t count);

// How many cells of a column are of each kind.
struct ColumnTally {
  // Those that are not IsFiller.
  size_t filled = 0;
  size_t numbers = 0;
  size_t texts = 0;

  // Some text among the numbers is a mistake to report, and no reason to take them all for text.
  bool IsText() const { return texts > numbers; }
};
ColumnTally Tally(std::span<const SampleRow> rows, size_t column);

}  // namespace robustnn::files

#endif  // ROBUSTNN_CLIENT_FILES_TABLE_SAMPLE_H_
