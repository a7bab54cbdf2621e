#ifndef ROBUSTNN_CLIENT_FILES_TEXT_ROWS_H_
#define ROBUSTNN_CLIENT_FILES_TEXT_ROWS_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/files/line_reader.h"

namespace robustnn::files {

struct TextRow {
  // Counted from 1.
  size_t line = 0;
  char separator = ',';
  // Never empty, and neither is the last cell.
  std::vector<std::string> cells;
};

// Splits at `separator`, trimming each cell and dropping empty ones from the end. A cell in double
// quotes may hold separators, and "" for a quote. A run of spaces is one separator. Unlike in a table, the
// quotes may hold only part of a cell, as in "x, y"=2, and one that stays open is no error.
std::vector<std::string> SplitCells(std::string_view line, char separator);

// The lines that hold anything, without a margin of empty columns. Each is split
// at the first of `separators`, in their order, that it has outside quotes.
absl::StatusOr<std::vector<TextRow>> SplitRows(LineReader& lines, std::string_view separators);

}  // namespace robustnn::files

#endif  // ROBUSTNN_CLIENT_FILES_TEXT_ROWS_H_
