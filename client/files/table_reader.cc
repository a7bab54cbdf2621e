#include "client/files/table_reader.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "client/files/cell_text.h"
#include "client/files/record_reader.h"
#include "client/files/table_columns.h"
#include "client/files/table_sample.h"
#include "client/files/table_style.h"
#include "core/collection/limits.h"
#include "core/runtime/status_macros.h"
#include "fmt/format.h"

namespace robustnn::files {
namespace {

constexpr float kMissing = std::numeric_limits<float>::quiet_NaN();

bool ParseFloat(std::string_view text, float& value) {
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && stop == text.data() + text.size();
}

class TableReader final : public VectorReader {
 public:
  TableReader(LineReader lines, const TableSample& sample, TableColumns table, std::vector<std::string> missing)
      : lines_(std::move(lines)),
        records_(lines_, sample.dialect),
        table_(std::move(table)),
        missing_(std::move(missing)),
        declared_rows_(sample.declared_rows),
        info_{.dimension = table_.dimension,
              .has_ids = table_.Has(ColumnRole::kId),
              .has_payloads = table_.Has(ColumnRole::kPayload),
              .format = FormatOf(sample, table_),
              .is_table = true,
              .ids_are_index = table_.ids_are_index,
              .names = table_.names,
              .notes = table_.notes} {
    for (size_t i = 0; i < table_.columns.size(); ++i) {
      if (table_.columns[i].role != ColumnRole::kEmpty) width_ = i + 1;
    }
    if (!sample.title_lines.empty()) info_.notes.push_back(TitleNote(sample));
  }

  // Tries the sampled rows, so that a wrong reading is refused before anything is stored, and counts them all.
  absl::Status Start(const TableSample& sample) {
    const size_t above = sample.rows.front().line - 1;
    RETURN_IF_ERROR(StartAfter(lines_, above));
    RETURN_IF_ERROR(Read(sample.rows.size()).status());
    RETURN_IF_ERROR(StartAfter(lines_, above));
    rows_read_ = 0;
    lines_.Release();
    if (lines_.IsPipe()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const RecordReader::Rest rest, records_.ReadRest());
    RETURN_IF_ERROR(CheckCount(rest.count));
    info_.rows = rest.count;
    if (!table_.words && absl::AsciiStrToLower(rest.last_start).find("total") != std::string::npos) {
      info_.notes.emplace_back("The last row looks like a total, and is read like the others; remove it if it is one.");
    }
    return StartAfter(lines_, above);
  }

  const VectorFileInfo& info() const override { return info_; }

  absl::StatusOr<VectorBatch> Read(size_t max_rows) override {
    VectorBatch batch{.dimension = info_.dimension};
    for (size_t rows = 0; rows < max_rows;) {
      ASSIGN_OR_RETURN(const bool found, records_.Next());
      if (!found) {
        RETURN_IF_ERROR(CheckCount(rows_read_));
        break;
      }
      if (records_.IsComment()) continue;
      RETURN_IF_ERROR(AddRow(records_.cells(), batch));
      ++rows;
      ++rows_read_;
    }
    return batch;
  }

 private:
  absl::Status CheckCount(size_t rows) const {
    if (declared_rows_.value_or(rows) == rows) return absl::OkStatus();
    return lines_.FileError(fmt::format(
        "its first line counts {} words, but it has {}; if that is meant, give --skip-lines 1", *declared_rows_, rows));
  }

  absl::Status Error(size_t column, std::string_view cause) const {
    return lines_.FileError(fmt::format("line {}, {}: {}", lines_.line(), table_.Label(column), cause));
  }

  // Some of GloVe's words have spaces, as in ". . .".
  void JoinWord(std::vector<std::string_view>& cells) {
    const auto end = cells.end() - static_cast<ptrdiff_t>(width_ - 1);
    if (KindOf(*(end - 1), missing_) == CellKind::kNumber) return;
    word_ = fmt::to_string(fmt::join(cells.begin(), end, " "));
    cells.erase(cells.begin() + 1, end);
    cells[0] = word_;
  }

  absl::Status AddRow(std::vector<std::string_view>& cells, VectorBatch& batch) {
    if (table_.words && cells.size() > width_) JoinWord(cells);
    if (cells.size() < width_) {
      return Error(cells.size(), fmt::format("the row ends after {} of {} cells; write NA for a missing value",
                                             cells.size(), width_));
    }
    auto& values = std::get<std::vector<float>>(batch.values);
    values.resize(values.size() + info_.dimension, kMissing);
    float* const vector = &values[values.size() - info_.dimension];
    if (info_.has_payloads) batch.payloads.emplace_back();
    // A bad number goes first, since it shows best that the row is something else, such as units.
    absl::Status others;
    for (size_t i = 0; i < cells.size(); ++i) {
      const ColumnRole role = i < width_ ? table_.columns[i].role : ColumnRole::kEmpty;
      if (role != ColumnRole::kCoordinate) {
        others.Update(AddOther(i, role, cells[i], batch));
      } else if (float& value = vector[table_.columns[i].coordinate]; !ParsePlain(cells[i], value)) {
        ASSIGN_OR_RETURN(value, ParseUnusual(i, cells[i]));
      }
    }
    return others;
  }

