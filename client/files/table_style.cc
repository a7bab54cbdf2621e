#include "client/files/table_style.h"

#include <algorithm>
#include <map>

#include "client/files/cell_text.h"
#include "fmt/format.h"

namespace robustnn::files {
namespace {

std::string_view SeparatorName(char separator) {
  switch (separator) {
    case ',':
      return "commas";
    case ';':
      return "semicolons";
    case '\t':
      return "tabs";
    case '|':
      return "pipes";
    case ' ':
      return "spaces";
    default:
      return "the given separator";
  }
}

}  // namespace

std::string FormatOf(const TableSample& sample, const TableColumns& table) {
  if (table.words) return sample.declared_rows ? "word2vec text" : "GloVe text";
  const std::string cells =
      table.columns.size() == 1
          ? "one column"
          : fmt::format("{} between cells",
                        sample.dialect.doubled ? "double colons" : SeparatorName(sample.dialect.separator));
  return fmt::format("a table with {}{} and {} header", cells,
                     table.style.decimal_mark == ',' ? ", decimal commas" : "", sample.header.empty() ? "no" : "a");
}

std::string TitleNote(const TableSample& sample) {
  return fmt::format("Took what is above line {} for a title.", sample.title_lines.back() + 1);
}

absl::Status ChooseDecimalMark(const LineReader& lines, const TableSample& sample, std::optional<char> given,
                               TableColumns& table) {
  table.style = {.decimal_mark = given.value_or('.'), .certain = given.has_value()};
  if (given) return absl::OkStatus();
  // For each mark: the numbers that need it, and the first that has it and reads either way.
  std::map<char, size_t> votes;
  std::map<char, std::string> doubts;
  for (const SampleRow& row : sample.rows) {
    for (size_t i = 0; i < std::min(row.cells.size(), table.columns.size()); ++i) {
      const std::string& cell = row.cells[i];
      const size_t mark = cell.find_first_of(",.");
      if (table.columns[i].role != ColumnRole::kCoordinate || mark == std::string::npos) continue;
      const bool point = IsNumberWith(cell, '.');
      if (point != IsNumberWith(cell, ',')) {
        ++votes[point ? '.' : ','];
      } else if (point && !doubts.contains(cell[mark])) {
        doubts[cell[mark]] = fmt::format("line {}, {}: {}", row.line, table.Label(i), Shown(cell));
      }
    }
  }
  const auto refusal = [&](const std::string& doubt) {
    return lines.FileError(fmt::format("{} {}", doubt, kDecimalsOrThousands));
  };
  const bool unanimous = votes.size() == 1;
  // Semicolons are the sign of a country where a point may group thousands.
  if (votes.empty() && doubts.contains('.') && sample.dialect.separator == ';') {
    return refusal(doubts['.']);
  }
  if (votes[','] > votes['.']) table.style.decimal_mark = ',';
  const auto grouped = doubts.find(SwapDecimalMarks(table.style.decimal_mark));
  if (grouped == doubts.end()) return absl::OkStatus();
  if (!unanimous) return refusal(grouped->second);
  table.style.certain = true;
  table.notes.push_back(fmt::format("At {} groups thousands, going by the other numbers.", grouped->second));
  return absl::OkStatus();
}

std::string_view DecimalMarkFault(std::string_view cell, char mark) {
  if (IsNumberWith(cell, mark)) return kDecimalsOrThousands;
  if (!IsNumberWith(cell, SwapDecimalMarks(mark))) return "";
  return mark == '.' ? "has a decimal comma; if all the numbers do, give --decimal-comma"
                     : "has a decimal point; if all the numbers do, give --decimal-point";
}

}  // namespace robustnn::files
