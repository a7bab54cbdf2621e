#include "client/files/table_columns.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "core/collection/limits.h"
#include "core/runtime/status_macros.h"
#include "fmt/format.h"

namespace robustnn::files {
namespace {

using Role = ColumnRole;

template <typename... Arguments>
absl::Status Refusal(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  return absl::InvalidArgumentError(fmt::format(format, std::forward<Arguments>(arguments)...));
}

std::string Listed(const std::vector<std::string>& items) {
  constexpr size_t kShown = 8;
  if (items.size() <= kShown) return fmt::to_string(fmt::join(items, ", "));
  return fmt::format("{}, ..., {} ({} in all)", fmt::join(items.begin(), items.begin() + 3, ", "), items.back(),
                     items.size());
}

// Such a column often holds numbers that measure nothing.
bool SoundsLikeLabel(const std::string& name) {
  const std::string lower = absl::AsciiStrToLower(name);
  const std::set<std::string_view> labels = {"class", "date", "day",       "id", "index",
                                             "label", "time", "timestamp", "zip"};
  return labels.contains(lower.substr(lower.find_last_of("_ ") + 1));
}

// Finds names as they are written, or else in another case.
class NameIndex {
 public:
  explicit NameIndex(const std::vector<std::string>& names) {
    for (size_t i = 0; i < names.size(); ++i) {
      exact_[names[i]].push_back(i);
      folded_[absl::AsciiStrToLower(names[i])].push_back(i);
    }
  }

  std::vector<size_t> Find(const std::string& name) const {
    if (const auto found = exact_.find(name); found != exact_.end()) return found->second;
    const auto found = folded_.find(absl::AsciiStrToLower(name));
    return found == folded_.end() ? std::vector<size_t>() : found->second;
  }

 private:
  std::map<std::string, std::vector<size_t>> exact_;
  std::map<std::string, std::vector<size_t>> folded_;
};

absl::StatusOr<std::vector<size_t>> FindColumn(std::string_view flag, const std::string& text, const NameIndex& index,
                                               const std::vector<std::string>& names) {
  std::vector<size_t> found = index.Find(text);
  if (found.size() > 1)
    return Refusal("{} has {}, which is the name of several columns; give a number", flag, Shown(text));
  if (!found.empty()) return found;
  const size_t dash = text.find('-');
  size_t first = 0;
  size_t last = 0;
  if (!absl::SimpleAtoi(text.substr(0, dash), &first) ||
      !absl::SimpleAtoi(dash == std::string::npos ? text : text.substr(dash + 1), &last) || first == 0 ||
      first > last || last > names.size()) {
    return Refusal("{} has {}, which is no column; give {}a number from 1 to {}", flag, Shown(text),
                   std::ranges::all_of(names, &std::string::empty) ? "" : fmt::format("one of {}, or ", Listed(names)),
                   names.size());
  }
  for (size_t number = first; number <= last; ++number) found.push_back(number - 1);
  return found;
}

class Assigner {
 public:
  Assigner(const TableSample& sample, const FileOptions& options, const KnownCoordinates& known)
      : sample_(sample), options_(options), known_(known), columns_(table_.columns) {}

  absl::StatusOr<TableColumns> Assign() && {
    RETURN_IF_ERROR(NameColumns());
    const TableOptions& flags = options_.table;
    if (!flags.id_column.empty()) RETURN_IF_ERROR(Choose("--id-column", {flags.id_column}, Role::kId));
    RETURN_IF_ERROR(Choose("--columns", flags.columns, Role::kCoordinate));
    RETURN_IF_ERROR(Choose("--payload-columns", flags.payload_columns, Role::kPayload));
    RETURN_IF_ERROR(Choose("--skip-columns", flags.skip_columns, Role::kSkipped));
    RETURN_IF_ERROR(MatchKnownNames());
    FindEmptyColumns();
    RETURN_IF_ERROR(FindId());
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (columns_[i].role == Role::kUndecided) RETURN_IF_ERROR(DecideByContent(i));
    }
    RETURN_IF_ERROR(CheckCoordinates());
    RETURN_IF_ERROR(PreparePayload());
    Summarize();
    if (!matched_ && !sample_.header.empty()) NameCoordinates();
    return std::move(table_);
  }

 private:
  absl::Status NameColumns() {
    ASSIGN_OR_RETURN(names_, ColumnNames(sample_));
    for (size_t i = 0; i < names_.size(); ++i) {
      columns_.push_back({.name = names_[i]});
      tallies_.push_back(Tally(sample_.rows, i));
    }
    return absl::OkStatus();
  }

