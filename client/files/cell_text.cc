#include "client/files/cell_text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "client/files/line_reader.h"
#include "fmt/format.h"

namespace robustnn::files {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr std::string_view kDigits = "0123456789";
// What pandas, R, databases and spreadsheets write, and people type.
constexpr auto kMissingMarkers =
    std::to_array<std::string_view>({"", "NA", "N/A", "N.A.", "#N/A", "#NA", "<NA>", "NaN", "-NaN", "null", "None",
                                     "\\N", "?", "-", "--", ".", "–", "—"});

// Leaves `plain` alone unless its whole part is groups of three digits, and they cannot be decimals.
void RemoveGrouping(std::string& plain, NumberStyle style) {
  const size_t first = plain.starts_with('-') ? 1 : 0;
  const size_t gap = plain.find_first_not_of(kDigits, first);
  if (gap == kNone || gap == first || gap > first + 3 || plain[first] == '0') return;
  const char mark = plain[gap];
  if (mark == style.decimal_mark || std::string_view(",. '").find(mark) == kNone) return;
  const size_t end = std::min(plain.find(style.decimal_mark), plain.size());
  if (end < gap || (end - gap) % 4 != 0) return;
  for (size_t at = gap; at < end; ++at) {
    if ((at - gap) % 4 == 0 ? plain[at] != mark : !absl::ascii_isdigit(plain[at])) return;
  }
  const bool could_be_decimals = (mark == ',' || mark == '.') && end == plain.size() && end - gap == 4;
  if (style.certain || !could_be_decimals) std::erase(plain, mark);
}

// As in $5, 12%, (3.5), <0.1, '7, ="7", 5- and 20 kg.
bool IsDecoratedNumber(std::string_view cell) {
  const size_t first = cell.find_first_of(kDigits);
  if (first == kNone) return false;
  const size_t end = cell.find_last_of(kDigits) + 1;
  const std::string_view before = cell.substr(0, first);
  const std::string_view after = cell.substr(end);
  constexpr size_t kLongestUnit = 6;
  const auto is_sign = [](std::string_view text) { return std::ranges::none_of(text, absl::ascii_isalpha); };
  const bool currency_code =
      before.size() == 4 && before.ends_with(' ') && std::ranges::all_of(before.substr(0, 3), absl::ascii_isupper);
  const bool unit = after.starts_with(' ') || after.starts_with("\u00A0") || after.starts_with("°");
  return before.size() <= kLongestUnit && after.size() <= kLongestUnit && !before.starts_with('#') &&
         (is_sign(before) || currency_code) && (is_sign(after) || unit) &&
         IsNumberInAnyStyle(cell.substr(first, end - first));
}

void NormalizeNumber(std::string_view cell, NumberStyle style, std::string& plain) {
  plain = cell;
  if (!std::ranges::all_of(cell, absl::ascii_isascii)) {
    absl::StrReplaceAll({{"\u2212", "-"}, {"\u00A0", " "}, {"\u202F", " "}, {"\u2009", " "}, {"\u2019", "'"}}, &plain);
    absl::StripAsciiWhitespace(&plain);
  }
  if (plain.starts_with('+') && !plain.starts_with("+-")) plain.erase(0, 1);
  RemoveGrouping(plain, style);
  if (style.decimal_mark == ',') std::ranges::transform(plain, plain.begin(), SwapDecimalMarks);
}

}  // namespace

std::optional<double> NumberIn(std::string_view cell, NumberStyle style, std::string& plain) {
  NormalizeNumber(cell, style, plain);
  double number = 0;
  const char* const end = plain.data() + plain.size();
  const auto [stop, error] = std::from_chars(plain.data(), end, number);
  if (stop != end || error == std::errc::invalid_argument) return std::nullopt;
  // from_chars does not tell too large from too small.
  return error == std::errc() ? number : std::strtod(plain.c_str(), nullptr);
}

CellKind KindOf(std::string_view cell, std::span<const std::string> missing) {
  const auto is_cell = [&](std::string_view marker) { return SameLetters(cell, marker); };
  if (std::ranges::any_of(kMissingMarkers, is_cell)) return CellKind::kMissing;
  if (IsNumberInAnyStyle(cell)) return CellKind::kNumber;
  if (std::ranges::any_of(missing, is_cell)) return CellKind::kMissing;
  return IsDecoratedNumber(cell) ? CellKind::kNumber : CellKind::kText;
}

bool IsNumberWith(std::string_view cell, char mark) {
  std::string scratch;
  return NumberIn(cell, {.decimal_mark = mark, .certain = true}, scratch).has_value();
}

bool IsNumberInAnyStyle(std::string_view cell) { return IsNumberWith(cell, '.') || IsNumberWith(cell, ','); }

bool IsDigits(std::string_view cell) { return !cell.empty() && cell.find_first_not_of(kDigits) == kNone; }

bool IsBool(std::string_view cell) { return SameLetters(cell, "true") || SameLetters(cell, "false"); }

bool IsCode(std::string_view cell) {
  constexpr size_t kInt64Digits = 18;
  return cell.starts_with('+') ||
         (IsDigits(cell) && (cell.size() > kInt64Digits || (cell.size() > 1 && cell[0] == '0')));
}

bool SameLetters(std::string_view left, std::string_view right) {
  return left.size() == right.size() &&
         absl::EqualsIgnoreCase({left.data(), left.size()}, {right.data(), right.size()});
}

std::string Shown(std::string_view cell) {
  constexpr size_t kShownBytes = 40;
  std::string start(cell.substr(0, kShownBytes));
  if (!IsUtf8(start)) std::ranges::replace_if(start, [](char byte) { return !absl::ascii_isascii(byte); }, '?');
  return fmt::format("{:?}{}", start, cell.size() > kShownBytes ? "..." : "");
}

}  // namespace robustnn::files
