#include "client/files/line_reader.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "core/runtime/status_macros.h"
#include "fmt/core.h"

namespace robustnn::files {
namespace {

constexpr size_t kChunkBytes = size_t{64} << 10;
// Several times the longest vector and payload together.
constexpr size_t kMaxLineBytes = size_t{16} << 20;

}  // namespace

LineReader::LineReader(InputFile file) : file_(std::move(file)) {}

absl::StatusOr<std::string_view> LineReader::Next() {
  while (true) {
    ++line_;
    ASSIGN_OR_RETURN(const size_t end, FindLineEnd());
    const std::string_view line = Trimmed(std::string_view(buffer_).substr(start_, end - start_));
    start_ = std::min(end + 1, buffer_.size());
    if (!line.empty() || end == buffer_.size()) return line;
  }
}

absl::StatusOr<std::optional<size_t>> LineReader::Count() {
  if (file_.IsPipe()) return std::nullopt;
  size_t count = 0;
  for (;; ++count) {
    ASSIGN_OR_RETURN(const std::string_view line, Next());
    if (line.empty()) break;
  }
  line_ = 0;
  RETURN_IF_ERROR(file_.Seek(0));
  return count;
}

absl::Status LineReader::Error(std::string_view cause) const {
  return file_.Error(fmt::format("line {}: {}", line_, cause));
}

absl::StatusOr<size_t> LineReader::FindLineEnd() {
  size_t end = buffer_.find('\n', start_);
  while (end == std::string::npos) {
    buffer_.erase(0, std::exchange(start_, 0));
    const size_t held = buffer_.size();
    if (held > kMaxLineBytes) return Error(fmt::format("it is longer than the {} bytes allowed", kMaxLineBytes));
    buffer_.resize(held + kChunkBytes);
    ASSIGN_OR_RETURN(const size_t found, file_.ReadUpTo({reinterpret_cast<uint8_t*>(&buffer_[held]), kChunkBytes}));
    buffer_.resize(held + found);
    end = found == 0 ? held : buffer_.find('\n', held);
  }
  return end;
}

std::string_view Trimmed(std::string_view text) {
  // Joining files leaves a mark at the start of any line.
  const absl::string_view bare =
      absl::StripAsciiWhitespace(absl::StripPrefix({text.data(), text.size()}, "\xEF\xBB\xBF"));
  return {bare.data(), bare.size()};
}

}  // namespace robustnn::files