  absl::Status Choose(std::string_view flag, const std::vector<std::string>& texts, Role role) {
    ASSIGN_OR_RETURN(const std::vector<size_t> found, FindColumns(flag, texts, names_));
    for (const size_t i : found) {
      if (columns_[i].role != Role::kUndecided)
        return Refusal("{} has {}, which is chosen twice", flag, table_.Label(i));
      Set(i, role);
    }
    return absl::OkStatus();
  }

  void Set(size_t column, Role role) {
    columns_[column].role = role;
    if (role == Role::kCoordinate) columns_[column].coordinate = table_.dimension++;
  }

  // Columns that were chosen by hand and have other names keep the order in which they were given.
  absl::Status MatchKnownNames() {
    const auto is_name = [](const std::string& name) {
      return !name.empty() && !IsDigits(name) && !SameLetters(name, "id");
    };
    if (known_.names.empty() || std::ranges::none_of(names_, is_name)) return absl::OkStatus();
    const bool by_hand = table_.dimension > 0;
    const NameIndex index(known_.names);
    std::map<size_t, size_t> column_of;
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (columns_[i].role != (by_hand ? Role::kCoordinate : Role::kUndecided)) continue;
      const std::vector<size_t> found = index.Find(names_[i]);
      if (found.size() != 1 && by_hand) return absl::OkStatus();
      if (found.size() == 1 && !column_of.emplace(found[0], i).second) {
        return Refusal("{} repeats a name; leave one out with --skip-columns", table_.Label(i));
      }
    }
    std::vector<std::string> absent;
    for (size_t i = 0; i < known_.names.size(); ++i) {
      if (!column_of.contains(i)) absent.push_back(Shown(known_.names[i]));
    }
    if (column_of.empty() || (!absent.empty() && !options_.queries)) {
      return Refusal(
          "it has no column for the collection's {}; rename its columns, or list them in the collection's order with "
          "--columns",
          Listed(absent));
    }
    if (!absent.empty())
      warnings_.push_back(fmt::format("Missing in every query, for lack of a column: {}.", Listed(absent)));
    for (const auto& [coordinate, i] : column_of) columns_[i] = {names_[i], Role::kCoordinate, coordinate};
    table_.dimension = known_.names.size();
    table_.names = known_.names;
    matched_ = true;
    return absl::OkStatus();
  }

