#include "client/files/coordinate_file.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "absl/strings/numbers.h"
#include "client/files/input_file.h"
#include "client/files/line_reader.h"
#include "client/files/npy_header.h"
#include "client/files/text_rows.h"
#include "core/collection/limits.h"
#include "core/runtime/status_macros.h"
#include "fmt/format.h"

namespace robustnn::files {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kCommaAdvice = "write numbers with a decimal point and no thousands separator";

using Rows = std::span<const TextRow>;

absl::StatusOr<CoordinateNumbers> ReadNpyNumbers(InputFile& file) {
  ASSIGN_OR_RETURN(const ArrayLayout layout, ReadNpyHeader(file));
  std::vector<uint64_t> axes = layout.shape;
  std::erase(axes, 1);
  const uint64_t count = axes.empty() ? 1 : axes.front();
  if (axes.size() > 1 || count == 0 || count > limits::kDimension) {
    return file.Error(fmt::format("it holds an array of shape {}; give one row or column of 1 to {} numbers",
                                  fmt::join(layout.shape, " x "), limits::kDimension));
  }
  std::vector<uint8_t> stored(count * layout.type->bytes);
  RETURN_IF_ERROR(file.Read(stored));
  RETURN_IF_ERROR(file.ExpectEnd());
  CoordinateNumbers numbers;
  for (size_t at = 0; at < stored.size(); at += layout.type->bytes) {
    numbers.values.push_back(layout.type->to_double(&stored[at], layout.byte_order));
  }
  return numbers;
}

bool IsWhole(const std::string& cell) { return !cell.empty() && cell.find_first_not_of(kDigits) == std::string::npos; }

bool HasOnlyNumerals(const std::string& cell) {
  return cell.find_first_not_of("0123456789.,+-%' ") == std::string::npos;
}

// A badly written number is no word, so that it is reported rather than skipped as a heading.
bool IsWord(const std::string& cell) {
  double number = 0;
  return !HasOnlyNumerals(cell) && !absl::SimpleAtod(cell, &number);
}

absl::StatusOr<double> NumberIn(const LineReader& lines, const TextRow& row, const std::string& cell) {
  if (double number = 0; absl::SimpleAtod(cell, &number)) return number;
  if (cell.empty())
    return lines.FileError(fmt::format("line {} has an empty cell; every coordinate needs a number", row.line));
  constexpr size_t kQuotedBytes = 40;
  std::string cause = fmt::format("line {}: {:?} is not a number", row.line, cell.substr(0, kQuotedBytes));
  if (HasOnlyNumerals(cell) && cell.find_first_of(", '") != std::string::npos) {
    cause += fmt::format(", and may come from a decimal comma; {}", kCommaAdvice);
  }
  return lines.FileError(cause);
}

bool IsPair(const TextRow& row) { return row.cells.size() == 2 && !row.cells[0].empty() && !IsWord(row.cells[1]); }

// Whether the rows are pairs that count from 0, as a data frame writes its index.
bool IsNumbered(Rows rows) {
  for (size_t i = 0; i < rows.size(); ++i) {
    if (!IsPair(rows[i]) || rows[i].cells[0] != fmt::to_string(i)) return false;
  }
  return rows.size() > 1;
}

absl::Status ReadPairs(const LineReader& lines, Rows rows, CoordinateNumbers& numbers) {
  for (const TextRow& row : rows) {
    if (row.cells.size() != 2) {
      return lines.FileError(fmt::format("line {} is not a name and one number; {}", row.line, kCommaAdvice));
    }
    numbers.names.push_back(row.cells[0]);
    ASSIGN_OR_RETURN(numbers.values.emplace_back(), NumberIn(lines, row, row.cells[1]));
  }
  return absl::OkStatus();
}

absl::Status ReadRowOrColumn(const LineReader& lines, Rows rows, CoordinateNumbers& numbers) {
  for (const TextRow& row : rows) {
    for (const std::string& cell : row.cells) {
      ASSIGN_OR_RETURN(numbers.values.emplace_back(), NumberIn(lines, row, cell));
    }
    if (rows.size() == 1 || row.cells.size() == 1) continue;
    if (row.cells.size() == 2 && IsWhole(row.cells[1])) {
      return lines.FileError(
          fmt::format("line {} is two numbers, or one with a decimal comma; give one row or column, and {}", row.line,
                      kCommaAdvice));
    }
    return lines.FileError(fmt::format("line {} has {} numbers and is one of {} lines; give one row or one column",
                                       row.line, row.cells.size(), rows.size()));
  }
  return absl::OkStatus();
}

bool IsHeading(const TextRow& row, bool named) {
  if (row.cells.size() == 2 && row.cells[0].empty()) return true;
  if (named) return row.cells.size() == 1 || std::any_of(row.cells.begin() + 1, row.cells.end(), IsWord);
  return std::ranges::any_of(row.cells, IsWord);
}

// The last row shows the form of the numbers. A heading of that form is the header, so a row below
// it that lacks its number is a mistake rather than one more heading.
size_t CountHeadings(Rows rows, bool named) {
  const TextRow& last = rows.back();
  size_t count = 0;
  while (count + 1 < rows.size() && IsHeading(rows[count], named)) {
    const TextRow& row = rows[count++];
    if (named && row.separator == last.separator && row.cells.size() == last.cells.size()) break;
  }
  return count;
}

absl::StatusOr<CoordinateNumbers> ReadTextNumbers(InputFile file) {
  ASSIGN_OR_RETURN(LineReader lines, LineReader::Open(std::move(file), /*encoding=*/""));
  ASSIGN_OR_RETURN(std::vector<TextRow> all, SplitRows(lines, "\t;,= "));
  std::erase_if(all, [](const TextRow& row) { return row.cells[0].starts_with('#') && !IsPair(row); });
  if (all.empty()) return lines.FileError("it holds no numbers");

  const bool named = IsWord(all.back().cells[0]) && all.back().cells.size() > 1;
  const size_t first = CountHeadings(all, named);
  const Rows rows = Rows(all).subspan(first);
  CoordinateNumbers numbers;
  if (first > 0) numbers.heading = all[first - 1].cells;
  // Without a header of two cells, "0,5" above "1,5" could as well be decimal commas.
  const bool numbered = numbers.heading.size() == 2 && IsNumbered(rows);
  RETURN_IF_ERROR(named || numbered ? ReadPairs(lines, rows, numbers) : ReadRowOrColumn(lines, rows, numbers));
  if (numbered) numbers.names.clear();
  return numbers;
}

absl::StatusOr<bool> StartsAsNpy(InputFile& file) {
  constexpr size_t kMagicBytes = 6;
  ASSIGN_OR_RETURN(const std::string magic, file.Peek(kMagicBytes));
  return IsNpy(magic);
}

}  // namespace

