#include "client/files/text_rows.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "core/runtime/status_macros.h"
#include "fmt/core.h"

namespace robustnn::files {
namespace {

// Room for the longest name and a number for each of the most coordinates.
constexpr size_t kMaxTextBytes = size_t{16} << 20;

// A quote opens only at the start of a word, since one after a word stands for inches.
size_t FindOutsideQuotes(std::string_view line, char separator) {
  bool quoted = false;
  for (size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '"') quoted = !quoted && (i == 0 || !absl::ascii_isalnum(line[i - 1]));
    if (line[i] == separator && !quoted) return i;
  }
  return std::string_view::npos;
}

std::string Unquoted(std::string_view text) {
  std::string cell(text);
  absl::StripAsciiWhitespace(&cell);
  if (cell.size() < 2 || cell.front() != '"' || cell.back() != '"') return cell;
  return absl::StrReplaceAll(cell.substr(1, cell.size() - 2), {{"\"\"", "\""}});
}

char SeparatorOf(std::string_view line, std::string_view separators) {
  for (const char separator : separators) {
    if (FindOutsideQuotes(line, separator) != std::string_view::npos) return separator;
  }
  return separators.front();
}

void RemoveMargin(std::vector<TextRow>& rows) {
  ptrdiff_t margin = PTRDIFF_MAX;
  for (const TextRow& row : rows) {
    margin = std::min(margin, std::ranges::find_if_not(row.cells, &std::string::empty) - row.cells.begin());
  }
  for (TextRow& row : rows) row.cells.erase(row.cells.begin(), row.cells.begin() + margin);
}

}  // namespace

std::vector<std::string> SplitCells(std::string_view line, char separator) {
  std::vector<std::string> cells;
  while (!line.empty()) {
    const size_t end = std::min(FindOutsideQuotes(line, separator), line.size());
    if (end > 0 || separator != ' ') cells.push_back(Unquoted(line.substr(0, end)));
    line.remove_prefix(std::min(end + 1, line.size()));
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

absl::StatusOr<std::vector<TextRow>> SplitRows(LineReader& lines, std::string_view separators) {
  std::vector<TextRow> rows;
  for (size_t bytes = 0;;) {
    ASSIGN_OR_RETURN(const std::optional<std::string_view> text, lines.Next());
    if (!text) break;
    if (text->find('\0') != std::string_view::npos) {
      return lines.FileError("it is binary, such as a workbook, or UTF-16 with no mark; save it as UTF-8 text or CSV");
    }
    bytes += text->size() + 1;
    if (bytes > kMaxTextBytes)
      return lines.FileError(fmt::format("it has more than the {} bytes allowed", kMaxTextBytes));
    // A no-break space looks like any other, and comes with text pasted from a page.
    std::string line = absl::StrReplaceAll(std::string(*text), {{"\u00A0", " "}});
    absl::StripTrailingAsciiWhitespace(&line);
    const char separator = SeparatorOf(line, separators);
    TextRow row{.line = lines.line(), .separator = separator, .cells = SplitCells(line, separator)};
    if (!row.cells.empty()) rows.push_back(std::move(row));
  }
  if (rows.empty()) return lines.FileError("the file is empty");
  RemoveMargin(rows);
  return rows;
}

}  // namespace robustnn::files
