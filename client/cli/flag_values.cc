#include "client/cli/flag_values.h"

#include <cmath>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "client/cli/value_text.h"
#include "client/files/input_file.h"
#include "client/files/line_reader.h"
#include "core/runtime/status_macros.h"
#include "fmt/format.h"

namespace robustnn::cli {
namespace {

template <typename Integer>
absl::StatusOr<Integer> ParseInteger(const std::string& text, Integer least, Integer most) {
  Integer value = 0;
  if (absl::SimpleAtoi(text, &value) && value >= least && value <= most) return value;
  return Expected(fmt::format("a whole number from {} to {}", least, most), text);
}

}  // namespace

absl::Status Expected(std::string_view what, std::string_view text) {
  return absl::InvalidArgumentError(fmt::format("expected {}, not {:?}", what, text));
}

absl::StatusOr<uint32_t> ParseCount(const std::string& text) { return ParseInteger<uint32_t>(text, 0, UINT32_MAX); }

absl::StatusOr<uint32_t> ParsePositiveCount(const std::string& text) {
  return ParseInteger<uint32_t>(text, 1, UINT32_MAX);
}

absl::StatusOr<uint64_t> ParseFirstId(const std::string& text) { return ParseInteger<uint64_t>(text, 0, INT64_MAX); }

absl::StatusOr<uint64_t> ParsePosition(const std::string& text) { return ParseInteger<uint64_t>(text, 0, INT64_MAX); }

absl::StatusOr<double> ParseNumber(const std::string& text) {
  double value = 0;
  if (absl::SimpleAtod(text, &value) && std::isfinite(value) && value >= 0) return value;
  return Expected("a number that is not negative", text);
}

absl::StatusOr<std::chrono::milliseconds> ParseTimeout(const std::string& seconds) {
  if (ParseNumber(seconds).value_or(0) == 0) return Expected("seconds, above 0", seconds);
  return ParseSeconds(seconds);
}

absl::StatusOr<std::chrono::milliseconds> ParseSeconds(const std::string& seconds) {
  constexpr double kMaxSeconds = 1e6;
  const absl::StatusOr<double> value = ParseNumber(seconds);
  if (!value.ok() || *value > kMaxSeconds) return Expected("seconds, from 0 to 1000000", seconds);
  return std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(*value));
}

absl::StatusOr<v1::Distance> ParseIgnore(const std::string& text) {
  v1::Distance distance;
  if (text.ends_with('%')) {
    const absl::StatusOr<double> percent = ParseNumber(text.substr(0, text.size() - 1));
    if (percent.ok() && *percent < 100) distance.set_ignore_share(*percent / 100);
  } else if (const absl::StatusOr<uint32_t> count = ParseCount(text); count.ok()) {
    distance.set_ignore(*count);
  }
  if (distance.dropped_case() != v1::Distance::DROPPED_NOT_SET) return distance;
  return Expected("a count such as 3, or a share below 100% such as 5%", text);
}

absl::StatusOr<v1::Distance> ParseMissingGap(const std::string& text) {
  v1::Distance distance;
  if (text == "none") {
    distance.set_skip_missing(true);
  } else if (double gap = 0; absl::SimpleAtod(text, &gap) && gap >= 0) {
    distance.set_missing_gap(gap);
  } else {
    return Expected("a number that is not negative, inf or none", text);
  }
  return distance;
}

absl::StatusOr<RowRange> ParseRows(const std::string& text) {
  const std::pair<std::string, std::string> ends = absl::StrSplit(text, absl::MaxSplits(':', 1));
  RowRange range;
  const bool readable =
      absl::SimpleAtoi(ends.first, &range.first) && (ends.second.empty() || absl::SimpleAtoi(ends.second, &range.end));
  if (text.find(':') == std::string::npos) range.end = range.first + 1;
  if (readable && range.first < range.end) return range;
  return Expected("ROW, FIRST: or FIRST:END with END above FIRST, counting from 0", text);
}

absl::StatusOr<std::vector<float>> ParseVector(const std::string& text) {
  std::vector<float> values;
  for (const absl::string_view number : absl::StrSplit(text, ',')) {
    float& value = values.emplace_back(std::numeric_limits<float>::quiet_NaN());
    if (absl::StripAsciiWhitespace(number).empty()) continue;
    if (!absl::SimpleAtof(number, &value)) return Expected("numbers separated by commas", std::string(number));
    if (std::isinf(value) && number.find_first_of("iI") == absl::string_view::npos) {
      return Expected("a number within the range of float32 (about 3.4e38), or inf", std::string(number));
    }
  }
  return values;
}

absl::StatusOr<v1::ElementType> ParseElementType(const std::string& text) {
  for (const v1::ElementType type : {v1::ELEMENT_TYPE_FLOAT32, v1::ELEMENT_TYPE_UINT8}) {
    if (text == ElementTypeText(type)) return type;
  }
  return Expected("float32 or uint8", text);
}

