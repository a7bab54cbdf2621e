#include "client/files/ratings_reader.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <deque>
#include <numeric>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "client/files/cell_text.h"
#include "client/files/rating_columns.h"
#include "client/files/record_reader.h"
#include "client/files/table_sample.h"
#include "client/files/table_style.h"
#include "core/collection/limits.h"
#include "core/runtime/status_macros.h"
#include "fmt/format.h"

namespace robustnn::files {
namespace {

struct Triple {
  uint32_t user = 0;
  Rating rating;
};

// Numbers ids from 0, in the order in which they come.
class IdNumbers {
 public:
  // Nothing if `id` is not valid.
  std::optional<uint32_t> NumberOf(std::string_view id) {
    uint32_t& count = CountAt(id);
    if (count == 0) {
      if (id.empty() || id.size() > limits::kIdBytes || !IsUtf8(id)) return std::nullopt;
      ids_.emplace_back(id);
      count = static_cast<uint32_t>(ids_.size());
    }
    return count - 1;
  }

  std::vector<std::string> Take() && { return std::move(ids_); }

 private:
  // How many ids there were once `id` had come, or 0 if it has not.
  uint32_t& CountAt(std::string_view id) {
    // Most ids are small whole numbers, and an array of those misses the cache far less than a hash table.
    constexpr uint32_t kSmall = 1 << 22;
    uint32_t value = 0;
    const auto [stop, error] = std::from_chars(id.data(), id.data() + id.size(), value);
    if (error != std::errc() || stop != id.data() + id.size() || value >= kSmall || id[0] == '0') {
      return by_text_[absl::string_view(id.data(), id.size())];
    }
    if (value >= by_value_.size()) by_value_.resize(value + 1);
    return by_value_[value];
  }

  std::vector<uint32_t> by_value_;
  absl::flat_hash_map<std::string, uint32_t> by_text_;
  std::vector<std::string> ids_;
};

class TripleReader {
 public:
  TripleReader(LineReader& lines, const RatingColumns& columns)
      : lines_(lines), places_(columns.places), table_(columns.table), needed_(std::ranges::max(places_) + 1) {}

  // Also fills in the users and the items of `table`.
  absl::StatusOr<std::deque<Triple>> ReadAll(Dialect dialect, RatingTable& table) && {
    RecordReader records(lines_, dialect);
    while (true) {
      ASSIGN_OR_RETURN(const bool found, records.Next());
      if (!found) break;
      if (!records.IsComment()) RETURN_IF_ERROR(AddRow(records.cells()));
    }
    table.users = std::move(users_).Take();
    table.items = std::move(items_).Take();
    return std::move(triples_);
  }

 private:
  absl::Status AddRow(const std::vector<std::string_view>& cells) {
    if (cells.size() < needed_) {
      return lines_.Error(fmt::format("the row ends after {} of {} cells; it needs a user, an item and a rating",
                                      cells.size(), needed_));
    }
    for (size_t i = needed_; i < cells.size(); ++i) {
      if ((i < table_.columns.size() && table_.columns[i].role != ColumnRole::kEmpty) || IsFiller(cells[i])) continue;
      return Error(
          i, Shown(cells[i]) + " is outside the table's columns; put quotes around a cell that holds the separator");
    }
    const auto [user_at, item_at, rating_at] = places_;
    const std::optional<double> value = Parse(cells[rating_at]);
    if (!value || !(std::abs(*value) <= limits::kLargestRating)) return BadRating(rating_at, cells[rating_at], value);
    const std::optional<uint32_t> user = users_.NumberOf(cells[user_at]);
    if (!user) return BadId(user_at, cells[user_at]);
    const std::optional<uint32_t> item = items_.NumberOf(cells[item_at]);
    if (!item) return BadId(item_at, cells[item_at]);
    triples_.push_back({.user = *user, .rating = {.item = *item, .value = static_cast<float>(*value)}});
    return absl::OkStatus();
  }