absl::StatusOr<CoordinateNumbers> ReadCoordinateNumbers(const std::string& path) {
  ASSIGN_OR_RETURN(InputFile file, InputFile::Open(path));
  ASSIGN_OR_RETURN(const bool is_npy, StartsAsNpy(file));
  return is_npy ? ReadNpyNumbers(file) : ReadTextNumbers(std::move(file));
}

absl::StatusOr<std::vector<std::string>> ReadCoordinateNames(const std::string& path) {
  ASSIGN_OR_RETURN(InputFile file, InputFile::Open(path));
  ASSIGN_OR_RETURN(LineReader lines, LineReader::Open(std::move(file), /*encoding=*/""));
  ASSIGN_OR_RETURN(const std::vector<TextRow> rows, SplitRows(lines, "\t;,"));
  const std::vector<std::string>& last = rows.back().cells;
  const auto is_title = [&](const TextRow& row) { return row.cells.size() < last.size(); };
  if (rows.size() <= last.size() && std::all_of(rows.begin(), rows.end() - 1, is_title)) return last;
  std::vector<std::string> names;
  for (const TextRow& row : rows) {
    if (row.cells.size() > 1) {
      return lines.FileError(
          fmt::format("line {} has {} cells and is one of {} lines; give one row or one column, and quote a name that "
                      "holds a comma or semicolon",
                      row.line, row.cells.size(), rows.size()));
    }
    names.push_back(row.cells[0]);
  }
  return names;
}

}  // namespace robustnn::files