  bool ParsePlain(std::string_view cell, float& value) {
    if (table_.style.decimal_mark == '.') return ParseFloat(cell, value);
    scratch_.resize(cell.size());
    std::ranges::transform(cell, scratch_.begin(), SwapDecimalMarks);
    return ParseFloat(scratch_, value);
  }

  absl::StatusOr<float> ParseUnusual(size_t column, std::string_view cell) {
    cell = Trimmed(cell);
    if (cell.empty()) return kMissing;
    if (const std::optional<double> number = NumberIn(cell, table_.style, scratch_)) {
      if (float value = 0; ParseFloat(scratch_, value)) return value;
      if (std::abs(*number) < 1) return static_cast<float>(*number);
      return Error(column, Shown(cell) + " is beyond the range of float32");
    }
    const CellKind kind = KindOf(cell, missing_);
    if (kind == CellKind::kMissing || std::ranges::count(missing_, cell) > 0) return kMissing;
    std::string_view cause = DecimalMarkFault(cell, table_.style.decimal_mark);
    if (cause.empty()) {
      cause = kind == CellKind::kNumber ? "is not a plain number; save it without units or signs, or add the column to "
                                          "--payload-columns or --skip-columns"
                                        : "is not a number; correct it, name it with --missing, or add the column to "
                                          "--payload-columns or --skip-columns";
    }
    return Error(column, fmt::format("{} {}", Shown(cell), cause));
  }

  absl::Status AddOther(size_t column, ColumnRole role, std::string_view cell, VectorBatch& batch) {
    if (role == ColumnRole::kSkipped) return absl::OkStatus();
    if (role == ColumnRole::kEmpty) {
      if (IsFiller(cell)) return absl::OkStatus();
      return Error(column,
                   Shown(cell) + " is outside the table's columns; put quotes around a cell that holds the separator");
    }
    if (!IsUtf8(cell)) return Error(column, fmt::format("{} is {}", Shown(cell), kNotUtf8));
    if (role == ColumnRole::kPayload) {
      AddField(table_.columns[column], cell, batch.payloads.back());
    } else if (cell.empty() || cell.size() > limits::kIdBytes) {
      return Error(column,
                   fmt::format("an id must have 1 to {} bytes, not {}; give one, or remove a row that is no point",
                               limits::kIdBytes, cell.size()));
    } else {
      batch.ids.emplace_back(cell);
    }
    return absl::OkStatus();
  }

  // Among text, NA may be Namibia, so only an empty cell is missing. What does not fit its column stays as written.
  void AddField(const Column& column, std::string_view cell, v1::Payload& payload) {
    const PayloadType type = column.payload_type;
    if (cell.empty() || std::ranges::count(missing_, cell) > 0) return;
    if (type != PayloadType::kString && KindOf(cell, missing_) == CellKind::kMissing) return;
    v1::Value& value = (*payload.mutable_fields())[column.name];
    const std::optional<double> number =
        type == PayloadType::kNumber && !IsCode(cell) ? NumberIn(cell, table_.style, scratch_) : std::nullopt;
    if (int64_t whole = 0; number && absl::SimpleAtoi(scratch_, &whole)) {
      value.set_int_value(whole);
    } else if (number && std::isfinite(*number)) {
      value.set_double_value(*number);
    } else if (type == PayloadType::kBool && IsBool(cell)) {
      value.set_bool_value(SameLetters(cell, "true"));
    } else {
      value.set_string_value(std::string(cell));
    }
  }

  LineReader lines_;
  RecordReader records_;
  const TableColumns table_;
  const std::vector<std::string> missing_;
  const std::optional<size_t> declared_rows_;
  VectorFileInfo info_;
  // The cells that a row must have.
  size_t width_ = 0;
  size_t rows_read_ = 0;
  std::string scratch_;
  std::string word_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<VectorReader>> OpenTableReader(LineReader lines, const FileOptions& options) {
  ASSIGN_OR_RETURN(const TableSample sample, SampleTable(lines, options));
  ASSIGN_OR_RETURN(const KnownCoordinates known,
                   options.known_coordinates ? options.known_coordinates() : KnownCoordinates());
  absl::StatusOr<TableColumns> table = AssignColumns(sample, options, known);
  if (!table.ok()) return lines.FileError(std::string(table.status().message()));
  RETURN_IF_ERROR(ChooseDecimalMark(lines, sample, options.table.decimal_mark, *table));
  auto reader = std::make_unique<TableReader>(std::move(lines), sample, *std::move(table), options.missing);
  RETURN_IF_ERROR(reader->Start(sample));
  return reader;
}

}  // namespace robustnn::files
