#include "client/files/table_sample.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <string_view>
#include <utility>

#include "absl/strings/numbers.h"
#include "core/runtime/status_macros.h"
#include "fmt/core.h"

namespace robustnn::files {
namespace {

using Rows = std::span<const SampleRow>;

// Enough to reach past any title, and to see what each column holds.
constexpr size_t kRowsForDialect = 100;
constexpr size_t kRowsForColumns = 1000;
constexpr size_t kSampleCells = 100'000;
constexpr size_t kFewestRows = 8;

// Leaves in `rows` those before an error.
absl::Status ReadRows(LineReader& lines, Dialect dialect, const FileOptions& options, size_t count,
                      std::vector<SampleRow>& rows) {
  RETURN_IF_ERROR(StartAfter(lines, options.table.skip_lines));
  RecordReader records(lines, dialect);
  for (size_t cells = 0;
       rows.size() < count && (cells < count * kSampleCells / kRowsForColumns || rows.size() < kFewestRows);) {
    ASSIGN_OR_RETURN(const bool found, records.Next());
    if (!found) break;
    if (records.IsComment()) continue;
    SampleRow& row = rows.emplace_back(SampleRow{.line = lines.line()});
    row.cells.assign(records.cells().begin(), records.cells().end());
    for (const std::string& cell : row.cells) row.kinds.push_back(KindOf(cell, options.missing));
    cells += row.cells.size();
  }
  return absl::OkStatus();
}

size_t CountNumbers(const SampleRow& row) { return std::ranges::count(row.kinds, CellKind::kNumber); }
size_t CountFilled(const SampleRow& row) { return row.cells.size() - std::ranges::count_if(row.cells, IsFiller); }
bool IsCommented(const SampleRow& row) { return row.cells[0].starts_with('#') && row.kinds[0] == CellKind::kText; }

// The width of the rows that hold the most numbers between them, and how many those are. Only plain ones count,
// since the wrong separator leaves many that look decorated.
std::pair<size_t, size_t> UsualWidth(Rows rows) {
  std::map<size_t, size_t> numbers;
  for (const SampleRow& row : rows) numbers[row.cells.size()] += std::ranges::count_if(row.cells, IsNumberInAnyStyle);
  std::pair<size_t, size_t> best;
  for (const auto& entry : numbers) {
    if (entry.second >= best.second) best = entry;
  }
  return best;
}

// Among words, a quote is a word like any other, unless most rows have one.
Dialect WithSeparator(char separator, Rows unquoted) {
  const size_t quoted = std::ranges::count_if(unquoted, [](const SampleRow& row) {
    return std::ranges::any_of(row.cells, [](const std::string& cell) { return cell.size() > 2 && cell[0] == '"'; });
  });
  const bool quoted_header = !unquoted.empty() && unquoted[0].cells.back().ends_with('"');
  return {.separator = separator, .quotes = separator != ' ' || 2 * quoted > unquoted.size() || quoted_header};
}

// How well a separator splits a table. The first member counts the most.
struct Fit {
  size_t numbers = 0;
  // Settles "1,5 2,5".
  bool only_numbers = false;
  bool splits = false;
  // It finds numbers, and the same number of cells in most rows.
  bool regular = false;

