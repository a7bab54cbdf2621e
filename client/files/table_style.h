#ifndef ROBUSTNN_CLIENT_FILES_TABLE_STYLE_H_
#define ROBUSTNN_CLIENT_FILES_TABLE_STYLE_H_

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "client/files/line_reader.h"
#include "client/files/table_columns.h"
#include "client/files/table_sample.h"

namespace robustnn::files {

// How a table is written, for the user: "a table with tabs between cells and no header".
std::string FormatOf(const TableSample& sample, const TableColumns& table);

// For a sample that has title lines.
std::string TitleNote(const TableSample& sample);

// Sets `table.style`. A number such as 1,234 reads either way, so the other coordinates decide.
absl::Status ChooseDecimalMark(const LineReader& lines, const TableSample& sample, std::optional<char> given,
                               TableColumns& table);

// The end of a message about a cell that was refused as a number. Empty unless `mark` is the cause.
std::string_view DecimalMarkFault(std::string_view cell, char mark);

}  // namespace robustnn::files

#endif  // ROBUSTNN_CLIENT_FILES_TABLE_STYLE_H_
