#ifndef ROBUSTNN_CLIENT_FILES_LINE_READER_H_
#define ROBUSTNN_CLIENT_FILES_LINE_READER_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/files/input_file.h"

namespace robustnn::files {

// Streams the lines of a text file as UTF-8. They end in LF, CRLF or CR.
class LineReader {
 public:
  // A byte order mark decides the encoding, and otherwise `encoding`, which is empty for UTF-8.
  static absl::StatusOr<LineReader> Open(InputFile file, std::string encoding);

  // The next line, without its ending or a byte order mark. Valid until the next call. Nothing at the end of the file.
  absl::StatusOr<std::optional<std::string_view>> Next();
  // The same, with one more line joined on by the ending between them.
  absl::StatusOr<std::optional<std::string_view>> Extend();
  // Of the last line given, or the first of those joined, from 1.
  size_t line() const { return line_; }

  // Goes back to the first line. All that was read is kept for this until Release, after which a pipe cannot.
  absl::Status Rewind();
  void Release() { keeps_all_ = false; }
  bool IsPipe() const { return file_.IsPipe(); }

  // INVALID_ARGUMENT, naming the file, and for the first also line().
  absl::Status Error(std::string_view cause) const;
  absl::Status FileError(std::string_view cause) const { return file_.Error(cause); }

 private:
  using Converter = std::unique_ptr<void, int (*)(void*)>;

  LineReader(InputFile file, std::string encoding);

  // Adds to `buffer_`, unless the file has ended.
  absl::Status Fill();
  absl::Status Decode();

  InputFile file_;
  std::string encoding_;
  // Null for UTF-8.
  Converter converter_;
  std::string undecoded_;
  std::string buffer_;
  // Where the last line given and the next one start in `buffer_`.
  size_t start_ = 0;
  size_t next_ = 0;
  size_t line_ = 0;
  size_t lines_read_ = 0;
  bool ended_ = false;
  bool keeps_all_ = true;
};

// `text` without a leading byte order mark, or white space at either end.
std::string_view Trimmed(std::string_view text);

// Whether `line` starts as a comment does, or as the fence around text pasted from a page.
bool StartsAsRemark(std::string_view line);

// Whether `text` is UTF-8, as JSON and the strings of the API must be.
bool IsUtf8(std::string_view text);

}  // namespace robustnn::files

#endif  // ROBUSTNN_CLIENT_FILES_LINE_READER_H_