  auto operator<=>(const Fit&) const = default;
};

Fit FitOf(Rows rows) {
  const std::pair<size_t, size_t> usual = UsualWidth(rows);
  const size_t width = usual.first;
  const size_t fitting = std::ranges::count(rows, width, [](const SampleRow& row) { return row.cells.size(); });
  return {.numbers = usual.second,
          .only_numbers = !rows.empty() && std::ranges::count(rows.back().kinds, CellKind::kText) == 0,
          .splits = width > 1,
          .regular = usual.second > 0 && width > 1 && 4 * fitting >= 3 * rows.size()};
}

// The separator that sets the most numbers apart. The order settles ties, such as that of "a;1,5".
absl::StatusOr<Dialect> ChooseDialect(LineReader& lines, const FileOptions& options) {
  std::vector<SampleRow> words;
  RETURN_IF_ERROR(ReadRows(lines, {.separator = ' ', .quotes = false}, options, kRowsForDialect, words));
  if (options.triples && options.table.separator.value_or(':') == ':') {
    constexpr Dialect kColons = {.separator = ':', .doubled = true};
    std::vector<SampleRow> rows;
    ReadRows(lines, kColons, options, kRowsForDialect, rows).IgnoreError();
    if (UsualWidth(rows).first >= 3) return kColons;
  }
  if (options.table.separator) return WithSeparator(*options.table.separator, words);
  Dialect best;
  Fit best_fit;
  for (const char separator : {'\t', ';', '|', ',', ' '}) {
    const Dialect dialect = WithSeparator(separator, words);
    std::vector<SampleRow> rows;
    // The wrong separator can leave a quote open. With the right one, the error comes again.
    ReadRows(lines, dialect, options, kRowsForDialect, rows).IgnoreError();
    const Fit fit = FitOf(rows);
    // Text between tabs may well have numbers among its words or commas.
    if (separator == '\t' && fit.regular) return dialect;
    // So may other text, but not as many words in each row.
    if (fit <= best_fit || (separator == ' ' && best_fit.regular && !fit.regular)) continue;
    best = dialect;
    best_fit = fit;
  }
  return best;
}

// Excel's way to name the separator.
absl::Status FollowSepLine(LineReader& lines, TableOptions& options) {
  RETURN_IF_ERROR(StartAfter(lines, options.skip_lines));
  ASSIGN_OR_RETURN(const std::optional<std::string_view> first, lines.Next());
  std::string line(first.value_or(""));
  std::erase(line, '"');
  if (line.size() < 5 || !SameLetters(line.substr(0, 4), "sep=") || !IsFiller(line.substr(5))) return absl::OkStatus();
  options.separator = options.separator.value_or(line[4]);
  ++options.skip_lines;
  return absl::OkStatus();
}

// Finds where the rows begin, by what the first lines hold in the columns of numbers.
class TopReader {
 public:
  TopReader(const LineReader& lines, const FileOptions& options, TableSample& sample)
      : lines_(lines), options_(options.table), triples_(options.triples), sample_(sample), rows_(sample.rows) {
    std::vector<SampleRow> usual;
    for (const SampleRow& row : rows_.first(std::min(rows_.size(), kRowsForDialect))) {
      if (row.cells.size() == sample.width && CountNumbers(row) > 0) usual.push_back(row);
    }
    // The first may be a header.
    const Rows body = Rows(usual).subspan(usual.size() > 1 ? 1 : 0);
    for (size_t column = 0; column < sample.width; ++column) {
      const ColumnTally tally = Tally(body, column);
      numeric_.push_back(!tally.IsText() && tally.filled > 0);
    }
  }

  // Fills in the sample, and returns how many of its rows are above the data.
  absl::StatusOr<size_t> Read() {
    if (ReadCountLine()) return 1;
    const size_t titles = CountTitles();
    for (const SampleRow& row : rows_.first(titles)) sample_.title_lines.push_back(row.line);
    ASSIGN_OR_RETURN(const bool header, options_.header ? *options_.header : IsHeader(rows_.subspan(titles)));
    if (header) sample_.header = Uncommented(rows_[titles]).cells;
    const bool one_name = titles > 0 && rows_[titles - 1].cells.size() == 1;
    if (!header && one_name && sample_.width == 2 && sample_.dialect.separator == ',' && !options_.separator) {
      return lines_.FileError(
          fmt::format("line {} is two numbers, or one with a decimal comma; give --separator ',' or --separator ';'",
                      rows_[titles].line));
    }
    return titles + (header ? 1 : 0);
  }

 private:
  bool ReadCountLine() {
    const std::vector<std::string>& cells = rows_[0].cells;
    size_t count = 0;
    const bool found = sample_.dialect.separator == ' ' && cells.size() == 2 && rows_.size() > 1 &&
                       cells[1] == std::to_string(sample_.width - 1) && (sample_.width > 2 || !numeric_[0]) &&
                       absl::SimpleAtoi(cells[0], &count);
    if (found) sample_.declared_rows = count;
    return found;
  }