  // Without a header, only those at the edges, and none if the collection needs them as missing values.
  void FindEmptyColumns() {
    const auto is_empty = [&](size_t i) {
      return columns_[i].role == Role::kUndecided && names_[i].empty() && tallies_[i].filled == 0;
    };
    if (!sample_.header.empty()) {
      for (size_t i = 0; i < columns_.size(); ++i) {
        if (is_empty(i)) Set(i, Role::kEmpty);
      }
      return;
    }
    size_t numeric = 0;
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (columns_[i].role == Role::kUndecided && !tallies_[i].IsText()) ++numeric;
    }
    for (size_t i = columns_.size(); i > 0 && is_empty(i - 1) && numeric > known_.dimension; --i, --numeric) {
      Set(i - 1, Role::kEmpty);
    }
    for (size_t i = 0; i < columns_.size() && is_empty(i) && numeric > known_.dimension; ++i, --numeric) {
      Set(i, Role::kEmpty);
    }
  }

  template <typename Test>
  size_t CountCells(size_t column, Test test) const {
    return std::ranges::count_if(
        sample_.rows, [&](const SampleRow& row) { return column < row.cells.size() && test(row.cells[column]); });
  }

  size_t CountDistinct(size_t column) const {
    std::set<std::string_view> seen;
    return CountCells(column, [&](const std::string& cell) { return !cell.empty() && seen.insert(cell).second; });
  }

  bool IsDistinct(size_t column) const { return CountDistinct(column) == sample_.rows.size(); }

  absl::Status FindId() {
    const bool given = table_.Has(Role::kId);
    for (size_t i = 0; i < columns_.size() && !given; ++i) {
      if (columns_[i].role == Role::kUndecided && SameLetters(names_[i], "id")) Set(i, Role::kId);
    }
    if (std::ranges::count(columns_, Role::kId, &Column::role) > 1) {
      return Refusal("more than one column would be the id; give the number of one with --id-column");
    }
    const size_t first =
        std::ranges::find_if(columns_, [](const Column& column) { return column.role != Role::kEmpty; }) -
        columns_.begin();
    if (first == columns_.size() || columns_[first].role != Role::kUndecided || !names_[first].empty()) {
      return absl::OkStatus();
    }
    if (!sample_.header.empty()) {
      // The index of a data frame.
      Set(first, table_.Has(Role::kId) || !IsDistinct(first) ? Role::kSkipped : Role::kId);
      table_.ids_are_index = columns_[first].role == Role::kId;
    } else if (!table_.Has(Role::kId) && (sample_.declared_rows || tallies_[first].IsText())) {
      const bool spaced = sample_.dialect.separator == ' ';
      const auto is_joined = [](const std::string& cell) {
        return cell.size() > 1 && cell.find_first_of(",;") != std::string::npos;
      };
      if (spaced && !options_.table.separator && 2 * CountCells(first, is_joined) > sample_.rows.size()) {
        return Refusal(
            "its cells seem to be separated both by spaces and by commas or semicolons; use one, and give it with "
            "--separator");
      }
      table_.words = spaced && (sample_.declared_rows || 2 * CountDistinct(first) > sample_.rows.size());
      if (table_.words || IsDistinct(first)) Set(first, Role::kId);
    }
    return absl::OkStatus();
  }

  absl::Status DecideByContent(size_t i) {
    const ColumnTally& tally = tallies_[i];
    if (tally.IsText()) {
      Set(i, Role::kPayload);
      if (tally.numbers > 0 && !options_.queries) {
        warnings_.push_back(fmt::format(
            "Payload {} has some numbers among its text. If it is a coordinate, name that text with --missing.",
            table_.Label(i)));
      }
    } else if (!options_.table.columns.empty() || (matched_ && options_.queries)) {
      Set(i, Role::kSkipped);
    } else if (matched_ && tally.numbers == 0) {
      Set(i, Role::kPayload);
    } else if (matched_) {
      return Refusal(
          "{} is not one of the collection's coordinates; add it to --payload-columns or --skip-columns, or give it as "
          "--id-column",
          table_.Label(i));
    } else if (!sample_.header.empty() && names_[i].empty()) {
      return Refusal("{} has values but no name in the header; name it, or choose with --columns or --skip-columns",
                     table_.Label(i));
    } else {
      Set(i, Role::kCoordinate);
      if (tally.numbers == 0) blank_.push_back(ShortLabel(i));
      if (SoundsLikeLabel(names_[i])) id_like_.push_back(ShortLabel(i));
    }
    return absl::OkStatus();
  }

  absl::Status CheckCoordinates() const {
    if (table_.dimension == 0) {
      return Refusal(
          "it has no column of numbers; each coordinate needs its own, and --separator or --skip-lines may help to "
          "find them");
    }
    if (table_.dimension <= limits::kDimension) return absl::OkStatus();
    return Refusal("it has {} columns of numbers, over the {} allowed", table_.dimension, limits::kDimension);
  }

  PayloadType TypeOf(size_t column) const {
    const ColumnTally& tally = tallies_[column];
    if (tally.texts > 0)
      return CountCells(column, IsBool) == tally.texts + tally.numbers ? PayloadType::kBool : PayloadType::kString;
    const auto is_number = [&](const std::string& cell) {
      return !IsCode(cell) && KindOf(cell, {}) == CellKind::kNumber;
    };
    return tally.numbers > 0 && CountCells(column, is_number) == tally.numbers ? PayloadType::kNumber
                                                                               : PayloadType::kString;
  }

  absl::Status PreparePayload() {
    std::set<std::string> fields;
    for (size_t i = 0; i < columns_.size(); ++i) {
      Column& column = columns_[i];
      if (options_.queries && (column.role == Role::kId || column.role == Role::kPayload)) Set(i, Role::kSkipped);
      if (column.role != Role::kPayload) continue;
      if (column.name.empty()) column.name = fmt::format("column_{}", i + 1);
      if (!fields.insert(column.name).second)
        return Refusal("{} repeats a name; leave one out with --skip-columns", table_.Label(i));
      column.payload_type = TypeOf(i);
    }
    return absl::OkStatus();
  }

  void NameCoordinates() {
    std::vector<std::string> names(table_.dimension);
    for (const Column& column : columns_) {
      if (column.role == Role::kCoordinate) names[column.coordinate] = column.name;
    }
    std::set<std::string_view> seen;
    const auto invalid = std::ranges::find_if(names, [&](const std::string& name) {
      return name.empty() || IsDigits(name) || name.size() > limits::kNameBytes || !seen.insert(name).second;
    });
    if (invalid == names.end()) {
      table_.names = names;
    } else if (!options_.queries) {
      table_.notes.push_back(
          fmt::format("The header gives no coordinate names, since {} is repeated, empty, too long or all digits.",
                      Shown(*invalid)));
    }
  }

  std::string ShortLabel(size_t i) const {
    return names_[i].empty() ? fmt::format("column {}", i + 1) : Shown(names_[i]);
  }

  // A numeric filter would miss them.
  std::string NumbersAsText(size_t i) const {
    const bool text = columns_[i].role == Role::kPayload && columns_[i].payload_type == PayloadType::kString;
    return text && tallies_[i].numbers > 0 ? " (kept as text)" : "";
  }

  void Summarize() {
    std::map<Role, std::vector<std::string>> labels;
    std::vector<size_t> order(columns_.size());
    std::iota(order.begin(), order.end(), 0);
    if (!matched_) std::ranges::stable_sort(order, {}, [&](size_t i) { return columns_[i].coordinate; });
    for (const size_t i : order) labels[columns_[i].role].push_back(ShortLabel(i) + NumbersAsText(i));
    if (!matched_ && known_.dimension > 0 && !sample_.header.empty()) {
      warnings_.emplace_back(
          "The columns are taken in order, and not matched to the collection's coordinates by name.");
    }
    const auto note = [&](std::string_view what, const std::vector<std::string>& items) {
      if (!items.empty()) table_.notes.push_back(fmt::format("{}: {}.", what, Listed(items)));
    };
    note("Id", labels[Role::kId]);
    note(matched_ ? "Coordinates, matched by name" : "Coordinates", labels[Role::kCoordinate]);
    note("Payload", labels[Role::kPayload]);
    note("Left out", labels[Role::kSkipped]);
    note("Coordinates without a value in the first rows, which --skip-columns can leave out", blank_);
    note("Coordinates that may be meant for --id-column or --payload-columns", id_like_);
    table_.notes.insert(table_.notes.end(), warnings_.begin(), warnings_.end());
  }

  const TableSample& sample_;
  const FileOptions& options_;
  const KnownCoordinates& known_;
  TableColumns table_;
  std::vector<Column>& columns_;
  // For each column.
  std::vector<std::string> names_;
  std::vector<ColumnTally> tallies_;
  // Whether the coordinates are the collection's, by name.
  bool matched_ = false;
  // For the notes.
  std::vector<std::string> blank_;
  std::vector<std::string> id_like_;
  std::vector<std::string> warnings_;
};

}  // namespace

