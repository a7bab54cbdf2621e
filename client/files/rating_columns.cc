#include "client/files/rating_columns.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "core/runtime/status_macros.h"
#include "fmt/format.h"

namespace robustnn::files {
namespace {

using Places = std::array<size_t, 3>;

// The first three index Places.
enum Meaning : uint8_t { kUser, kItem, kRating, kTime, kUnknown };
constexpr std::array kWords = {"user", "item", "rating"};

Meaning MeaningOf(const std::string& name) {
  // RecBole writes user_id:token.
  std::string word = absl::AsciiStrToLower(name.substr(0, name.find(':')));
  std::erase_if(word, [](char letter) { return !absl::ascii_isalpha(letter); });
  if (word.ends_with("id")) word.resize(word.size() - 2);
  if (word.ends_with('s')) word.pop_back();
  const auto among = [&](std::initializer_list<std::string_view> words) { return std::ranges::count(words, word) > 0; };
  if (among({"user", "u", "customer", "cust", "member", "reviewer", "visitor", "person", "account", "client"}))
    return kUser;
  if (among({"item", "i", "movie", "film", "book", "isbn", "product", "asin", "sku", "song", "track", "artist", "joke",
             "game", "anime", "article", "busines"}))
    return kItem;
  if (word.ends_with("rating") || among({"score", "star", "overall", "value"})) return kRating;
  return word.ends_with("time") || word.ends_with("date") || word == "timestamp" ? kTime : kUnknown;
}

absl::Status Doubt(std::string_view cause) {
  return absl::InvalidArgumentError(
      fmt::format("{}; give --columns USER,ITEM,RATING, by name or by number from 1", cause));
}

// Whether `holds` is true of all that the sample has in a column.
template <typename Test>
bool AllCells(const TableSample& sample, size_t column, Test holds) {
  return std::ranges::all_of(sample.rows, [&](const SampleRow& row) {
    return column >= row.cells.size() || row.cells[column].empty() || holds(row.cells[column]);
  });
}

bool CouldBeRating(const std::string& cell) {
  constexpr double kTopOfScale = 100;
  std::string plain;
  const char mark = cell.find(',') == std::string::npos ? '.' : ',';
  return std::abs(NumberIn(cell, {.decimal_mark = mark}, plain).value_or(INFINITY)) <= kTopOfScale;
}

bool IsUnixTime(const std::string& cell) { return IsDigits(cell) && cell.size() >= 9; }

// Leaves out empty columns, times, and the unnamed index of a data frame.
std::vector<size_t> Candidates(const TableSample& sample, const TableColumns& table) {
  std::vector<size_t> columns;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const Column& column = table.columns[i];
    if (column.role != ColumnRole::kEmpty && MeaningOf(column.name) != kTime) columns.push_back(i);
  }
  if (!sample.header.empty() && columns.size() > 3 && table.columns[columns[0]].name.empty())
    columns.erase(columns.begin());
  return columns;
}

absl::StatusOr<Places> GuessPlaces(const TableSample& sample, const TableColumns& table) {
  const std::vector<size_t> candidates = Candidates(sample, table);
  if (candidates.size() < 3) {
    return absl::InvalidArgumentError(fmt::format(
        "line {}: a row needs a user, an item and a rating; if this one has them, give --separator or --columns",
        sample.rows[0].line));
  }
  std::array<std::optional<size_t>, 3> named;
  std::vector<size_t> others;
  for (const size_t i : candidates) {
    const Meaning meaning = MeaningOf(table.columns[i].name);
    if (meaning == kUnknown) {
      others.push_back(i);
    } else if (const std::optional<size_t> earlier = std::exchange(named[meaning], i)) {
      return Doubt(
          fmt::format("{} and {} could both be the {}", table.Label(*earlier), table.Label(i), kWords[meaning]));
    }
  }
  const size_t unnamed = std::ranges::count(named, std::optional<size_t>());
  if (unnamed > 0 && others.size() > unnamed + 1) {
    return Doubt(fmt::format("it has {} columns, and no header that tells which to read", candidates.size()));
  }
  // One more is taken for a time, unless it could be the rating, or the decimals of one.
  if (others.size() > unnamed && (unnamed > 0 || table.columns[others.back()].name.empty()) &&
      AllCells(sample, others.back(), CouldBeRating)) {
    return Doubt(fmt::format("{} could be the rating or its decimals, rather than a time", table.Label(others.back())));
  }
  if (others.size() > unnamed && unnamed > 0 && unnamed < 3 && !AllCells(sample, others.back(), IsUnixTime)) {
    return Doubt(fmt::format("its header does not tell which column is the {}",
                             kWords[std::ranges::find(named, std::optional<size_t>()) - named.begin()]));
  }
  Places places = {};
  for (size_t i = 0, next = 0; i < places.size(); ++i)
    places[i] = named[i].has_value() ? named[i].value_or(0) : others[next++];
  if (!named[kRating] && Tally(sample.rows, places[kRating]).filled > 0 &&
      AllCells(sample, places[kRating], IsUnixTime)) {
    return Doubt(fmt::format("line {}, {} looks like a time, rather than a rating", sample.rows[0].line,
                             table.Label(places[kRating])));
  }
  return places;
}

absl::StatusOr<Places> ChosenPlaces(const std::vector<std::string>& chosen, const std::vector<std::string>& names) {
  ASSIGN_OR_RETURN(const std::vector<size_t> found, FindColumns("--columns", chosen, names));
  if (found.size() == 3 && std::set(found.begin(), found.end()).size() == 3)
    return Places{found[0], found[1], found[2]};
  return absl::InvalidArgumentError("for ratings, --columns must be three different columns: USER,ITEM,RATING");
}

// A data frame may save 12 as 12.0, and a spreadsheet 1200 as 1,200, which a later search for the id would miss.
void NoteFormattedIds(const TableSample& sample, size_t column, TableColumns& table) {
  if (!AllCells(sample, column, IsNumberInAnyStyle)) return;
  for (const SampleRow& row : sample.rows) {
    if (column >= row.cells.size() || row.cells[column].find_first_not_of("-0123456789") == std::string::npos) continue;
    table.notes.push_back(
        fmt::format("The ids in {} stay as written, such as {}. Save them as plain digits if those are meant.",
                    table.Label(column), Shown(row.cells[column])));
    return;
  }
}

}  // namespace

absl::StatusOr<RatingColumns> FindRatingColumns(const TableSample& sample, const std::vector<std::string>& chosen) {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, ColumnNames(sample));
  RatingColumns found;
  TableColumns& table = found.table;
  for (size_t i = 0; i < names.size(); ++i) {
    const bool empty = names[i].empty() && Tally(sample.rows, i).filled == 0;
    table.columns.push_back({.name = names[i], .role = empty ? ColumnRole::kEmpty : ColumnRole::kSkipped});
  }
  ASSIGN_OR_RETURN(found.places, chosen.empty() ? GuessPlaces(sample, table) : ChosenPlaces(chosen, names));
  const auto [user, item, rating] = found.places;
  table.columns[rating].role = ColumnRole::kCoordinate;
  table.notes.push_back(
      fmt::format("Users are {}, items {} and ratings {}.", table.Label(user), table.Label(item), table.Label(rating)));
  for (const size_t column : {user, item}) NoteFormattedIds(sample, column, table);
  return found;
}

}  // namespace robustnn::files
