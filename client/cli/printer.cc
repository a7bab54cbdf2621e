#include "client/cli/printer.h"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "client/cli/value_text.h"
#include "core/runtime/status_macros.h"
#include "fmt/core.h"

namespace robustnn::cli {
namespace {

std::vector<std::string> Cells(const Record& record, std::string (*to_text)(const Value&)) {
  std::vector<std::string> cells;
  cells.reserve(record.size());
  for (const Field& field : record) cells.push_back(to_text(field.value));
  return cells;
}

absl::Status Write(const Output& output, const std::string& text) { return Flush(*output.stream << text); }

}  // namespace

absl::Status Flush(std::ostream& stream) {
  if (stream.flush()) return absl::OkStatus();
  return absl::DataLossError("cannot write the output: " + std::generic_category().message(errno));
}

absl::Status PrintRecord(const Output& output, const Record& record) {
  if (output.format == Format::kCsv) return PrintList(output, record, {&record, 1});
  if (output.format == Format::kJson) return Write(output, JsonText(record) + "\n");
  size_t width = 0;
  for (const Field& field : record) width = std::max(width, field.name.size());
  std::string text;
  for (const Field& field : record) text += fmt::format("{:<{}}  {}\n", field.name, width, TableText(field.value));
  return Write(output, text);
}

absl::Status PrintList(const Output& output, const Record& model, std::span<const Record> records) {
  ListPrinter printer(output, model);
  RETURN_IF_ERROR(printer.Append(records));
  return printer.Finish();
}

ListPrinter::ListPrinter(const Output& output, const Record& model) : output_(output), widths_(model.size()) {
  for (const Field& field : model) {
    header_.emplace_back(field.name);
    is_text_.push_back(std::holds_alternative<std::string>(field.value) ||
                       std::holds_alternative<DroppedGaps>(field.value) ||
                       std::holds_alternative<JsonObject>(field.value));
  }
}

absl::Status ListPrinter::Append(std::span<const Record> records) {
  if (records.empty()) return absl::OkStatus();
  const std::string text = Lines(records);
  started_ = true;
  return Write(output_, text);
}

absl::Status ListPrinter::Finish() {
  if (output_.format == Format::kJson) return Write(output_, started_ ? "\n]\n" : "[]\n");
  return Write(output_, Lines({}));
}

std::string ListPrinter::Lines(std::span<const Record> records) {
  if (output_.format == Format::kTable) return TableLines(records);
  return output_.format == Format::kCsv ? CsvLines(records) : JsonLines(records);
}

std::string ListPrinter::TableLines(std::span<const Record> records) {
  std::vector<std::vector<std::string>> rows;
  if (!started_) rows.push_back(header_);
  for (const Record& record : records) rows.push_back(Cells(record, TableText));
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths_[i] = std::max(widths_[i], row[i].size());
  }
  std::string text;
  for (auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      row[i] = is_text_[i] ? fmt::format("{:<{}}", row[i], widths_[i]) : fmt::format("{:>{}}", row[i], widths_[i]);
    }
    std::string line = absl::StrJoin(row, "  ");
    absl::StripTrailingAsciiWhitespace(&line);
    text += line + "\n";
  }
  return text;
}

std::string ListPrinter::CsvLines(std::span<const Record> records) const {
  std::string text = started_ ? "" : absl::StrJoin(header_, ",") + "\n";
  for (const Record& record : records) text += absl::StrJoin(Cells(record, CsvText), ",") + "\n";
  return text;
}

std::string ListPrinter::JsonLines(std::span<const Record> records) const {
  std::string text;
  for (const Record& record : records) {
    text += started_ || !text.empty() ? ",\n" : "[\n";
    text += JsonText(record);
  }
  return text;
}

}  // namespace robustnn::cli
