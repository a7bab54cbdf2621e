#ifndef ROBUSTNN_CLIENT_FILES_INPUT_FILE_H_
#define ROBUSTNN_CLIENT_FILES_INPUT_FILE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's name.

namespace robustnn::files {

// The bytes of a file or pipe, inflated if it is gzipped. Positions and sizes count inflated bytes.
class InputFile {
 public:
  // "-" is standard input.
  static absl::StatusOr<InputFile> Open(const std::string& path);

  // Up to `count` of the next bytes, which are left to be read.
  absl::StatusOr<std::string> Peek(size_t count);
  // Fills `buffer`, or reports the file as truncated.
  absl::Status Read(std::span<uint8_t> buffer);
  // Returns fewer bytes than `buffer` holds only at the end of the file.
  absl::StatusOr<size_t> ReadUpTo(std::span<uint8_t> buffer);
  // All that is left, which must be at most `max_bytes`.
  absl::StatusOr<std::string> ReadRest(size_t max_bytes);
  // Going backwards inflates a gzipped file again from its start, and fails on a pipe.
  absl::Status Seek(uint64_t position);
  uint64_t position() const { return position_; }
  // Or anything else that can be read only once.
  bool IsPipe() const;

  // Nothing for a pipe. A gzipped file is inflated once to find out, which also verifies its checksum.
  absl::StatusOr<std::optional<uint64_t>> MeasureSize() const;
  // Reads past the last byte, which is when the checksum of a gzipped pipe is verified.
  absl::Status ExpectEnd();

  // INVALID_ARGUMENT, naming the file.
  absl::Status Error(std::string_view cause) const;

 private:
  using Handle = std::unique_ptr<gzFile_s, int (*)(gzFile_s*)>;

  InputFile(std::string path, Handle handle);

  std::string path_;
  Handle handle_;
  uint64_t position_ = 0;
};

// Whether `path` can be read only once.
bool IsPipe(const std::string& path);

}  // namespace robustnn::files

#endif  // ROBUSTNN_CLIENT_FILES_INPUT_FILE_H_
