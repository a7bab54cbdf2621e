#ifndef ROBUSTNN_CLIENT_FILES_TABLE_COLUMNS_H_
#define ROBUSTNN_CLIENT_FILES_TABLE_COLUMNS_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/files/cell_text.h"
#include "client/files/file_options.h"
#include "client/files/table_sample.h"

namespace robustnn::files {

enum class ColumnRole {
  kUndecided,
  kCoordinate,
  kId,
  kPayload,
  kSkipped,
  // It has no name and has held nothing, so anything in it is a mistake.
  kEmpty,
};

enum class PayloadType { kString, kNumber, kBool };

struct Column {
  // Empty if it has none, unless it is payload.
  std::string name;
  ColumnRole role = ColumnRole::kUndecided;
  // Its place in the vector, if it has one.
  size_t coordinate = 0;
  PayloadType payload_type = PayloadType::kString;
};

// What to make of each cell of a row.
struct TableColumns {
  std::vector<Column> columns;
  // Queries may lack a column for some coordinates.
  size_t dimension = 0;
  // Empty, or valid as a collection's coordinate names.
  std::vector<std::string> names;
  // Left to the caller, since it depends on which columns are coordinates.
  NumberStyle style;
  // Whether the ids are a data frame's index, which nobody named as ids.
  bool ids_are_index = false;
  // Whether this is GloVe or word2vec text.
  bool words = false;
  // Sentences that tell the user all this.
  std::vector<std::string> notes;

  bool Has(ColumnRole role) const;
  // As in `column 3 ("pressure")`.
  std::string Label(size_t column) const;
};

// What the header calls each column, or empty text.
absl::StatusOr<std::vector<std::string>> ColumnNames(const TableSample& sample);

// The columns that `flag` lists, in its order: by one of `names`, by number from 1, or as a range.
absl::StatusOr<std::vector<size_t>> FindColumns(std::string_view flag, const std::vector<std::string>& texts,
                                                const std::vector<std::string>& names);

// Errors here and above do not name the file.
absl::StatusOr<TableColumns> AssignColumns(const TableSample& sample, const FileOptions& options,
                                           const KnownCoordinates& known);

}  // namespace robustnn::files

#endif  // ROBUSTNN_CLIENT_FILES_TABLE_COLUMNS_H_
