#ifndef ROBUSTNN_CLIENT_FILES_LINE_READER_H_
#define ROBUSTNN_CLIENT_FILES_LINE_READER_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/files/input_file.h"

namespace robustnn::files {

// Streams the lines of a text file that are not blank, trimmed and without a byte order mark.
class LineReader {
 public:
  explicit LineReader(InputFile file);

  // Valid until the next call. Empty at the end of the file.
  absl::StatusOr<std::string_view> Next();
  // Before the first Next: how many lines it will give, which takes a pass over the file. Nothing for a pipe.
  absl::StatusOr<std::optional<size_t>> Count();

  // INVALID_ARGUMENT, naming the file and the last line given.
  absl::Status Error(std::string_view cause) const;

 private:
  // Where the next line ends in `buffer_`, which is filled that far.
  absl::StatusOr<size_t> FindLineEnd();

  InputFile file_;
  std::string buffer_;
  // Where the next line starts in `buffer_`.
  size_t start_ = 0;
  size_t line_ = 0;
};

// `text` without a leading byte order mark, or white space at either end.
std::string_view Trimmed(std::string_view text);

}  // namespace robustnn::files

#endif  // ROBUSTNN_CLIENT_FILES_LINE_READER_H_