absl::StatusOr<v1::Profile> ParseProfile(const std::string& text) {
  for (const v1::Profile profile : {v1::PROFILE_FAST, v1::PROFILE_GUARANTEED}) {
    if (text == ProfileText(profile)) return profile;
  }
  return Expected("fast or guaranteed", text);
}

absl::StatusOr<Format> ParseFormat(const std::string& text) {
  if (text == "table") return Format::kTable;
  if (text == "csv") return Format::kCsv;
  if (text == "json") return Format::kJson;
  return Expected("table, csv or json", text);
}

absl::StatusOr<char> ParseSeparator(const std::string& text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text == "space") return ' ';
  if (text.size() == 1 && text != "\"" && !absl::ascii_isalnum(text[0])) return text[0];
  return Expected("one character such as ';', tab or space", text);
}

absl::StatusOr<std::string> ParseFileFormat(const std::string& text) {
  std::string extension = text.substr(text.starts_with('.') ? 1 : 0);
  for (const char* known : {"fvecs", "bvecs", "ivecs", "fbin", "u8bin", "i8bin", "ibin"}) {
    if (extension == known) return extension;
  }
  return Expected("fvecs, bvecs, ivecs, fbin, u8bin, i8bin or ibin, since other formats are known by their content",
                  text);
}

absl::StatusOr<std::vector<uint32_t>> ParseImageShape(const std::string& text) {
  std::vector<uint32_t> shape;
  for (const absl::string_view axis : absl::StrSplit(text, absl::ByAnyChar("xX,"))) {
    shape.push_back(ParseCount(std::string(axis)).value_or(0));
  }
  if (IsImageShape(shape)) return shape;
  return Expected("HEIGHTxWIDTH, or HEIGHTxWIDTHxCHANNELS with 1, 3 or 4 channels", text);
}

bool IsImageShape(const std::vector<uint32_t>& shape) {
  const bool channels = shape.size() == 3 && (shape[2] == 1 || shape[2] == 3 || shape[2] == 4);
  return (shape.size() == 2 || channels) && shape[0] > 0 && shape[1] > 0;
}

absl::StatusOr<std::string> ParseUtf8(const std::string& text) {
  if (files::IsUtf8(text)) return text;
  return Expected("UTF-8 text", text);
}

absl::StatusOr<std::string> ParsePath(const std::string& text) {
  if (text.empty()) return Expected("a file's name", text);
  return text;
}

std::string FirstKey(std::string_view lines) {
  lines = files::Trimmed(lines);
  return std::string(files::Trimmed(lines.substr(0, lines.find('\n'))));
}

absl::StatusOr<std::string> ReadKeyFile(const std::string& path) {
  ASSIGN_OR_RETURN(files::InputFile file, files::InputFile::Open(path));
  constexpr size_t kMaxBytes = size_t{1} << 20;
  ASSIGN_OR_RETURN(const std::string content, file.ReadRest(kMaxBytes));
  std::string key = FirstKey(content);
  if (key.empty()) return file.Error("it holds no key");
  return key;
}

std::string IgnoreText(const v1::Distance& distance) {
  if (distance.has_ignore_share()) return fmt::format("{:.12g}%", 100 * distance.ignore_share());
  return fmt::to_string(distance.ignore());
}

std::string ElementTypeText(v1::ElementType type) {
  if (type == v1::ELEMENT_TYPE_SPARSE) return "sparse";
  return type == v1::ELEMENT_TYPE_UINT8 ? "uint8" : "float32";
}

std::string ProfileText(v1::Profile profile) { return profile == v1::PROFILE_GUARANTEED ? "guaranteed" : "fast"; }

Value ToValue(const v1::PerCoordinate& numbers) {
  if (!numbers.named().empty()) return NamedNumbers(numbers.named().begin(), numbers.named().end());
  return ValueIf(!numbers.values().empty(), Numbers(numbers.values().begin(), numbers.values().end()));
}

Value ToValue(const google::protobuf::RepeatedPtrField<std::string>& names) {
  return ValueIf(!names.empty(), Names(names.begin(), names.end()));
}

Value ImageShapeOf(const v1::CollectionSettings& settings) {
  return ValueIf(!settings.image_shape().empty(), fmt::to_string(fmt::join(settings.image_shape(), "x")));
}

Value BudgetOf(const v1::Distance& distance) {
  return distance.has_budget() ? distance.budget() : ValueIf(distance.has_costs(), 1.0);
}

Value MinOverlapOf(const v1::Distance& distance) { return distance.has_min_overlap() ? distance.min_overlap() : 0.5; }

}  // namespace robustnn::cli
