#ifndef ROBUSTNN_CLIENT_FILES_RECORD_READER_H_
#define ROBUSTNN_CLIENT_FILES_RECORD_READER_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/files/line_reader.h"

namespace robustnn::files {

struct Dialect {
  // A space stands for any run of spaces and tabs.
  char separator = ',';
  // Whether a cell may be in double quotes, as in RFC 4180.
  bool quotes = true;
  // Whether the separator is written twice, as in MovieLens's 1::1193::5.
  bool doubled = false;
};

// Splits lines into cells, passing over those that hold nothing but separators.
class RecordReader {
 public:
  // `lines` must outlive this.
  RecordReader(LineReader& lines, Dialect dialect) : lines_(lines), dialect_(dialect) {}

  // False at the end of the file.
  absl::StatusOr<bool> Next();
  // Valid until the next call, and never empty. Cells have no quotes, nor spaces outside them.
  std::vector<std::string_view>& cells() { return cells_; }
  // Reads to the end, far faster than Next.
  struct Rest {
    // Without the comments.
    size_t count = 0;
    // The first few bytes of the last of those.
    std::string last_start;
  };
  absl::StatusOr<Rest> ReadRest();
  // Whether the last record is a remark in one cell, unlike a row whose id starts with #.
  bool IsComment() const { return cells_.size() == 1 && StartsAsRemark(cells_[0]); }

 private:
  // Empty at the end of the file.
  absl::StatusOr<std::string_view> NextLine();
  absl::Status SplitRecord(std::string_view text);
  // False if a quote is still open at the end of `text`.
  bool Split(std::string_view text);
  // Adds the cell whose opening quote is at `at`, and returns where it ends: `at` if the quote is part of its text,
  // and npos if it stays open.
  size_t AddQuoted(std::string_view text, size_t at);
  bool IsPadding(char letter) const { return letter == ' ' || (letter == '\t' && dialect_.separator != '\t'); }
  bool IsSeparatorAt(std::string_view text, size_t at) const {
    return text[at] == dialect_.separator && (!dialect_.doubled || text.substr(at + 1).starts_with(dialect_.separator));
  }
  size_t SkipPadding(std::string_view text, size_t at) const;

  LineReader& lines_;
  const Dialect dialect_;
  std::vector<std::string_view> cells_;
  // The text of the cells that had doubled quotes.
  std::string unescaped_;
};

// Whether `text` holds only what an empty row or column is saved as.
bool IsFiller(std::string_view text);

}  // namespace robustnn::files

#endif  // ROBUSTNN_CLIENT_FILES_RECORD_READER_H_