  // NumPy writes its header as a comment.
  SampleRow Uncommented(SampleRow row) const {
    if (!IsCommented(row)) return row;
    row.cells[0] = std::string(Trimmed(std::string_view(row.cells[0]).substr(1)));
    if (row.cells[0].empty() && sample_.dialect.separator == ' ' && row.cells.size() > 1) {
      row.cells.erase(row.cells.begin());
      row.kinds.erase(row.kinds.begin());
    }
    return row;
  }

  size_t CountInNumeric(const SampleRow& row, CellKind kind) const {
    size_t count = 0;
    for (size_t i = 0; i < std::min(row.kinds.size(), numeric_.size()); ++i) {
      if (numeric_[i] && row.kinds[i] == kind) ++count;
    }
    return count;
  }

  bool HasNames(const SampleRow& row) const {
    return CountInNumeric(row, CellKind::kText) > CountInNumeric(row, CellKind::kNumber);
  }

  bool IsData(const SampleRow& row) const {
    return row.cells.size() == sample_.width && !HasNames(row) &&
           2 * CountInNumeric(row, CellKind::kNumber) > static_cast<size_t>(std::ranges::count(numeric_, true));
  }

  // Whether `row` could be a title or a note above the header `below`.
  bool IsAbove(const SampleRow& row, const SampleRow& below) const {
    if (IsData(row) || (row.kinds[0] == CellKind::kNumber && CountNumbers(row) == CountFilled(row))) return false;
    return IsCommented(row) || CountFilled(row) < CountFilled(below) ||
           (row.cells.size() != sample_.width && below.cells.size() == sample_.width);
  }

  bool IsTitle(const SampleRow& row) const {
    if (IsCommented(row)) return !IsData(row) && (Uncommented(row).cells.size() != sample_.width || !HasNames(row));
    const bool one_cell = CountFilled(row) == 1 && sample_.width > (row.cells.size() == 1 ? 1 : 2);
    const bool sentence = sample_.dialect.separator == ' ' && row.cells.size() > sample_.width;
    return CountNumbers(row) == 0 && row.kinds[0] == CellKind::kText && (one_cell || sentence);
  }

  size_t CountTitles() const {
    size_t titles = 0;
    for (size_t i = 1; i + 1 < std::min(rows_.size(), kRowsForDialect) && !IsData(rows_[i - 1]); ++i) {
      const auto is_above = [&](const SampleRow& row) { return IsAbove(row, rows_[i]); };
      if (HasNames(rows_[i]) && std::ranges::all_of(rows_.first(i), is_above)) titles = i;
    }
    while (titles + 1 < rows_.size() && IsTitle(rows_[titles])) ++titles;
    return titles;
  }

  // The first of the row's numbers, if there are several and they go up by one.
  static std::optional<int> CountsFrom(const SampleRow& row) {
    std::vector<int64_t> numbers;
    for (size_t i = 0; i < row.cells.size(); ++i) {
      if (row.kinds[i] != CellKind::kNumber) continue;
      int number = 0;
      if (!absl::SimpleAtoi(row.cells[i], &number) || (!numbers.empty() && number != numbers.back() + 1)) return {};
      numbers.push_back(number);
    }
    return numbers.size() > 1 ? std::optional<int>(numbers[0]) : std::nullopt;
  }

  // As the wavelengths above a spectrum do, and a row of so many numbers hardly ever by chance.
  static bool Ascends(const SampleRow& row) {
    constexpr size_t kFewest = 8;
    std::vector<double> numbers;
    for (const std::string& cell : row.cells) {
      if (double number = 0; absl::SimpleAtod(cell, &number)) numbers.push_back(number);
    }
    return numbers.size() >= kFewest && std::ranges::adjacent_find(numbers, std::greater_equal()) == numbers.end();
  }

  bool StartsWithHeading(const SampleRow& row) const {
    const auto is_first = [&](std::string_view word) { return SameLetters(row.cells[0], word); };
    return sample_.dialect.separator != ' ' && std::ranges::any_of(std::array{"name", "label", "sample"}, is_first);
  }

