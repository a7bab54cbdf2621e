#ifndef ROBUSTNN_CLIENT_CLI_PRINTER_H_
#define ROBUSTNN_CLIENT_CLI_PRINTER_H_

#include <cstddef>
#include <cstdint>
#include <ostream>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/cli/record.h"

namespace robustnn::cli {

enum class Format : uint8_t { kTable, kCsv, kJson };

// Where a verb's results go.
struct Output {
  std::ostream* stream;
  Format format;
};

// Flushes `stream`, and fails if anything written to it was lost.
absl::Status Flush(std::ostream& stream);

// Prints a lone record: a line for each field, a CSV header and one row, or a JSON object.
absl::Status PrintRecord(const Output& output, const Record& record);

// Prints any number of records as they arrive: aligned columns, CSV, or a JSON array of objects.
// Nothing is written before the first Append or Finish.
class ListPrinter {
 public:
  // Every record has the fields of `model`, whose values only tell text columns from the others.
  ListPrinter(const Output& output, const Record& model);

  absl::Status Append(std::span<const Record> records);
  absl::Status Finish();

 private:
  // The records, after the header if it is still due.
  std::string Lines(std::span<const Record> records);
  std::string TableLines(std::span<const Record> records);
  std::string CsvLines(std::span<const Record> records) const;
  std::string JsonLines(std::span<const Record> records) const;

  Output output_;
  std::vector<std::string> header_;
  // Table columns widen when a later batch needs it, and never narrow.
  std::vector<size_t> widths_;
  std::vector<bool> is_text_;
  bool started_ = false;
};

// Prints a list that is already complete.
absl::Status PrintList(const Output& output, const Record& model, std::span<const Record> records);

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_PRINTER_H_
