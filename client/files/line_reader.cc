#include "client/files/line_reader.h"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <utility>

#include "absl/strings/ascii.h"
#include "core/runtime/status_macros.h"
#include "fmt/core.h"
#include "google/protobuf/stubs/common.h"

namespace robustnn::files {
namespace {

constexpr size_t kChunkBytes = size_t{64} << 10;
// Several times the longest vector and payload together.
constexpr size_t kMaxLineBytes = size_t{16} << 20;
constexpr size_t kNone = std::string_view::npos;

// Joining files leaves a mark at the start of any line.
std::string_view WithoutMark(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

// Searching for one byte is far faster than for either of two. The window bounds the search for the absent one.
size_t FindLineEnd(std::string_view text, size_t from) {
  constexpr size_t kWindowBytes = 512;
  for (; from < text.size(); from += kWindowBytes) {
    const std::string_view window = text.substr(from, kWindowBytes);
    const size_t feed = window.find('\n');
    const size_t end = std::min(feed, window.substr(0, feed).find('\r'));
    if (end != kNone) return from + end;
  }
  return text.size();
}

}  // namespace

LineReader::LineReader(InputFile file, std::string encoding)
    : file_(std::move(file)), encoding_(std::move(encoding)), converter_(nullptr, &iconv_close) {}

absl::StatusOr<LineReader> LineReader::Open(InputFile file, std::string encoding) {
  ASSIGN_OR_RETURN(const std::string start, file.Peek(3));
  if (start.starts_with("\xFF\xFE")) encoding = "UTF-16LE";
  if (start.starts_with("\xFE\xFF")) encoding = "UTF-16BE";
  if (WithoutMark(start) != start) encoding.clear();
  LineReader lines(std::move(file), std::move(encoding));
  if (lines.encoding_.empty()) return lines;
  iconv_t converter = iconv_open("UTF-8", lines.encoding_.c_str());
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    return lines.FileError(fmt::format("the encoding {:?} is unknown; iconv --list shows them", lines.encoding_));
  }
  lines.converter_.reset(converter);
  return lines;
}

absl::StatusOr<std::optional<std::string_view>> LineReader::Next() {
  start_ = next_;
  line_ = lines_read_ + 1;
  return Extend();
}

absl::StatusOr<std::optional<std::string_view>> LineReader::Extend() {
  size_t end = FindLineEnd(buffer_, next_);
  // The byte after the end tells CRLF from CR.
  while (end + 1 >= buffer_.size() && !ended_) {
    if (end - start_ > kMaxLineBytes) {
      return Error(fmt::format("it is longer than the {} bytes allowed", kMaxLineBytes));
    }
    const size_t done = keeps_all_ ? 0 : std::exchange(start_, 0);
    buffer_.erase(0, done);
    next_ -= done;
    RETURN_IF_ERROR(Fill());
    end = FindLineEnd(buffer_, end - done);
  }
  if (next_ == buffer_.size()) return std::nullopt;
  const std::string_view text = buffer_;
  next_ = std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size());
  ++lines_read_;
  return WithoutMark(text.substr(start_, end - start_));
}

absl::Status LineReader::Rewind() {
  start_ = next_ = line_ = lines_read_ = 0;
  if (keeps_all_) return absl::OkStatus();
  buffer_.clear();
  undecoded_.clear();
  ended_ = false;
  if (converter_) iconv(converter_.get(), nullptr, nullptr, nullptr, nullptr);
  return file_.Seek(0);
}

absl::Status LineReader::Error(std::string_view cause) const {
  return file_.Error(fmt::format("line {}: {}", line_, cause));
}

absl::Status LineReader::Fill() {
  std::string& bytes = converter_ ? undecoded_ : buffer_;
  const size_t held = bytes.size();
  bytes.resize(held + kChunkBytes);
  ASSIGN_OR_RETURN(const size_t found, file_.ReadUpTo({reinterpret_cast<uint8_t*>(&bytes[held]), kChunkBytes}));
  bytes.resize(held + found);
  ended_ = found < kChunkBytes;
  return converter_ ? Decode() : absl::OkStatus();
}

absl::Status LineReader::Decode() {
  char* in = undecoded_.data();
  size_t in_left = undecoded_.size();
  size_t out_left = 4 * in_left;
  buffer_.resize(buffer_.size() + out_left);
  char* out = buffer_.data() + buffer_.size() - out_left;
  iconv(converter_.get(), &in, &in_left, &out, &out_left);
  // A chunk may end within a character.
  const bool sound = in_left == 0 || (errno == EINVAL && !ended_);
  buffer_.resize(buffer_.size() - out_left);
  undecoded_.erase(0, undecoded_.size() - in_left);
  if (sound) return absl::OkStatus();
  return FileError(fmt::format("it is not {} at byte {}", encoding_, file_.position() - in_left));
}

std::string_view Trimmed(std::string_view text) {
  text = WithoutMark(text);
  const absl::string_view bare = absl::StripAsciiWhitespace({text.data(), text.size()});
  return {bare.data(), bare.size()};
}

bool StartsAsRemark(std::string_view line) {
  return line.starts_with('#') || line.starts_with("//") || line.starts_with("```");
}

// Protobuf's own check, since that is the one that the text must pass.
bool IsUtf8(std::string_view text) {
  return google::protobuf::internal::IsStructurallyValidUTF8(text.data(), static_cast<int>(text.size()));
}

}  // namespace robustnn::files
