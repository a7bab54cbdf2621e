#include "client/files/input_file.h"

#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/strip.h"
#include "core/runtime/status_macros.h"
#include "fmt/core.h"

namespace robustnn::files {
namespace {

constexpr unsigned kBufferBytes = 128 << 10;
constexpr std::string_view kStandardInput = "-";

}  // namespace

InputFile::InputFile(std::string path, Handle handle) : path_(std::move(path)), handle_(std::move(handle)) {}

absl::StatusOr<InputFile> InputFile::Open(const std::string& path) {
  InputFile file(
      path, Handle(path == kStandardInput ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rbe"), &gzclose));
  if (file.handle_ == nullptr) return file.Error(std::generic_category().message(errno));
  gzbuffer(file.handle_.get(), kBufferBytes);
  return file;
}

absl::StatusOr<std::string> InputFile::Peek(size_t count) {
  std::vector<uint8_t> bytes(count);
  ASSIGN_OR_RETURN(const size_t found, ReadUpTo(bytes));
  bytes.resize(found);
  for (size_t i = found; i > 0; --i) gzungetc(bytes[i - 1], handle_.get());
  position_ -= found;
  return std::string(bytes.begin(), bytes.end());
}

absl::Status InputFile::Read(std::span<uint8_t> buffer) {
  ASSIGN_OR_RETURN(const size_t found, ReadUpTo(buffer));
  if (found < buffer.size()) return Error(fmt::format("truncated: it ends after {} bytes", position_));
  return absl::OkStatus();
}

absl::StatusOr<std::string> InputFile::ReadRest(size_t max_bytes) {
  std::string rest;
  std::vector<uint8_t> buffer(kBufferBytes);
  while (rest.size() <= max_bytes) {
    ASSIGN_OR_RETURN(const size_t found, ReadUpTo(buffer));
    if (found == 0) return rest;
    rest.append(buffer.begin(), buffer.begin() + static_cast<ptrdiff_t>(found));
  }
  return Error(fmt::format("it has more than the {} bytes allowed", max_bytes));
}

absl::Status InputFile::Seek(uint64_t position) {
  if (position == position_) return absl::OkStatus();
  if (gzseek(handle_.get(), static_cast<z_off_t>(position), SEEK_SET) < 0) {
    return Error("its rows are not stored in order, so it cannot be read from a pipe; save it to a file first");
  }
  position_ = position;
  return absl::OkStatus();
}

bool IsPipe(const std::string& path) {
  std::error_code unreadable;
  return path == kStandardInput || !std::filesystem::is_regular_file(path, unreadable);
}

bool InputFile::IsPipe() const { return files::IsPipe(path_); }

absl::StatusOr<std::optional<uint64_t>> InputFile::MeasureSize() const {
  std::error_code not_regular;
  const uint64_t stored_size = std::filesystem::file_size(path_, not_regular);
  if (not_regular || IsPipe()) return std::nullopt;
  if (gzdirect(handle_.get()) != 0) return stored_size;

  ASSIGN_OR_RETURN(InputFile copy, Open(path_));
  std::vector<uint8_t> buffer(size_t{2} * kBufferBytes);
  while (true) {
    ASSIGN_OR_RETURN(const size_t found, copy.ReadUpTo(buffer));
    if (found < buffer.size()) return copy.position();
  }
}

absl::Status InputFile::ExpectEnd() {
  ASSIGN_OR_RETURN(const std::string rest, Peek(1));
  return rest.empty() ? absl::OkStatus() : Error("more data follows the array that its header describes");
}

absl::Status InputFile::Error(std::string_view cause) const {
  return absl::InvalidArgumentError(fmt::format("{}: {}", path_ == kStandardInput ? "standard input" : path_, cause));
}

absl::StatusOr<size_t> InputFile::ReadUpTo(std::span<uint8_t> buffer) {
  const size_t found = gzfread(buffer.data(), 1, buffer.size(), handle_.get());
  position_ += found;
  int code = Z_OK;
  const char* message = gzerror(handle_.get(), &code);
  if (code == Z_OK) return found;
  if (code == Z_BUF_ERROR) return Error("truncated: the gzip stream ends early");
  // zlib puts the path before its message.
  const std::string cause(absl::StripPrefix(message, path_ + ": "));
  return Error(code == Z_DATA_ERROR ? "damaged gzip data: " + cause : cause);
}

}  // namespace robustnn::files