  std::optional<double> Parse(std::string_view cell) {
    if (table_.style.decimal_mark == '.') {
      double value = 0;
      const auto [stop, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
      if (error == std::errc() && stop == cell.data() + cell.size()) return value;
    }
    return NumberIn(Trimmed(cell), table_.style, scratch_);
  }

  absl::Status BadRating(size_t column, std::string_view cell, std::optional<double> value) const {
    std::string_view cause =
        value ? "is not a finite number within 1e9 of 0" : DecimalMarkFault(cell, table_.style.decimal_mark);
    if (cause.empty()) cause = "is not a number; correct it, or remove the row if the rating is unknown";
    return Error(column, fmt::format("the rating {} {}", Shown(cell), cause));
  }

  absl::Status BadId(size_t column, std::string_view cell) const {
    if (!IsUtf8(cell)) return Error(column, fmt::format("{} is {}", Shown(cell), kNotUtf8));
    return Error(column,
                 fmt::format("a user or an item must have 1 to {} bytes, not {}", limits::kIdBytes, cell.size()));
  }

  absl::Status Error(size_t column, std::string_view cause) const {
    return lines_.FileError(fmt::format("line {}, {}: {}", lines_.line(), table_.Label(column), cause));
  }

  LineReader& lines_;
  const std::array<size_t, 3> places_;
  const TableColumns& table_;
  // The cells that a row must have.
  const size_t needed_;
  IdNumbers users_;
  IdNumbers items_;
  // Unlike a vector, it never holds two copies while it grows.
  std::deque<Triple> triples_;
  std::string scratch_;
};

// Each user's ratings keep the order of the file.
void GroupByUser(const std::deque<Triple>& triples, RatingTable& table) {
  table.starts.assign(table.users.size() + 1, 0);
  for (const Triple& triple : triples) ++table.starts[triple.user + 1];
  std::partial_sum(table.starts.begin(), table.starts.end(), table.starts.begin());
  std::vector<size_t> next = table.starts;
  table.ratings.resize(triples.size());
  for (const Triple& triple : triples) table.ratings[next[triple.user]++] = triple.rating;
}

void KeepLastOfEachPair(RatingTable& table) {
  // For each item, one past where it was last kept.
  std::vector<size_t> ends(table.items.size());
  size_t kept = 0;
  for (size_t user = 0; user < table.users.size(); ++user) {
    const std::span<const Rating> ratings = table.Of(user);
    table.starts[user] = kept;
    for (const Rating rating : ratings) {
      if (ends[rating.item] <= table.starts[user]) ends[rating.item] = ++kept;
      table.ratings[ends[rating.item] - 1] = rating;
    }
  }
  table.repeated = table.ratings.size() - kept;
  table.starts.back() = kept;
  table.ratings.resize(kept);
}

absl::Status CheckCounts(const LineReader& lines, const RatingTable& table) {
  if (table.users.empty()) return lines.FileError("it has no rows");
  for (size_t user = 0; user < table.users.size(); ++user) {
    if (table.Of(user).size() <= limits::kRatings) continue;
    return lines.FileError(fmt::format(
        "the user {} has {} ratings, and at most {} are allowed; if that is an item, give --columns USER,ITEM,RATING",
        Shown(table.users[user]), table.Of(user).size(), limits::kRatings));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<RatingTable> ReadRatings(LineReader lines, FileOptions options) {
  options.triples = true;
  ASSIGN_OR_RETURN(const TableSample sample, SampleTable(lines, options));
  absl::StatusOr<RatingColumns> columns = FindRatingColumns(sample, options.table.columns);
  if (!columns.ok()) return lines.FileError(std::string(columns.status().message()));
  RETURN_IF_ERROR(ChooseDecimalMark(lines, sample, options.table.decimal_mark, columns->table));
  RETURN_IF_ERROR(StartAfter(lines, sample.rows.front().line - 1));
  lines.Release();

  RatingTable table = {.format = FormatOf(sample, columns->table), .notes = columns->table.notes};
  if (!sample.title_lines.empty()) table.notes.push_back(TitleNote(sample));
  ASSIGN_OR_RETURN(const std::deque<Triple> triples, TripleReader(lines, *columns).ReadAll(sample.dialect, table));
  GroupByUser(triples, table);
  KeepLastOfEachPair(table);
  RETURN_IF_ERROR(CheckCounts(lines, table));
  return table;
}

}  // namespace robustnn::files