absl::StatusOr<std::vector<std::string>> ColumnNames(const TableSample& sample) {
  std::vector<std::string> names;
  for (const std::string& cell : sample.header) {
    if (!IsUtf8(cell)) return Refusal("its header has {}, which is {}", Shown(cell), kNotUtf8);
    // What pandas calls a column that it read without a name.
    names.emplace_back(IsFiller(cell) || cell.starts_with("Unnamed: ") ? "" : Trimmed(cell));
  }
  // R writes no cell above the names of the rows.
  if (names.size() + 1 == sample.width && !names.empty() && sample.dialect.separator == ' ' &&
      Tally(sample.rows, names.size()).filled > 0 && sample.dialect.quotes) {
    names.emplace(names.begin());
  }
  names.resize(std::max(names.size(), sample.width));
  return names;
}

absl::StatusOr<std::vector<size_t>> FindColumns(std::string_view flag, const std::vector<std::string>& texts,
                                                const std::vector<std::string>& names) {
  const NameIndex index(names);
  std::vector<size_t> columns;
  for (const std::string& text : texts) {
    ASSIGN_OR_RETURN(const std::vector<size_t> found, FindColumn(flag, text, index, names));
    columns.insert(columns.end(), found.begin(), found.end());
  }
  return columns;
}

bool TableColumns::Has(ColumnRole role) const { return std::ranges::count(columns, role, &Column::role) > 0; }

std::string TableColumns::Label(size_t column) const {
  const bool named = column < columns.size() && !columns[column].name.empty();
  return fmt::format("column {}{}", column + 1, named ? fmt::format(" ({})", Shown(columns[column].name)) : "");
}

absl::StatusOr<TableColumns> AssignColumns(const TableSample& sample, const FileOptions& options,
                                           const KnownCoordinates& known) {
  return Assigner(sample, options, known).Assign();
}

}  // namespace robustnn::files
