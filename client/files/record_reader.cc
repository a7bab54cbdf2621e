#include "client/files/record_reader.h"

#include <algorithm>
#include <optional>

#include "core/runtime/status_macros.h"
#include "fmt/core.h"

namespace robustnn::files {
namespace {

constexpr size_t kNone = std::string_view::npos;
// Each further line splits the record again, so this bounds the work that an unclosed quote causes.
constexpr size_t kMaxRecordLines = 2000;

}  // namespace

bool IsFiller(std::string_view text) { return text.find_first_not_of(",;|\t \"\x1A") == kNone; }

absl::StatusOr<bool> RecordReader::Next() {
  ASSIGN_OR_RETURN(const std::string_view line, NextLine());
  if (line.empty()) return false;
  RETURN_IF_ERROR(SplitRecord(line));
  return true;
}

absl::StatusOr<RecordReader::Rest> RecordReader::ReadRest() {
  constexpr size_t kStartBytes = 12;
  for (Rest rest;;) {
    ASSIGN_OR_RETURN(std::string_view start, NextLine());
    if (start.empty()) return rest;
    if (start.find('"') != kNone || StartsAsRemark(Trimmed(start))) {
      RETURN_IF_ERROR(SplitRecord(start));
      if (IsComment()) continue;
      start = cells_[0];
    }
    ++rest.count;
    rest.last_start = start.substr(0, kStartBytes);
  }
}

absl::StatusOr<std::string_view> RecordReader::NextLine() {
  while (true) {
    ASSIGN_OR_RETURN(const std::optional<std::string_view> line, lines_.Next());
    if (!line) return std::string_view();
    // A lone quote opens a cell that starts with a line break.
    if (!IsFiller(*line) || std::ranges::count(*line, '"') % 2 != 0) return *line;
  }
}

absl::Status RecordReader::SplitRecord(std::string_view text) {
  for (size_t joined = 1; !Split(text); ++joined) {
    ASSIGN_OR_RETURN(const std::optional<std::string_view> longer, lines_.Extend());
    if (!longer || joined == kMaxRecordLines) {
      return lines_.Error(fmt::format(
          R"(the quote that opens column {} is not closed; put the cell in quotes, and write "" for each one within it)",
          cells_.size() + 1));
    }
    text = *longer;
  }
  return absl::OkStatus();
}

size_t RecordReader::SkipPadding(std::string_view text, size_t at) const {
  while (at < text.size() && IsPadding(text[at])) ++at;
  return at;
}

bool RecordReader::Split(std::string_view text) {
  cells_.clear();
  unescaped_.clear();
  // Cells point into it, so it must not move.
  unescaped_.reserve(text.size());
  const char separator = dialect_.separator;
  for (size_t at = 0; at <= text.size(); at += dialect_.doubled ? 2 : 1) {
    const size_t first = at = SkipPadding(text, at);
    if (at == text.size() && separator == ' ') break;
    if (dialect_.quotes && at < text.size() && text[at] == '"') at = AddQuoted(text, at);
    if (at == kNone) return false;
    if (at != first) continue;
    while (at < text.size() && !IsSeparatorAt(text, at) && (separator != ' ' || text[at] != '\t')) ++at;
    size_t end = at;
    while (end > first && IsPadding(text[end - 1])) --end;
    cells_.emplace_back(text.data() + first, end - first);
  }
  return true;
}

size_t RecordReader::AddQuoted(std::string_view text, size_t at) {
  size_t close = text.find('"', at + 1);
  bool doubled = false;
  while (close != kNone && text.substr(close).starts_with("\"\"")) {
    doubled = true;
    close = text.find('"', close + 2);
  }
  if (close == kNone) return kNone;
  std::string_view cell = text.substr(at + 1, close - at - 1);
  const bool spaced = dialect_.separator == ' ';
  const size_t end = spaced ? close + 1 : SkipPadding(text, close + 1);
  if (end < text.size() && !IsSeparatorAt(text, end) && !IsPadding(text[end])) {
    // As in "Weird Al" Yankovic. Over several lines, the quote more likely belongs to another row.
    return cell.find_first_of("\r\n") == kNone ? at : kNone;
  }
  if (doubled) {
    const size_t start = unescaped_.size();
    for (size_t i = 0; i < cell.size(); i += cell[i] == '"' ? 2 : 1) unescaped_ += cell[i];
    cell = std::string_view(unescaped_).substr(start);
  }
  cells_.push_back(cell);
  return end;
}

}  // namespace robustnn::files