  // Whether the first of `rows` has a user or an item of a later one, and so is a row with a bad rating.
  static bool SharesId(Rows rows) {
    const std::vector<std::string>& first = rows[0].cells;
    return std::ranges::any_of(rows.subspan(1), [&](const SampleRow& row) {
      if (CountNumbers(row) == 0) return false;
      for (size_t i = 0; i < std::min(first.size(), row.cells.size()); ++i) {
        if (!first[i].empty() && first[i] == row.cells[i]) return true;
      }
      return false;
    });
  }

  absl::StatusOr<bool> IsHeader(Rows rows) const {
    const SampleRow& row = rows[0];
    // Ids may mix text and numbers, so only a row without any number is a header, or a data frame's 0,1,2.
    if (triples_ && (CountsFrom(row) != 0 || CountNumbers(row) < 3)) {
      return CountNumbers(row) == 0 && !SharesId(rows) && (HasNames(row) || std::ranges::count(numeric_, true) == 0);
    }
    const auto is_id = [](const std::string& cell) { return SameLetters(cell, "id"); };
    if (HasNames(row) || CountNumbers(row) + std::ranges::count(row.kinds, CellKind::kMissing) == 0) return true;
    if (rows.size() == 1) return false;
    const bool some_names = CountInNumeric(row, CellKind::kText) > 0;
    // A data frame numbers its columns from 0, and many tables have one for each year.
    const int from = CountsFrom(row).value_or(-1);
    const bool numbered = (from == 0 || (from >= 1900 && from <= 2100)) && !CountsFrom(rows[1]);
    if (numbered && (some_names || (row.cells[0].empty() && !rows[1].cells[0].empty()))) return true;
    if (std::ranges::any_of(row.cells, is_id) && (numbered || sample_.dialect.separator != ' ')) return true;
    const bool ascends = numbered || (Ascends(row) && !Ascends(rows[1]));
    if (!ascends && !some_names && !StartsWithHeading(row)) return false;
    return lines_.FileError(fmt::format("line {} could be a header or a row, since {}; give --header or --no-header",
                                        row.line, ascends ? "its numbers count up" : "it has both text and numbers"));
  }

  const LineReader& lines_;
  const TableOptions& options_;
  const bool triples_;
  TableSample& sample_;
  const Rows rows_;
  std::vector<bool> numeric_;
};

}  // namespace

absl::Status StartAfter(LineReader& lines, size_t count) {
  RETURN_IF_ERROR(lines.Rewind());
  for (size_t i = 0; i < count; ++i) {
    ASSIGN_OR_RETURN(const std::optional<std::string_view> line, lines.Next());
    if (!line) break;
  }
  return absl::OkStatus();
}

ColumnTally Tally(Rows rows, size_t column) {
  ColumnTally tally;
  for (const SampleRow& row : rows) {
    if (column >= row.cells.size() || IsFiller(row.cells[column])) continue;
    ++tally.filled;
    if (row.kinds[column] == CellKind::kNumber) ++tally.numbers;
    if (row.kinds[column] == CellKind::kText) ++tally.texts;
  }
  return tally;
}

absl::StatusOr<TableSample> SampleTable(LineReader& lines, FileOptions options) {
  RETURN_IF_ERROR(FollowSepLine(lines, options.table));
  TableSample sample;
  ASSIGN_OR_RETURN(sample.dialect, ChooseDialect(lines, options));
  RETURN_IF_ERROR(ReadRows(lines, sample.dialect, options, kRowsForColumns, sample.rows));
  if (sample.rows.empty()) return lines.FileError("it has no rows");
  sample.width = UsualWidth(sample.rows).first;
  ASSIGN_OR_RETURN(const size_t above, TopReader(lines, options, sample).Read());
  sample.rows.erase(sample.rows.begin(), sample.rows.begin() + static_cast<ptrdiff_t>(above));
  if (sample.rows.empty()) return lines.FileError("it has a header or a line of text, but no rows of numbers");
  return sample;
}

}  // namespace robustnn::files
