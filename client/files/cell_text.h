#ifndef ROBUSTNN_CLIENT_FILES_CELL_TEXT_H_
#define ROBUSTNN_CLIENT_FILES_CELL_TEXT_H_

#include <optional>
#include <span>
#include <string>
#include <string_view>

// What the text in one cell of a table means.
namespace robustnn::files {

// The ends of messages about a cell.
inline constexpr std::string_view kNotUtf8 = "not UTF-8; give the file's encoding, such as --encoding windows-1252";
inline constexpr std::string_view kDecimalsOrThousands =
    "could have decimals or thousands; give --decimal-comma or --decimal-point";

struct NumberStyle {
  char decimal_mark = '.';
  // Whether the mark is beyond doubt, so that the other one in 1,234 or 1.234 groups thousands.
  bool certain = false;
};

inline char SwapDecimalMarks(char letter) {
  if (letter == ',') return '.';
  return letter == '.' ? ',' : letter;
}

// The number may have a plus sign, a typographic minus or groups of thousands. It is left in `plain` without those.
std::optional<double> NumberIn(std::string_view cell, NumberStyle style, std::string& plain);

enum class CellKind {
  // Empty, NA and the like, or one of the user's markers.
  kMissing,
  // Meant as a number in some style, even one that is refused, such as 12% or $5.
  kNumber,
  kText,
};
CellKind KindOf(std::string_view cell, std::span<const std::string> missing);

// Whether `cell` is a number if its decimal mark is `mark`.
bool IsNumberWith(std::string_view cell, char mark);
bool IsNumberInAnyStyle(std::string_view cell);
bool IsDigits(std::string_view cell);
bool IsBool(std::string_view cell);
// Whether taking `cell` for a number would lose some of it, as with 007, +4420 or twenty digits.
bool IsCode(std::string_view cell);
// Ignoring the case of ASCII letters.
bool SameLetters(std::string_view left, std::string_view right);
// In quotes, and cut short, for a message.
std::string Shown(std::string_view cell);

}  // namespace robustnn::files

#endif  // ROBUSTNN_CLIENT_FILES_CELL_TEXT_H_
